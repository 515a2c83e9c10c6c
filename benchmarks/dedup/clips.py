"""Families of short clips that share a background or an opening, and copies of them."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from pictures import Rng, clouds, colour

# From a time in seconds to the frame that is shown.
Film = Callable[[float], np.ndarray]

SIZE = (320, 240)
CODECS = [
    ("mp4v", "mp4"),
    ("MJPG", "avi"),
    ("XVID", "avi"),
    ("mp4v", "mkv"),
    ("VP80", "webm"),
    ("mp4v", "mov"),
]


def _crossing(rng: Rng, ground: np.ndarray) -> Film:
    start, speed = rng.uniform(0.2, 0.8, 2) * SIZE, rng.uniform(-60, 60, 2)
    radius, coat = int(rng.integers(10, 30)), colour(rng)

    def frame(time: float) -> np.ndarray:
        centre = np.abs((start + speed * time + SIZE) % (2 * np.array(SIZE)) - SIZE).astype(int).tolist()
        return cv2.circle(cv2.circle(ground.copy(), centre, radius, coat, -1), centre, radius, (0, 0, 0), 2)

    return frame


def cameras(rng: Rng, seconds: float) -> Iterator[Film]:
    ground = np.asarray(clouds(rng, SIZE))
    while True:
        yield _crossing(rng, ground)


def pans(rng: Rng, seconds: float) -> Iterator[Film]:
    wide = np.asarray(clouds(rng, (3 * SIZE[0], SIZE[1])))
    for start in rng.permutation(np.arange(0, 400, 40)):
        speed = rng.uniform(5, 200 / seconds)
        yield lambda time, a=start, b=speed: wide[:, int(a + b * time) :][:, : SIZE[0]]


def openings(rng: Rng, seconds: float) -> Iterator[Film]:
    opening, cut = next(pans(rng, seconds)), rng.uniform(0.4, 0.8) * seconds
    for rest in cameras(rng, seconds):
        yield lambda time, rest=rest: opening(time) if time < cut else rest(time)


FAMILIES = [cameras, pans, openings]


def write(path: Path, frames: list[np.ndarray], codec: str, rate: float) -> None:
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()


def write_copy(rng: Rng, stem: Path, frames: list[np.ndarray], rate: float) -> None:
    (codec, suffix), scale = CODECS[rng.integers(len(CODECS))], rng.choice([1, 0.75, 0.5, 0.25])
    new_rate = rng.choice([rate, rate, 10, 15, 30])
    picked = (np.arange(round(len(frames) * new_rate / rate)) * rate / new_rate).astype(int)
    small = [cv2.resize(frames[at], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for at in picked]
    write(stem.with_name(f"{stem.name}-x{scale}-{new_rate:g}fps-{codec}.{suffix}"), small, codec, new_rate)

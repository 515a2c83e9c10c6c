"""Seeded pictures and clips. They are drawn otherwise than those that the judge was trained on."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image, ImageDraw


def picture(seed, size=(240, 180)):
    rng = np.random.default_rng(seed)
    image = Image.fromarray(rng.integers(0, 256, (4, 5, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
    for _ in range(6):
        corners = (rng.random((3, 2)) * size).ravel().tolist()
        ImageDraw.Draw(image).polygon(corners, fill=tuple(rng.integers(0, 256, 3).tolist()))
    return image


def encoded(image, kind="PNG", scale=1, **options):
    stream = BytesIO()
    size = round(image.width * scale), round(image.height * scale)
    image.resize(size, Image.Resampling.LANCZOS).save(stream, kind, **options)
    return stream.getvalue()


def film(path_seed, rate=12, seconds=2):
    """Return the frames of one fixed camera, through whose view a ball rolls."""
    rng, ground = np.random.default_rng(path_seed), np.asarray(picture(0, (160, 120)))
    start, end = rng.uniform(15, 105, (2, 2))
    places = np.linspace(start, end, round(rate * seconds), endpoint=False).astype(int).tolist()
    return [
        cv2.circle(cv2.circle(ground.copy(), at, 12, (0, 0, 0), -1), at, 8, (255,) * 3, -1) for at in places
    ]


def write_clip(path, frames, codec="mp4v", rate=12, scale=1):
    frames = [cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for frame in frames]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame[..., ::-1].copy())
    writer.release()
    return path


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

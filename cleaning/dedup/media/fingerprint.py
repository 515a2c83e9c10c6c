"""What is kept of an image or clip: enough to tell a copy from a picture that differs in a small part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]

IMAGE_AREA = 320 * 240
FRAME_AREA = 128 * 96
# A clip is this many averaged frames, each of an equal share of its time.
SPANS = 16


@dataclass(frozen=True)
class View:
    """Frames stacked from top to bottom, in bytes. An image is one frame."""

    luma: Pixels
    # Two channels, at a lower resolution.
    chroma: Pixels
    # In a clip, how much each place changes within each span.
    motion: Pixels | None = None

    @property
    def spans(self) -> int:
        return 1 if self.motion is None else SPANS


@dataclass(frozen=True)
class Fingerprint:
    width: int
    height: int
    # The first is the picture as it is shown. Copies of a transparent or 16-bit one may show another.
    views: tuple[View, ...]
    # How far its encoding may have shifted the level of a plain area. 0 is lossless.
    coarseness: float = 0.0
    frames: int = 1
    seconds: float = 0.0
    # A palette misses rare colours by far.
    has_palette: bool = False

    @property
    def is_clip(self) -> bool:
        return self.views[0].motion is not None


def fitted(width: int, height: int, area: int) -> tuple[int, int]:
    """Return the size, shrunk to about this many pixels if it has more."""
    scale = min(1.0, (area / (width * height)) ** 0.5)
    across, down = (min(max(round(side * scale), min(side, 8)), area // 8) for side in (width, height))
    return across, down


def resized(plane: Pixels, width: int, height: int) -> Pixels:
    if plane.shape[:2] == (height, width):
        return plane
    return cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)


def image_view(rgb: Pixels) -> View:
    """`rgb` is already `fitted` to IMAGE_AREA."""
    planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    height, width = rgb.shape[:2]
    chroma = resized(np.ascontiguousarray(planes[..., 1:]), -(-width // 3), -(-height // 3))
    return View(np.ascontiguousarray(planes[..., 0]), chroma)


def clip_view(frames: Sequence[Pixels], starts: Sequence[float], seconds: float) -> View:
    """Average RGB frames over each span by how long they are shown, so that the frame rate matters little."""
    times = np.array([*starts, seconds]) * SPANS / seconds
    height, width = frames[0].shape[:2]
    small = -(-width // 3), -(-height // 3)
    luma, chroma, motion = [], [], []
    for span in range(SPANS):
        shares = np.diff(times.clip(span, span + 1))
        shown = np.flatnonzero(shares > 1e-6)
        # With the frame on either side, since a span may have only one.
        first, last = max(shown[0] - 1, 0), min(shown[-1] + 2, len(frames))
        planes = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb) for frame in frames[first:last]])
        mean = (
            np.einsum("f,fhwc->hwc", shares[first:last].astype(np.float32), planes).round().astype(np.uint8)
        )
        luma.append(mean[..., 0])
        chroma.append(resized(np.ascontiguousarray(mean[..., 1:]), *small))
        soft = np.stack([resized(plane, *small) for plane in planes])
        motion.append(np.ptp(soft, axis=0).max(axis=2))
    return View(np.vstack(luma), np.vstack(chroma), np.vstack(motion))

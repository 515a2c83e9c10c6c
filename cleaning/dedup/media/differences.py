"""Measures how two images differ. Resizing and encoding err on every edge alike; a change is in one place."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from cleaning.dedup.media.fingerprint import Fingerprint, Pixels, View
from cleaning.dedup.media.planes import PLAIN, contrast_of, strongest

_LUMA_SCALES, _CHROMA_SCALES = 4, 2
# The worst place is set against the worst in the other parts of a grid with this many a side.
_GRID = 6
# A mark stands out by this much, in this many pixels.
_MARK, _MARK_PIXELS = 3, 4
_SLOPE = np.array([[-0.5, 0, 0.5]], np.float32)


def differences(small: Fingerprint, large: Fingerprint, x: View, y: View) -> Pixels:
    """Return the judge's inputs for a view of each. After a change here, the judge must be trained anew."""
    luma, chroma = _on_one_grid(x.luma, y.luma), _on_one_grid(x.chroma, y.chroma)
    height, width = luma[0].shape
    facts = [math.log(width * height), float((small.width, small.height) == (large.width, large.height))]
    for file in (small, large):
        facts += [math.log(file.width / width), math.log1p(file.coarseness), float(file.has_palette)]
    luma_gap, luma_mean = luma[0] - luma[1], cv2.addWeighted(luma[0], 0.5, luma[1], 0.5, 0)
    luma_gap, (across, down, softness) = _without_resampling(luma_gap, luma_mean)
    sizes = [math.hypot(across, down), max(softness, 0), max(-softness, 0)]
    sizes += _by_scale(luma_gap, luma_mean, _LUMA_SCALES)
    sizes += _by_scale(chroma[0] - chroma[1], (chroma[0] + chroma[1]) / 2, _CHROMA_SCALES)
    return np.concatenate([facts, np.log(np.array(sizes) + 0.002)]).astype(np.float32)


def colour_has_moved(x: View, y: View) -> bool:
    """Tell whether each has a coloured mark where the other is plain. A copy can only lose such marks."""
    one, other = (
        strongest(np.abs(plane - cv2.blur(plane, (7, 7)))) for plane in _on_one_grid(x.chroma, y.chroma)
    )
    near = np.ones((5, 5), np.uint8)
    return all(
        (a > _MARK + 4 * cv2.dilate(b, near)).sum() >= _MARK_PIXELS for a, b in ((one, other), (other, one))
    )


def _on_one_grid(one: Pixels, other: Pixels) -> tuple[Pixels, Pixels]:
    height, width = min(len(one), len(other)), min(one.shape[1], other.shape[1])

    def shrunk(plane: Pixels) -> Pixels:
        plane = plane.astype(np.float32)
        if plane.shape[:2] == (height, width):
            return plane
        # Averaging areas would blur some columns more than others, where the sizes are close.
        if (ratio := min(plane.shape[1] / width, len(plane) / height)) >= 1.9:
            return cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)
        if ratio > 1.1:
            plane = cv2.GaussianBlur(plane, (3, 3), 0.4 * ratio)
        return cv2.resize(plane, (width, height), interpolation=cv2.INTER_CUBIC)

    return shrunk(one), shrunk(other)


def _without_resampling(gap: Pixels, mean: Pixels) -> tuple[Pixels, list[float]]:
    """Take out the shift and the blur that fit best, since resizers differ in both. Return their amounts."""
    effects = [cv2.filter2D(mean, -1, _SLOPE), cv2.filter2D(mean, -1, _SLOPE.T), cv2.Laplacian(mean, -1)]
    flat = [plane.ravel() for plane in (*effects, gap)]
    products = np.array([[np.einsum("i,i", one, other) for other in flat] for one in flat[:3]], np.float64)
    # The ridge keeps a plain picture, which says nothing about either, at no shift and no blur.
    amounts = np.linalg.solve(products[:, :3] + np.eye(3) * gap.size / 10, products[:, 3]).tolist()
    for effect, amount in zip(effects, amounts, strict=True):
        gap = cv2.scaleAdd(effect, -amount, gap)
    return gap, amounts


def _by_scale(gap: Pixels, mean: Pixels, scales: int) -> Iterator[float]:
    """Yield the same measures from fine to coarse, each scale half the one before."""
    yield max(map(abs, cv2.mean(gap))) / PLAIN
    contrast = cv2.blur(contrast_of(mean), (5, 5))
    for scale in range(scales):
        if scale:
            gap, mean, contrast = map(cv2.pyrDown, (gap, mean, contrast))
        soft = cv2.blur(gap, (3, 3))
        detail, change = _spread(mean - cv2.blur(mean, (3, 3))), _spread(gap - soft)
        size = strongest(np.abs(gap if scale else cv2.GaussianBlur(gap, (3, 3), 0)))
        room = contrast + PLAIN
        share, weights = size / room, (contrast + 0.1) / room
        # Unrelated textures differ by twice their detail, however faint that is.
        yield from (change / (detail + 0.1), detail / PLAIN, _spread(gap) / PLAIN)
        yield float(np.einsum("ij,ij", share, weights) / weights.sum())
        yield from _worst(share, (0, 4, 11))
        yield from _worst(size / PLAIN, (0, 4))
        # Encoding errors change sign from pixel to pixel, and this averages them away.
        yield from _worst(strongest(np.abs(soft)) / room, (0, 4))


def _worst(plane: Pixels, ranks: tuple[int, ...]) -> list[float]:
    """Return the greatest value in the worst part of the grid, and in lesser ones."""
    height, width = plane.shape
    rows = np.array(
        [plane[at * height // _GRID : -(-(at + 1) * height // _GRID)].max(axis=0) for at in range(_GRID)]
    )
    peaks = np.sort(np.maximum.reduceat(rows, np.arange(_GRID) * width // _GRID, axis=1), axis=None)
    return [float(peaks[-1 - rank]) for rank in ranks]


def _spread(plane: Pixels) -> float:
    return cv2.norm(plane) / math.sqrt(plane.size)

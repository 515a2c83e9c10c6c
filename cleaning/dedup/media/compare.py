"""The fine check. Resizing and encoding leave errors on every edge alike; a real change is in one place."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cleaning.dedup.media.fingerprint import SPANS, Fingerprint, Pixels, View, resized


@dataclass(frozen=True)
class _Bounds:
    """On one scale, how far copies differ, as a share of the contrast at each place."""

    # Over all edges.
    typical: float
    # At the worst place: this much, and a multiple of the typical difference.
    peak: float
    multiple: float


# From fine to coarse, each scale half the one before.
_LUMA = (_Bounds(0.2, 0.12, 10), _Bounds(0.14, 0.08, 7.5), _Bounds(0.1, 0.05, 6))
_CHROMA = (_Bounds(0.25, 0.1, 10), _Bounds(0.25, 0.07, 8))
# Added to the contrast, so that a plain area has some.
_PLAIN = 16.0
# Encoders smear what moves, even in clips that are in step.
_SMEAR = 0.1
_SQUARE = np.ones((3, 3), np.uint8)


def likeness(a: Fingerprint, b: Fingerprint) -> float:
    """Return 0 if they are different pictures, and otherwise a score from 0.5 up to 1."""
    if a.is_clip != b.is_clip or (a.is_clip and not _are_as_long(a, b)):
        return 0.0
    if len(a.views) > 1 and len(b.views) > 1:
        return min(_score(a, b, *views) for views in zip(a.views[:2], b.views[:2], strict=True))
    return max(_score(a, b, x, y) for x in _telling(a) for y in _telling(b))


def _telling(fingerprint: Fingerprint) -> tuple[View, ...]:
    """A black icon on black is any black picture."""
    return tuple(view for view in fingerprint.views if not _is_plain(view)) or fingerprint.views[:1]


def _is_plain(view: View) -> bool:
    return bool(np.ptp(view.luma) < 4 and np.ptp(view.chroma, axis=(0, 1)).max() < 4)


def _are_as_long(a: Fingerprint, b: Fingerprint) -> bool:
    """The same frames may also be played at another rate."""
    longest_frame = max(a.seconds / a.frames, b.seconds / b.frames)
    return a.frames == b.frames or abs(a.seconds - b.seconds) <= 2.5 * longest_frame


def _score(a: Fingerprint, b: Fingerprint, x: View, y: View) -> float:
    if abs(np.log(a.width * b.height / (a.height * b.width))) > 0.1 and _is_plain(x):
        return 0.0
    if x.motion is not None and y.motion is not None and _moves_in_one_only(x.motion, y.motion):
        return 0.0
    roughness, worst = _roughness(a, b), 0.0
    for bounds, typical, peak in _differences(a, b, x, y):
        if typical > bounds.typical or peak > bounds.peak * roughness + bounds.multiple * typical:
            return 0.0
        worst = max(worst, peak, typical)
    return 1 - min(worst, 1.0) / 2


def _roughness(a: Fingerprint, b: Fingerprint) -> float:
    """Artefacts are a pixel wide, so they fade in a thumbnail that is far smaller than both files."""
    if a.is_clip:
        return 1.5
    is_resized = (a.width, a.height) != (b.width, b.height)
    artefacts = 1.1 if is_resized else 0.9 if a.coarseness or b.coarseness else 0.0
    return 0.2 + artefacts * max(int(file.views[0].luma.shape[1]) / file.width for file in (a, b))


def _differences(a: Fingerprint, b: Fingerprint, x: View, y: View) -> Iterator[tuple[_Bounds, float, float]]:
    """Yield the typical and the worst difference on each scale."""
    spans, lag = _timing(a, b)
    slack = 1.0 + a.coarseness + b.coarseness
    for scales, planes in ((_LUMA, (x.luma, y.luma)), (_CHROMA, (x.chroma, y.chroma))):
        one, other = (_pooled(plane, x.spans, spans) for plane in _alike_in_size(*planes))
        difference = one - other
        contrast = cv2.blur(_contrast(one) + _contrast(other), (5, 5)) / 2
        excused: Pixels = np.full(contrast.shape, slack, np.float32)
        if x.motion is not None and y.motion is not None:
            in_both = np.minimum(*map(_widened, _alike_in_size(x.motion, y.motion)))
            excused += lag * cv2.resize(_pooled(in_both, SPANS, spans), contrast.shape[::-1])
        for scale, bounds in enumerate(scales):
            if scale:
                difference, contrast, excused = map(cv2.pyrDown, (difference, contrast, excused))
            gap = _strongest(np.abs(difference if scale else cv2.GaussianBlur(difference, (3, 3), 0)))
            room = contrast + _PLAIN
            weights = (contrast + 0.1) / room
            typical = float((weights * np.maximum(gap - slack / 4, 0) / room).sum() / weights.sum())
            yield bounds, typical, float(((gap - excused) / room).max())


def _timing(a: Fingerprint, b: Fingerprint) -> tuple[int, float]:
    """Return into how many spans to pool two clips, and by what share of one they may be out of step."""
    if not a.is_clip:
        return 1, 0.0
    if a.frames == b.frames:
        return SPANS, _SMEAR
    lag = 1 / min(a.frames, b.frames) + abs(a.seconds - b.seconds) / max(a.seconds, b.seconds)
    spans = next((count for count in (SPANS, SPANS // 2) if lag * count < 0.5), SPANS // 4)
    return spans, min(max(lag * spans, _SMEAR), 1.0)


def _moves_in_one_only(one: Pixels, other: Pixels) -> bool:
    """Averaging would hide something that passes quickly through a long clip."""
    one, other = _alike_in_size(one, other)
    return any((x - 3 * _widened(_widened(y))).max() > 60 for x, y in ((one, other), (other, one)))


def _widened(motion: Pixels) -> Pixels:
    """Return the most that changes near each place and time."""
    spans = cv2.dilate(motion, _SQUARE).reshape(SPANS, -1)
    return cv2.dilate(spans, np.ones((3, 1), np.uint8)).reshape(motion.shape)


def _alike_in_size(one: Pixels, other: Pixels) -> tuple[Pixels, Pixels]:
    height, width = min(len(one), len(other)), min(one.shape[1], other.shape[1])
    return resized(one.astype(np.float32), width, height), resized(other.astype(np.float32), width, height)


def _pooled(plane: Pixels, spans: int, fewer: int) -> Pixels:
    if spans == fewer:
        return plane
    means: Pixels = plane.reshape(fewer, spans // fewer, -1).mean(axis=1)
    return means.reshape(-1, *plane.shape[1:])


def _contrast(plane: Pixels) -> Pixels:
    return _strongest(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, _SQUARE))


def _strongest(channels: Pixels) -> Pixels:
    return channels if channels.ndim == 2 else np.maximum(channels[..., 0], channels[..., 1])

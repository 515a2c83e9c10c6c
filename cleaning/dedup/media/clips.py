"""The fine check of two clips, by bounds on how their averaged frames differ."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from cleaning.dedup.media.fingerprint import SPANS, Fingerprint, Pixels, View
from cleaning.dedup.media.planes import PLAIN, SQUARE, alike_in_size, are_unrelated, contrast_of, strongest


@dataclass(frozen=True)
class _Bounds:
    """On one scale, how far copies differ, as a share of the contrast at each place."""

    # Over all edges.
    typical: float
    # At the worst place: this much, and a multiple of the typical difference.
    peak: float
    multiple: float


# From fine to coarse, each scale half the one before.
_LUMA = (_Bounds(0.13, 0.24, 10), _Bounds(0.1, 0.16, 7.5), _Bounds(0.05, 0.1, 6))
_CHROMA = (_Bounds(0.08, 0.2, 10), _Bounds(0.06, 0.14, 8))
# How far encoding may shift the level of a plain area.
_SLACK = 7.0
# Encoders smear what moves, even in clips that are in step.
_SMEAR = 0.1
# Most spans are out of step by this share of the most that they can be.
_USUAL_LAG = 0.25
# Detail that is fainter than this may be the encoder's own.
_FAINT = 0.4


def clip_likeness(a: Fingerprint, b: Fingerprint) -> float:
    x, y = a.views[0], b.views[0]
    assert x.motion is not None and y.motion is not None
    if not _are_as_long(a, b) or _moves_in_one_only(x.motion, y.motion):
        return 0.0
    # Where everything flickers, timing would excuse any difference. Copies still share their mean frame.
    if are_unrelated(*alike_in_size(_pooled(x.luma, 1), _pooled(y.luma, 1)), _FAINT):
        return 0.0
    worst = 0.0
    for bounds, typical, peak in _differences(x, y, *_timing(a, b)):
        if typical > bounds.typical or peak > bounds.peak + bounds.multiple * typical:
            return 0.0
        worst = max(worst, peak, typical)
    return 1 - min(worst, 1.0) / 2


def _are_as_long(a: Fingerprint, b: Fingerprint) -> bool:
    """The same frames may also be played at another rate."""
    longest_frame = max(a.seconds / a.frames, b.seconds / b.frames)
    return a.frames == b.frames or abs(a.seconds - b.seconds) <= 2.5 * longest_frame


def _differences(x: View, y: View, spans: int, lag: float) -> Iterator[tuple[_Bounds, float, float]]:
    """Yield the typical and the worst difference on each scale."""
    assert x.motion is not None and y.motion is not None
    in_both = _pooled(np.minimum(*map(_widened, alike_in_size(x.motion, y.motion))), spans)
    for scales, planes in ((_LUMA, (x.luma, y.luma)), (_CHROMA, (x.chroma, y.chroma))):
        one, other = (_pooled(plane, spans) for plane in alike_in_size(*planes))
        difference: Pixels = one - other
        contrast: Pixels = cv2.blur(contrast_of(one) + contrast_of(other), (5, 5)) / 2
        motion: Pixels = cv2.resize(in_both, contrast.shape[::-1])
        for scale, bounds in enumerate(scales):
            if scale:
                difference, contrast, motion = map(cv2.pyrDown, (difference, contrast, motion))
            gap = strongest(np.abs(difference if scale else cv2.GaussianBlur(difference, (3, 3), 0)))
            room = contrast + PLAIN
            weights = (contrast + 0.1) / room
            unexplained = np.maximum(gap - _SLACK / 4 - _USUAL_LAG * (lag - _SMEAR) * motion, 0)
            typical = float((weights * unexplained / room).sum() / weights.sum())
            yield bounds, typical, float(((gap - _SLACK - lag * motion) / room).max())


def _timing(a: Fingerprint, b: Fingerprint) -> tuple[int, float]:
    """Return into how many spans to pool two clips, and by what share of one they may be out of step."""
    if a.frames == b.frames:
        return SPANS, _SMEAR
    lag = 1 / min(a.frames, b.frames) + abs(a.seconds - b.seconds) / max(a.seconds, b.seconds)
    spans = next((count for count in (SPANS, SPANS // 2) if lag * count < 0.5), SPANS // 4)
    return spans, min(max(lag * spans, _SMEAR), 1.0)


def _moves_in_one_only(one: Pixels, other: Pixels) -> bool:
    """Averaging would hide something that passes quickly through a long clip."""
    one, other = alike_in_size(one, other)
    return any((x - 3 * _widened(_widened(y))).max() > 60 for x, y in ((one, other), (other, one)))


def _widened(motion: Pixels) -> Pixels:
    """Return the most that changes near each place and time."""
    spans = cv2.dilate(motion, SQUARE).reshape(SPANS, -1)
    return cv2.dilate(spans, np.ones((3, 1), np.uint8)).reshape(motion.shape)


def _pooled(plane: Pixels, spans: int) -> Pixels:
    means: Pixels = plane.reshape(spans, SPANS // spans, -1).mean(axis=1)
    return means.reshape(-1, *plane.shape[1:])

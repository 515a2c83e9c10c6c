"""The fine check of two files that look alike."""

import math

import numpy as np

from cleaning.dedup.media.clips import clip_likeness
from cleaning.dedup.media.differences import colour_has_moved, differences
from cleaning.dedup.media.fingerprint import Fingerprint, View
from cleaning.dedup.media.judge import chance_of
from cleaning.dedup.media.planes import alike_in_size, are_unrelated

# A picture has many look-alikes and few copies, and a wrong merge costs more than a missed one.
_CUT = 0.85
# Detail that is fainter than this may be the encoder's own.
_FAINT = 1.5
# By how much the proportions of two plain pictures may differ.
_PROPORTIONS = 0.1


def likeness(a: Fingerprint, b: Fingerprint) -> float:
    """Return 0 if they are different pictures, and otherwise a score from 0.5 up to 1."""
    is_stretched = abs(math.log(a.width * b.height / (a.height * b.width))) > _PROPORTIONS
    if a.is_clip != b.is_clip or (is_stretched and _is_plain(_telling(a)[0])):
        return 0.0
    if a.is_clip:
        return clip_likeness(a, b)
    a, b = poorer_first(a, b)
    if len(a.views) > 1 and len(b.views) > 1:
        chance = min(_chance(a, b, x, y) for x, y in zip(a.views[:2], b.views[:2], strict=True))
    else:
        chance = max(_chance(a, b, x, y) for x in _telling(a) for y in _telling(b))
    return chance if chance >= _CUT else 0.0


def poorer_first(a: Fingerprint, b: Fingerprint) -> list[Fingerprint]:
    return sorted((a, b), key=lambda file: (file.width * file.height, -file.coarseness))


def _chance(a: Fingerprint, b: Fingerprint, x: View, y: View) -> float:
    # The judge has learnt from look-alikes, and is not to be trusted far from them.
    if are_unrelated(*alike_in_size(x.luma, y.luma, shrink=2), _FAINT):
        return 0.0
    chance = chance_of(differences(a, b, x, y))
    return 0.0 if chance >= _CUT and colour_has_moved(x, y) else chance


def _telling(fingerprint: Fingerprint) -> tuple[View, ...]:
    """A black icon on black is any black picture."""
    views = fingerprint.views
    return (views[1:] and tuple(view for view in views if not _is_plain(view))) or views[:1]


def _is_plain(view: View) -> bool:
    return bool(np.ptp(view.luma) < 4 and np.ptp(view.chroma, axis=(0, 1)).max() < 4)

"""Numbers that stand for "no reading". A marker must have a usual form, and lie far from the other values."""

import re
from collections.abc import Set

import polars as pl

from pipelines.drafting import looks

_NINES = re.compile(r"-?9{2,}(?:\.9+)?|-?9\.9{2,}")
# The ends of what registers and loggers can hold, and what probes send when they are unplugged.
_LIMITS = frozenset(
    sign * size
    for sign in (1, -1)
    for size in (6999, 7999, 8888, 32767, 32768, 3276.7, 3276.8, 327.67, 327.68)
) | {65535, 6553.5, 655.35, 2147483647, -2147483648, 4294967295, -127, -888, -777, -7777}
_HUGE = 1e20
_PER_CENT = looks.word_set("humidity hum rh percent pct battery soc cloud level")


def written(number: float) -> str:
    return repr(number).removesuffix(".0")


def markers_in(values: pl.Series, label: str) -> list[float]:
    counts = dict(values.drop_nulls().value_counts().sort(values.name).iter_rows())
    rest, found = list(counts), list[float]()
    may_be_full = "%" in label or not _PER_CENT.isdisjoint(looks.words(label))
    for end in (0, -1):
        # Markers of both signs must not hide each other.
        while rest and _has_usual_form(value := rest[end], counts[value] / len(values), counts[value]):
            others = [other for other in rest if other != value and not _is_unmistakable(other)]
            is_small = 0 < value < 100
            is_sure = _is_unmistakable(value) and counts[value] >= 3
            if not (is_sure or is_far(value, others)) or (is_small and (may_be_full or found[-1:] > [0])):
                break
            found.append(rest.pop(end))
    return found


def shared_markers(found: Set[float], values: pl.Series) -> list[float]:
    """A logger that writes -999 in one column will write it in the others, when their turn comes."""
    rest = values.drop_nulls().unique().to_list()
    return [
        marker
        for marker in sorted(found)
        if (marker <= -100 and is_far(marker, [value for value in rest if value not in found]))
        or rest == [marker]
    ]


def _is_unmistakable(value: float) -> bool:
    """As a column's repeated extreme, such a number is no reading, however near the others come."""
    return abs(value) >= _HUGE or (abs(value) >= 6999 and _has_usual_form(value, 0, 0))


def _has_usual_form(value: float, share: float, count: int) -> bool:
    is_round = value <= -100 and value % 100 == 0 and count >= 3 and share >= 0.005
    return bool(_NINES.fullmatch(written(value))) or value in _LIMITS or abs(value) >= _HUGE or is_round


def is_far(value: float, others: list[float]) -> bool:
    if not others:
        return value <= -99 or value >= 999
    lowest, highest = min(others), max(others)
    times = 3 if abs(value) < 99.5 else 2
    if value < 0:
        return value < times * min(lowest, 0) and (value <= -99 or lowest >= 0)
    return value >= 99 and value > times * max(highest, -lowest) and (value >= 999 or len(others) > 1)

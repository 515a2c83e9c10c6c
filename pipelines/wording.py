"""Counts, lists, times and lengths of time, as short as a person would say them."""

from collections.abc import Sequence
from datetime import datetime

_MOST_LISTED = 6
_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more


def minute(time: datetime) -> str:
    return f"{time.isoformat(' ', 'minutes')}Z"


def length(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 2 * size or (seconds >= size and abs(seconds - size) < size / 50):
            return f"{round(seconds / size, 1):,g}{unit}"
    if 0 < seconds < 0.1:
        return f"{round(seconds * 1000, 3):.3g}ms"
    return f"{seconds:.3g}s"

"""From the ranking of the series to the charts, in the order in which they are least gladly missed."""

from collections.abc import Iterator, Sequence

from gleanery.report.oddness import Candidate
from gleanery.report.room import MOST_SERIES
from gleanery.report.traces import Key

# Each series that is drawn gets so many columns before any gets more, unless they are odd.
_FIRST_COLUMNS = 4


def choose_charts(
    odd: Sequence[tuple[Candidate, str | None]], dull: Sequence[Candidate], most: int
) -> list[tuple[Key, str | None]]:
    """A series with no value in any column has None for one."""
    charts: dict[tuple[Key, str | None], None] = {}
    keys: set[Key] = set()
    for key, column in _wishes(odd, dull):
        if len(charts) == most:
            break
        if key in keys or len(keys) < MOST_SERIES:
            keys.add(key)
            charts[key, column] = None
    return list(charts)


def _wishes(
    odd: Sequence[tuple[Candidate, str | None]], dull: Sequence[Candidate]
) -> Iterator[tuple[Key, str | None]]:
    drawn: set[Key] = set()
    for series, column in odd:
        if column or series.key not in drawn:
            drawn.add(series.key)
            yield series.key, column or next(iter(series.columns), None)
    every = [*{series.key: series for series, _ in odd}.values(), *dull]
    for count in (_FIRST_COLUMNS, None):
        for series in every:
            columns: Sequence[str | None] = series.columns[:count]
            yield from ((series.key, column) for column in columns or [None])

"""Which series of a table are stale."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from cleaning.columns import TIME
from pipelines.health.model import Gap, SeriesHealth
from pipelines.health.rhythm import rhythms
from pipelines.health.schedule import drought
from pipelines.source.broker import ARRIVED
from pipelines.source.model import Source
from pipelines.source.templates import params_in
from pipelines.source.typed_words import cell_of
from pipelines.store.rows.stored_table import Choice, StoredTable

# Only the latest readings are looked at: this many in all, and at least so many of each series.
_READINGS = 300_000
_LEAST_READINGS = 50
# A clock that is ahead by less than this does not date a reading in the future.
_CLOCK_ERROR = timedelta(minutes=5)
_BURST = timedelta(milliseconds=1)


def judge_series(
    table: StoredTable,
    source: Source | None,
    runs: Sequence[tuple[datetime, bool]],
    harvested: datetime,
    now: datetime,
) -> list[SeriesHealth]:
    """`runs` are the `RunLog.starts` of those that are over, and `harvested` is when the last one ended."""
    if not table.time or (each := table.each_series()).is_empty():
        return []
    each = each.with_row_index("_series")
    # Nothing that was fetched can be newer than the run that fetched it.
    horizon = harvested + _CLOCK_ERROR
    readings = _latest_readings(table, each, horizon)
    found = rhythms(_one_of_each_burst(readings) if _goes_by_arrival(source, table.time) else readings)
    by_number = {rhythm["series"]: rhythm for rhythm in found.iter_rows(named=True)}
    max_age = source.expect.max_age if source else None
    reference = now if max_age else _reference(found, runs)
    retired = _Retired(table, source.retired if source else [])
    judged = []
    for number, *cells, rows, last in each.iter_rows():
        key, rhythm = dict(zip(table.series, cells, strict=True)), by_number.get(number, {})
        newest, limit = rhythm.get("newest"), max_age.total_seconds() if max_age else rhythm.get("limit")
        silence = _seconds(newest, reference)
        # With only future readings, it is a forecast if all series are so, and else a broken clock.
        is_stale = bool(limit and silence > limit) if silence is not None else bool(max_age or by_number)
        future = table.count(Choice(_only(key), start=horizon)) if last >= horizon else 0
        judged.append(
            SeriesHealth(
                key=key,
                status="retired" if key in retired else "stale" if is_stale else "ok",
                rows=rows,
                future_rows=future,
                newest=newest,
                age_seconds=_seconds(newest, now),
                silent_seconds=silence,
                limit_seconds=limit,
                interval_seconds=rhythm.get("interval"),
                gaps=rhythm.get("gaps") or 0,
                gaps_since=rhythm.get("since"),
                longest_gaps=[Gap(**gap) for gap in rhythm.get("longest") or ()],
            )
        )
    return judged


def _latest_readings(table: StoredTable, each: pl.DataFrame, horizon: datetime) -> pl.DataFrame:
    assert table.time
    time, share = pl.col(table.time), max(_READINGS // each.height, _LEAST_READINGS)
    if each["_rows"].sum() <= 2 * share * each.height:
        rows = table.latest([*table.series, table.time], Choice(end=horizon), None)
        numbers = each.select("_series", *table.series)
        rows = rows.join(numbers, on=table.series) if table.series else rows.join(numbers, how="cross")
        return rows.select(series="_series", time=time)
    frames = [
        table.latest(
            [table.time], Choice(_only(dict(zip(table.series, cells, strict=True))), end=horizon), share
        )
        for _, *cells, _, _ in each.iter_rows()
    ]
    numbers = each.select(pl.col("_series").repeat_by(pl.Series([frame.height for frame in frames])))
    return pl.DataFrame(
        {"series": numbers.explode("_series")["_series"], "time": pl.concat(frames).to_series()}
    )


def _goes_by_arrival(source: Source | None, time: str) -> bool:
    column = source.columns.get(time) if source and source.is_pushed else None
    return column is not None and ARRIVED in params_in(column.value)


def _one_of_each_burst(readings: pl.DataFrame) -> pl.DataFrame:
    """Messages that arrive together are kept apart by microseconds that are made up."""
    pause = (pl.col("time").shift(-1) - pl.col("time")).over("series")
    return readings.sort("series", "time").filter(pause.is_null() | (pause >= _BURST))


def _reference(found: pl.DataFrame, runs: Sequence[tuple[datetime, bool]]) -> datetime | None:
    """Return the time up to which a living series has been harvested.

    It is not the present, or every import and every source between two runs would be stale.
    """
    if found.is_empty():
        return None
    front: datetime = found.select(pl.col("steady").max().cast(TIME)).item()
    if not runs:
        return None
    last_start = runs[-1][0]
    # What a long run fetches first is behind what it fetches last.
    return min(front, last_start) + drought([start for start, stored in runs if stored], last_start, front)


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    if start is None:
        return None
    return max(0.0, round((end - start).total_seconds(), 3)) if end else 0.0


def _only(key: dict[str, Any]) -> dict[str, list[Any]]:
    return {column: [cell] for column, cell in key.items()}


class _Retired:
    def __init__(self, table: StoredTable, entries: Sequence[str | dict[str, str]]) -> None:
        self._cells: dict[tuple[str, ...], set[tuple[Any, ...]]] = {}
        for entry in entries:
            words = entry if isinstance(entry, dict) else {table.device or "": entry}
            if words and words.keys() <= set(table.series):
                cells = tuple(cell_of(word, table.types[column]) for column, word in words.items())
                self._cells.setdefault(tuple(words), set()).add(cells)

    def __contains__(self, key: dict[str, Any]) -> bool:
        return any(tuple(key[c] for c in columns) in cells for columns, cells in self._cells.items())

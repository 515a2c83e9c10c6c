"""The hour that comes twice when clocks go back, told apart by row order within each series."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise

import polars as pl

_NEAR = timedelta(days=1)


@dataclass(frozen=True)
class _Row:
    index: int | None  # None for a row of an earlier batch
    wall: datetime
    time: datetime
    later: datetime
    content: int
    fetched: datetime
    # Whether the series has so far sent one time twice, with equal and with other values.
    sends_copies: bool
    sends_conflicts: bool


@dataclass(frozen=True)
class Settled:
    """Which rows mean the later instant, and for which of the rows the order proved nothing."""

    later: list[int]
    unsure: list[int]
    # A series stops inside the hour, so the rows that follow could change the answer.
    is_open: bool
    # The rows to pass back in with the next batch.
    context: pl.DataFrame


def settle(rows: pl.DataFrame, context: pl.DataFrame | None) -> Settled:
    """Decide each row that can mean two instants.

    `rows` are in recording order, oldest or newest first, with `index`, `series`, `wall`, `time` (the
    earlier instant), `later`, `content` (equal for equal rows) and `fetched`.
    """
    rows = rows.with_columns(sends_copies=False, sends_conflicts=False)
    if context is not None:
        rows = pl.concat([context, rows])
    twofold = pl.col("time") != pl.col("later")
    continues = pl.col("series") == pl.col("series").shift()
    repeat = (continues & ~twofold & (pl.col("wall") == pl.col("wall").shift())).fill_null(False)
    same_content = pl.col("content") == pl.col("content").shift()
    rows = (
        rows.sort("series", maintain_order=True)
        .with_columns(
            sends_copies=pl.col("sends_copies") | (repeat & same_content),
            sends_conflicts=pl.col("sends_conflicts") | (repeat & ~same_content),
        )
        .with_columns(pl.col("sends_copies", "sends_conflicts").cum_max().over("series"))
    )
    later: list[int] = []
    unsure: list[int] = []
    near_the_hour = rows.filter(twofold | twofold.shift(1) | twofold.shift(-1))
    for series in near_the_hour.partition_by("series", include_key=False):
        _settle_series([_Row(**row) for row in series.iter_rows(named=True)], later, unsure)
    # Each series' last plain row, and the twofold ones after it.
    plain_rows_after = (~twofold).cum_sum(reverse=True).over("series") - (~twofold).cast(pl.UInt32)
    tail = rows.filter(plain_rows_after == 0)
    is_open = tail.select((twofold & pl.col("index").is_not_null()).any()).item()
    return Settled(later, unsure, is_open, tail.with_columns(index=pl.lit(None, rows.schema["index"])))


def _settle_series(rows: Sequence[_Row], later: list[int], unsure: list[int]) -> None:
    stretches = [
        list(group) for _, group in groupby(rows, lambda row: row.time != row.later and row.wall.year)
    ]
    for at, hour in enumerate(stretches):
        if hour[0].time == hour[0].later:
            continue
        before = stretches[at - 1][-1] if at else None
        after = stretches[at + 1][0] if at + 1 < len(stretches) else None
        is_later, sure = _settle_hour(hour, before, after)
        for row, row_is_later in zip(hour, is_later, strict=True):
            # A reading is never younger than its fetch, so until the change it is of the first hour.
            only_earlier = row.time <= row.fetched < row.later - timedelta(minutes=5)
            if row.index is not None and row_is_later:
                later.append(row.index)
            if row.index is not None and not (sure or only_earlier):
                unsure.append(row.index)


def _settle_hour(hour: list[_Row], before: _Row | None, after: _Row | None) -> tuple[list[bool], bool]:
    """Return for each row whether it is the later instant, and whether the order proves it."""
    start = hour[0].wall
    before, after = (row if row and abs(row.wall - start) <= _NEAR else None for row in (before, after))
    if _is_newest_first(hour, before, after):
        is_later, sure = _settle_oldest_first(hour[::-1], after, before)
        return is_later[::-1], sure
    return _settle_oldest_first(hour, before, after)


def _is_newest_first(hour: list[_Row], before: _Row | None, after: _Row | None) -> bool:
    if before:
        return before.wall > hour[0].wall
    if after:
        return after.wall < hour[-1].wall
    steps = [b.wall - a.wall for a, b in pairwise(hour) if a.wall != b.wall]
    backward = [-step for step in steps if step < timedelta()]
    if len(steps) == 1:
        # A lone long step is the clock change itself; a short one shows the order.
        return bool(backward) == (abs(steps[0]) <= (hour[0].later - hour[0].time) / 2)
    return len(backward) > len(steps) / 2


def _settle_oldest_first(hour: list[_Row], older: _Row | None, newer: _Row | None) -> tuple[list[bool], bool]:
    shift = hour[0].later - hour[0].time
    steps_back = [at for at, (a, b) in enumerate(pairwise(hour), 1) if b.wall < a.wall]
    if steps_back:
        # Pages that overlap step back too; the clock's own step is the longest.
        change = max(steps_back, key=lambda at: hour[at - 1].wall - hour[at].wall)
        return [at >= change for at in range(len(hour))], len(steps_back) == 1
    neighbours = [row for row in (older, newer) if row]
    is_hourly = all(row.wall == hour[0].wall for row in hour) and all(
        abs(row.wall - hour[0].wall) >= shift for row in neighbours
    )
    if is_hourly and len(hour) > 1:
        second = _second_hourly_reading(hour)
        return [second is not None and at >= second for at in range(len(hour))], second is not None
    if newer and not older:
        return [True] * len(hour), newer.wall - hour[-1].wall <= shift
    # Just fetched, after the change: a poll of the current reading.
    is_fresh = not older and timedelta() <= hour[-1].fetched - hour[-1].later < shift
    return [is_fresh] * len(hour), False


def _second_hourly_reading(hour: list[_Row]) -> int | None:
    """Return where the second hour starts among rows of one wall time, unless they may be mere repeats."""
    sends_copies = any(row.sends_copies for row in hour)
    if any(row.sends_conflicts for row in hour):
        return None
    changes = [at for at, (a, b) in enumerate(pairwise(hour), 1) if a.content != b.content]
    if len(changes) == 1:
        return changes[0]
    return 1 if len(hour) == 2 and not sends_copies else None

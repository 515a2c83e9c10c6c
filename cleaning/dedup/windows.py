"""The stretches of a series whose near-duplicate groups can change when rows arrive."""

from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from cleaning.dedup.readings import Neighbourhood, regroup

_END_OF_TIME = datetime(9999, 12, 31)  # noqa: DTZ001
_LONGEST_REACH = timedelta(days=9000 * 366)


def windows_around(arrived: pl.DataFrame, rule: Neighbourhood, reach: timedelta) -> pl.DataFrame:
    """Return spans that do not overlap, from `within` before each arrival to `reach` after it."""
    time, reach = pl.col(rule.time), min(reach, _LONGEST_REACH)
    apart = pl.any_horizontal(
        time.diff() > reach + rule.within, *(pl.col(c) != pl.col(c).shift() for c in rule.series)
    )
    return (
        arrived.select(*rule.series, rule.time)
        .sort(*rule.series, rule.time)
        .group_by(_window=apart.fill_null(True).cum_sum(), maintain_order=True)
        .agg(
            *(pl.col(c).first() for c in rule.series),
            _from=time.first() - rule.within,
            _to=(time.last() + reach).clip(upper_bound=_END_OF_TIME),
            _last_arrival=time.last(),
        )
    )


def settled_part(rows: pl.DataFrame, windows: pl.DataFrame, rule: Neighbourhood) -> pl.DataFrame | None:
    """Regroup the rows of `windows`, up to where their groups are the old ones again.

    `rows` have their old `_group`, null for a new key. Returns None if some window ends too early to tell.
    """
    time, group, old_group = pl.col(rule.time), pl.col("_group"), pl.col("_old_group")
    rows = (
        rows.sort(*rule.series, rule.time)
        .join_asof(
            windows, left_on=rule.time, right_on="_from", by=rule.series or None, check_sortedness=False
        )
        .with_columns(_old_group=group)
        # A group that began before the window is out of reach of every arrival.
        .filter(old_group.is_null() | (old_group >= pl.col("_from")))
    )
    as_before = (time > pl.col("_last_arrival")) & (group == time) & (old_group == time)
    rows = regroup(rows, replace(rule, series=["_window"])).with_columns(
        _as_before=as_before.fill_null(False)
    )
    open_end = pl.max_horizontal(group, old_group).max() + rule.within > pl.col("_to").first()
    ends = rows.group_by("_window").agg(
        _open=open_end & ~pl.col("_as_before").any() & (pl.col("_to").first() < _END_OF_TIME)
    )
    if ends["_open"].any():
        return None
    return rows.filter(~pl.col("_as_before").cum_max().over("_window"))

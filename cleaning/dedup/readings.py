"""Sorted-neighbourhood dedup of readings under a variance constraint."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

# 20.0 and 20.2 have a variance of exactly 0.01, which binary floats miss by a hair.
_TOLERANCE = 1 + 1e-9


@dataclass(frozen=True)
class Neighbourhood:
    series: Sequence[str]
    time: str
    within: timedelta
    max_variance: Mapping[str, float]
    # The columns that must be equal throughout a group.
    equal: Sequence[str]


def group_starts(rows: pl.DataFrame, rule: Neighbourhood) -> pl.Series:
    """Mark the first row of each group. `rows` are sorted by series and time.

    A group holds the rows within `within` of its first, and the next starts at the first row past that.
    """
    time = pl.col(rule.time)
    after_gap = pl.any_horizontal(
        (time.diff() > rule.within).fill_null(True), *(pl.col(c) != pl.col(c).shift() for c in rule.series)
    )
    starts = rows.select(after_gap).to_series().to_numpy().copy()
    times = rows[rule.time].dt.epoch("us").to_numpy()
    reach = rule.within // timedelta(microseconds=1)
    # A run without gaps is one group unless it is longer than `within`; only those need walking.
    firsts = np.flatnonzero(starts)
    ends = np.append(firsts[1:], len(times))[: len(firsts)]
    too_long = times[ends - 1] - times[firsts] > reach
    for first, end in zip(firsts[too_long].tolist(), ends[too_long].tolist(), strict=True):
        run = times[first:end]
        next_start = np.searchsorted(run, run + reach, side="right").tolist()
        at = 0
        while at < len(next_start):
            starts[first + at] = True
            at = next_start[at]
    return pl.Series(starts)


def regroup(rows: pl.DataFrame, rule: Neighbourhood) -> pl.DataFrame:
    """Add `_group` (the time of the group's first row), `_removed`, and `_variance` (JSON, where removed).

    `rows` are sorted by series and time, and each series begins at the start of a group.
    """
    starts = group_starts(rows, rule)
    numbered = rows.with_columns(_number=starts.cum_sum())
    bounded = list(rule.max_variance)
    checks = [pl.col(c).n_unique() == 1 for c in rule.equal]
    for column, bound in rule.max_variance.items():
        # A reading beside a missing one is no repeat of it.
        all_missing = pl.col(column).count() == 0
        checks.append(all_missing | (~pl.col(column).has_nulls() & (variance(column) <= bound * _TOLERANCE)))
    variances = pl.struct(pl.col(bounded).round_sig_figs(6)).struct.json_encode() if bounded else pl.lit("{}")
    merged = (
        numbered.filter(~(starts & starts.shift(-1, fill_value=True)))
        .group_by("_number")
        .agg(*(variance(c) for c in bounded), _passes=pl.all_horizontal(True, *checks))
        .filter("_passes")
        .select("_number", _variance=variances)
    )
    return (
        numbered.join(merged, on="_number", how="left", maintain_order="left")
        .with_columns(
            _group=pl.when(starts).then(pl.col(rule.time)).forward_fill(),
            _removed=pl.col("_variance").is_not_null() & ~starts,
        )
        .with_columns(pl.when("_removed").then("_variance"))
        .drop("_number")
    )


def variance(column: str) -> pl.Expr:
    """A group's population variance. Taking the first value off makes it exactly 0 for equal values."""
    values = pl.col(column).cast(pl.Float64)
    return (values - values.first()).var(ddof=0).alias(column)


def variance_samples(rows: pl.DataFrame, rule: Neighbourhood) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the variances within the groups of several rows, and those between successive groups."""
    starts = group_starts(rows, rule)
    columns = list(rule.max_variance)
    inside = (
        rows.with_columns(_number=starts.cum_sum())
        .group_by("_number", maintain_order=True)
        .agg(*(variance(c) for c in columns), _size=pl.len())
        .filter(pl.col("_size") > 1)
    )
    same_series = pl.all_horizontal(True, *(pl.col(c) == pl.col(c).shift() for c in rule.series))
    between = rows.filter(starts).select(
        pl.when(same_series).then((pl.col(c).cast(pl.Float64).diff() / 2) ** 2) for c in columns
    )
    return inside.select(columns), between

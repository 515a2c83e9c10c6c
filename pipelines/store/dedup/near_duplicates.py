"""Keeps a table free of near-duplicates as readings arrive, in whatever order they do."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

import polars as pl
from sqlalchemy import Connection

from cleaning.dedup.otsu import fit_bound
from cleaning.dedup.readings import Neighbourhood, regroup, variance_samples
from cleaning.dedup.windows import settled_part, windows_around
from pipelines.runs.report import Counts
from pipelines.source.model import Source
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE, Ledger, as_json
from pipelines.store.dedup.shelves import Shelves
from pipelines.store.rows.rows_table import RowsTable

# `max_variance: auto` is fitted on the latest rows, and for good once they hold this many groups.
_FITTING_ROWS = 200_000
_GROUPS_FOR_GOOD = 20
_REGROUP_ROWS = 200_000


class NearDuplicates:
    def __init__(self, source: Source, kept: RowsTable, ledger: Ledger, layout: Layout) -> None:
        self._source, self._ledger, self._layout = source, ledger, layout
        self._kept, self._shelves = kept, Shelves(source, kept, ledger.run)
        # Rows of different classes are never repeats, however close the classes' numbers are.
        by = source.balance and source.balance.by
        self._bounds = {name: bound for name, bound in source.variance_bounds.items() if name != by}
        self._rule = self._declared_rule((layout.dedup or {}).get("max_variance", {}))

    def around(self, connection: Connection, rows: pl.DataFrame) -> pl.DataFrame:
        return self._shelves.read(lambda table: table.around(connection, rows))

    def write(self, connection: Connection, arrived: pl.DataFrame) -> Counts:
        """Store new and revised rows, and decide their neighbourhoods again."""
        rule, key = self._rule, self._kept.key
        arrived = arrived.with_columns(_arrived=True)
        reach = 2 * rule.within
        while True:
            windows = windows_around(arrived, rule, reach)
            stored = self._between(connection, windows).join(arrived, on=key, how="anti")
            rows = pl.concat([stored.with_columns(_arrived=False), arrived], how="diagonal")
            if (regrouped := settled_part(rows, windows, rule)) is not None:
                return self._apply(connection, regrouped)
            reach *= 8

    def obey_rule(self, connection: Connection) -> Counts:
        """Decide every stored row again, if the rule is not the one by which they were decided."""
        if self._description() == self._layout.dedup:
            return Counts()
        series = self._kept.series
        spans = self._shelves.read(lambda table: table.spans(connection))
        whole = (pl.col("_from").min(), pl.col("_to").max(), pl.col("_rows").sum())
        spans = spans.group_by(series).agg(whole) if series else spans.select(whole)
        counts = Counts()
        parts = spans.drop_nulls().with_columns(_part=pl.col("_rows").cum_sum() // _REGROUP_ROWS)
        for part in parts.partition_by("_part"):
            rows = self._between(connection, part).sort(self._kept.key)
            rows = rows.with_columns(_old_group="_group", _arrived=False)
            counts += self._apply(connection, regroup(rows, self._rule))
        self._layout.dedup = self._description()
        self._layout.save(connection, self._ledger.source)
        return counts

    def fit(self, connection: Connection) -> Counts:
        """Fit the bounds that are `auto` and not yet fitted for good."""
        bounds, layout = self._bounds, self._layout
        unfitted = [name for name, bound in bounds.items() if bound is None and name not in layout.fitted]
        if not unfitted:
            return Counts()
        latest = self._shelves.read(lambda table: table.latest(connection, _FITTING_ROWS))
        rows = latest.sort(self._rule.time, *self._kept.series).tail(_FITTING_ROWS).sort(self._kept.key)
        inside, between = variance_samples(rows, self._rule)
        fitted = {name: fit_bound(inside[name], between[name]) for name in unfitted}
        layout.fitted |= {
            name: bound for name, bound in fitted.items() if inside[name].count() >= _GROUPS_FOR_GOOD
        }
        layout.save(connection, self._ledger.source)
        self._rule = self._declared_rule(fitted)
        return self.obey_rule(connection)

    def _declared_rule(self, provisional: dict[str, float]) -> Neighbourhood:
        source = self._source
        fitted = provisional | self._layout.fitted
        bounds = {name: fitted.get(name, 0.0) if b is None else b for name, b in self._bounds.items()}
        equal = [name for name in source.columns if name not in source.key and name not in bounds]
        rule = Neighbourhood(source.series, source.time_axis or "", timedelta(), bounds, equal)
        # With no reach, each row is alone in its group: that is how rows come back when `dedup` goes.
        return (
            replace(rule, within=source.dedup.within)
            if source.dedup and source.dedup.within is not None
            else rule
        )

    def _description(self) -> dict[str, Any] | None:
        rule = self._rule
        described = {"within": rule.within.total_seconds(), "max_variance": rule.max_variance}
        return described | {"equal": sorted(rule.equal)} if self._source.dedup else None

    def _between(self, connection: Connection, spans: pl.DataFrame) -> pl.DataFrame:
        return self._shelves.read(lambda table: table.between(connection, spans))

    def _apply(self, connection: Connection, rows: pl.DataFrame) -> Counts:
        moved = (pl.col("_held") != pl.col("_removed")).fill_null(False)
        rows = rows.with_columns(
            _changed=pl.col("_arrived") | moved | pl.col("_group").ne_missing(pl.col("_old_group"))
        )
        self._explain(connection, rows.filter(pl.col("_changed").any().over(*self._kept.series, "_group")))
        return self._shelves.put(connection, rows.filter("_changed"))

    def _explain(self, connection: Connection, groups: pl.DataFrame) -> None:
        key, declared = self._kept.key, list(self._source.columns)
        self._ledger.forget_near_duplicates(connection, as_json(groups.filter("_held"), key))
        first_row = pl.when(~pl.col("_removed")).then(pl.int_range(pl.len())).forward_fill()
        removed = groups.with_columns(_first_row=first_row).filter("_removed")
        self._ledger.add_removed(
            connection,
            NEAR_DUPLICATE,
            removed,
            row=as_json(removed, key),
            raw=as_json(removed, declared),
            kept=as_json(groups[removed["_first_row"]], declared),
            detail="variance " + removed["_variance"],
        )

"""A run's care for the flags that come from `quality` and from spans flagged by hand."""

from collections import Counter
from typing import TYPE_CHECKING

import polars as pl
from sqlalchemy import Connection

from cleaning.quality import text
from pipelines.source.model import Source
from pipelines.source.quality_plan import order_of, plan_of
from pipelines.source.recipe import digest
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.quality.rewriting import rewrite_flags
from pipelines.store.quality.spans import Spans, load_spans
from pipelines.store.rows.rows_table import RowsTable
from pipelines.store.rows.stored_table import Choice, StoredTable
from pipelines.wording import plural

if TYPE_CHECKING:
    from pipelines.store.quality.checker import Checker


class Flagger:
    def __init__(
        self, connection: Connection, source: Source, table: RowsTable, layout: Layout, run: int
    ) -> None:
        self._table, self._layout, self._run = table, layout, run
        self._spans = Spans(load_spans(connection, table.name), layout)
        self._checker: Checker | None = None
        self._rule, self._placing = "", []
        if (plan := plan_of(source)) and (order := order_of(source)):
            from pipelines.store.quality import checker

            self._checker = checker.Checker(table, plan, order, run)
            self._rule, self._placing = digest(plan, order), [*order.series, order.axis]
        self.is_idle = not (self._checker or self._spans.digest)

    def notes(self) -> list[str]:
        if not (misfits := self._spans.misfits):
            return []
        spans = plural(len(misfits), "flagged span")
        return [f"{spans} not applied, for a column that has changed or gone (first: {misfits[0].id})"]

    def notice(self, rows: pl.DataFrame) -> None:
        """These rows have been written to the table, or have left it."""
        if self._checker:
            self._checker.notice(rows)

    def completed(self, rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
        """Give rows that are about to be written the flags of their spans, and of their `stored` selves."""
        key, cells = self._table.key, [name for name in self._table.schema if not name.startswith("_")]
        if self._checker and (stored := stored.join(rows, key, "semi")).height:
            # A revision may move a row in time, away from its old neighbours.
            self.notice(stored)
            # Flags that stay true should not look new, and move `_run`.
            checked = stored.select(*cells, _checked=text.only(stored["_flags"], text.CHECKED))
            rows = rows.join(checked, cells, "left", nulls_equal=True, maintain_order="left")
            rows = rows.with_columns(text.joined(rows["_flags"], rows["_checked"])).drop("_checked")
        return rows.with_columns(self._spans.flags(rows)) if self._spans.digest and rows.height else rows

    def settle(self, connection: Connection) -> Counter[str]:
        """This ends each transaction that has written rows. Return, by flag, how many more there are."""
        return self._checker.check_changes(connection) if self._checker else Counter()

    def obey_rules(self, connection: Connection) -> Counter[str]:
        """Decide every stored row again, if the checks or the spans are not those by which they were."""
        layout, name = self._layout, self._table.name
        if (layout.quality, layout.spans) == (self._rule, self._spans.digest):
            return self.settle(connection)
        table = StoredTable.find(connection, name)
        assert table
        if layout.spans != self._spans.digest:
            self._spans.apply(connection, table, Choice(), self._run)
        has_other_checks = layout.quality != self._rule
        if has_other_checks and layout.quality and not (self._checker and {*self._placing} <= {*table.key}):
            rewrite_flags(connection, table, Choice(), self._placing, self._if_placed, self._run)
        layout.quality, layout.spans = self._rule, self._spans.digest
        layout.save(connection, name)
        return (
            self._checker.check_all(connection)
            if self._checker and has_other_checks
            else self.settle(connection)
        )

    def _if_placed(self, rows: pl.DataFrame) -> pl.Expr:
        """The checks come to no row without a time or a series, so those lose their flags here."""
        is_placed = pl.all_horizontal(bool(self._placing), *(pl.col(c).is_not_null() for c in self._placing))
        return pl.when(is_placed).then("_flags").otherwise(text.without(rows["_flags"], text.CHECKED))

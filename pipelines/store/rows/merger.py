"""Merges a batch's rows into the table by key, and records what that changed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl
from sqlalchemy import Connection

from cleaning.dedup.keys import KeyMerge, merge_by_key, whole_row_key
from cleaning.dedup.parts import PARTS, overlay, part_digits
from cleaning.quality.text import of_cleaning
from pipelines.batches.batch import Batch
from pipelines.runs.report import Counts
from pipelines.store.bookkeeping.layout import MIXED, Layout
from pipelines.store.bookkeeping.ledger import Ledger, as_json
from pipelines.store.quality.flagger import Flagger
from pipelines.store.rows.rows_table import ROW_DIGEST, RowsTable
from pipelines.store.rows.top_ups import TOP_UP, marked_by_page, marks_after

if TYPE_CHECKING:
    from pipelines.store.dedup.matches import Matches
    from pipelines.store.dedup.near_duplicates import NearDuplicates


@dataclass(frozen=True)
class Merged:
    counts: Counts
    rows: pl.DataFrame
    # The keys that got other values, and the pages of the batch with a row that no longer stands.
    revised: pl.DataFrame
    outdated_pages: set[int]


class Merger:
    def __init__(
        self,
        table: RowsTable,
        near: "NearDuplicates | Matches | None",
        ledger: Ledger,
        layout: Layout,
        flagger: Flagger,
    ) -> None:
        self._flagger = None if flagger.is_idle else flagger
        self._table, self._near, self._ledger, self._key = table, near, ledger, table.key
        self._declared = [name for name in table.schema if not name.startswith("_")]
        self._values = [name for name in self._declared if name not in self._key]
        self._order, self._has_older_rules = list(layout.types), layout.rules == MIXED

    def merge(
        self, connection: Connection, batch: Batch, rows: pl.DataFrame, on_insert: Callable[[], None]
    ) -> Merged:
        """`rows` are the batch's, with `_fetch` and `_run`."""
        table, near, key = self._table, self._near, self._key
        rows, changes = self._completed(batch, rows), batch.changes
        stored = (near or table).around(connection, rows)
        unplaced = pl.lit(None, pl.Int64)
        known = stored.with_columns(_index=unplaced, _page=unplaced).select(rows.columns)
        if self._flagger:
            known = known.with_columns(of_cleaning(known["_flags"]))
        if PARTS in rows:
            given, rows = rows, overlay(known, rows, key, self._order)
            changes = self._changes_in_force(changes, given, rows)
        merge = merge_by_key(known, rows, key, self._values)
        self._audit(connection, merge, changes)
        counts = Counts(duplicates=merge.duplicates, revised=merge.revisions.height)
        # A page that revises itself ends where it did last time, and `_run` should not say otherwise.
        added, replaced = merge.added, merge.replaced
        if replaced.height:
            as_before = known.join(replaced, self._declared_or_key, "semi", nulls_equal=True)
            replaced = replaced.update(as_before.select(*key, "_run"), on=key)
        if self._has_older_rules:
            replaced = self._with_new_flags(known, rows, replaced)
        if PARTS in rows:
            added, replaced = self._with_last_parts(known, rows, added, replaced)
        if TOP_UP in rows:
            added, replaced = self._with_top_up_marks(known, rows, added, replaced)
        if self._flagger:
            added, replaced = (
                self._flagger.completed(added, stored.clear()),
                self._flagger.completed(replaced, stored),
            )
        if near:
            added = added.with_columns(_first_run=pl.lit(self._ledger.run, pl.Int64))
            replaced = replaced.join(stored.select(*key, *table.grouping, "_held"), on=key)
            arrived = pl.concat([replaced, added], how="diagonal").drop("_page")
            counts += near.write(connection, arrived) if arrived.height else Counts()
        else:
            table.insert(connection, replaced, replace=True)
            on_insert()
            table.insert(connection, added)
            counts += Counts(stored=added.height)
        outdated = set()
        if merge.losers.height:
            outdated = set(rows.join(merge.losers, self._declared_or_key, "semi", nulls_equal=True)["_page"])
        return Merged(counts, rows, merge.losers.select(key), outdated)

    @property
    def _declared_or_key(self) -> list[str]:
        return [*self._key, *self._values]

    def _completed(self, batch: Batch, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the columns that only other parts have, and those by which the table tells rows and parts."""
        schema = self._table.schema
        others = [name for name in self._order if name not in rows]
        rows = rows.with_columns(pl.lit(None, schema[name]).alias(name) for name in others if name in schema)
        if ROW_DIGEST in schema:
            rows = rows.with_columns(whole_row_key(rows.select(self._declared)).alias(ROW_DIGEST))
        if TOP_UP in schema:
            rows = marked_by_page(rows, batch.pages)
        if PARTS in schema and PARTS not in rows:
            absent = {**batch.absent, **dict.fromkeys(others)}
            rows = rows.with_columns(part_digits(rows["_index"], batch.pages[0].part, self._order, absent))
        return rows

    def _changes_in_force(
        self, changes: pl.DataFrame, given: pl.DataFrame, rows: pl.DataFrame
    ) -> pl.DataFrame:
        """Leave out the changes to cells that a later part overrules, or whose row lacks the field."""
        if changes.is_empty():
            return changes
        at = pl.col("column").replace_strict(self._order, range(len(self._order)), return_dtype=pl.Int64)
        laid, own = (pl.col(digits).str.slice(at, 1) for digits in (PARTS, "_own"))
        digits = rows.select("_index", PARTS).join(given.select("_index", _own=PARTS), on="_index")
        placed = changes.join(digits, on="_index", maintain_order="left")
        return placed.filter((laid <= own) | pl.col("column").is_in(self._key)).drop(PARTS, "_own")

    def _with_new_flags(
        self, known: pl.DataFrame, rows: pl.DataFrame, replaced: pl.DataFrame
    ) -> pl.DataFrame:
        """A row that only comes again may be judged otherwise by rules that have changed."""
        key = self._key
        last = rows.select(*key, "_flags", "_run").unique(key, keep="last", maintain_order=True)
        repeated = known.join(last, key, "semi").join(replaced, key, "anti")
        stale = repeated.join(last, [*key, "_flags"], "anti", nulls_equal=True)
        return pl.concat([replaced, stale.update(last, on=key, include_nulls=True)])

    def _with_last_parts(
        self, known: pl.DataFrame, rows: pl.DataFrame, added: pl.DataFrame, replaced: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A later part that only confirms a value still takes the cell over."""
        key = self._key
        last = rows.select(*key, PARTS).unique(key, keep="last", maintain_order=True)
        confirmed = (
            known.join(last, key, "semi").join(last, [*key, PARTS], "anti").join(replaced, key, "anti")
        )
        return added.update(last, on=key), pl.concat([replaced, confirmed]).update(last, on=key)

    def _with_top_up_marks(
        self, known: pl.DataFrame, rows: pl.DataFrame, added: pl.DataFrame, replaced: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """An ordinary page takes a row's mark away, even if it only repeats the row."""
        key = self._key
        marks = marks_after(known, rows, key)
        cleared = known.filter(TOP_UP).join(marks.filter(~pl.col(TOP_UP)), key, "semi")
        replaced = pl.concat([replaced, cleared.join(replaced, key, "anti")]).update(marks, on=key)
        changed = cleared.select(*key, _run=pl.lit(self._ledger.run, pl.Int64))
        return added.update(marks, on=key), replaced.update(changed, on=key)

    def _audit(self, connection: Connection, merge: KeyMerge, changes: pl.DataFrame) -> None:
        if (losers := merge.losers).height:
            raw, kept = as_json(losers, self._declared), as_json(merge.revisions, self._declared)
            self._ledger.add_removed(
                connection, "revised", losers, row=as_json(losers, self._key), raw=raw, kept=kept
            )
        if changes.height:
            # The row's columns are packed first, since one of them may be called `rule` or `before`.
            rows = merge.effective.join(changes.select("_index"), on="_index", how="semi")
            origins = rows.select("_index", fetch_id="_fetch", place="_place").with_columns(
                row=as_json(rows, self._key)
            )
            records = changes.join(origins, on="_index", maintain_order="left").sort(
                "_index", maintain_order=True
            )
            self._ledger.add_changes(connection, records.drop("_index"))

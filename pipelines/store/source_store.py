"""One source's place in the database: its table, and the dedup by key that guards it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from sqlalchemy import Connection

from cleaning.dedup.keys import KeyMerge, merge_by_key, whole_row_key
from pipelines.clean import Batch
from pipelines.errors import GleaneryError
from pipelines.report import Counts
from pipelines.source.model import Source
from pipelines.source.yaml_file import Place
from pipelines.store import schema
from pipelines.store.database import Database
from pipelines.store.layout import Layout, describe_columns
from pipelines.store.ledger import NEAR_DUPLICATE, Ledger, as_json
from pipelines.store.linked_files import files_owed, record_files
from pipelines.store.rows_table import ROW_DIGEST, RowsTable, held_table

if TYPE_CHECKING:
    from pipelines.reviewing import Reviewing
    from pipelines.store.matches import Matches
    from pipelines.store.near_duplicates import NearDuplicates


class Misfit(GleaneryError):
    """The source file no longer fits the stored rows."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


class SourceStore:
    """Open for one run. Each method is one transaction."""

    def __init__(self, path: Path, name: str, source: Source | None) -> None:
        self.name = name
        self.counts = Counts()
        self._readings: NearDuplicates | None = None
        self._matches: Matches | None = None
        self._database = Database(path)
        try:
            self._database.hold(name)
            with self._database.transaction() as connection:
                self._ledger = Ledger(connection, name)
                self.stored_layout = Layout.load(connection, name)
                if source:
                    self._adopt(connection, source, may_widen=False)
        except BaseException:
            self._database.close()
            raise
        self.run = self._ledger.run

    def widen(self, source: Source) -> None:
        """Go on with columns that were inferred from items."""
        with self._database.transaction() as connection:
            self._adopt(connection, source, may_widen=True)

    def write(self, batch: Batch, on_insert: Callable[[], None] = lambda: None) -> pl.DataFrame | None:
        """Commit a group of pages with their rows, audit records and counts. Return the rows' keys.

        `on_insert` is called when what is left to do is mostly the database's work.
        """
        counts = Counts(pages=len(batch.pages), seen=batch.seen, rejected=batch.rejected.height)
        rows = None
        with self._database.transaction() as connection:
            fetch = (pl.col("_page") + self._ledger.next_fetch(connection)).alias("_fetch")
            if any(page.files for page in batch.pages):
                record_files(connection, self.name, self._source, self.run, batch.pages)
            rejected = batch.rejected.with_columns(fetch)
            self._ledger.add_removed(
                connection, "rejected", rejected, raw=rejected["raw"], detail=rejected["detail"]
            )
            if batch.rows is not None and batch.rows.height:
                rows = batch.rows.with_columns(fetch, _run=pl.lit(self.run, pl.Int64))
                if not self._source.key:
                    rows = rows.with_columns(whole_row_key(rows.select(self._declared)).alias(ROW_DIGEST))
                counts += self._merge(connection, rows, batch.changes, on_insert)
            self._ledger.add_fetches(connection, batch.pages)
            self._ledger.count(connection, self.counts + counts)
        self.counts += counts
        return None if rows is None else rows.select(self._table.key)

    def settle(self, reviewing: "Reviewing | None" = None) -> list[str]:
        """Do what needs all of the run's rows, and return what is worth telling."""
        if self._matches:
            with self._database.transaction() as connection:
                work = self._matches.gather(connection, reviewing.pins if reviewing else ())
            if work:
                # Outside a transaction, which would keep other sources from writing.
                matching = work.decide()
                if reviewing:
                    reviewing.add(self._matches.doubtful(work, matching))
                self._commit(partial(self._matches.apply, work=work, matching=matching))
            return self._matches.notes
        if self._readings:
            self._commit(self._readings.fit)
        return []

    def _commit(self, step: Callable[[Connection], Counts]) -> None:
        with self._database.transaction() as connection:
            counts = self.counts + step(connection)
            self._ledger.count(connection, counts)
        self.counts = counts

    def files_owed(self) -> list[tuple[str, str]]:
        with self._database.transaction() as connection:
            return files_owed(connection, self.name, self._source)

    def rows_with(self, keys: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for part in keys.unique(keep="first", maintain_order=True).iter_slices(20_000):
            with self._database.transaction() as connection:
                rows = self._table.with_keys(connection, part)
            yield rows.select(self._declared)

    def finish(self, status: str, problems: tuple[str, ...]) -> None:
        try:
            with self._database.transaction() as connection:
                self._ledger.finish(connection, status, problems)
        finally:
            self._database.close()

    def _adopt(self, connection: Connection, source: Source, *, may_widen: bool) -> None:
        layout, old = Layout.of(source), Layout.load(connection, self.name)
        table, held = RowsTable(self.name, source, grouped=False), held_table(self.name, source)
        if table.exists(connection) and not old:
            raise GleaneryError(
                f'The database has a table "{self.name}" that this source did not make. Rename one of them.'
            )
        misfit = old and old.misfit(layout, may_widen=may_widen)
        if not old or not table.exists(connection) or (table.is_empty(connection) and (misfit or old.dedup)):
            self._start_over(connection, table, held)
        elif misfit:
            remedy = "Undo the change, give the source a new name, or drop the table to start it afresh."
            raise Misfit(misfit[0], f"{misfit[1]} {remedy}")
        else:
            units = old.units | {name: unit for name, unit in layout.units.items() if unit}
            layout = Layout(old.key, old.types | layout.types, units, old.dedup, old.fitted)
            source = source.model_copy(update={"key": old.key}) if old.key != source.key else source
        grouped = bool(source.dedup or layout.dedup)
        self._source, self._declared = source, list(source.columns)
        self._table = RowsTable(self.name, source, grouped=grouped)
        self._table.create_or_widen(connection)
        layout.save(connection, self.name)
        describe_columns(connection, self.name, source)
        if grouped:
            held.create_or_widen(connection)
            self.counts += self._start_dedup(source, layout).obey_rule(connection)
            self._ledger.count(connection, self.counts)
            if not source.dedup:
                self._readings = self._matches = None
                self._table = RowsTable(self.name, source, grouped=False)

    def _start_dedup(self, source: Source, layout: Layout) -> "NearDuplicates | Matches":
        """These import numpy and more, which other sources do without."""
        if self._table.time:
            from pipelines.store import near_duplicates

            self._readings = near_duplicates.NearDuplicates(source, self._table, self._ledger, layout)
            return self._readings
        from pipelines.store import matches

        self._matches = matches.Matches(source, self._table, self._ledger, layout)
        return self._matches

    def _start_over(self, connection: Connection, table: RowsTable, held: RowsTable) -> None:
        table.drop(connection)
        held.drop(connection)
        removed, columns = schema.removed, schema.columns
        connection.execute(
            removed.delete().where(removed.c.source == self.name, removed.c.reason == NEAR_DUPLICATE)
        )
        connection.execute(columns.delete().where(columns.c.source == self.name))

    def _merge(
        self, connection: Connection, rows: pl.DataFrame, changes: pl.DataFrame, on_insert: Callable[[], None]
    ) -> Counts:
        table, key, near = self._table, self._table.key, self._readings or self._matches
        values = [name for name in self._declared if name not in key]
        known = (near or table).around(connection, rows)
        shared = [name for name in rows.columns if name != "_page"]
        merge = merge_by_key(
            known.with_columns(_index=pl.lit(None, pl.Int64)).select(shared), rows.select(shared), key, values
        )
        self._audit(connection, merge, changes)
        counts = Counts(duplicates=merge.duplicates, revised=merge.revisions.height)
        # A page that revises itself ends where it did last time, and `_run` should not say otherwise.
        replaced = merge.replaced.join(known, on=[*key, *values], how="anti", nulls_equal=True)
        if not near:
            table.insert(connection, replaced, replace=True)
            on_insert()
            table.insert(connection, merge.added)
            return counts + Counts(stored=merge.added.height)
        added = merge.added.with_columns(_first_run=pl.lit(self.run, pl.Int64))
        replaced = replaced.join(known.select(*key, *table.grouping, "_held"), on=key)
        arrived = pl.concat([replaced, added], how="diagonal")
        return counts + near.write(connection, arrived) if arrived.height else counts

    def _audit(self, connection: Connection, merge: KeyMerge, changes: pl.DataFrame) -> None:
        named_by = self._table.key
        if (losers := merge.losers).height:
            raw, kept = as_json(losers, self._declared), as_json(merge.revisions, self._declared)
            self._ledger.add_removed(
                connection, "revised", losers, row=as_json(losers, named_by), raw=raw, kept=kept
            )
        if changes.height:
            # The row's columns are packed first, since one of them may be called `rule` or `before`.
            rows = merge.effective.join(changes.select("_index"), on="_index", how="semi")
            origins = rows.select("_index", fetch_id="_fetch", place="_place").with_columns(
                row=as_json(rows, named_by)
            )
            records = changes.join(origins, on="_index", maintain_order="left").sort(
                "_index", maintain_order=True
            )
            self._ledger.add_changes(connection, records.drop("_index"))

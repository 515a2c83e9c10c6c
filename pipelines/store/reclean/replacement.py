"""A finished replay: how it differs from the database, and the one transaction that puts it there."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import polars as pl
from sqlalchemy import Connection, case, select

from pipelines.clock import utc_now
from pipelines.store import bulk, schema
from pipelines.store.bookkeeping.known_pages import forget_known_pages
from pipelines.store.bookkeeping.layout import Layout, describe_columns
from pipelines.store.bookkeeping.ledger import begin_run
from pipelines.store.bookkeeping.searches import forget_lost_rows
from pipelines.store.bulk import quoted
from pipelines.store.database import Database
from pipelines.store.dedup.fitted import Fitted
from pipelines.store.dedup.sort_index import SortIndex
from pipelines.store.dialects import dialect_of
from pipelines.store.quality.flagger import Flagger
from pipelines.store.quality.good_view import GoodView
from pipelines.store.reclean.audit_tables import audit_tables
from pipelines.store.reclean.change import Change
from pipelines.store.reclean.differences import Differences, RowCounts
from pipelines.store.reclean.files import LentFiles
from pipelines.store.reclean.old_rows import OLD
from pipelines.store.reclean.reshape import Reshape
from pipelines.store.reclean.scratch import Scratch
from pipelines.store.rows.followers import Followers
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.rows.rows_table import RowsTable, held_table
from pipelines.store.rows.table_swap import RECLEAN, finish_swap
from pipelines.wording import plural

# A key of fewer bytes fits the primary key of every database.
_SHORT_KEY = 40


class Replacement:
    def __init__(
        self,
        database: Database,
        scratch: Scratch,
        change: Change,
        layout: Layout,
        files: LentFiles,
        *,
        drops_pages: bool,
    ) -> None:
        self._drops_pages = drops_pages
        self._database, self._scratch, self._change, self._files = database, scratch, change, files
        self._index = SortIndex(change.name)
        self._is_matched = bool(change.source.dedup and change.source.dedup.match)
        self._dropped = [column for column in change.gone if column not in layout.types]
        self._view = GoodView(change.name, layout)
        self._view_notes: list[str] = []
        self.rows = Differences(scratch, change, self._dropped)
        with database.reading() as live, scratch.database.reading() as rebuilt:
            self._reshape = Reshape(live, change, self._dropped, self._view)
            self._fitted, fitted_before = Fitted.load(rebuilt, change.name), Fitted.load(live, change.name)
            self._followers = Followers(live, change.name, change.source)
            self._has_followers_behind = self._followers.is_behind(live)
            self._has_other_descriptions = _descriptions(live, change) != _descriptions(rebuilt, change)
        # Fitting again on the same rows could group them otherwise, which nobody has asked for.
        self.keeps_groups = (
            (self._is_matched or bool(change.old.fitted))
            and not self._reshape.is_needed
            and _rule(layout, change) == _rule(change.old, change)
            and self._fitted.pins == fitted_before.pins
            and not (self._is_matched and scratch.has(f"FROM {OLD} WHERE _cluster IS NULL"))
            and not self.rows.has_other_values()
        )
        old = change.old
        self._layout = replace(layout, dedup=old.dedup, fitted=old.fitted) if self.keeps_groups else layout
        # The rebuilt rows have other neighbours than the stored ones, so their flags are of no use.
        self._checks_in_place = self.keeps_groups and layout.quality != old.quality
        self._has_other_rows = not self.keeps_groups and (
            self._fitted != fitted_before or self.rows.has_any()
        )
        self._audit_tables = audit_tables(scratch, keeps_groups=self.keeps_groups)

    def counts(self) -> RowCounts:
        if self._has_other_rows or self._dropped:
            return self.rows.counts()
        return RowCounts(0, 0, 0, self._scratch.one(f"SELECT count(*) FROM {OLD} WHERE NOT _held")[0], {})

    def has_news(self) -> bool:
        return (
            self._has_other_rows
            or self._reshape.is_needed
            or self._has_other_descriptions
            or self._has_followers_behind
            or self._layout != self._change.old
            or any(audit.differs for audit in self._audit_tables)
        )

    def notes(self) -> list[str]:
        kept = [column for column in self._change.gone if column not in self._dropped]
        owed = self._files.count_owed()
        return [
            *([f"dropped from the table: {', '.join(self._dropped)}"] if self._dropped else []),
            *([f"kept for the frozen rows: {', '.join(kept)}"] if kept else []),
            *([f"the next run fetches {plural(owed, 'file')}"] if owed else []),
            *(["the quality flags are decided again, which is not counted"] * self._checks_in_place),
            *self._reshape.notes,
            *self._view_notes,
        ]

    def write(self) -> int:
        """Return the id of the run under which it was written."""
        change, database = self._change, self._database
        with ExitStack() as transaction:
            live = transaction.enter_context(database.transaction())
            tables = self._prepare(live)
            if not (is_atomic := dialect_of(live).has_transactional_ddl):
                transaction.close()
                live = transaction.enter_context(database.transaction())
            run = begin_run(live, change.name, RECLEAN)
            if self._has_other_rows or self._reshape.is_whole:
                self._write_rows(live, tables, run)
            self._followers.settle(live)
            for audit in self._audit_tables:
                audit.write(live, change.name, run)
            self._files.give_back(live, run)
            self._write_bookkeeping(live)
            if self._checks_in_place:
                stale = replace(self._layout, quality=change.old.quality)
                Flagger(live, change.source, tables[0], stale, run).obey_rules(live)
            if is_atomic:
                self._view_notes = self._view.refresh(live, anew=self._reshape.is_new)
            for table in self._idle_tables(live):
                bulk.execute(live, f"{'DROP TABLE' if is_atomic else 'DELETE FROM'} {quoted(table.name)}")
            if not self._reshape.swaps:
                done = schema.runs.update().where(schema.runs.c.id == run)
                live.execute(done.values(status="complete", finished_at=utc_now()))
        if not is_atomic:
            finish_swap(database, change.name)
            with database.transaction() as live:
                for table in self._idle_tables(live):
                    table.drop(live)
                self._view_notes = self._view.refresh(live)
        return run

    def _prepare(self, live: Connection) -> list[RowsTable]:
        """All that changes the tables themselves, since MariaDB commits each such step."""
        tables, model = self._reshape.apply(live), self._change.table
        if self._is_matched:
            self._index.create_or_widen(live)
        self._followers.prepare(live, tables[0], anew=self._has_other_rows or self._reshape.is_whole)
        key = pl.Schema({name: model.schema[name] for name in model.key})
        size = " + ".join(f"length(CAST({quoted(name)} AS BLOB))" for name in key)
        for rebuilt in filter(None, (model, self._change.held)) if dialect_of(live).name != "sqlite" else ():
            for keys in self._scratch.stream(
                key, f"FROM {quoted(rebuilt.name)} AS t WHERE {size} > {_SHORT_KEY}"
            ):
                for table in tables:
                    table.make_room(live, keys)
                self._followers.make_room(live, keys)
        return tables

    def _write_rows(self, live: Connection, tables: list[RowsTable], run: int) -> None:
        change, is_whole = self._change, self._reshape.is_whole
        for table, rebuilt in zip(tables, filter(None, (change.table, change.held)), strict=True):
            for keys in () if is_whole else self.rows.gone(rebuilt):
                table.delete(live, keys)
            for rows in self.rows.rows(rebuilt, run, every=is_whole):
                table.insert(live, rows, replace=not is_whole)
        if self._is_matched:
            self._index.clear(live)
            for entries in self._scratch.stream(self._index.schema, f"FROM {quoted(self._index.name)} AS t"):
                bulk.insert(live, self._index.name, entries)
            self._fitted.save(live, change.name)
        else:
            live.execute(schema.models.delete().where(schema.models.c.source == change.name))

    def _write_bookkeeping(self, live: Connection) -> None:
        change, columns, fetches = self._change, schema.columns, schema.fetches
        self._layout.save(live, change.name)
        stale = columns.c.name.not_in(list(self._layout.types))
        live.execute(columns.delete().where(columns.c.source == change.name, stale))
        describe_columns(live, change.name, change.source)
        forget_known_pages(live, change.name)
        if self._drops_pages:
            forget_lost_rows(live, change.name)
        if moved := {old: new for old, new in change.part_numbers.items() if old != new}:
            ours = fetches.update().where(fetches.c.source == change.name, fetches.c.part.in_(moved))
            live.execute(ours.values(part=case(moved, value=fetches.c.part)))

    def _idle_tables(self, live: Connection) -> list[KeyedTable]:
        """Return those of a `dedup` that has left the file."""
        held = [] if self._change.held else [held_table(self._change.name, self._change.source)]
        return [
            table for table in (*held, *([] if self._is_matched else [self._index])) if table.exists(live)
        ]


def _descriptions(connection: Connection, change: Change) -> set[Any]:
    columns = schema.columns
    ours = select(columns).where(
        columns.c.source == change.name, columns.c.name.in_(list(change.source.columns))
    )
    return set(map(tuple, connection.execute(ours)))


def _rule(layout: Layout, change: Change) -> dict[str, Any] | None:
    """Return the layout's `dedup` without the bounds that were fitted for good, and are still `auto`."""
    bounds = change.source.variance_bounds if change.old.fitted else {}
    if not (layout.dedup and bounds):
        return layout.dedup
    given = {
        name: bound
        for name, bound in layout.dedup.get("max_variance", {}).items()
        if name not in change.old.fitted or bounds.get(name, 0) is not None
    }
    return layout.dedup | {"max_variance": given}

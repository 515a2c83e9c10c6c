"""A source's rollup tables, as a follower of its rows."""

from datetime import datetime, timedelta
from typing import cast

import polars as pl
from sqlalchemy import Connection

from pipelines.clock import utc_now
from pipelines.errors import GleaneryError, StoreError
from pipelines.source.model import Source
from pipelines.source.rollup_plan import buckets_of, rollup_mistakes
from pipelines.store import bulk
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.dialects.base import listed
from pipelines.store.rollups import registry
from pipelines.store.rollups.level_table import LevelTable
from pipelines.store.rollups.upkeep import Upkeep
from pipelines.store.rows.changed_rows import Changed
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.rows.rows_table import RowsTable
from pipelines.store.schema import columns

# A row from further in the future ages nothing. Nearer ones must, or a fast clock would keep all for ever.
_CLOCK_LEAD = timedelta(days=1)


class Rollups:
    def __init__(self, connection: Connection, name: str, source: Source) -> None:
        """Raise, before anything has changed, if the tables cannot be made."""
        for place, problem in rollup_mistakes(source):
            raise GleaneryError(f"{name}: {'.'.join(map(str, place))}: {problem}")
        self._name, self._entries = name, registry.entries_of(connection, name)
        self._buckets = buckets = buckets_of(source) if source.rollup else None
        self._levels = (
            [LevelTable(name, source, buckets, level) for level in source.rollup] if buckets else []
        )
        self._is_void = False
        for table in self._levels:
            if table.exists(connection) and not self._is_ours(connection, table.level.name):
                raise GleaneryError(
                    f'{name}: rollup: the database has a table "{table.name}" that this source did not make. '
                    "Rename one of them."
                )

    def is_behind(self, connection: Connection) -> bool:
        return bool(self._left()) or not all(self._is_current(connection, table) for table in self._levels)

    def prepare(self, connection: Connection, table: RowsTable, *, anew: bool) -> None:
        for level in self._left():
            name = registry.table_name(self._name, level)
            if self._is_ours(connection, level):
                # Lest it count as current after a crash, should the level come back.
                registry.record(connection, self._name, level, registry.VOID, None)
                bulk.execute(connection, f"DROP TABLE {quoted(name)}")
            if not Layout.load(connection, name):
                connection.execute(columns.delete().where(columns.c.source == name))
            registry.forget(connection, self._name, level)
        void = [one for one in self._levels if anew or not self._is_current(connection, one)]
        for one in void:
            self._make(connection, one)
        for one in self._levels:
            one.describe(connection)
        self._is_void = bool(void)
        if self._buckets:
            self._upkeep = Upkeep(table, self._buckets)
            self._make_room_for_stored(connection, table, void)

    def make_room(self, connection: Connection, rows: pl.DataFrame) -> None:
        for table in self._levels:
            table.make_room(connection, rows)

    def follow(self, connection: Connection, changed: Changed) -> None:
        if not (self._buckets and (changed or self._is_void)):
            return
        states, void = registry.lock(connection, self._name), []
        if states.keys() != {table.level.name for table in self._levels}:
            raise StoreError(_CHANGED)
        for table in self._levels:
            recipe, table.kept_from = states[table.level.name]
            if recipe == registry.VOID:
                void.append(table)
            elif recipe != table.recipe:
                raise StoreError(_CHANGED)
        if changed and (current := [table for table in self._levels if table not in void]):
            times = changed.came[self._buckets.time]
            newest = cast(datetime | None, times.filter(times <= utc_now() + _CLOCK_LEAD).max())
            for table in current:
                if newest and table.expire(connection, newest):
                    self._record(connection, table)
            self._upkeep.follow(connection, current, changed)
        if void:
            self._fill(connection, void)
        self._is_void = False

    def _fill(self, connection: Connection, void: list[LevelTable]) -> None:
        latest = utc_now() + _CLOCK_LEAD
        newest = self._upkeep.newest(connection, latest) if any(table.keep for table in void) else None
        for table in void:
            table.clear(connection)
            if newest:
                table.expire(connection, newest)
            self._record(connection, table)
        self._upkeep.fill(connection, void)

    def _make(self, connection: Connection, table: LevelTable) -> None:
        """The registry names each column that the table may have, wherever MariaDB is stopped."""
        level = table.level.name
        if entry := self._entries.get(level):
            registry.record(connection, self._name, level, registry.VOID, None)
            table.reshape(connection, entry.layout)
        registry.enter(connection, self._name, level, table.layout)
        table.create_or_widen(connection)
        if table.keep:
            table.index_by(connection, table.key[-1], "time")

    def _make_room_for_stored(self, connection: Connection, table: RowsTable, void: list[LevelTable]) -> None:
        if void and dialect_of(connection).name != "sqlite" and (series := void[0].key[:-1]):
            distinct = f"FROM (SELECT DISTINCT {listed(series)} FROM {quoted(table.name)}) AS t"
            stored = bulk.select(connection, pl.Schema({c: table.schema[c] for c in series}), distinct)
            for one in void:
                one.make_room(
                    connection, stored.with_columns(pl.lit(None, one.schema[one.key[-1]]).alias(one.key[-1]))
                )
                # Near-duplicates may come back.
                if table.allows_long_keys(connection):
                    one.allow_long_keys(connection)

    def _record(self, connection: Connection, table: LevelTable) -> None:
        registry.record(connection, self._name, table.level.name, table.recipe, table.kept_from)

    def _left(self) -> list[str]:
        """The levels that have left the source file."""
        return sorted(self._entries.keys() - {table.level.name for table in self._levels})

    def _is_current(self, connection: Connection, table: LevelTable) -> bool:
        entry, present = (
            self._entries.get(table.level.name),
            dialect_of(connection).columns(connection, table.name),
        )
        return bool(entry and entry.recipe == table.recipe and {*table.schema} <= {*(present or ())})

    def _is_ours(self, connection: Connection, level: str) -> bool:
        """Somebody may have dropped it, and given the name to another."""
        name, entry = registry.table_name(self._name, level), self._entries.get(level)
        if not entry or Layout.load(connection, name):
            return False
        table = KeyedTable(name, pl.Schema(), entry.layout.key, marks=entry.layout.key)
        return table.exists(connection) and not table.is_foreign(connection)


_CHANGED = "another run has changed this source's rollups. Start this one again."

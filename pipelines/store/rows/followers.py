"""Tables that are worked out from a source's rows, and change in the same transactions."""

from typing import Protocol

import polars as pl
from sqlalchemy import Connection

from pipelines.source.model import Source
from pipelines.store.rollups.registry import entries_of
from pipelines.store.rows.changed_rows import Changed, ChangeLog, KeyLog
from pipelines.store.rows.rows_table import RowsTable
from pipelines.store.summaries.outdating import Outdating, has_time


class Follower(Protocol):
    def is_behind(self, connection: Connection) -> bool:
        """Whether its tables are not those that the source file asks for."""

    def prepare(self, connection: Connection, table: RowsTable, *, anew: bool) -> None:
        """Make, change or drop its tables, at which MariaDB commits. With `anew`, what they hold is void."""

    def make_room(self, connection: Connection, rows: pl.DataFrame) -> None:
        """Like `KeyedTable.make_room`."""

    def follow(self, connection: Connection, changed: Changed) -> None:
        """The table has these changes already. What `prepare` has left void is worked out from all rows."""


class Followers:
    def __init__(self, connection: Connection, name: str, source: Source) -> None:
        self._all: list[Follower] = []
        self._log: ChangeLog | None = None
        if source.rollup or entries_of(connection, name):
            from pipelines.store.rollups.keeper import Rollups

            self._all.append(Rollups(connection, name, source))
        if source.time_axis or has_time(connection, name):
            self._all.append(Outdating(name))

    def is_behind(self, connection: Connection) -> bool:
        return any(follower.is_behind(connection) for follower in self._all)

    def prepare(self, connection: Connection, table: RowsTable, *, anew: bool) -> None:
        """`settle` must follow."""
        for follower in self._all:
            follower.prepare(connection, table, anew=anew)
        if table.time and all(isinstance(follower, Outdating) for follower in self._all):
            self._log = KeyLog(pl.Schema({table.time: table.schema[table.time]}), table.key)
        elif self._all:
            cells = {c: dtype for c, dtype in table.schema.items() if c in table.key or not c.startswith("_")}
            self._log = ChangeLog(pl.Schema(cells), table.key)

    def watch(self, table: RowsTable) -> None:
        table.log = self._log

    def begin(self) -> None:
        """Forget what a transaction did that was undone."""
        if self._log:
            self._log.clear()

    def make_room(self, connection: Connection, rows: pl.DataFrame) -> None:
        for follower in self._all:
            follower.make_room(connection, rows)

    def settle(self, connection: Connection) -> None:
        """This ends each transaction that has written rows."""
        if self._log:
            changed = self._log.take()
            for follower in self._all:
                follower.follow(connection, changed)

"""Giving the stored table its new columns and key, with what analysts have built on it left standing."""

from copy import copy

import polars as pl
from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from pipelines.errors import GleaneryError
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.quality.good_view import GoodView
from pipelines.store.reclean import postgres
from pipelines.store.reclean.change import Change
from pipelines.store.rows.postgres_views import broken_view
from pipelines.store.rows.rows_table import RowsTable
from pipelines.store.rows.table_swap import drop_shadows, shadows_of


class Reshape:
    def __init__(self, live: Connection, change: Change, dropped: list[str], view: GoodView) -> None:
        """Raise if the table cannot be changed without a loss to its users."""
        self._change, self._dropped, self._dialect = change, dropped, dialect_of(live)
        self._view = view
        self._present = present = self._dialect.columns(live, change.name) or []
        # Every row is written anew, and not just those that differ.
        self.is_whole = bool(change.has_other_key or change.retyped or dropped or not present)
        self.is_needed = self.is_whole or not set(change.table.schema) <= set(present)
        self.is_new = not present
        self.swaps = self.is_needed and not self._dialect.has_transactional_ddl
        self.notes: list[str] = []
        if present and (obstacle := self._obstacle(live)):
            raise GleaneryError(
                f"{change.name}: the table has to be made anew, which would lose {obstacle}. "
                "Drop that, reclean, and make it again."
            )

    def _obstacle(self, live: Connection) -> str | None:
        name, ours = self._change.name, {*self._change.old.types, *self._change.table.schema}
        if self.is_whole:
            for column in self._present:
                if column not in ours and not column.startswith("_"):
                    return f'its column "{column}"'
        if self.is_whole or self.swaps:
            for (_, table), keys in inspect(live).get_multi_foreign_keys().items():
                if any(key["referred_table"] == name for key in keys):
                    return f'the foreign key of "{table}"'
        if self.swaps:
            triggers = (
                "information_schema.triggers WHERE trigger_schema = DATABASE() AND event_object_table = ?"
            )
            if trigger := bulk.execute(live, f"SELECT trigger_name FROM {triggers}", (name,)).scalar():
                return f'its trigger "{trigger}"'
        return None

    def apply(self, live: Connection) -> list[RowsTable]:
        """Return the tables to write to: for the rows, and for near-duplicates if there are to be any.

        On MariaDB this commits, and so leaves what analysts see as it is.
        """
        table, held = self._change.table, self._change.held
        if not self._dialect.has_transactional_ddl:
            drop_shadows(live, table.name)
        if self.swaps:
            table, held = self._shadow(live), held and (self._renamed(held) if self.is_whole else held)
        elif self.is_whole:
            if held:
                held.drop(live)
            if self._present and self._dialect.name == "sqlite":
                self._recreate(live)
            elif self._present:
                postgres.empty_and_alter(live, self._change, self._present, self._dropped, self._view)
        tables = [table, held] if held else [table]
        for one in tables:
            one.create_or_widen(live)
        return tables

    def _renamed(self, table: RowsTable) -> RowsTable:
        shadow = copy(table)
        shadow.name = shadows_of(self._change.name)[table.name]
        return shadow

    def _shadow(self, live: Connection) -> RowsTable:
        """MariaDB's views and grants go by the table's name, so only the indexes have to be carried over."""
        name, shadow = quoted(self._change.name), self._renamed(self._change.table)
        if not self.is_whole:
            bulk.execute(live, f"CREATE TABLE {quoted(shadow.name)} LIKE {name}")
            columns = [c["name"] for c in inspect(live).get_columns(self._change.name) if "computed" not in c]
            listed = ", ".join(map(quoted, columns))
            bulk.execute(live, f"INSERT INTO {quoted(shadow.name)} ({listed}) SELECT {listed} FROM {name}")
            return shadow
        shadow.create_or_widen(live)
        definition = bulk.execute(live, f"SHOW CREATE TABLE {name}").scalars(1).one() if self._present else ""
        for line in (line.strip().removesuffix(",") for line in definition.splitlines()):
            kind, is_index, rest = line.partition('KEY "')
            if is_index and kind in ("", "UNIQUE ", "FULLTEXT ") and not rest.startswith("gleanery_"):
                self._restore(live, rest.partition('"')[0], f"ALTER TABLE {quoted(shadow.name)} ADD {line}")
        return shadow

    def _recreate(self, live: Connection) -> None:
        """SQLite's views go by name too."""
        table = self._change.table
        query = (
            "FROM sqlite_master AS t WHERE tbl_name = ? COLLATE NOCASE AND type <> 'table' AND sql NOTNULL"
            " AND name NOT GLOB 'gleanery_*'"
        )
        additions = bulk.select(live, pl.Schema({"name": pl.String, "sql": pl.String}), query, (table.name,))
        indexed = "SELECT name FROM pragma_index_info(?)"
        columns = {name: set(bulk.execute(live, indexed, (name,)).scalars()) for name in additions["name"]}
        views = [view for view in inspect(live).get_view_names() if _works(live, view)]
        table.drop(live)
        table.create_or_widen(live)
        self._view.refresh(live)
        for name, sql in additions.rows():
            # SQLite would take the name of a column that is gone for a text.
            if columns[name].isdisjoint(self._dropped):
                self._restore(live, name, sql)
        for view in (view for view in views if not _works(live, view)):
            raise broken_view(table.name, view, "it names a column that has left the source file")

    def _restore(self, live: Connection, name: str, sql: str) -> None:
        try:
            bulk.execute(live, sql)
        except DBAPIError as error:
            if error.connection_invalidated:
                raise
            self.notes.append(f'the index "{name}" does not fit the new columns, and is gone')


def _works(live: Connection, view: str) -> bool:
    try:
        bulk.execute(live, f"SELECT * FROM {quoted(view)} LIMIT 0")
    except DBAPIError:
        return False
    return True

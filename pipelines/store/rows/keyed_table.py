"""A table with one row for each key, however long the key's texts are.

The servers' indexes hold a few hundred characters. Once a longer key arrives, an index of the texts' digests
or beginnings takes the place of the primary key, and only the source's lock keeps the keys unique.
"""

from collections.abc import Sequence

import polars as pl
from sqlalchemy import Connection

from pipelines.errors import StoreError
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.dialects.base import index_name
from pipelines.store.rows.top_ups import TOP_UP


class KeyedTable:
    def __init__(self, name: str, schema: pl.Schema, key: list[str], marks: Sequence[str]) -> None:
        """`marks` are columns that it has had from the start, and that show it to be Gleanery's."""
        self.name, self.schema, self.key, self._marks = name, schema, key, marks

    def exists(self, connection: Connection) -> bool:
        return dialect_of(connection).columns(connection, self.name) is not None

    def is_foreign(self, connection: Connection) -> bool:
        """Whether the name is taken by a view, or by a table that Gleanery cannot have made."""
        dialect = dialect_of(connection)
        if (columns := dialect.columns(connection, self.name)) is None:
            return False
        return not set(self._marks) <= set(columns) or not (
            dialect.has_primary_key(connection, self.name) or dialect.allows_long_keys(connection, self.name)
        )

    def is_empty(self, connection: Connection) -> bool:
        return not bulk.execute(connection, f"SELECT 1 FROM {quoted(self.name)} LIMIT 1").first()

    def drop(self, connection: Connection) -> None:
        if self.exists(connection):
            bulk.execute(connection, f"DROP TABLE {quoted(self.name)}")

    def create_or_widen(self, connection: Connection) -> None:
        dialect = dialect_of(connection)
        if (present := dialect.columns(connection, self.name)) is None:
            dialect.create_table(connection, self.name, self.schema, self.key)
            return
        for name in (name for name in self.schema if name not in present):
            sql_type = dialect.types[self.schema[name]] + " DEFAULT FALSE" * (name == TOP_UP)
            bulk.execute(connection, f"ALTER TABLE {quoted(self.name)} ADD {quoted(name)} {sql_type}")

    def index_by(self, connection: Connection, column: str, purpose: str = "") -> None:
        if column not in dialect_of(connection).indexed(connection, self.name):
            index = index_name(purpose or column, self.name)
            bulk.execute(connection, f"CREATE INDEX {index} ON {quoted(self.name)} ({quoted(column)})")

    def make_room(self, connection: Connection, rows: pl.DataFrame) -> None:
        """Prepare for these rows' keys. It comes first in a transaction, since MariaDB may commit here."""
        if not self._fits(connection, rows):
            self.allow_long_keys(connection)

    def allows_long_keys(self, connection: Connection) -> bool:
        return dialect_of(connection).allows_long_keys(connection, self.name)

    def allow_long_keys(self, connection: Connection) -> None:
        if not self.allows_long_keys(connection):
            key = pl.Schema({name: self.schema[name] for name in self.key})
            dialect_of(connection).allow_long_keys(connection, self.name, key)

    def insert(self, connection: Connection, rows: pl.DataFrame, *, replace: bool = False) -> None:
        if rows.is_empty():
            return
        rows = rows.select(self.schema.names())
        if (replace or not self._fits(connection, rows)) and self.allows_long_keys(connection):
            known = self.with_keys(connection, rows) if replace else rows.clear()
            self.update(connection, rows.join(known, self.key, "semi"))
            bulk.insert(connection, self.name, rows.join(known, self.key, "anti"))
        elif self._fits(connection, rows):
            bulk.insert(connection, self.name, rows, replace_by=self.key if replace else ())
        else:
            raise StoreError(f"a key is too long for the primary key of {self.name}.")

    def update(self, connection: Connection, rows: pl.DataFrame) -> None:
        """Give stored rows these values in the columns beside the key."""
        if rows.height:
            others = [name for name in rows.columns if name not in self.key]
            cells = enumerate(others, len(self.key) + 1)
            changes = ", ".join(f"{quoted(name)} = p.column{number}" for number, name in cells)
            match = " AND ".join(self.equal(connection, self.key))
            dialect_of(connection).update(
                connection, self.name, rows.select(*self.key, *others), match, changes
            )

    def assign(self, connection: Connection, rows: pl.DataFrame, changes: str) -> None:
        """Make the same changes, in SQL, to each of these rows."""
        match = " AND ".join(self.equal(connection, self.key))
        dialect_of(connection).update(connection, self.name, rows.select(self.key), match, changes)

    def delete(self, connection: Connection, rows: pl.DataFrame) -> None:
        if rows.height:
            match = " AND ".join(self.equal(connection, self.key))
            bulk.delete_joined(connection, self.name, rows.select(self.key), match)

    def with_keys(self, connection: Connection, keys: pl.DataFrame) -> pl.DataFrame:
        match = " AND ".join(self.equal(connection, self.key))
        return bulk.select_joined(connection, self.schema, self.name, keys.select(self.key), match)

    def _fits(self, connection: Connection, rows: pl.DataFrame) -> bool:
        # A key that is a digest may not be there yet.
        return dialect_of(connection).fits_primary_key(rows.select(name for name in self.key if name in rows))

    def equal(self, connection: Connection, columns: Sequence[str]) -> list[str]:
        """Return tests that these columns equal a probe's first cells."""
        texts = [name for name in columns if self.schema[name] == pl.String]
        long = texts if texts and self.allows_long_keys(connection) else []
        return [
            dialect_of(connection).same_long_text(f"t.{quoted(name)}", f"p.column{number}")
            if name in long
            else f"t.{quoted(name)} = p.column{number}"
            for number, name in enumerate(columns, 1)
        ]

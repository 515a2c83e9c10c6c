"""What each dialect has to say, and the helpers that they share."""

import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import polars as pl
from sqlalchemy import Connection, CursorResult
from sqlalchemy.exc import DBAPIError

from cleaning.times import with_times_as_text

Statement = tuple[str, tuple[Any, ...]]

# Both match what is quoted too, so that a name which looks like one of them is passed over.
_QUOTED = "\"[^\"]*\"|'[^']*'"
_MARKER = re.compile(rf"{_QUOTED}|\?")
PROBE_CELL = re.compile(rf"{_QUOTED}|\bp\.column(\d+)")
LONGEST_NAME = 63


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names))


def index_name(purpose: str, table: str) -> str:
    """An index keeps its name when its table is renamed, and must not be in the way of the next one."""
    start = f"gleanery_{purpose.lstrip('_')}_{table.removeprefix('gleanery_')}".encode()[: LONGEST_NAME - 9]
    return quoted(f"{start.decode(errors='ignore')}_{secrets.token_hex(4)}")


def on_conflict(rows: pl.DataFrame, key: Sequence[str]) -> str:
    others = [quoted(name) for name in rows.columns if name not in key]
    updates = ", ".join(f"{name} = excluded.{name}" for name in others)
    return f"ON CONFLICT ({listed(key)}) DO UPDATE SET {updates}" if key else ""


def as_stored(rows: pl.DataFrame) -> pl.DataFrame:
    """Times become text. SQLite has no negative zero, so the others get none either."""
    floats = pl.col(pl.Float64)
    return with_times_as_text(rows).with_columns(pl.when(floats == 0).then(0.0).otherwise(floats).name.keep())


class Dialect(ABC):
    """Its SQL has `?` for a value, "double quotes" for a name, and `p.column1` for a probe's first cell."""

    name: ClassVar[str]
    has_transactional_ddl: ClassVar[bool] = True
    types: ClassVar[Mapping[pl.DataType, str]]
    # The function that says where in a text another begins.
    finder: ClassVar[str] = "instr"

    def execute(
        self, connection: Connection, sql: str, parameters: Sequence[Any] = (), **options: Any
    ) -> CursorResult[Any]:
        """`parameters` is a tuple, or a list of them to run the statement for each."""
        if not parameters:
            return connection.exec_driver_sql(sql, execution_options={"no_parameters": True, **options})
        sql = _MARKER.sub(lambda found: "%s" if found[0] == "?" else found[0], sql.replace("%", "%%"))
        return connection.exec_driver_sql(sql, parameters, options)

    @abstractmethod
    def insert(
        self, connection: Connection, table: str, rows: pl.DataFrame, replace_by: Sequence[str]
    ) -> None: ...

    @abstractmethod
    def delete(self, connection: Connection, table: str, probes: pl.DataFrame, match: str) -> None: ...

    @abstractmethod
    def update(
        self, connection: Connection, table: str, probes: pl.DataFrame, match: str, changes: str
    ) -> None: ...

    @abstractmethod
    def probing(self, table: str, probes: pl.DataFrame, match: str) -> Iterator[Statement]:
        """Yield queries, from FROM on, that look each probe up in an index of the table `t`."""

    @abstractmethod
    def nearest(self, table: str, probes: pl.DataFrame, match: str, ending: str) -> Iterator[Statement]:
        """Like `probing`, with an ORDER BY and LIMIT for each probe. It gives only the column `_row`."""

    @abstractmethod
    def asking(self, query: str, probes: pl.DataFrame) -> Iterator[Statement]:
        """Yield queries, from FROM on, with each probe's `_answer`, and its last cell as `_probe`."""

    @abstractmethod
    def view_text(self, connection: Connection, view: str) -> str | None: ...

    def literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def concatenated(self, first: str, second: str) -> str:
        return f"{first} || {second}"

    def refusal(self, error: DBAPIError) -> str | None:
        """Return the cause, if a statement lacks a right or does not fit what is there."""
        return None

    @abstractmethod
    def time_as_text(self, expression: str) -> str: ...

    @abstractmethod
    def columns(self, connection: Connection, table: str) -> list[str] | None:
        """Return None if the name is free, and no columns if it is taken by something that is no table."""

    @abstractmethod
    def indexed(self, connection: Connection, table: str) -> set[str]:
        """Return the first column of each index."""

    @abstractmethod
    def has_primary_key(self, connection: Connection, table: str) -> bool: ...

    @abstractmethod
    def create_table(
        self, connection: Connection, table: str, schema: pl.Schema, key: Sequence[str]
    ) -> None: ...

    def create_plain_table(self, connection: Connection, table: str, schema: pl.Schema) -> None:
        """Make a table without a key."""
        columns = ", ".join(f"{quoted(name)} {self.types[dtype]}" for name, dtype in schema.items())
        self.execute(connection, f"CREATE TABLE {quoted(table)} ({columns}) {self.table_options(connection)}")

    def table_options(self, connection: Connection) -> str:
        return ""

    def put_in_place(self, connection: Connection, draft: str, table: str, *, is_taken: bool) -> None:
        """Give a table another name, in one step with dropping the table that has it."""
        if is_taken:
            self.execute(connection, f"DROP TABLE {quoted(table)}")
        self.execute(connection, f"ALTER TABLE {quoted(draft)} RENAME TO {quoted(table)}")

    @abstractmethod
    def index_long_text(self, connection: Connection, table: str, short: Sequence[str], long: str) -> None:
        """Index a bookkeeping table for equality with a text of any length, unless that has been done."""

    def name_problem(self, column: str) -> str | None:
        return None

    def fits_primary_key(self, keys: pl.DataFrame) -> bool:
        return True

    def allow_long_keys(self, connection: Connection, table: str, key: pl.Schema) -> None:
        """Put an index that takes text of any length in the place of the primary key."""
        raise NotImplementedError

    def allows_long_keys(self, connection: Connection, table: str) -> bool:
        return False

    def same_long_text(self, column: str, value: str) -> str:
        """Return a test for equality that the index of `allow_long_keys` serves."""
        return f"{column} = {value}"

    def most_bytes(self, connection: Connection) -> int | None:
        """Return the size of the largest binary value that can be sent, if pages can be larger."""
        return None

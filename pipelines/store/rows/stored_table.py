"""A source's table for those who only read it. It needs the stored layout, and no source file."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import DTYPES, TIME
from pipelines.errors import GleaneryError, suggest
from pipelines.store import bulk
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bulk import quoted
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.rows.rows_table import ROW_DIGEST
from pipelines.store.rows.top_ups import TOP_UP

_BOOKKEEPING = {
    **dict.fromkeys((ROW_DIGEST, "_flags"), pl.String()),
    **dict.fromkeys(("_run", "_fetch", "_place", "_first_run", "_row", "_cluster"), pl.Int64()),
    "_parts": pl.String(),
    "_group": TIME,
    TOP_UP: pl.Boolean(),
}
# A frame of the stream has about this many cells.
_FRAME_CELLS = 100_000


@dataclass(frozen=True)
class Choice:
    """The rows that have one of the values in each column, from `start` up to but without `end`."""

    values: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    start: datetime | None = None
    end: datetime | None = None


class StoredTable:
    def __init__(self, connection: Connection, name: str, layout: Layout, present: Sequence[str]) -> None:
        self._connection, self.name, self.layout = connection, name, layout
        self.types = {column: type for column, type in layout.types.items() if column in present}
        self.declared = pl.Schema({column: DTYPES[type] for column, type in self.types.items()})
        self.schema = pl.Schema({**self.declared, **{c: t for c, t in _BOOKKEEPING.items() if c in present}})
        self.time = next((c for c in [*layout.key, *self.types] if self.types.get(c) == "time"), None)
        is_timed = self.time in layout.key
        self.series = [column for column in layout.key if column != self.time] if is_timed else []
        # In the order of the primary key, which the database can follow without sorting.
        self.key = [*self.series, self.time] if is_timed and self.time else layout.key or [ROW_DIGEST]

    @property
    def connection(self) -> Connection:
        return self._connection

    @property
    def device(self) -> str | None:
        """The column that says which device a row is from: the series' `device`, or else its first."""
        candidates = self.series or [column for column in self.types if column == "device"]
        return "device" if "device" in candidates else next(iter(candidates), None)

    @classmethod
    def find(cls, connection: Connection, name: str) -> Self | None:
        layout = Layout.load(connection, name)
        present = layout and dialect_of(connection).columns(connection, name)
        return cls(connection, name, layout, list(present)) if layout and present else None

    def near_duplicates(self) -> "StoredTable | None":
        """Return the table in which they wait."""
        name = f"gleanery_near_{self.name}"
        present = dialect_of(self._connection).columns(self._connection, name)
        return StoredTable(self._connection, name, self.layout, list(present)) if present else None

    def require_column(self, column: str) -> None:
        if column not in self.types:
            hint = suggest(column, self.types, lead="It has")
            raise GleaneryError(f'{self.name} has no column "{column}". {hint}')

    def split_pair(self, text: str) -> tuple[str, str] | None:
        """Read COLUMN=VALUE, in which either may have an equals sign of its own."""
        names = [*self.types, *self.key]
        column = max((name for name in names if text.startswith(f"{name}=")), key=len, default=None)
        return (column, text[len(column) + 1 :]) if column else None

    def stream(self, schema: pl.Schema, choice: Choice) -> Generator[pl.DataFrame]:
        """Yield the rows in key order. Without a key, whose digest has no order, they go by time."""
        order = [self.time, *self.key] if self.time and not self.layout.key else self.key
        rest, parameters = self._from(choice)
        rest += f" ORDER BY {_listed(order)}"
        yield from bulk.stream(self._connection, schema, rest, parameters, _FRAME_CELLS // len(schema))

    def some(self, choice: Choice, limit: int) -> pl.DataFrame:
        rest, parameters = self._from(choice)
        rest += f" ORDER BY {_listed(self.key)} LIMIT {limit}"
        return bulk.select(self._connection, self.schema, rest, parameters)

    def around(self, values: Mapping[str, Sequence[Any]], time: datetime) -> pl.DataFrame:
        """Return the last row before a time, and one after it."""
        before = self.latest(self.schema.names(), Choice(values, end=time), 1)
        return pl.concat([before, self.some(Choice(values, start=time), 1)])

    def has(self, choice: Choice) -> bool:
        rest, parameters = self._from(choice)
        return bulk.execute(self._connection, f"SELECT 1 {rest} LIMIT 1", parameters).first() is not None

    def latest(self, columns: Sequence[str], choice: Choice, limit: int | None) -> pl.DataFrame:
        """Return the newest rows. Without a limit, return all and in any order."""
        rest, parameters = self._from(choice)
        if limit and self.time:
            rest += (
                f" AND t.{quoted(self.time)} IS NOT NULL ORDER BY {_listed([self.time])} DESC LIMIT {limit}"
            )
        schema = pl.Schema({column: self.schema[column] for column in columns})
        return pl.concat([schema.to_frame(), *bulk.stream(self._connection, schema, rest, parameters)])

    def count(self, choice: Choice) -> int:
        rest, parameters = self._from(choice)
        counting = f"FROM (SELECT count(*) AS _rows {rest}) AS t"
        return int(bulk.select(self._connection, pl.Schema({"_rows": pl.Int64}), counting, parameters).item())

    def each_series(self) -> pl.DataFrame:
        """Return each series with its number of `_rows` and its `_last` time."""
        assert self.time
        names = [*(f"t.{quoted(column)}" for column in self.series), "count(*) AS _rows"]
        grouping = f"GROUP BY {_listed(self.series)}" if self.series else ""
        inner = (
            f"SELECT {', '.join(names)}, max({_listed([self.time])}) AS _last FROM {quoted(self.name)} AS t"
        )
        schema = pl.Schema({**{c: self.schema[c] for c in self.series}, "_rows": pl.Int64(), "_last": TIME})
        found = bulk.select(self._connection, schema, f"FROM ({inner} {grouping}) AS t")
        return found.drop_nulls("_last").sort(*self.series, "_last")

    def _from(self, choice: Choice) -> tuple[str, tuple[Any, ...]]:
        tests = [f"t.{quoted(c)} IN ({', '.join('?' * len(values))})" for c, values in choice.values.items()]
        parameters = [value for values in choice.values.values() for value in values]
        for test, time in ((">=", choice.start), ("<", choice.end)):
            if time and self.time:
                tests.append(f"t.{quoted(self.time)} {test} ?")
                parameters.append(time)
        return f"FROM {quoted(self.name)} AS t WHERE {' AND '.join(tests) or '1 = 1'}", tuple(parameters)


@contextmanager
def snapshot(database: Database, name: str) -> Iterator[Connection]:
    """Like `Database.reading`, for a reader of this source's table."""
    with database.reading() as connection:
        if dialect_of(connection).name != "postgresql" or not StoredTable.find(connection, name):
            yield connection
            return
    with database.reading() as connection:
        # A table that `reclean` rewrites looks empty to an older snapshot, so this comes before any query.
        bulk.execute(connection, f"LOCK TABLE {quoted(name)} IN ACCESS SHARE MODE")
        yield connection


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f"t.{quoted(column)}" for column in columns)

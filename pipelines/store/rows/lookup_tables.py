"""Any table or view of the database, for rules to look rows up in."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from sqlalchemy import Connection

from pipelines.errors import GleaneryError
from pipelines.store import bulk
from pipelines.store.address import Address
from pipelines.store.bulk import quoted
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.dialects.base import listed
from pipelines.store.quality.good_view import GoodView
from pipelines.store.rows.stored_table import StoredTable, snapshot

_ROWS_AT_ONCE = 50_000


class LookupTable:
    """A source's table or view has its declared types. Another's cells are text, alike on each database."""

    def __init__(self, connection: Connection, name: str, harvested: StoredTable | None) -> None:
        self._connection, self._from = connection, f"FROM {quoted(name)} AS t"
        self._is_typed = harvested is not None
        if harvested:
            self.schema = harvested.declared
        else:
            with bulk.execute(connection, f"SELECT * {self._from} LIMIT 0") as nothing:
                self.schema = pl.Schema(dict.fromkeys(nothing.keys(), pl.String()))

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        """The rows are sorted, since a database promises no order."""
        schema = pl.Schema({name: self.schema[name] for name in columns})
        parts = bulk.stream(self._connection, schema, self._from) if self._is_typed else self._texts(columns)
        rows = pl.concat([schema.to_frame(), *parts])
        return rows.sort(pl.all())

    def _texts(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        query, connection = f"SELECT {listed(columns)} {self._from}", self._connection
        options = {"stream_results": True, "max_row_buffer": _ROWS_AT_ONCE}
        with dialect_of(connection).execute(connection, query, (), **options) as result:
            while found := result.fetchmany(_ROWS_AT_ONCE):
                yield pl.DataFrame(
                    pl.Series(name, [cell if type(cell) is str else _text(cell) for cell in cells], pl.String)
                    for name, cells in zip(columns, zip(*found, strict=True), strict=True)
                )


def _text(cell: Any) -> str | None:
    if isinstance(cell, bool):
        # Only PostgreSQL has booleans of its own.
        return str(int(cell))
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if cell is None else cell.hex() if isinstance(cell, bytes | memoryview) else str(cell)


@contextmanager
def lookup_table(address: Address, name: str) -> Iterator[LookupTable]:
    """This neither makes a database nor changes one."""
    missing = GleaneryError(f'{address} has no table "{name}". If it is a source\'s, harvest that first.')
    if isinstance(address, Path) and not address.exists():
        raise missing
    kept, source = Database.existing(address), name.removesuffix("_good")
    database = kept or Database(address, only_reads=True)
    with closing(database), snapshot(database, source) if kept else database.reading() as connection:
        if "\0" in name or dialect_of(connection).columns(connection, name) is None:
            raise missing
        yield LookupTable(connection, name, _harvested(connection, name, source) if kept else None)


def _harvested(connection: Connection, name: str, source: str) -> StoredTable | None:
    if table := StoredTable.find(connection, name):
        return table
    table = StoredTable.find(connection, source)
    return table if table and GoodView(source, table.layout).is_ours(connection) else None

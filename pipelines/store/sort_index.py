"""The sorted orders of a source's records, kept so that a later harvest need not read them all."""

import polars as pl
from sqlalchemy import BigInteger, Column, Connection, MetaData, Table, Text

from pipelines.store import bulk
from pipelines.store.bulk import quoted


class SortIndex:
    """Its methods take what `stored_keys` returns, with each record's `_row`."""

    def __init__(self, source: str) -> None:
        self._table = Table(
            f"gleanery_order_{source}",
            MetaData(),
            Column("block", BigInteger, primary_key=True),
            Column("key", Text, primary_key=True),
            Column("_row", BigInteger, nullable=False),
            quote=True,
            sqlite_with_rowid=False,
        )

    def drop(self, connection: Connection) -> None:
        self._table.drop(connection, checkfirst=True)

    def add(self, connection: Connection, keys: pl.DataFrame) -> None:
        self._table.create(connection, checkfirst=True)
        entries = keys.select("block", pl.format("{}\t{}", "key", "_row"), "_row").sort("block", "key")
        bulk.insert(connection, self._table.name, entries, replace_by=("block", "key"))

    def neighbours(self, connection: Connection, keys: pl.DataFrame, reach: int) -> pl.Series:
        """Return the `_row` of the records up to `reach` before and after each key."""
        name = self._table.name

        def end(test: str, direction: str, otherwise: str) -> str:
            beyond = f'FROM {quoted(name)} WHERE block = p.column1 AND "key" {test} p.column2'
            last = f'SELECT "key" {beyond} ORDER BY "key" {direction} LIMIT 1 OFFSET {reach - 1}'
            return f"coalesce(({last}), {otherwise})"

        first, last = end("<", "DESC", "''"), end(">=", "ASC", "char(1114111)")
        match = f't.block = p.column1 AND t."key" BETWEEN {first} AND {last}'
        probes = keys.select("block", "key").unique().sort("block", "key")
        return bulk.select_joined(connection, pl.Schema({"_row": pl.Int64}), name, probes, match)[
            "_row"
        ].unique()

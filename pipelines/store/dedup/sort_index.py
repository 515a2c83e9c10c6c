"""The sorted orders of a source's records, kept so that a later harvest need not read them all."""

import polars as pl
from sqlalchemy import Connection

from pipelines.store import bulk
from pipelines.store.dialects import dialect_of
from pipelines.store.rows.keyed_table import KeyedTable

_ENTRY = pl.Schema({"block": pl.Int64, "key": pl.String, "_row": pl.Int64})
_ROW = pl.Schema({"_row": pl.Int64})


class SortIndex(KeyedTable):
    """Its methods take what `stored_keys` returns, with each record's `_row`."""

    def __init__(self, source: str) -> None:
        super().__init__(f"gleanery_order_{source}", _ENTRY, ["block", "key"], marks=_ENTRY.names())

    def clear(self, connection: Connection) -> None:
        bulk.execute(connection, f"DELETE FROM {bulk.quoted(self.name)}")

    def add(self, connection: Connection, keys: pl.DataFrame) -> None:
        entries = keys.select("block", pl.format("{}\t{}", "key", "_row"), "_row").unique()
        bulk.insert(connection, self.name, entries.sort(self.key), replace_by=self.key)

    def neighbours(self, connection: Connection, keys: pl.DataFrame, reach: int) -> pl.Series:
        """Return the `_row` of the records up to `reach` before and after each key."""
        probes, found = keys.select(self.key).unique().sort(self.key), [_ROW.to_frame()]
        for test, direction in (("<", "DESC"), (">=", "ASC")) if probes.height else ():
            match = f't.block = p.column1 AND t."key" {test} p.column2'
            ending = f'ORDER BY t."key" {direction} LIMIT {reach}'
            for rest, parameters in dialect_of(connection).nearest(self.name, probes, match, ending):
                found.append(bulk.select(connection, _ROW, rest, parameters))
        return pl.concat(found)["_row"].unique()

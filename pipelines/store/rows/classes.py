"""How many rows each value of a column has, with and without those that only top-ups have brought."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipelines.store import bulk
from pipelines.store.address import Address
from pipelines.store.bulk import quoted
from pipelines.store.database import Database
from pipelines.store.rows.stored_table import Choice, StoredTable, snapshot
from pipelines.store.rows.top_ups import TOP_UP

# A column with more values than this holds no classes, and counting them would take memory without bound.
MOST_CLASSES = 100_000
_FRAME_CELLS = 100_000


@dataclass(frozen=True)
class ClassCount:
    # None for the rows that have no class.
    value: Any
    rows: int
    # The rows that an ordinary page has brought. Their shares are the true rates.
    ordinary: int

    @property
    def topped_up(self) -> int:
        return self.rows - self.ordinary


def count_classes(table: StoredTable, column: str, choice: Choice | None = None) -> list[ClassCount] | None:
    """Return the classes, rarest first and NULL last, or None if there are more than MOST_CLASSES."""
    rest, parameters = table._from(choice or Choice())
    ordinary = f"count(CASE WHEN t.{TOP_UP} THEN NULL ELSE 1 END)" if TOP_UP in table.schema else "count(*)"
    grouped = (
        f"SELECT t.{quoted(column)} AS _class, count(*) AS _rows, {ordinary} AS _ordinary {rest} "
        f"GROUP BY t.{quoted(column)} LIMIT {MOST_CLASSES + 1}"
    )
    schema = pl.Schema({"_class": table.schema[column], "_rows": pl.Int64(), "_ordinary": pl.Int64()})
    found = bulk.select(table._connection, schema, f"FROM ({grouped}) AS t", parameters)
    if found.height > MOST_CLASSES:
        return None
    return [ClassCount(*row) for row in found.sort(pl.col("_class").is_null(), "_rows", "_class").rows()]


def stored_classes(address: Address, name: str, column: str) -> list[ClassCount] | None:
    """Count what has been committed, on a connection of its own. It may be called from any thread."""
    with closing(Database(address, only_reads=True)) as database, snapshot(database, name) as connection:
        table = StoredTable.find(connection, name)
        return count_classes(table, column) if table else []


def rows_to_draw_from(table: StoredTable, schema: pl.Schema, choice: Choice) -> Generator[pl.DataFrame]:
    """Like `StoredTable.stream`, in an order that all databases agree on: they differ on where NULL goes."""
    order = [f"t.{quoted(column)}" for column in table.key]
    if table.time and not table.layout.key:
        order = [f"t.{quoted(table.time)} IS NULL", f"t.{quoted(table.time)}", *order]
    rest, parameters = table._from(choice)
    rest += f" ORDER BY {', '.join(order)}"
    yield from bulk.stream(table._connection, schema, rest, parameters, _FRAME_CELLS // len(schema))

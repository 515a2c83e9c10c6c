"""Gives stored rows other flags. `_run` moves with them."""

from collections.abc import Callable, Sequence

import polars as pl
from sqlalchemy import Connection

from pipelines.store.dialects import dialect_of
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.rows.stored_table import Choice, StoredTable


def set_flags(connection: Connection, table: KeyedTable, rows: pl.DataFrame, run: int) -> None:
    for (flags,), alike in rows.group_by("_flags"):
        text = "NULL" if flags is None else dialect_of(connection).literal(flags)
        table.assign(connection, alike, f"_flags = {text}, _run = {run}")


def rewrite_flags(
    connection: Connection,
    table: StoredTable,
    choice: Choice,
    columns: Sequence[str],
    flags_of: Callable[[pl.DataFrame], pl.Expr],
    run: int,
) -> None:
    """`flags_of` is given the chosen rows, with their key, `_flags` and these `columns`."""
    schema = pl.Schema({name: table.schema[name] for name in (*table.key, *columns, "_flags")})
    # MariaDB takes no update while it streams.
    changes = [
        rows.with_columns(flags_of(rows), _old="_flags")
        .filter(pl.col("_flags").ne_missing(pl.col("_old")))
        .select(*table.key, "_flags")
        for rows in table.stream(schema, choice)
    ]
    for rows in changes:
        set_flags(connection, KeyedTable(table.name, table.schema, table.key, ()), rows, run)

"""Parquet, with its types kept."""

from io import BytesIO
from typing import BinaryIO

import polars as pl

from pipelines.formats.tables.table import BadTable, Table, named, usable_names


def read(data: bytes) -> Table:
    try:
        rows = pl.read_parquet(BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise BadTable(f"this is not a whole Parquet file ({str(error).splitlines()[0]}).") from None
    return Table(rows.columns, named(rows.get_columns(), usable_names(rows.columns)))


def write(table: Table, format: str, file: BinaryIO) -> None:
    named(table.rows.get_columns(), table.names_to_write).write_parquet(file)

"""Typed cells as text, for the formats that have no types."""

import json

import polars as pl


def text_of(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype.is_nested():
        cells = [None if cell is None else _as_json(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype == pl.Object:
        return pl.Series(column.name, [None if cell is None else str(cell) for cell in column], pl.String)
    return column.cast(pl.String)


def _as_json(cell: object) -> str:
    return json.dumps(
        cell, ensure_ascii=False, default=lambda odd: odd.hex() if isinstance(odd, bytes) else str(odd)
    )

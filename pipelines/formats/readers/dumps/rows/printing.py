"""Where a column's type makes the database print a value otherwise than the script writes it."""

from decimal import Decimal

import polars as pl

from pipelines.formats.readers.dumps.schema.columns import DeclaredColumn
from pipelines.formats.readers.dumps.syntax.dialects import Maker

# The type, and the power of ten from which PostgreSQL prints an exponent.
_FLOATS = dict.fromkeys(["REAL", "FLOAT4"], (pl.Float32(), 6))
_DOUBLES = dict.fromkeys(["DOUBLE", "FLOAT8"], (pl.Float64(), 15))
_TRUTHS = dict.fromkeys(["true", "yes", "y", "on", "1"], "t") | dict.fromkeys(
    ["false", "no", "n", "off", "0"], "f"
)
_MOST_PADDING = 1000


def as_printed(cells: pl.Series, column: DeclaredColumn, maker: Maker) -> pl.Series:
    last = column.size[-1] if column.size else ""
    size = int(last) if last.isdecimal() and len(last) < 9 and int(last) <= _MOST_PADDING else 0
    if maker in ("postgres", "mysql") and column.type in ("DECIMAL", "NUMERIC") and column.size[1:] and size:
        return _with_decimals(cells, size)
    if maker != "postgres":
        return cells
    if column.type in ("CHAR", "CHARACTER", "BPCHAR"):
        return cells.str.pad_end(size)
    if column.type in ("BOOLEAN", "BOOL"):
        return cells.replace(_TRUTHS)
    if kind := _FLOATS.get(column.type) or _DOUBLES.get(column.type):
        return _shortest(cells, *kind)
    return cells


def _with_decimals(cells: pl.Series, scale: int) -> pl.Series:
    """Zeros are added, and nothing is rounded."""
    short = cells.str.contains(rf"^-?[0-9]+(?:\.[0-9]{{0,{scale - 1}}})?$")
    if not short.any():
        return cells
    parts = cells.str.split_exact(".", 1).struct.unnest()
    padded = parts["field_0"] + "." + parts["field_1"].fill_null("").str.pad_end(scale, "0")
    return padded.zip_with(short.fill_null(False), cells)


def _shortest(cells: pl.Series, kind: pl.DataType, exponent_from: int) -> pl.Series:
    """Older versions dump 52.4 as 52.400002."""
    numbers = cells.cast(kind, strict=False)
    shortest = numbers.cast(pl.String).str.strip_suffix(".0")
    unusual = (shortest != cells) | ~numbers.abs().is_between(1e-4, 10.0**exponent_from, closed="none")
    if not (places := (unusual & numbers.is_finite() & (numbers != 0)).arg_true()).len():
        return cells
    texts = []
    for number in map(Decimal, shortest.gather(places)):
        power = number.adjusted()
        plain = -4 <= power < exponent_from
        texts.append(f"{number:f}" if plain else f"{number.scaleb(-power).normalize():f}e{power:+03}")
    return cells.scatter(places, texts)

"""Cells to values, values from one kind to another, and back to cells."""

import re
from dataclasses import replace
from decimal import Decimal

import polars as pl

from cleaning.columns import TIME, ColumnSpec
from cleaning.numbers import to_bool
from cleaning.rules.expressions.arithmetic import LARGEST_EXACT, finite, largest, settled, wholes
from cleaning.rules.expressions.signatures import Kind
from cleaning.rules.expressions.values import Value, computed, is_true, merged, nulls
from cleaning.times import read_times, time_text

DTYPES: dict[Kind, pl.DataType] = {
    "number": pl.Float64(),
    "text": pl.String(),
    "time": TIME,
    "bool": pl.Boolean(),
}

_ISO = ColumnSpec("time", "time")
_PLAIN_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(Z?)")
_MOST_DIGITS = 38


def constant(value: str | Decimal | bool | None) -> Value:
    if not isinstance(value, Decimal):
        return Value(pl.Series([value], dtype=pl.Boolean if isinstance(value, bool) else pl.String))
    is_long = LARGEST_EXACT <= abs(value) < 10**_MOST_DIGITS and value == int(value)
    return Value(pl.Series([float(value)]), pl.Series([int(value)], dtype=pl.Int128) if is_long else None)


def read(cells: pl.Series, kind: Kind, column: str | None = None) -> Value:
    """Read cells of any type as a kind. Those that cannot be are null, and are listed in `unread`."""
    dtype = cells.dtype
    if dtype == pl.Boolean:
        value = Value(cells)
    elif dtype == pl.Datetime or (dtype == pl.Date and kind == "time"):
        is_zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
        times = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if is_zoned else cells
        value = Value(times.cast(TIME), zoned=cells.is_not_null() if is_zoned else None)
    elif dtype == pl.Float64 and kind == "number":
        numbers = finite(cells)
        return Value(
            numbers, unread=() if numbers is cells else ((column, cells.is_finite().eq_missing(False)),)
        )
    elif dtype.is_integer() and kind == "number":
        is_long = largest(cells) >= LARGEST_EXACT
        return Value(cells.cast(pl.Float64), cells.cast(pl.Int128, strict=False) if is_long else None)
    else:
        # By way of its text, a Float32's 0.1 stays 0.1.
        text = cells.cast(pl.String)
        value = Value(text.str.strip_suffix(".0") if dtype.is_float() else text)
    return convert(value, kind, column)


def convert(value: Value, kind: Kind, column: str | None = None) -> Value:
    if value.kind == kind:
        return value
    if kind == "text":
        text = _text(value)
        return Value(text if value.spelling is None else value.spelling.fill_null(text), unread=value.unread)
    if (value.kind, kind) == ("bool", "number"):
        return Value(value.data.cast(pl.Float64), unread=value.unread)
    text = convert(value, "text").data
    result = _numbers(text) if kind == "number" else _times(text) if kind == "time" else _booleans(text)
    if result.data.null_count() == text.null_count():
        return replace(result, unread=value.unread)
    lost = result.data.is_null() & text.is_not_null()
    at = lost.arg_true()
    lost.scatter(at, text.gather(at).str.strip_chars() != "")
    return replace(result, unread=merged(value.unread, ((column, lost),) if lost.any() else ()))


def as_cells(value: Value, dtype: pl.DataType) -> pl.Series:
    """Return the value in a column's type, with null for what is out of its range."""
    if dtype.is_integer():
        return wholes(value).cast(dtype, strict=False)
    if dtype.is_float():
        return finite(settled(value).data.cast(dtype))
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return value.data.dt.replace_time_zone("UTC").cast(dtype, strict=False)
    if dtype in (pl.Boolean, pl.Datetime, pl.Date):
        return value.data.cast(dtype, strict=False)
    return convert(value, "text").data.cast(dtype, strict=False)


def _text(value: Value) -> pl.Series:
    if value.kind == "time":
        text = computed(time_text, value.data)
        return text if value.zoned is None else (text + "Z").zip_with(is_true(value.zoned), text)
    if value.kind == "bool":
        return value.data.cast(pl.String)
    numbers = settled(value).data
    text = numbers.cast(pl.String).str.strip_suffix(".0")
    text = text.replace("-0", "0") if (numbers == 0).any() else text
    return text if value.long is None else value.long.cast(pl.String).fill_null(text)


def _numbers(text: pl.Series) -> Value:
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        at = (numbers.is_null() & text.is_not_null()).arg_true()
        numbers.scatter(at, _tidy_number(text.gather(at)).cast(pl.Float64, strict=False))
    numbers = finite(numbers)
    if largest(numbers) < LARGEST_EXACT:
        return Value(numbers)
    digits = _tidy_number(text).str.replace(r"\.0*$", "")
    is_too_long = is_true(digits.str.contains(f"^[+-]?0*[1-9][0-9]{{{_MOST_DIGITS},}}$"))
    numbers = nulls(pl.Float64, len(text)).zip_with(is_too_long, numbers)
    long = digits.cast(pl.Int128, strict=False)
    return Value(
        numbers, computed(lambda exact, near: pl.when(near.is_not_null()).then(exact), long, numbers)
    )


def _tidy_number(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.replace("\N{MINUS SIGN}", "-", literal=True)


def _booleans(text: pl.Series) -> Value:
    return Value(to_bool(text.str.strip_chars()))


def _times(text: pl.Series) -> Value:
    """ISO 8601. A time without a zone is taken as it stands."""
    times, zoned = nulls(TIME, len(text)), pl.repeat(False, len(text), eager=True)
    # Most columns have one plain shape throughout, which polars reads ten times as fast.
    if shape := _PLAIN_TIME.fullmatch(text.head(100).drop_nulls().first() or ""):  # type: ignore[arg-type]
        fits = is_true(text.str.contains(rf"^[12]\d\d\d-\d\d-\d\d{shape[1]}\d\d:\d\d:[0-5]\d{shape[2]}$"))
        plain = text.str.to_datetime(f"%Y-%m-%d{shape[1]}%H:%M:%S{shape[2]}", time_unit="us", strict=False)
        times, zoned = plain.zip_with(fits, times), fits if shape[2] else zoned
    if times.null_count() > text.null_count():
        at = (times.is_null() & text.is_not_null()).arg_true()
        found = read_times(text.gather(at).str.strip_chars(), _ISO, "UTC")
        times.scatter(at, found["time"])
        zoned.scatter(at, found["zone"].is_not_null())
    return Value(times, zoned=zoned if zoned.any() else None)

"""The functions of text, numbers and times, as polars expressions."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl

from cleaning.columns import TIME
from cleaning.fixes import regex_fix
from cleaning.rules.errors import RuleError, suggestion
from cleaning.rules.expressions.signatures import SECONDS, SIGNATURES, TIME_UNITS

WIDEST_PADDING = 1000

_SHORT_UNITS = dict(zip(TIME_UNITS, ("1s", "1m", "1h", "1d", "1w", "1mo", "1q", "1y"), strict=True))
# The years 1000 to 9999, in microseconds.
_FIRST_TIME, _LAST_TIME = -30_610_224_000 * 10**6, 253_402_214_400 * 10**6


def whole_constant(value: object, function: str, lowest: int, highest: int) -> int:
    if not isinstance(value, Decimal | int) or value != int(value) or not lowest <= value <= highest:
        raise RuleError(f"{function} needs a whole number from {lowest} to {highest} there, not {value}.")
    return int(value)


def _count(number: pl.Expr) -> pl.Expr:
    return number.clip(-(2**31), 2**31).cast(pl.Int64)


def _substr(text: pl.Expr, start: pl.Expr, length: pl.Expr | None = None) -> pl.Expr:
    """Counts from 1, or from the end if `start` is negative."""
    start, total = _count(start), text.str.len_chars().cast(pl.Int64)
    first = pl.when(start < 0).then(total + start).otherwise(start - 1)
    end = total if length is None else first + _count(length)
    first = first.clip(0)
    return pl.when(end.is_not_null() & first.is_not_null()).then(text.str.slice(first, (end - first).clip(0)))


def _pad(side: str, text: pl.Expr, width: object, filling: str = " ") -> pl.Expr:
    """Longer text stays whole."""
    if len(filling) != 1:
        raise RuleError(f"{side} pads with one character.")
    pad = text.str.pad_start if side == "lpad" else text.str.pad_end
    return pad(whole_constant(width, side, 0, WIDEST_PADDING), filling)


def _like(flags: str, text: pl.Expr, pattern: str, escape: str | None = None) -> pl.Expr:
    if escape is not None and len(escape) != 1:
        raise RuleError("the escape of like is one character.")
    pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", pattern, re.DOTALL)
    regex = "".join({"%": ".*", "_": "."}.get(piece) or pl.escape_regex(piece[-1]) for piece in pieces)
    return text.str.contains(f"(?{flags})^{regex}$")


def _regexp_extract(text: pl.Expr, pattern: str, group: object = 0) -> pl.Expr:
    number = whole_constant(group, "regexp_extract", 0, 99)
    regex_fix(pattern, f"${number}")
    return text.str.extract(pattern, number)


def _regexp_like(text: pl.Expr, pattern: str) -> pl.Expr:
    regex_fix(pattern, "")
    return text.str.contains(pattern)


def _split_part(text: pl.Expr, separator: str, part: object) -> pl.Expr:
    number = whole_constant(part, "split_part", -999, 999)
    if not number:
        raise RuleError("split_part counts from 1, or from -1 at the end.")
    return text.str.split(separator).list.get(number - (number > 0), null_on_oob=True)


def _instr(text: pl.Expr, part: str) -> pl.Expr:
    before = text.str.splitn(part, 2).struct[0].str.len_chars() if part else pl.lit(0)
    return text.str.contains(part, literal=True).cast(pl.Int64) * (before + 1)


def _microseconds(time: pl.Expr) -> pl.Expr:
    return time.cast(pl.Int64)


def _time_at(microseconds: pl.Expr) -> pl.Expr:
    return pl.when(microseconds.is_between(_FIRST_TIME, _LAST_TIME)).then(microseconds).cast(TIME)


def _span(seconds: pl.Expr) -> pl.Expr:
    return pl.when(seconds.abs() < 1e12).then((seconds * 1e6).round()).cast(pl.Int64, strict=False)


def _unit(unit: str, units: Sequence[str]) -> str:
    if (name := unit.lower().removesuffix("s")) not in units:
        raise RuleError(f'"{unit}" is not one of {", ".join(units)}.{suggestion(unit, units)}')
    return name


def _date_diff(unit: str, start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return (_microseconds(end) - _microseconds(start)) / (SECONDS[_unit(unit, list(SECONDS))] * 1e6)


def _strftime(time: pl.Expr, pattern: str) -> pl.Expr:
    try:
        pl.Series([0], dtype=TIME).dt.to_string(pattern)
    except pl.exceptions.PolarsError:
        raise RuleError(f'"{pattern}" is not a format for a time without a zone.') from None
    return time.dt.to_string(pattern)


def _math(name: str) -> Callable[[pl.Expr], pl.Expr]:
    return getattr(pl.Expr, name)  # type: ignore[no-any-return]


# Each takes polars expressions, but plain values in the places that its signature keeps for constants.
FORMULAS: dict[str, Callable[..., pl.Expr]] = {
    **{name: _math(name) for name in ("abs", "sign", "floor", "ceil", "sqrt", "exp", "log10")},
    **{name: _math(name) for name in ("sin", "cos", "tan", "radians", "degrees")},
    **{name: _math(f"arc{name[1:]}") for name in ("asin", "acos", "atan")},
    **dict.fromkeys(("trunc", "cast_int"), lambda number: number.abs().floor() * number.sign()),
    "neg": lambda number: 0 - number,
    "ln": lambda number: number.log(),
    "power": lambda number, exponent: number.pow(exponent),
    "atan2": pl.arctan2,
    "pi": lambda: pl.lit(math.pi),
    "lower": lambda text: text.str.to_lowercase(),
    "upper": lambda text: text.str.to_uppercase(),
    "trim": lambda text, characters=None: text.str.strip_chars(characters),
    "ltrim": lambda text, characters=None: text.str.strip_chars_start(characters),
    "rtrim": lambda text, characters=None: text.str.strip_chars_end(characters),
    "length": lambda text: text.str.len_chars(),
    "substr": _substr,
    "left": lambda text, count: text.str.head(_count(count)),
    "right": lambda text, count: text.str.tail(_count(count)),
    "lpad": partial(_pad, "lpad"),
    "rpad": partial(_pad, "rpad"),
    "replace": lambda text, old, new: text.str.replace_many([old], [new]) if old else text,
    "split_part": _split_part,
    "||": lambda left, right: left + right,
    "concat": lambda *texts: pl.concat_str(texts, ignore_nulls=True),
    "instr": _instr,
    "contains": lambda text, part: text.str.contains(part, literal=True),
    "starts_with": lambda text, part: text.str.starts_with(part),
    "ends_with": lambda text, part: text.str.ends_with(part),
    "like": partial(_like, "s"),
    "ilike": partial(_like, "is"),
    "regexp_like": _regexp_like,
    "regexp_extract": _regexp_extract,
    "year": lambda time: time.dt.year(),
    "quarter": lambda time: time.dt.quarter(),
    "month": lambda time: time.dt.month(),
    "week": lambda time: time.dt.week(),
    "day": lambda time: time.dt.day(),
    "dayofweek": lambda time: time.dt.weekday() % 7,
    "dayofyear": lambda time: time.dt.ordinal_day(),
    "hour": lambda time: time.dt.hour(),
    "minute": lambda time: time.dt.minute(),
    "second": lambda time: time.dt.second(),
    "epoch": lambda time: _microseconds(time) // 10**6 + _microseconds(time) % 10**6 / 1e6,
    "to_timestamp": lambda seconds: _time_at(_span(seconds)),
    "add_seconds": lambda time, seconds: _time_at(_microseconds(time) + _span(seconds)),
    "date_trunc": lambda unit, time: time.dt.truncate(_SHORT_UNITS[_unit(unit, TIME_UNITS)]),
    "date_diff": _date_diff,
    "strftime": _strftime,
}


def formula(function: str, count: int, constants: Sequence[Any]) -> pl.Expr:
    """Return the function of the columns "0", "1" and so on, which hold the operands that are not fixed."""
    fixed, columns = iter(constants), (pl.col(str(at)) for at in range(count))
    places = SIGNATURES[function].constants
    return FORMULAS[function](*(next(fixed) if at in places else next(columns) for at in range(count)))

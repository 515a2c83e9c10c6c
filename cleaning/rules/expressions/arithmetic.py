"""Arithmetic and comparison without a float's surprises: 0.1 + 0.2 is 0.3, and long ids keep their digits."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from cleaning.rules.expressions.values import Value, computed, height_of, is_true, spread

LARGEST_EXACT = 2.0**53
COMPARISONS: dict[str, Callable[[pl.Series, pl.Series], pl.Series]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_TRUE_DIGITS = 15
_NOISE = 10.0**-_TRUE_DIGITS
# From here on the noise is near a whole unit, so whole numbers are worked out as such.
_LONG, _TOO_LONG = 1e14, 1e38
# The powers of ten that a float holds exactly.
_POWERS = [float(10**power) for power in range(23)]


def largest(numbers: pl.Series) -> float:
    ends = (numbers.min(), numbers.max())
    return max((abs(end) for end in ends if isinstance(end, int | float)), default=0)


def finite(numbers: pl.Series) -> pl.Series:
    if math.isfinite(numbers.sum()):
        return numbers
    return computed(lambda number: pl.when(number.is_finite()).then(number), numbers)


def settled(value: Value) -> Value:
    """Round away the noise of arithmetic."""
    if value.size is None:
        return value
    digits = computed(
        lambda size: (_TRUE_DIGITS - 1 - size.log10().floor()).cast(pl.Int32, strict=False), value.size
    )
    scale = pl.Series(_POWERS).gather(digits.clip(0, len(_POWERS) - 1))
    data = computed(lambda number, by: pl.coalesce((number * by).round() / by, number), value.data, scale)
    if (is_extreme := is_true(~digits.is_between(0, len(_POWERS) - 1))).any():
        at = spread(is_extreme, len(data)).arg_true()
        data.scatter(at, [one and float(f"{one:.{_TRUE_DIGITS}g}") for one in value.data.gather(at)])
    return replace(value, data=data, size=None)


def wholes(value: Value) -> pl.Series:
    """Return the whole numbers exactly, as Int128, and null for the others."""
    short = computed(
        lambda number: (
            pl.when((number == number.floor()) & (number.abs() < LARGEST_EXACT))
            .then(number)
            .cast(pl.Int128, strict=False)
        ),
        settled(value).data,
    )
    return short if value.long is None else computed(pl.coalesce, value.long, short)


def compare(function: str, left: Value, right: Value) -> pl.Series:
    holds = COMPARISONS[function]
    result = holds(left.data, right.data)
    for size in (left.size, right.size):
        if size is not None and (is_tie := is_true((left.data - right.data).abs() <= size * _NOISE)).any():
            result = result | is_tie if function in ("=", "<=", ">=") else result & ~is_tie
    if left.long is not None or right.long is not None:
        result = computed(pl.coalesce, holds(wholes(left), wholes(right)), result)
    return result


def calculate(function: str, left: Value, right: Value) -> Value:
    """Division by zero, and a result beyond a float's range, are null."""
    a, b, size_a, size_b = left.data, right.data, _size(left), _size(right)
    if function in "+-":
        data, size = a + b if function == "+" else a - b, size_a + size_b
    elif function == "*":
        data = finite(a * b)
        is_plain = left.size is None or right.size is None
        size = size_a * size_b if is_plain else size_a * b.abs() + a.abs() * size_b
    else:
        # Given one divisor for all rows, polars would multiply by its inverse, which is less exact.
        data = finite(a / spread(b, height_of(a, b)))
        size = size_a / size_b if right.size is None else (size_a + data.abs() * size_b) / b.abs()
        if function == "%":
            data, size = a - b * truncated(settled(Value(data, size=size)).data), size_a
    value = Value(finite(data), size=finite(spread(size, len(data))))
    if left.long is None and right.long is None and largest(size) < _LONG:
        return value
    return _with_long(function, value, left, right)


def truncated(numbers: pl.Series) -> pl.Series:
    return computed(lambda number: number.abs().floor() * number.sign(), numbers)


def rounded(value: Value, places: int) -> Value:
    """Halves go away from zero, as they are written: 2.675 becomes 2.68."""
    scale = pl.Series([10.0 ** abs(places)]).new_from_index(0, len(value.data))
    scaled = value.data * scale if places >= 0 else value.data / scale
    units = settled(Value(scaled, size=scaled.abs())).data.round(0, mode="half_away_from_zero")
    data = units / scale if places >= 0 else units * scale
    return Value(data.zip_with(is_true(scaled.abs() < _LONG), value.data) if places >= 0 else data)


def _size(value: Value) -> pl.Series:
    if value.size is None:
        return value.data.abs()
    return value.size.fill_null(value.data.abs()) if value.size.null_count() else value.size


def _with_long(function: str, value: Value, left: Value, right: Value) -> Value:
    def formula(a: pl.Expr, b: pl.Expr, size: pl.Expr) -> pl.Expr:
        exact = {
            "+": a + b,
            "-": a - b,
            "*": a * b,
            "/": pl.when(a % b == 0).then(a // b),
            "%": a.abs() % b.abs() * a.sign(),
        }[function]
        return pl.when((size < _TOO_LONG) & ((size >= _LONG) | (a.abs() >= int(_LONG)))).then(exact)

    long = computed(formula, wholes(left), wholes(right), _size(value))
    data = computed(lambda exact, near: pl.coalesce(exact.cast(pl.Float64), near), long, value.data)
    return Value(
        data, long, computed(lambda exact, size: pl.when(exact.is_null()).then(size), long, _size(value))
    )

"""What an expression gives for a run of rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_

import polars as pl

from cleaning.rules.expressions.signatures import Kind

# The cells that could not be read: their column, if it is a single one, and a mask of their rows.
Unread = tuple[tuple[str | None, pl.Series], ...]

_KINDS: dict[type, Kind] = {pl.Float64: "number", pl.String: "text", pl.Boolean: "bool", pl.Datetime: "time"}


@dataclass(frozen=True, slots=True)
class Value:
    """A constant has one row, which stands for all. The extras are None where no row needs them."""

    data: pl.Series
    # Whole numbers too long for a float, such as serial numbers, as Int128.
    long: pl.Series | None = None
    # After arithmetic, the size of the numbers that went in. Only 15 digits of that size are true.
    size: pl.Series | None = None
    # Marks the times that named their zone.
    zoned: pl.Series | None = None
    unread: Unread = ()
    # The text that it was read from, where it has only been passed on since.
    spelling: pl.Series | None = None

    @property
    def kind(self) -> Kind:
        return _KINDS[type(self.data.dtype)]

    def each(self, change: Callable[[pl.Series], pl.Series]) -> "Value":
        long, size, zoned, spelling = (
            None if one is None else change(one) for one in (self.long, self.size, self.zoned, self.spelling)
        )
        unread = tuple((column, change(rows)) for column, rows in self.unread)
        return Value(change(self.data), long, size, zoned, unread, spelling)

    def spread(self, height: int) -> "Value":
        return self.each(lambda series: spread(series, height))

    def only(self, mask: pl.Series) -> "Value":
        return self.each(lambda series: series if len(series) != len(mask) else series.filter(mask))


def spread(series: pl.Series, height: int) -> pl.Series:
    return series if len(series) == height else series.new_from_index(0, height)


def height_of(*series: pl.Series) -> int:
    return next((len(one) for one in series if len(one) != 1), 1)


def nulls(dtype: pl.DataType | type[pl.DataType], height: int = 1) -> pl.Series:
    return pl.Series([None], dtype=dtype).new_from_index(0, height)


def nameless(series: pl.Series) -> pl.Series:
    """Polars takes a series called "*" or "^a$" for a choice of columns."""
    return series.alias("")


def is_true(condition: pl.Series) -> pl.Series:
    return condition.fill_null(False) if condition.has_nulls() else condition


def any_of(masks: Iterable[pl.Series | None]) -> pl.Series | None:
    present = [mask for mask in masks if mask is not None]
    return reduce(or_, present) if present else None


def computed(formula: Callable[..., pl.Expr], *inputs: pl.Series) -> pl.Series:
    height = height_of(*inputs)
    frame = pl.DataFrame({str(at): spread(series, height) for at, series in enumerate(inputs)})
    return frame.select(formula(*map(pl.col, frame.columns))).to_series()


def unread_within(unread: Unread, rows: pl.Series) -> Unread:
    return tuple((column, kept) for column, mask in unread if (kept := mask & rows).any())


def merged(*unreads: Unread) -> Unread:
    by_column: dict[str | None, pl.Series] = {}
    for unread in unreads:
        for column, rows in unread:
            by_column[column] = by_column[column] | rows if column in by_column else rows
    return tuple(by_column.items())


def choose(mask: pl.Series, chosen: Value, other: Value) -> Value:
    """Each row keeps only the unread cells of the side that it takes. The mask has no nulls."""
    height = height_of(mask, chosen.data, other.data)
    mask = spread(mask, height)

    def pick(one: pl.Series | None, another: pl.Series | None) -> pl.Series | None:
        if one is None:
            return None if another is None else pick(nulls(another.dtype), another)
        another = nulls(one.dtype) if another is None else another
        return spread(one, height).zip_with(mask, spread(another, height))

    return Value(
        spread(chosen.data, height).zip_with(mask, spread(other.data, height)),
        pick(chosen.long, other.long),
        pick(chosen.size, other.size),
        pick(chosen.zoned, other.zoned),
        merged(unread_within(chosen.unread, mask), unread_within(other.unread, ~mask)),
        pick(chosen.spelling, other.spelling),
    )

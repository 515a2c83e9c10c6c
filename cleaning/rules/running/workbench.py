"""The rows that rules are working on. Each column is read as a number or a time only once."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from threading import Lock

import polars as pl

from cleaning.rules.expressions.arithmetic import compare
from cleaning.rules.expressions.conversions import as_cells, convert, read
from cleaning.rules.expressions.kinds import kind_of
from cleaning.rules.expressions.signatures import Kind
from cleaning.rules.expressions.values import Value, is_true, nameless, spread

# Below this share of the rows, it is quicker to pick them out than to work on all.
_FEW = 0.25


@dataclass(frozen=True)
class Written:
    index: pl.Series
    before: pl.Series
    after: pl.Series

    def emptied(self) -> pl.Series:
        """Return the rows that lost a value."""
        is_null = self.after.is_null()
        return self.index.filter(is_null).filter(self.before.filter(is_null).str.strip_chars() != "")


class Workbench:
    """Threads may read side by side, or write different columns, but not both at once."""

    def __init__(self, columns: Mapping[str, pl.Series], height: int) -> None:
        self.columns = {name: nameless(cells) for name, cells in columns.items()}
        self.height = height
        self._views: dict[str, dict[Kind, Value]] = {name: {} for name in columns}
        self._derived: dict[tuple[Hashable, tuple[str, ...]], pl.Series] = {}
        self._deriving = Lock()

    def view(self, name: str, kind: Kind) -> Value:
        if kind == "text" and self.columns[name].dtype == pl.String:
            return Value(self.columns[name])
        if kind not in (views := self._views[name]):
            views[kind] = read(self.columns[name], kind, name)
        return views[kind]

    def derived(self, key: Hashable, columns: tuple[str, ...], make: Callable[[], pl.Series]) -> pl.Series:
        """Keep what `make` gives until one of the columns changes."""
        with self._deriving:
            if (key, columns) not in self._derived:
                self._derived[key, columns] = make()
            return self._derived[key, columns]

    def write(self, name: str, index: pl.Series, value: Value) -> tuple[Written | None, pl.Series | None]:
        """Return what really changed, and the rows whose value does not fit the column's type."""
        column, value, unfit = self.columns[name], value.spread(len(index)), None
        before, is_text = column.gather(index), column.dtype == pl.String
        is_new = None
        if value.kind != "text":
            # 1.50 stays as it is written if the rule gives 1.5.
            is_new = ~is_true(compare("=", read(before, value.kind), value))
            if not is_new.all():
                index, before, value = index.filter(is_new), before.filter(is_new), value.only(is_new)
        if is_text:
            after = convert(value, "text").data
            is_new = after.ne_missing(before)
        else:
            after, fits = _fitted(value, column.dtype)
            is_new, unfit = after.ne_missing(before) & fits, None if fits.all() else index.filter(~fits)
        if not is_new.any():
            return None, unfit
        if not is_new.all():
            index, before, after = index.filter(is_new), before.filter(is_new), after.filter(is_new)
        self._put(name, after if len(index) == self.height else _placed(column, index, after), index, after)
        return Written(index, read(before, "text").data, read(after, "text").data), unfit

    def overlay(self, name: str, mask: pl.Series | None, text: pl.Series) -> Written | None:
        """As `write`, but quicker, where the column is text and there is text for all its rows."""
        column = self.columns[name]
        is_new = text.ne_missing(column) if text.has_nulls() or column.has_nulls() else text != column
        is_new = is_new if mask is None else is_new & mask
        if not is_new.any():
            return None
        written = Written(is_new.arg_true(), column.filter(is_new), text.filter(is_new))
        text = text if mask is None else _placed(column, written.index, written.after)
        self._put(name, text, written.index, written.after)
        return written

    def _put(self, name: str, column: pl.Series, index: pl.Series, cells: pl.Series) -> None:
        views, self._views[name], self.columns[name] = self._views[name], {}, column
        with self._deriving:
            self._derived = {key: made for key, made in self._derived.items() if name not in key[1]}
        if len(index) > self.height * (1 - _FEW):
            return
        for kind, view in views.items():
            part = read(cells, kind, name)
            if all(one.long is None and one.zoned is None for one in (view, part)) and not part.unread:
                unread = tuple((name, rows.clone().scatter(index, False)) for _, rows in view.unread)
                self._views[name][kind] = Value(_placed(view.data, index, part.data), unread=unread)


def _placed(column: pl.Series, index: pl.Series, cells: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Float64, pl.Int64):
        return column.clone().scatter(index, cells)
    # Polars cannot scatter into every type.
    places = pl.int_range(len(column), dtype=pl.UInt32, eager=True)
    places.scatter(index, pl.int_range(len(column), len(column) + len(cells), dtype=pl.UInt32, eager=True))
    return pl.concat([column, cells]).gather(places)


def _fitted(value: Value, dtype: pl.DataType) -> tuple[pl.Series, pl.Series]:
    kind = kind_of(dtype) or "text"
    wanted = convert(replace(value, unread=()), kind)
    cells = as_cells(wanted, dtype)
    is_kept = cells.is_not_null() if dtype.is_float() else is_true(compare("=", read(cells, kind), wanted))
    if dtype.is_float() and wanted.long is not None:
        is_kept &= (cells.cast(pl.Int128, strict=False) == wanted.long).fill_null(True)
    fits = is_kept | wanted.data.is_null()
    return cells, fits & ~wanted.unread[0][1] if wanted.unread else fits


@dataclass(frozen=True)
class Selection:
    """Some of a table's rows: those at `index`, or else all, and of these the ones in `mask`, or else all.

    Values are worked out for every row at `index`.
    """

    table: Workbench
    index: pl.Series | None = None
    mask: pl.Series | None = None
    _read: dict[tuple[str, Kind], Value] = field(default_factory=dict)

    @property
    def height(self) -> int:
        return self.table.height if self.index is None else len(self.index)

    @property
    def count(self) -> int:
        return self.height if self.mask is None else int(self.mask.sum())

    def pick(self, whole: pl.Series) -> pl.Series:
        return whole if self.index is None else whole.gather(self.index)

    def read(self, name: str, kind: Kind) -> Value:
        if self.index is None:
            return self.table.view(name, kind)
        if (name, kind) not in self._read:
            self._read[name, kind] = self.table.view(name, kind).each(self.pick)
        return self._read[name, kind]

    def write(self, name: str, value: Value) -> tuple[Written | None, pl.Series | None]:
        is_text = value.kind == "text" and self.table.columns[name].dtype == pl.String
        if is_text and self.index is None and len(value.data) == self.height:
            return self.table.overlay(name, self.mask, value.data), None
        return self.table.write(name, self.positions(), value if self.mask is None else value.only(self.mask))

    def unfit(self, name: str, value: Value) -> "Selection | None":
        """Return the rows whose value the column's type cannot hold. None for text, which holds any."""
        dtype = self.table.columns[name].dtype
        return None if dtype == pl.String else self.where(~_fitted(value.spread(self.height), dtype)[1])

    def afresh(self) -> "Selection":
        """Return the same rows, for after the table has been written to."""
        return Selection(self.table, self.index, self.mask)

    def where(self, condition: pl.Series) -> "Selection":
        holds = spread(is_true(condition), self.height)
        return replace(self, mask=holds if self.mask is None else holds & self.mask)

    def positions(self) -> pl.Series:
        if self.index is not None:
            return self.index if self.mask is None else self.index.filter(self.mask)
        if self.mask is None:
            return pl.int_range(self.height, dtype=pl.UInt32, eager=True)
        return self.mask.arg_true()

    def compact(self) -> "Selection":
        """Return the same rows, picked out if they are few."""
        is_few = self.mask is not None and self.count < self.height * _FEW
        return Selection(self.table, self.positions()) if is_few else self

    def as_mask(self) -> pl.Series:
        """Mark these rows among all the table's."""
        if self.index is None:
            return ~_no_rows(self.height) if self.mask is None else self.mask
        return _no_rows(self.table.height).scatter(self.positions(), True)


def _no_rows(height: int) -> pl.Series:
    return pl.Series([False]).new_from_index(0, height)

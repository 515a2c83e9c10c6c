"""Another table, ready to be looked up by one set of keys. All the rules that do so share it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.arithmetic import wholes
from cleaning.rules.expressions.conversions import read
from cleaning.rules.expressions.kinds import KIND_NAMES, Kind, kind_of
from cleaning.rules.expressions.values import Value, computed, nameless
from cleaning.rules.running.key_index import NONE, Integers, KeyIndex, PeriodIndex

_EARLIEST, _LATEST = -(2**63), 2**63 - 1


@dataclass(frozen=True)
class Key:
    column: str
    kind: Kind
    # Compared as whole numbers, so that long ones keep all their digits.
    is_whole: bool = False

    def of(self, value: Value) -> pl.Series:
        if self.is_whole:
            return wholes(value)
        if self.kind == "number":
            # Minus zero must have the hash of zero.
            return computed(lambda number: pl.when(number == 0).then(0.0).otherwise(number), value.data)
        return value.data


class OtherTable:
    def __init__(
        self,
        label: str,
        frame: pl.DataFrame,
        keys: Sequence[Key],
        period: tuple[str, str | None, Kind] | None,
    ) -> None:
        self._frame = {cells.name: nameless(cells) for cells in frame}
        self._label, self._keys, self._period = label, keys, period
        self._columns: dict[str, pl.Series] = {}
        self._index = KeyIndex([self._own(key) for key in keys]) if keys else None
        self._periods = self._period_index(*period) if period else None

    def column(self, name: str) -> pl.Series:
        """Raises RuleError if a key could find two different values in it."""
        if name not in self._columns:
            cells = self._frame[name].rechunk()
            if (index := self._periods or self._index) is not None:
                differs = cells.gather(index.repeats).ne_missing(cells.gather(index.firsts)).to_numpy()
                if differs.any():
                    self._refuse(name, index.firsts[differs], index.repeats[differs])
            self._columns[name] = cells
        return self._columns[name]

    def find(self, keys: Sequence[Value], time: Value | None) -> pl.Series:
        """Return the number of the row that each of ours finds, or null."""
        if self._index:
            rows = self._index.find([key.of(value) for key, value in zip(self._keys, keys, strict=True)])
        else:
            rows = np.zeros(len(time.data) if time else 0, dtype=np.int64)
        if self._periods and time:
            for _, is_unread in time.unread:
                rows[is_unread.to_numpy()] = NONE
            # Without a time, a row finds only a period that covers all times.
            rows = self._periods.find(rows, _in_order(time, _EARLIEST), _in_order(time, _LATEST - 1))
        return pl.Series(rows).cast(pl.UInt32, strict=False)

    def _own(self, key: Key) -> pl.Series:
        cells = self._frame[key.column]
        if key.is_whole and cells.dtype.is_integer():
            return cells.cast(pl.Int128, strict=False).rechunk()
        return key.of(read(cells, key.kind)).rechunk()

    def _period_index(self, start: str, end: str | None, kind: Kind) -> PeriodIndex:
        starts = self._moments(start, kind, _EARLIEST)
        ends = self._moments(end, kind, _LATEST) if end else np.full(len(starts), _LATEST)
        if len(backwards := np.flatnonzero(ends < starts)):
            raise RuleError(f"in row {backwards[0] + 1} of {self._label}, {end} is before {start}.")
        keys = self._index.first_rows() if self._index else np.zeros(len(starts), dtype=np.int64)
        return PeriodIndex(keys, starts, ends, _LATEST)

    def _moments(self, column: str, kind: Kind, open_end: int) -> Integers:
        value = read(self._frame[column], kind)
        if value.unread:
            row = value.unread[0][1].arg_true()[0]
            cell = f'{column} "{self._frame[column][row]}"'
            form = "2024-03-01 or 2024-03-01T08:00:00Z (ISO 8601)" if kind == "time" else "12 or 12.5"
            raise RuleError(
                f"in row {row + 1} of {self._label}, {cell} is not {KIND_NAMES[kind]}. Write it like {form}."
            )
        return _in_order(value, open_end)

    def _refuse(self, name: str, firsts: Integers, repeats: Integers) -> None:
        cells, at = self._frame[name], repeats.argmin()
        one, other = sorted((int(firsts[at]), int(repeats[at])))
        key = ", ".join(f"{key.column} {_shown(self._frame[key.column][one])}" for key in self._keys)
        fault = "has periods that overlap" if self._period else "has more than one row"
        more = f" There are {len(repeats):,} such pairs." if len(repeats) > 1 else ""
        raise RuleError(
            f"the other table {fault}{f' for {key}' if key else ''}: {name} is {_shown(cells[one])} "
            f"in row {one + 1} and {_shown(cells[other])} in row {other + 1}.{more}"
        )


def kind_of_moments(cells: pl.Series) -> Kind:
    """Periods written as text are times, unless they are plain numbers, such as a count of samples."""
    if (kind := kind_of(cells.dtype)) in ("number", "time"):
        return kind
    sample = nameless(cells).drop_nulls().head(1000)
    return "number" if read(sample, "time").unread and not read(sample, "number").unread else "time"


def _in_order(value: Value, for_null: int) -> Integers:
    """Return whole numbers that are in the order of these times or numbers."""
    if value.kind == "time":
        return value.data.cast(pl.Int64).fill_null(for_null).to_numpy()
    bits = (value.data.fill_null(0).to_numpy() + 0.0).view(np.int64)
    return np.where(value.data.is_null().to_numpy(), for_null, np.where(bits < 0, bits ^ _LATEST, bits))


def _shown(cell: object) -> str:
    return "empty" if cell is None else f'"{str(cell)[:60]}"'

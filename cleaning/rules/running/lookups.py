"""What a rule that looks up another table does to its rows."""

from collections.abc import Hashable, Iterator, Mapping
from functools import reduce
from operator import and_

import polars as pl

from cleaning.rules.errors import RuleError, suggestion
from cleaning.rules.expressions.arithmetic import compare
from cleaning.rules.expressions.conversions import convert, read
from cleaning.rules.expressions.kinds import Kind, column_kind, common_kind, kind_of, kinds_of
from cleaning.rules.expressions.values import Value, is_true, merged
from cleaning.rules.model import Lookup
from cleaning.rules.running.execution import (
    Action,
    Effect,
    Mark,
    RuleFlag,
    Write,
    all_or_none,
    marks_of_unread,
)
from cleaning.rules.running.other_table import Key, OtherTable, kind_of_moments
from cleaning.rules.running.workbench import Selection, Workbench


class Lookups:
    def __init__(self, tables: Mapping[str, pl.DataFrame], schema: pl.Schema) -> None:
        self._tables, self._schema, self._kinds = tables, schema, kinds_of(schema)
        self._prepared: dict[Hashable, OtherTable] = {}

    def action(self, lookup: Lookup) -> Action:
        frame = table_of(lookup, self._tables)
        pairs = sorted(lookup.on.items(), key=lambda pair: pair[::-1])
        keys = tuple(self._key(ours, frame, theirs) for ours, theirs in pairs)
        probes = [(ours, key.kind) for (ours, _), key in zip(pairs, keys, strict=True)]
        kinds = {ours: self._kind(ours, frame, theirs) for ours, theirs in lookup.columns.items()}
        period = None
        if span := lookup.period:
            kind = self._kind(span.time, frame, span.start)
            period = (span.start, span.end, kind_of_moments(frame[span.start]) if kind == "text" else kind)
            if period[2] == "bool" or (
                span.end and self._kind(span.time, frame, span.end) not in ("text", period[2])
            ):
                raise RuleError("a period is made of times, or of numbers.")
            probes.append((span.time, period[2]))
        if (name := (lookup.table, keys, period)) not in self._prepared:
            self._prepared[name] = OtherTable(lookup.table, frame, keys, period)
        return _Search(lookup, self._prepared[name], probes, kinds)

    def _kind(self, ours: str, frame: pl.DataFrame, theirs: str) -> Kind:
        kinds = column_kind(ours, self._kinds), column_kind(theirs, kinds_of({theirs: frame[theirs].dtype}))
        if "time" in kinds and set(kinds) - {"time", "text"}:
            raise RuleError(f'"{ours}" and the other table\'s "{theirs}" are of different types.')
        return common_kind(*kinds)

    def _key(self, ours: str, frame: pl.DataFrame, theirs: str) -> Key:
        kind, types = self._kind(ours, frame, theirs), (self._schema[ours], frame[theirs].dtype)
        is_whole = any(one.is_integer() or (isinstance(one, pl.Decimal) and not one.scale) for one in types)
        return Key(theirs, kind, is_whole)


def table_of(lookup: Lookup, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Raises RuleError unless the table has all the columns that the rule names."""
    if lookup.table not in tables:
        raise RuleError(f'there is no table "{lookup.table}".')
    if not lookup.on and not lookup.period:
        raise RuleError("a lookup needs `on` or a period.")
    frame, period = tables[lookup.table], lookup.period
    for name in (
        *lookup.on.values(),
        *lookup.columns.values(),
        *((period.start, period.end) if period else ()),
    ):
        if name is not None and name not in frame.columns:
            raise RuleError(f'the other table has no column "{name}".{suggestion(name, frame.columns)}')
    return frame


class _Search:
    def __init__(
        self, lookup: Lookup, other: OtherTable, probes: list[tuple[str, Kind]], kinds: Mapping[str, Kind]
    ) -> None:
        self._lookup, self._other, self._probes, self._kinds = lookup, other, probes, kinds
        self._columns = {ours: other.column(theirs) for ours, theirs in lookup.columns.items()}

    def __call__(self, rows: Selection) -> Iterator[Effect]:
        names = tuple(name for name, _ in self._probes)
        found = rows.pick(rows.table.derived(self._other, names, lambda: self._find(rows.table)))
        if found.has_nulls():
            probes = [rows.read(name, kind) for name, kind in self._probes]
            yield from marks_of_unread(rows, merged(*(probe.unread for probe in probes)))
            if self._lookup.how in ("exists", "agrees"):
                is_asked = reduce(and_, (probe.data.is_not_null() for probe in probes))
                blamed = next(iter(self._lookup.on)) if len(self._lookup.on) == 1 else None
                yield Mark(blamed, rows.where(found.is_null() & is_asked), RuleFlag.NOT_FOUND)
        if self._lookup.how == "agrees":
            for column, cells in self._columns.items():
                yield from self._agree(rows, column, cells.gather(found))
        else:
            yield from all_or_none(list(self._writes(rows, found)))

    def _writes(self, rows: Selection, found: pl.Series) -> Iterator[Write]:
        for column, cells in self._columns.items():
            wanted = rows.where(found.is_not_null())
            if self._lookup.how == "fill":
                wanted = wanted.where(_is_empty(rows.pick(rows.table.columns[column])))
            # Only the cells that are needed are fetched from the large table.
            theirs = cells.gather(found.filter(wanted.mask) if wanted.mask is not None else found)
            value = read(theirs, "text" if theirs.dtype == pl.Date else kind_of(theirs.dtype) or "text")
            yield Write(
                column, Selection(rows.table, wanted.positions()).where(value.data.is_not_null()), value
            )

    def _find(self, table: Workbench) -> pl.Series:
        values = [table.view(name, kind) for name, kind in self._probes]
        time = values.pop() if self._lookup.period else None
        return self._other.find(values, time)

    def _agree(self, rows: Selection, column: str, cells: pl.Series) -> Iterator[Effect]:
        kind = self._kinds[column]
        ours, theirs = rows.read(column, kind), read(cells, kind)
        yield from marks_of_unread(rows.where(cells.is_not_null()), ours.unread)
        differs = is_true(compare("<>", ours, theirs))
        for _, unread in theirs.unread:
            differs |= unread & ours.data.is_not_null()
        if kind == "text" and differs.any():
            differs.scatter(differs.arg_true(), ~_same_number(ours.only(differs), theirs.only(differs)))
        yield Mark(column, rows.where(differs), RuleFlag.DISAGREES)


def _is_empty(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    # Every kind of space sorts outside the printable ASCII, and comparing is much quicker than stripping.
    is_empty = is_true((cells < "!") | (cells > "~"))
    if is_empty.any():
        is_empty.scatter(is_empty.arg_true(), cells.filter(is_empty).str.strip_chars_start() == "")
    return is_empty | cells.is_null()


def _same_number(ours: Value, theirs: Value) -> pl.Series:
    """Take 52.50 for 52.5, but not 007 for 7, which may be a code."""
    is_code = ours.data.str.contains(r"^\s*0\d") | theirs.data.str.contains(r"^\s*0\d")
    return is_true(compare("=", convert(ours, "number"), convert(theirs, "number")) & ~is_code)

"""The fields of rows in JSON."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from pipelines.errors import PageError
from pipelines.formats.base import ABSENT, Rows, Wanted
from pipelines.formats.json_text import dumps
from pipelines.formats.pages.json_arrays import RegularArray
from pipelines.formats.pages.json_groups import Group
from pipelines.formats.pages.json_paths import leaf_paths, lookup, lookup_in_all
from pipelines.formats.pages.row_limits import shared
from pipelines.source.sections import Pivot


def rows_of_values(values: list[Any], wanted: Wanted) -> Rows:
    """Each is a document of its own, and its one row."""
    if wanted.reaches_out:
        return JsonRows([Group([value], value, (value,)) for value in values], wanted)
    return JsonRows([Group(values, None)], wanted)


class JsonRows(Rows):
    # How many of the first rows are asked for the names of their fields.
    _telling_rows = 20

    def __init__(self, groups: list[Group], wanted: Wanted) -> None:
        self._groups = groups
        self._raw = self._rows = list(chain.from_iterable(group.rows for group in groups))
        self.rejected = {}
        self._pair_names: dict[str, None] = {}
        if groups and groups[0].line:
            self.places = [group.line or 0 for group in groups for _ in group.rows]
        else:
            self.places = range(1, len(self._rows) + 1)
        start = 0
        for group in groups:
            if group.problem:
                self.rejected[start] = group.problem
            elif wanted.names and group.rows:
                self._name_cells(
                    start, group, wanted.names.given or _names_at(group, wanted.names.path or "")
                )
            start += len(group.rows)
        if wanted.pivot:
            self._rows = [self._pivoted(at, row, wanted) for at, row in enumerate(self._rows)]

    def _name_cells(self, start: int, group: Group, names: list[str]) -> None:
        if self._rows is self._raw:
            self._rows = list(self._raw)
        self.has_header = True
        for at, row in enumerate(group.rows, start):
            if isinstance(row, list):
                # In a short array there is no telling which cell is the missing one.
                if len(row) != len(names):
                    self.rejected[at] = f"{len(row)} cells for {len(names)} names"
                elif row == names:
                    self.rejected[at] = "it is the header"
                self._rows[at] = dict(zip(names, row, strict=False))

    def _pivoted(self, at: int, row: Any, wanted: Wanted) -> Any:
        pivot: Pivot = wanted.pivot  # type: ignore[assignment]
        pairs = lookup(row, pivot.list)
        if not isinstance(row, dict) or not isinstance(pairs, list):
            return row
        fields: dict[str, Any] = {}
        for pair in pairs:
            name, value = lookup(pair, pivot.name), lookup(pair, pivot.value)
            if isinstance(name, str) and fields.setdefault(name, value) != value and name in wanted.fields:
                self.rejected[at] = f'"{name}" is in the list twice, with different values'
        self._pair_names |= dict.fromkeys(fields)
        # A pair never hides a field of the row itself.
        return fields | row

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        try:
            values = self._at_plain_path(field)
        except (KeyError, TypeError):
            if field.startswith(("/", "../")):
                return shared(self._inherited_cells(field, as_json), len(self._rows))
            path = "" if field == "." else field
            values = [ABSENT if row is None else lookup(row, path) for row in self._rows]
        # Polars would work out the type of a nested value, which takes minutes if it is deep.
        if as_json or not {list, dict}.isdisjoint(map(type, values)):
            return [_cell(value, as_json) for value in values]
        return values

    def _at_plain_path(self, field: str) -> list[Any]:
        return lookup_in_all(self._rows, field)

    def _inherited_cells(self, field: str, as_json: bool) -> Iterator[Any]:
        value = cell = None
        for group in self._groups:
            if (found := _inherited(group, field)) is not value:
                value, cell = found, _cell(found, as_json)
            yield from repeat(cell, len(group.rows))

    def raw(self, index: int) -> str:
        return dumps(self._raw[index])

    def field_names(self) -> list[str]:
        names = [path for row in self._rows[: self._telling_rows] for path in leaf_paths(row)]
        names += self._pair_names
        if self._rows and self._groups[0].document is not self._rows[0]:
            names += [f"/{path}" for path in leaf_paths(self._groups[0].document, 2)]
        return list(dict.fromkeys(names))


class RegularRows(JsonRows):
    """All have the same fields, so the first can say which they lack."""

    _telling_rows = 1

    def __init__(self, group: Group, array: RegularArray) -> None:
        self._groups, self._pair_names = [group], {}
        self._raw = self._rows = self._array = array
        self.places, self.rejected = range(1, len(array) + 1), {}

    def texts(self, field: str) -> Sequence[Any]:
        return self._array.texts(field) or self.cells(field)

    def _at_plain_path(self, field: str) -> list[Any]:
        first = self._array[0]
        if field not in first and re.fullmatch(r"[^./\[*]+", field):
            return [ABSENT] * len(self._array)
        lookup_in_all([first], field)
        return super()._at_plain_path(field)


def _cell(value: Any, as_json: bool) -> Any:
    is_written_out = isinstance(value, list | dict) or (as_json and value is not None and value is not ABSENT)
    return dumps(value) if is_written_out else value


def _inherited(group: Group, field: str) -> Any:
    if field.startswith("/"):
        return ABSENT if group.document is None else lookup(group.document, field[1:])
    levels = 0
    while field.startswith("../"):
        field, levels = field[3:], levels + 1
    # The item of the enclosing list comes first, then the objects on the way down from it. The document,
    # which `/x` can name, comes last: with `rows: data.items`, `../x` is looked for in `data` first.
    readings = [group.ancestors, (*group.ancestors, *group.holders)]
    for parents in readings if levels < len(group.ancestors) else reversed(readings):
        if levels <= len(parents) and (found := lookup(parents[-levels], field)) is not ABSENT:
            return found
    # In a list of lists, `../[0]` is the first row of the row's own list.
    return lookup(group.rows, field) if levels == 1 and field.startswith("[") else ABSENT


def _names_at(group: Group, path: str) -> list[str]:
    listed, _, name_field = path.partition("[].")
    for field in (listed,) if listed.startswith(("/", "../")) else (f"../{listed}", f"/{listed}"):
        if isinstance(found := _inherited(group, field), list):
            names = [lookup(item, name_field) for item in found]
            if name_field and all(isinstance(name, list) for name in names):
                # The path runs through the list that `rows` descends, so each item has its own names.
                return _names_at(group, f"../{name_field}")
            if not all(isinstance(name, str) for name in names):
                raise PageError(
                    f'"{path}" is not a list of names. For objects, write it like {listed}[].name.'
                )
            if len(set(names)) < len(names):
                raise PageError(f'"{path}" has a name twice. Give `names` as a list.')
            return names
    raise PageError(f'there is no list "{path}" for `names`.')

"""Rows in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Self

from pipelines.errors import PageError, suggest
from pipelines.formats.base import ABSENT, Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.json_text import DECODER, dumps
from pipelines.formats.pages.json_arrays import RegularArray, decode_around
from pipelines.formats.pages.json_paths import last_known, leaf_paths, lookup, lookup_in_all
from pipelines.formats.pages.row_limits import CHARACTERS_A_ROW, check_repeats, shared
from pipelines.source.sections import Pivot

_ERROR_KEYS = ("error", "errors", "errorMessage", "error_message")
_MESSAGE_KEYS = (*_ERROR_KEYS, "error_description", "description", "message", "msg", "reason", "detail")
# `[]` descends a list, and `*` a map.
_DESCENT = re.compile(r"(\[\*?\]|(?:^|\.|(?<=\.))\*(?=$|[.\[]))\.?")


@dataclass(frozen=True)
class _Group:
    """Rows that have the same ancestors."""

    rows: list[Any]
    document: Any
    # The items of the enclosing lists, and the objects on the way down from the last of them.
    ancestors: tuple[Any, ...] = ()
    holders: tuple[Any, ...] = ()
    line: int | None = None
    problem: str | None = None


class JsonDocument(Document):
    _is_typed = False

    def __init__(self, text: str, *, lines: bool, rows_key: str | None = None) -> None:
        """With `rows_key`, a regular array under it is read by columns."""
        self._broken: list[_Group] = []
        self._documents: list[tuple[int | None, Any]] = []
        try:
            if lines:
                self._documents = list(self._read_lines(text))
            else:
                whole = DECODER.decode(text) if rows_key is None else decode_around(text, rows_key)
                self._documents = [(None, whole)]
        except json.JSONDecodeError as error:
            is_cut_off = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            cause = (
                "it is cut off" if is_cut_off else f"{error.msg} at line {error.lineno}, column {error.colno}"
            )
            raise PageError(f"not valid JSON: {cause}. It starts: {excerpt(text, 60)}") from None
        if self._broken and not self._documents:
            raise PageError(f"no line is valid JSON. It starts: {excerpt(text, 60)}")

    @classmethod
    def of_typed(
        cls, documents: list[tuple[int | None, Any]], broken: Sequence[tuple[int, str, str]]
    ) -> Self:
        """For documents that were no text. A broken one has its number, its bytes and the cause."""
        made = cls("", lines=True)
        made._documents, made._is_typed = documents, True
        made._broken = [_Group([raw], None, line=number, problem=cause) for number, raw, cause in broken]
        return made

    @property
    def documents(self) -> list[Any]:
        return [document for _, document in self._documents]

    def _read_lines(self, text: str) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            try:
                if line := line.strip("\ufeff\x1e \t"):
                    yield number, DECODER.decode(line)
            except (json.JSONDecodeError, RecursionError):
                self._broken.append(_Group([line], None, line=number, problem="the line is not valid JSON"))

    def find(self, path: str, *, link: bool = False) -> Any:
        found = lookup(self._documents[-1][1], path.removeprefix("/")) if self._documents else ABSENT
        if isinstance(found, dict | list) and found:
            keys = f" It has: {', '.join(found)}." if isinstance(found, dict) else ""
            raise PageError(f'"{path}" is not one value.{keys}')
        return None if found in ("", False, [], {}) else found

    def values_at(self, path: str) -> list[Any]:
        """Return what each document has there. A line that is not JSON is an error."""
        if self._broken:
            raise PageError(f"line {self._broken[0].line} is not valid JSON.")
        return [lookup(document, path) for _, document in self._documents]

    def message(self, path: str) -> str | None:
        for _, document in self._documents:
            if (said := lookup(document, path.removeprefix("/"))) is not ABSENT and said and said != "0":
                words = _words(document, (path, "description") if path in document else ())
                return words or excerpt(_worded(said), 240)
        return None

    def names_beside(self, path: str) -> list[str]:
        return leaf_paths(self._documents[-1][1]) if self._documents else []

    def rows(self, wanted: Wanted) -> Rows:
        groups: list[_Group] = []
        first_failure: PageError | None = None
        failures = 0
        for line, document in self._documents:
            try:
                groups += _groups(document, line, wanted)
            except PageError as error:
                first_failure, failures = first_failure or error, failures + 1
                groups.append(_Group([document], document, line=line, problem=str(error)))
        if first_failure and failures > len(self._documents) / 2:
            raise first_failure
        if (
            len(groups) == 1
            and isinstance(groups[0].rows, RegularArray)
            and not (wanted.names or wanted.pivot)
        ):
            return _RegularRows(groups[0], groups[0].rows)
        rows = _JsonRows(sorted([*groups, *self._broken], key=lambda group: group.line or 0), wanted)
        rows.is_typed = self._is_typed
        return rows


def rows_key(wanted: Wanted) -> str | None:
    """Return the key of the one list that holds the rows as they are, or "" if that is the document."""
    if wanted.rows.zip or wanted.names or wanted.pivot or any("*" in f for f in wanted.fields):
        return None
    plain = re.fullmatch(r"[$/]?(?:[^\[*]*\.)?([^.\[*]*)(?:\[\*?\])?", wanted.rows.path)
    return plain[1] if plain else None


def rows_of_values(values: list[Any], wanted: Wanted) -> Rows:
    """Each is a document of its own, and its one row."""
    if wanted.reaches_out:
        return _JsonRows([_Group([value], value, (value,)) for value in values], wanted)
    return _JsonRows([_Group(values, None)], wanted)


def _groups(document: Any, line: int | None, wanted: Wanted) -> list[_Group]:
    path = re.sub(r"^(?:\$(?:\.|$|(?=\[))|/|\.$)", "", wanted.rows.zip or wanted.rows.path)
    steps = _DESCENT.split(path)
    # A last [] says no more than that the rows are a list, unless it is the list under each key of a map.
    if re.search(r"(?<!\*)\[\*?\]\.?$", path) and not wanted.rows.zip:
        steps = steps[:-2]
    try:
        groups = list(_walk(document, steps, _Group([], document, (document,), line=line), wanted))
    except NoRows as error:
        raise NoRows(f"{error}{_server_says(document, _MESSAGE_KEYS)}") from None
    rows = [row for group in groups for row in group.rows[:1]]
    is_bare = not rows or (rows[0] is document and all(lookup(document, f) is ABSENT for f in wanted.fields))
    if is_bare and _server_says(document, _ERROR_KEYS):
        raise PageError(f"there are no rows.{_server_says(document, _MESSAGE_KEYS)}")
    return groups


def _walk(node: Any, steps: Sequence[str], above: _Group, wanted: Wanted) -> Iterator[_Group]:
    path = steps[0]
    found = lookup(node, path)
    if found is ABSENT:
        step, keys = last_known(node, path)
        raise NoRows(f'there is no "{path}" for `rows`. {suggest(step, keys, lead="There are")}'.strip())
    if found is None:
        return
    if len(steps) == 1:
        ancestors = above.ancestors if path or len(above.ancestors) == 1 else above.ancestors[:-1]
        on_the_way = (lookup(node, path[: dot.start()]) for dot in re.finditer(r"\.", path))
        holders = tuple(holder for holder in on_the_way if isinstance(holder, dict))
        yield from _leaf(found, _Group([], above.document, ancestors, holders, above.line), wanted)
        return
    if "[" in steps[1]:
        # Some servers send a lone item without its list.
        items = found if isinstance(found, list) else [found]
        if isinstance(found, _Keyed) and steps[2:] == [""] and all(map(_is_array_row, items)):
            yield _Group(list(items), above.document, above.ancestors, line=above.line)
            return
    else:
        entries = (
            found.items() if isinstance(found, dict) else enumerate(found if isinstance(found, list) else [])
        )
        is_row = steps[2:] == [""]
        items = [_with_key(str(key), item, is_row=is_row) for key, item in entries if key != "$key"]
    yield from _walk_items(items, steps[2:], above, wanted)


def _is_array_row(item: Any) -> bool:
    return isinstance(item, list) and not any(isinstance(cell, list | dict) for cell in item)


def _with_key(key: str, item: Any, *, is_row: bool) -> Any:
    if isinstance(item, dict):
        return item | {"$key": key}
    return {"$key": key, "$value": item} if is_row else _Keyed(item, key)


class _Keyed(list[Any]):
    """A list that was found under a key of a map."""

    def __init__(self, items: Any, key: str) -> None:
        super().__init__(items if isinstance(items, list) else [items])
        self.key = key


def _walk_items(items: list[Any], steps: Sequence[str], above: _Group, wanted: Wanted) -> Iterator[_Group]:
    first_lack: NoRows | None = None
    lacking = 0
    for item in items:
        named = ({"$key": item.key}, item) if isinstance(item, _Keyed) else (item,)
        ancestors = (*above.ancestors, *(named if not steps[0] and len(steps) == 1 else named[:1]))
        try:
            yield from _walk(item, steps, _Group([], above.document, ancestors, line=above.line), wanted)
        except NoRows as error:
            first_lack, lacking = first_lack or error, lacking + 1
            yield _Group([item], above.document, line=above.line, problem=str(error))
    if first_lack and lacking == len(items):
        raise first_lack


def _leaf(found: Any, group: _Group, wanted: Wanted) -> Iterator[_Group]:
    if wanted.rows.zip:
        rows = _zipped(found, wanted)
    elif isinstance(found, dict | list):
        rows = found if isinstance(found, list) else [found] * bool(found)
    else:
        raise NoRows(f"`rows` leads to {excerpt(dumps(found), 80)}, not to a list or an object.")
    if (
        wanted.names
        and group.line
        and not wanted.rows.path
        and not isinstance(lookup(rows, "0"), list | dict)
    ):
        rows = [rows]
    yield _Group(rows, group.document, group.ancestors, group.holders, group.line)


def _zipped(found: Any, wanted: Wanted) -> list[Any]:
    if not isinstance(found, dict):
        raise NoRows(f'"{wanted.rows.zip}" is not an object of parallel arrays.')
    arrays = {name: items for name, items in found.items() if isinstance(items, list)}
    arrays |= {name: items for name in wanted.fields if isinstance(items := lookup(found, name), list)}
    used = {name: len(arrays[name]) for name in wanted.fields if name in arrays}
    lengths = used or {name: len(items) for name, items in arrays.items()}
    if found and not arrays:
        raise NoRows(f'"{wanted.rows.zip}" has no arrays.')
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise PageError(f"the parallel arrays differ in length, so values cannot be matched: {sizes}.")
    length = max(lengths.values(), default=0)
    arrays = {name: items for name, items in arrays.items() if len(items) == length}
    beside = {name: value for name, value in found.items() if not isinstance(value, list)}
    if len(dumps(beside)) > CHARACTERS_A_ROW:
        beside = {name: beside[name] for name in beside if any(_may_read(f, name) for f in wanted.fields)}
        check_repeats(len(dumps(beside)) * (length - 1), length)
    check_repeats(sum(map(len, arrays)) * (length - 1), length * len(arrays))
    return [beside | dict(zip(arrays, values, strict=True)) for values in zip(*arrays.values(), strict=True)]


def _may_read(field: str, key: str) -> bool:
    return key in field or "*" in field or field == "."


def _server_says(document: Any, keys: Sequence[str]) -> str:
    return f" The server says: {words}" if (words := _words(document, keys)) else ""


def _words(document: Any, keys: Sequence[str]) -> str:
    said = [document[key] for key in keys if isinstance(document, dict) and key in document]
    return excerpt(" ".join(_worded(text) for text in said if text and text not in ("0", "false")), 240)


def _worded(said: Any) -> str:
    return said if isinstance(said, str) else dumps(said)


class _JsonRows(Rows):
    # How many of the first rows are asked for the names of their fields.
    _telling_rows = 20

    def __init__(self, groups: list[_Group], wanted: Wanted) -> None:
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

    def _name_cells(self, start: int, group: _Group, names: list[str]) -> None:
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


class _RegularRows(_JsonRows):
    """All have the same fields, so the first can say which they lack."""

    _telling_rows = 1

    def __init__(self, group: _Group, array: RegularArray) -> None:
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


def _inherited(group: _Group, field: str) -> Any:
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


def _names_at(group: _Group, path: str) -> list[str]:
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

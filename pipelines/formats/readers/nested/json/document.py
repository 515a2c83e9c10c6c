"""Finds the lists of records in one JSON document."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pipelines.formats.base import excerpt
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile, Remarks, Table
from pipelines.formats.readers.nested.json.cursor import Item, JsonCursor
from pipelines.formats.readers.nested.json.lists import JsonList, keyed, made
from pipelines.formats.readers.nested.records import ABOUT

MOST_LISTS = 1_000
_SEARCHED_LEVELS = 8
_PREVIEWED = 20
# An empty list under another name is more likely the field of a record.
_HOLDERS = frozenset({"data", "items", "results", "records", "rows", "features", "value", "values", "list"})
_NAME_KEYS = ("name", "id", "field", "label", "title", "text")
_LEGEND = re.compile("(?i)col|field|head")

KeyPath = tuple[str, ...]


class ListsInDocument:
    def __init__(self, content: Content, cursor: JsonCursor, outside: Remarks) -> None:
        self._content, self._cursor = content, cursor
        self._lists: list[JsonList] = []
        self._outside = outside
        self._name_lists: list[list[str]] = []
        if cursor.peek() == "[":
            self._keep((), (cursor.item() for _ in cursor.entries()))
        elif cursor.peek() == "{":
            self._search(())
        else:
            cursor.take("[{")

    def _keep(self, path: KeyPath, items: Iterator[Item]) -> None:
        if len(self._lists) == MOST_LISTS:
            raise BadFile(f"it holds more than {MOST_LISTS:,} lists of records.", self._cursor.line)
        self._lists.append(JsonList(self._content, path, items))

    def _search(self, path: KeyPath) -> None:
        cursor = self._cursor
        if _is_keyed(cursor.preview(_PREVIEWED), is_whole=not path):
            return self._keep(path, keyed((key, cursor.item()) for key in cursor.entries()))
        arrays: list[tuple[str, Item]] = []
        others, lists_before = 0, len(self._lists)
        for key in cursor.entries():
            if cursor.peek() == "{" and len(path) < _SEARCHED_LEVELS:
                self._search((*path, key))
            elif cursor.peek() == "[" and self._has_records(key):
                self._keep((*path, key), (cursor.item() for _ in cursor.entries()))
            elif isinstance((item := cursor.item()).value, list):
                arrays.append((key, item))
            else:
                self._set_aside((*path, key), item)
                others += 1
        has_own_list = any(one.path[:-1] == path for one in self._lists[lists_before:])
        if not has_own_list and _are_parallel(arrays, others):
            names, line = [key for key, _ in arrays], arrays[0][1].line
            rows = zip(*(item.value for _, item in arrays), strict=True)
            self._keep(path, (made(dict(zip(names, row, strict=True)), line) for row in rows))
        else:
            for key, item in arrays:
                self._set_aside((*path, key), item)
                if all(type(name) is str for name in item.value) and len(self._name_lists) < MOST_LISTS:
                    self._name_lists.append(item.value)
        return None

    def _has_records(self, key: str) -> bool:
        first = [value for _, value in self._cursor.preview(_PREVIEWED) if value is not None]
        if not first:
            inside = self._cursor.first_inside()
            return inside in ("{", "[") or (inside == "]" and key.lower() in _HOLDERS)
        return 2 * sum(isinstance(value, dict | list) for value in first) > len(first)

    def _set_aside(self, path: KeyPath, item: Item) -> None:
        self._outside.add(
            "note", item.line, f"Outside the records: {excerpt('.'.join(path))} = {excerpt(item.text)}"
        )

    def tables(self) -> list[Table]:
        """Return none if the document is one record."""
        lists = [one for one in self._lists if one.records.count] or self._lists
        lists = [one for one in lists if ABOUT.isdisjoint(map(str.lower, one.path))] or lists
        described = [(one, _names_in(one)) for one in self._lists]
        names: dict[JsonList, list[str]] = {}
        legends = set()
        for one in lists:
            for legend, listed in [*described, *((None, listed) for listed in self._name_lists)]:
                if legend is not one and _are_names_of(listed, one, legend):
                    names[one] = listed
                    legends.add(legend)
                    break
        lists = [one for one in lists if one not in legends] or lists
        for one in self._lists:
            if one not in lists:
                said = f"{excerpt('.'.join(one.path))}, a list of {one.records.count:,}"
                self._outside.add("note", None, f"Outside the records: {said}")
        return [with_notes(one.table(names.get(one)), self._outside) for one in lists]


def with_notes(table: Table, remarks: Remarks) -> Table:
    table.remarks.add_notes(remarks)
    return table


def _is_keyed(members: list[tuple[str, Any]], *, is_whole: bool) -> bool:
    """Whether an object maps ids to records, which it does if they are alike."""
    records = [value for _, value in members if value is not None]
    if not records or not all(isinstance(value, dict) for value in records):
        return False
    has_ids = all(any(map(str.isdigit, key)) for key, _ in members)
    if len(records) < (2 if is_whole or has_ids else 3) or is_by_column(dict(members)):
        return False
    first = records[0].keys()
    alike = sum(2 * len(first & other.keys()) >= min(len(first), len(other)) > 0 for other in records[1:])
    return 2 * alike >= len(records)


def is_by_column(document: dict[str, Any]) -> bool:
    """pandas writes an object for each column, from the row's number to its value."""
    columns = list(document.values())
    return (
        bool(columns)
        and not all(map(str.isdecimal, document))
        and all(
            isinstance(column, dict) and column and column.keys() == columns[0].keys() for column in columns
        )
        and all(map(str.isdecimal, columns[0]))
    )


def _are_parallel(arrays: list[tuple[str, Item]], others: int) -> bool:
    lengths = {len(item.value) for _, item in arrays}
    if len(lengths) != 1 or len(dict(arrays)) < len(arrays):
        return False
    length = lengths.pop()
    # Beside other fields, short arrays are more likely values of one record.
    return len(arrays) > 1 and length > (max(2, others) if others else 0)


def _names_in(legend: JsonList) -> list[str]:
    """Return the names, if this may be a list of descriptions of columns."""
    if legend.kind is dict and len(legend.sample) == legend.records.count:
        for key in _NAME_KEYS:
            if all(type(one.get(key)) is str for one in legend.sample):
                return [one[key] for one in legend.sample]
    return []


def _are_names_of(names: Sequence[str], listed: JsonList, legend: JsonList | None) -> bool:
    fields = listed.records.fields
    if not names or len(set(names)) != len(fields) or len(names) != len(fields):
        return False
    if listed.kind is not list:
        return set(names) == fields.keys()
    return legend is None or bool(_LEGEND.search(".".join(legend.path)))

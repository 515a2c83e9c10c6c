"""The way along `rows` through a JSON document, to each list of rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.errors import PageError, suggest
from pipelines.formats.base import ABSENT, NoRows, Wanted, excerpt
from pipelines.formats.json_text import dumps
from pipelines.formats.pages.json_paths import last_known, lookup
from pipelines.formats.pages.row_limits import CHARACTERS_A_ROW, check_repeats

_ERROR_KEYS = ("error", "errors", "errorMessage", "error_message")
_MESSAGE_KEYS = (*_ERROR_KEYS, "error_description", "description", "message", "msg", "reason", "detail")
# `[]` descends a list, and `*` a map.
_DESCENT = re.compile(r"(\[\*?\]|(?:^|\.|(?<=\.))\*(?=$|[.\[]))\.?")


@dataclass(frozen=True)
class Group:
    """Rows that have the same ancestors."""

    rows: list[Any]
    document: Any
    # The items of the enclosing lists, and the objects on the way down from the last of them.
    ancestors: tuple[Any, ...] = ()
    holders: tuple[Any, ...] = ()
    line: int | None = None
    problem: str | None = None


def rows_key(wanted: Wanted) -> str | None:
    """Return the key of the one list that holds the rows as they are, or "" if that is the document."""
    if wanted.rows.zip or wanted.names or wanted.pivot or any("*" in f for f in wanted.fields):
        return None
    plain = re.fullmatch(r"[$/]?(?:[^\[*]*\.)?([^.\[*]*)(?:\[\*?\])?", wanted.rows.path)
    return plain[1] if plain else None


def groups_in(document: Any, line: int | None, wanted: Wanted) -> list[Group]:
    path = re.sub(r"^(?:\$(?:\.|$|(?=\[))|/|\.$)", "", wanted.rows.zip or wanted.rows.path)
    steps = _DESCENT.split(path)
    # A last [] says no more than that the rows are a list, unless it is the list under each key of a map.
    if re.search(r"(?<!\*)\[\*?\]\.?$", path) and not wanted.rows.zip:
        steps = steps[:-2]
    try:
        groups = list(_walk(document, steps, Group([], document, (document,), line=line), wanted))
    except NoRows as error:
        raise NoRows(f"{error}{_server_says(document, _MESSAGE_KEYS)}") from None
    rows = [row for group in groups for row in group.rows[:1]]
    is_bare = not rows or (rows[0] is document and all(lookup(document, f) is ABSENT for f in wanted.fields))
    if is_bare and _server_says(document, _ERROR_KEYS):
        raise PageError(f"there are no rows.{_server_says(document, _MESSAGE_KEYS)}")
    return groups


def _walk(node: Any, steps: Sequence[str], above: Group, wanted: Wanted) -> Iterator[Group]:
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
        yield from _leaf(found, Group([], above.document, ancestors, holders, above.line), wanted)
        return
    if "[" in steps[1]:
        # Some servers send a lone item without its list.
        items = found if isinstance(found, list) else [found]
        if isinstance(found, _Keyed) and steps[2:] == [""] and all(map(_is_array_row, items)):
            yield Group(list(items), above.document, above.ancestors, line=above.line)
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


def _walk_items(items: list[Any], steps: Sequence[str], above: Group, wanted: Wanted) -> Iterator[Group]:
    first_lack: NoRows | None = None
    lacking = 0
    for item in items:
        named = ({"$key": item.key}, item) if isinstance(item, _Keyed) else (item,)
        ancestors = (*above.ancestors, *(named if not steps[0] and len(steps) == 1 else named[:1]))
        try:
            yield from _walk(item, steps, Group([], above.document, ancestors, line=above.line), wanted)
        except NoRows as error:
            first_lack, lacking = first_lack or error, lacking + 1
            yield Group([item], above.document, line=above.line, problem=str(error))
    if first_lack and lacking == len(items):
        raise first_lack


def _leaf(found: Any, group: Group, wanted: Wanted) -> Iterator[Group]:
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
    yield Group(rows, group.document, group.ancestors, group.holders, group.line)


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
    return f" The server says: {words}" if (words := words_in(document, keys)) else ""


def words_in(document: Any, keys: Sequence[str]) -> str:
    said = [document[key] for key in keys if isinstance(document, dict) and key in document]
    return excerpt(" ".join(worded(text) for text in said if text and text not in ("0", "false")), 240)


def worded(said: Any) -> str:
    return said if isinstance(said, str) else dumps(said)

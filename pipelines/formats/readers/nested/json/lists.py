"""A list of JSON values as the rows of a table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from pipelines.formats.json_text import dumps, dumps_as_sent
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.framing import top_of
from pipelines.formats.readers.model import BadFile, Table, Unfit
from pipelines.formats.readers.nested.json.cursor import Item
from pipelines.formats.readers.nested.records import MOST_LEVELS, TOO_DEEP, GatheredRecords, repeat_remark

_SAMPLE = 50
_KINDS: dict[type, str] = {dict: "an object", list: "an array", str: "a single value"}


def _kind(value: Any) -> type:
    return dict if isinstance(value, dict) else list if isinstance(value, list) else str


class JsonList:
    """Objects, arrays or single values, whichever the first of them mostly are."""

    def __init__(self, content: Content, path: Sequence[str], items: Iterable[Item | Unfit]) -> None:
        self.path = path
        self.records = GatheredRecords(content, ".".join(path) or content.name)
        self._wants_header = content.hints.header
        items = iter(items)
        first = list(islice(items, _SAMPLE))
        values = [item.value for item in first if isinstance(item, Item) and item.value is not None]
        kinds = Counter(map(_kind, values))
        self.kind = max(_KINDS, key=kinds.__getitem__)
        self.sample = [value for value in values if _kind(value) is self.kind]
        for item in chain(first, items):
            if isinstance(item, Unfit):
                self.records.unfit.append(item)
            else:
                self._add(*item)

    def _add(self, value: Any, line: int, text: str, repeats: tuple[str, ...]) -> None:
        records = self.records
        for key in repeats:
            records.remarks.add("mended", line, repeat_remark(key))
        if self.kind is str:
            records.add({"value": value}, line, len(text))
        elif self.kind is dict and isinstance(value, dict):
            records.add(value, line, len(text), text)
        elif self.kind is list and isinstance(value, list):
            records.add(dict(enumerate(value)), line, len(text))
        elif value is None:
            records.remarks.add("blank", line, text)
        else:
            reason = f"it is {_KINDS[_kind(value)]}, where each record is {_KINDS[self.kind]}"
            records.unfit.append(Unfit(line, line + text.count("\n"), reason, text))

    def table(self, names: Sequence[str] | None = None) -> Table:
        """`names` are for arrays. Without them, the first array may be the header."""
        if self.kind is not list:
            return self.records.table()
        if names is None and self._has_header():
            return self.records.table([_text(cell) for cell in self.sample[0]], skip=1)
        return self.records.table(names or [])

    def _has_header(self) -> bool:
        if self._wants_header is not None:
            return self._wants_header > 0
        if not self.sample[0] or any(type(cell) is not str for cell in self.sample[0]):
            return False
        return top_of([[_text(cell) for cell in row] for row in self.sample]).header_at == 0


def _text(cell: Any) -> str | None:
    return None if cell is None else str(cell) if isinstance(cell, str) else dumps(cell)


def made(record: dict[str, Any], line: int) -> Item:
    """Return a record that stands nowhere in the text."""
    try:
        return Item(record, line, dumps_as_sent(record, MOST_LEVELS))
    except RecursionError:
        raise BadFile(TOO_DEEP, line) from None


def keyed(members: Iterable[tuple[str, Item]]) -> Iterator[Item]:
    """Give each object its key as a first field."""
    for key, item in members:
        if isinstance(item.value, dict):
            name = "key"
            while name in item.value:
                name = f"_{name}"
            rest = item.text[1:] if item.value else "}"
            text = f"{{{dumps(name)}:{dumps(key)}{',' * bool(item.value)}{rest}"
            yield item._replace(value={name: key, **item.value}, text=text)
        else:
            yield item._replace(text=f"{dumps(key)}:{item.text}")

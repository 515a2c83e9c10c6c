"""A row as it stood in its raw page, which is read again for it."""

import json
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import Any

from cleaning.cells import CleanColumn
from pipelines.batches.columns import clean_declared
from pipelines.pages.page import Page, TextRows
from pipelines.pages.reader import Reader
from pipelines.source.model import Source
from pipelines.store.bookkeeping.audit_log import AuditLog, Record
from pipelines.story.wanted import Wanted

_CHANGED = "the source file has changed, and no longer finds this row in its page"


@dataclass(frozen=True)
class Sighting:
    fetch: Record | None
    place: int | None
    # In JSON, or else why it cannot be shown.
    raw: str | None = None
    why_not: str | None = None
    # The text of each declared column, before cleaning.
    cells: dict[str, str | None] = field(default_factory=dict)


class Pages:
    def __init__(self, audit: AuditLog, source: Source | None) -> None:
        self._audit, self._source = audit, source
        self._last: tuple[tuple[Any, ...], tuple[Source, TextRows] | str] | None = None

    def sighting(
        self, number: int | None, place: int | None, key: dict[str, Any], changed: Set[str]
    ) -> Sighting:
        """`key` is what the row at that place must have, to be the one meant, unless a rule `changed` it."""
        if not (fetch := self._audit.fetch(number)):
            return Sighting(None, place, why_not="the fetch log does not have its page")
        if isinstance(read := self._read(fetch), str):
            return Sighting(fetch, place, why_not=read)
        part, rows = read
        if place not in rows.origin.places:
            return Sighting(fetch, place, why_not=_CHANGED)
        at = rows.origin.places.index(place)
        for name, cell in key.items():
            if part.rules and name in changed:
                continue
            if name in part.key and cell not in _readings(_clean(part, rows, name, at, 1)):
                return Sighting(fetch, place, why_not=_CHANGED)
        cells = {c: rows.cells[c][at] for c in part.columns if at not in rows.absent.get(c, ())}
        return Sighting(fetch, place, rows.origin.raw(at), cells=cells)

    def places_of(self, wanted: Wanted, fetch: Record) -> Iterator[int]:
        if isinstance(read := self._read(fetch), str) or not wanted.words.keys() <= read[0].columns.keys():
            return
        part, rows = read
        verdicts = [
            [wanted.means(c, *pair) for pair in zip(rows.cells[c], _clean(part, rows, c).values, strict=True)]
            for c in wanted.words
        ]
        yield from (place for place, *found in zip(rows.origin.places, *verdicts, strict=True) if all(found))

    def _read(self, fetch: Record) -> tuple[Source, TextRows] | str:
        identity = tuple(fetch[name] for name in ("hash", "part", "url", "params", "parent"))
        if not self._last or self._last[0] != identity:
            self._last = identity, self._read_anew(fetch)
        return self._last[1]

    def _read_anew(self, fetch: Record) -> tuple[Source, TextRows] | str:
        if (body := fetch["hash"] and self._audit.body(fetch["hash"])) is None:
            return "its page has been pruned"
        if not self._source:
            return "its page cannot be read without the source file"
        if fetch["part"] > len(self._source.each_part):
            return _CHANGED
        part = self._source.each_part[fetch["part"] - 1]
        page = Page(
            fetch["url"],
            json.loads(fetch["params"]),
            body,
            content_type=fetch["content_type"] or "",
            kind=fetch["kind"],
            parent=fetch["parent"] and json.loads(fetch["parent"]),
        )
        rows = Reader(part).read(page).rows
        return (part, rows) if rows else _CHANGED


def _clean(part: Source, rows: TextRows, name: str, start: int = 0, count: int | None = None) -> CleanColumn:
    return clean_declared(part, rows.cells.slice(start, count), name)


def _readings(column: CleanColumn) -> list[Any]:
    """A time in the repeated hour has two."""
    return [*column.values, *(column.times["later"] if column.times is not None else ())]

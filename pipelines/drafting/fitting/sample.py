"""One answer, held against a preset."""

import re
from datetime import datetime
from functools import cached_property
from typing import Any

from cleaning.cells import clean_column
from cleaning.columns import Flag
from pipelines.batches.columns import clean_declared
from pipelines.batches.drift import shape_drift
from pipelines.errors import PageError
from pipelines.formats.base import ABSENT
from pipelines.formats.json_text import DECODER
from pipelines.formats.pages.bodies import Body
from pipelines.formats.pages.json_paths import lookup
from pipelines.pages.page import Page, TextRows
from pipelines.pages.reader import HEAD_CHARACTERS, Reader
from pipelines.presets.catalogue import Signs
from pipelines.source.model import Source


class PresetSample:
    def __init__(self, origin: str, is_file: bool, text: str) -> None:
        self.origin, self.is_file, self._text = origin, is_file, text.removeprefix("\ufeff")
        self._head = re.sub(r"\r\n?", "\n", f"{self._text}\n"[:HEAD_CHARACTERS])

    @cached_property
    def _json(self) -> Any:
        """The document, or the first of several."""
        try:
            return DECODER.raw_decode(self._text.lstrip())[0]
        except (ValueError, RecursionError):
            return ABSENT

    def at(self, path: str) -> Any:
        return ABSENT if self._json is ABSENT or self._json is None else lookup(self._json, path)

    def shows(self, signs: Signs, rows: TextRows | None = None) -> bool:
        fields = rows.origin.field_names() if rows and signs.only else []
        if not {name.partition(".")[0] for name in fields} <= set(signs.only):
            return False
        return all(re.search(pattern, self._head, re.MULTILINE) for pattern in signs.head) and all(
            self.at(path) not in (ABSENT, None) for path in signs.has
        )

    def rows(self, source: Source) -> TextRows | None:
        """Return None if a crawl could not read them."""
        params = next(iter(source.param_sets()), {})
        page, reader = Page(self.origin, params, kind="file" if self.is_file else "page"), Reader(source)
        try:
            body = Body.of_text(self._text, self.origin if self.is_file else self.origin.partition("?")[0])
            rows = reader.rows(page, body, reader.open(page, body))
        except PageError:
            return None
        return None if shape_drift(rows, source, set()) else rows


def oldest_time(rows: TextRows, source: Source) -> datetime | None:
    if not (axis := source.time_axis):
        return None
    oldest = clean_declared(source, rows.cells, axis).values.min()
    return oldest if isinstance(oldest, datetime) else None


def has_wrong_times(rows: TextRows, source: Source) -> bool:
    axis = source.time_axis
    return bool(axis and rows.cells[axis].count() and not oldest_time(rows, source))


def lacks_its_key(rows: TextRows, source: Source) -> bool:
    return any((rows.cells[name].fill_null("") == "").sum() > len(rows) / 2 for name in source.key)


def mistyped(rows: TextRows, source: Source) -> list[str]:
    """Return the number columns that hold words, which would become NULL."""
    names = []
    for name, column in source.columns.items():
        if column.type in ("int", "float") and (cells := rows.cells[name]).count():
            unread = (clean_column(cells, source.specs[name]).flags == Flag.UNREADABLE.value).sum()
            names += [name] if unread > cells.count() / 2 else []
    return names

"""InfluxDB's annotated CSV. A row has its block's columns, and its tags together as `_tags`."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pipelines.errors import PageError
from pipelines.formats.base import Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.pages.csv_records import records
from pipelines.formats.pages.made_rows import MadeRows

_NOT_TAGS = ("", "result", "table")


@dataclass
class _Block:
    annotations: dict[str, list[str]] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)

    @cached_property
    def tags(self) -> list[str]:
        """In the long form, every further column of text. A pivoted one has fields there too."""
        is_long, grouped, types = "_value" in self.header, self._cells("#group"), self._cells("#datatype")
        return [
            name
            for name in self.header
            if name not in _NOT_TAGS
            and not name.startswith("_")
            and (grouped.get(name) == "true" or (is_long and types.get(name, "string") == "string"))
        ]

    @cached_property
    def _defaults(self) -> dict[str, str]:
        return self._cells("#default")

    def row(self, cells: list[str]) -> dict[str, Any]:
        row: dict[str, Any] = {
            name: cell or self._defaults.get(name) or None
            for name, cell in zip(self.header, cells, strict=True)
            if name
        }
        return row | {"_tags": {name: row[name] for name in self.tags if row[name] is not None}}

    def _cells(self, annotation: str) -> dict[str, str]:
        return dict(zip(self.header, self.annotations.get(annotation, []), strict=False))


class AnnotatedCsvDocument(Document):
    def __init__(self, text: str) -> None:
        self._lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text.rstrip("\x1a\0"))

    def rows(self, wanted: Wanted) -> Rows:
        rows, block = MadeRows(), _Block()
        rows.has_header = True
        for line, cells, problem in records(self._lines, 0, ",", padded=False):
            if not "".join(cells).strip():
                block = _Block() if block.header else block
            elif cells[0].lstrip("\ufeff").startswith("#"):
                block = _Block() if block.header else block
                block.annotations[cells[0].lstrip("\ufeff")] = cells
            elif not block.header:
                block.header = _header(cells, line)
            elif _is_error(block.header):
                raise PageError(f"the server says: {excerpt(' '.join(cells), 240)}")
            elif problem or len(cells) != len(block.header):
                rows.reject(
                    cells, line, problem or f"{len(cells)} cells under a header of {len(block.header)}"
                )
            elif cells != block.header:
                rows.add(block.row(cells), dict(zip(block.header, cells, strict=True)), line)
        if _is_error(block.header):
            raise PageError("the server reports an error, and the page ends before it says which.")
        return rows


def _header(cells: list[str], line: int) -> list[str]:
    if not (_is_error(cells) or {"table", "_time", "_value"}.intersection(cells)):
        raise NoRows(f"line {line} is no header of annotated CSV: {excerpt(','.join(cells))}")
    return cells


def _is_error(header: list[str]) -> bool:
    return [name for name in header if name] == ["error", "reference"]

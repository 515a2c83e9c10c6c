"""A table from the readers of files, as the rows of a page."""

import json
import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from pipelines.formats.base import ABSENT, Rows
from pipelines.formats.expansion import Growth
from pipelines.formats.json_text import DECODER, Number, dumps
from pipelines.formats.pages.grid import position, tidy
from pipelines.formats.pages.json_paths import lookup
from pipelines.formats.readers.model import Batch, Table, Unfit
from pipelines.formats.readers.typed_cells import as_text
from pipelines.formats.unpack import MAX_UNPACKED_BYTES, in_source_terms

_CELL_BYTES = 16


class TableRows(Rows):
    has_header = is_typed = True

    def __init__(self, table: Table, names: Sequence[str] = (), units: int = 0) -> None:
        self._columns = table.columns
        self._header = (
            [*names, *[""] * (len(table.columns) - len(names))] if names else [n or "" for n in table.header]
        )
        self._batches: list[Batch] = []
        growth = Growth(MAX_UNPACKED_BYTES, None)
        for batch in table.batches():
            growth.add(
                int(batch.cells.estimated_size()) + _CELL_BYTES * batch.cells.height * batch.cells.width
            )
            self._batches.append(as_text(batch))
        self._cells = pl.concat(
            [batch.cells for batch in self._batches] or [pl.DataFrame(schema=table.columns)]
        )
        unfit = [one for batch in self._batches for one in batch.unfit]
        unfit += [
            Unfit(line or 0, 0, "a footnote", text)
            for line, text in table.remarks.examples.get("footnote", ())
        ]
        lines = [line for batch in self._batches for line in batch.lines.to_list()]
        # Each row's index in the cells, or what stands in its place.
        self._order: Sequence[int | Unfit] = range(units, len(lines))
        self.places = lines[units:]
        if unfit:
            entries: list[tuple[int, int | Unfit]] = [
                *zip(self.places, self._order, strict=True),
                *((one.line, one) for one in unfit),
            ]
            entries.sort(key=lambda entry: entry[0])
            self.places, self._order = [line for line, _ in entries], [row for _, row in entries]
        # One line of a dump can hold many rows, and a place must name one.
        if len(set(self.places)) < len(self.places):
            self.places = range(1, len(self.places) + 1)
        self.rejected = {
            at: in_source_terms(row.reason)
            for at, row in enumerate(self._order if unfit else ())
            if isinstance(row, Unfit)
        }

    def has(self, field: str) -> bool:
        return field == "." or self._locate(field) is not None

    def _locate(self, field: str) -> tuple[str, str] | None:
        """Return the column, and the path into its nested values."""
        for end in [len(field), *reversed([step.start() for step in re.finditer(r"[.\[]", field)])]:
            at = position(self._header, field[:end]) if end else None
            if at is not None and at < len(self._columns) and (end == len(field) or self._is_nested(at)):
                return self._columns[at], field[end:].removeprefix(".")
        return None

    def _is_nested(self, at: int) -> bool:
        return bool(self._cells.height) and self._cells.to_series(at).str.contains(r"^[\[{]").any()

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        if field == ".":
            return list(map(self.raw, range(len(self.places))))
        if (found := self._locate(field)) is None:
            return [ABSENT] * len(self.places)
        name, path = found
        cells: list[Any] = []
        for batch in self._batches:
            texts, marks = batch.cells[name].to_list(), batch.literal.get(name)
            if path:
                cells += [_within(text, path, as_json) for text in texts]
            elif marks is None:
                cells += texts
            else:
                cells += [
                    Number(text) if mark else text for text, mark in zip(texts, marks.to_list(), strict=True)
                ]
        return [None if isinstance(row, Unfit) else cells[row] for row in self._order]

    def raw(self, index: int) -> str:
        row = self._order[index]
        value = row.raw if isinstance(row, Unfit) else self._cells.row(row, named=True)
        return json.dumps(value, ensure_ascii=False)

    def field_names(self) -> list[str]:
        return list(dict.fromkeys(tidy(name) or f"column_{at}" for at, name in enumerate(self._header, 1)))


def _within(text: str | None, path: str, as_json: bool) -> Any:
    try:
        value = None if text is None else lookup(DECODER.decode(text), path)
    except json.JSONDecodeError:
        return ABSENT
    is_written_out = isinstance(value, list | dict) or (as_json and value is not None and value is not ABSENT)
    return dumps(value) if is_written_out else value

"""Gathers records into a table. Any record may bring a new column, so the batches wait on disk."""

from collections.abc import Iterator, Mapping, Sequence
from types import NoneType
from typing import Any

import polars as pl

from pipelines.formats.json_text import NOT_JSON, Number, dumps_as_sent
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile, Batch, Remarks, Table, Unfit
from pipelines.formats.readers.names import column_names
from pipelines.formats.readers.spool import Spool
from pipelines.text import storable

MOST_LEVELS = 256
MOST_COLUMNS = 5_000
TOO_DEEP = f"it is nested more than {MOST_LEVELS} levels deep."
_BATCH_ROWS, _BATCH_CHARACTERS, _BATCH_CELLS = 20_000, 4_000_000, 2_000_000
# Lists under these names describe the document, when it has other lists too.
ABOUT = frozenset({"meta", "metadata", "_meta", "link", "links", "_links", "schema", "pagination", "paging"})


class GatheredRecords:
    def __init__(self, content: Content, name: str) -> None:
        self.name = storable(name)
        self.remarks = Remarks()
        self.count = 0
        self.unfit: list[Unfit] = []
        # Each field's column in the waiting batches. The fields of an array are its positions.
        self.fields: dict[Any, str] = {}
        self._content = content
        self._rows: list[Mapping[Any, Any]] = []
        self._lines: list[int] = []
        self._written: list[str] = []
        self._characters = 0
        self._spool = Spool(content.scratch)

    def add(self, row: Mapping[Any, Any], line: int, size: int, written: str | None = None) -> None:
        if not row.keys() <= self.fields.keys():
            for field in row:
                self.fields.setdefault(field, str(len(self.fields)))
            if len(self.fields) > MOST_COLUMNS:
                raise BadFile(f"its records have more than {MOST_COLUMNS:,} different fields.", line)
        self.count += 1
        self._rows.append(row)
        self._lines.append(line)
        if written is not None and self._content.hints.as_written:
            self._written.append(written)
        self._characters += size
        rows = len(self._rows)
        if (
            rows >= _BATCH_ROWS
            or self._characters >= _BATCH_CHARACTERS
            or rows * len(self.fields) >= _BATCH_CELLS
        ):
            self._put_by()

    def _put_by(self) -> None:
        cells, literal = [], {}
        for field, name in self.fields.items():
            texts, marks = self._column([row.get(field) for row in self._rows])
            cells.append(texts.alias(name))
            if marks is not None:
                literal[name] = marks
        is_written = self._written and len(self._written) == len(self._rows)
        written = _texts(self._written) + "\n" if is_written else None
        self._spool.add(
            [Batch(pl.DataFrame(cells), pl.Series(self._lines, dtype=pl.Int64), literal, (), written)]
        )
        self._rows, self._lines, self._written, self._characters = [], [], [], 0

    def _column(self, values: list[Any]) -> tuple[pl.Series, pl.Series | None]:
        kinds = set(map(type, values)) - {NoneType}
        if kinds <= {str}:
            return _texts(values), None
        if kinds == {Number}:
            texts = _texts(values)
            return texts, (~texts.is_in(NOT_JSON)).fill_null(False)
        marks = [value is not None and type(value) is not str and value not in NOT_JSON for value in values]
        for at, value in enumerate(values):
            if marks[at]:
                try:
                    values[at] = dumps_as_sent(value, MOST_LEVELS)
                except RecursionError:
                    raise BadFile(TOO_DEEP, self._lines[at]) from None
        return _texts(values), pl.Series(marks)

    def table(self, headings: Sequence[str | None] | None = None, *, skip: int = 0) -> Table:
        """`headings` are for the fields of arrays, and `skip` is for the row that gave them."""
        names = list(self.fields) if headings is None else [*headings]
        names += [None] * (len(self.fields) - len(names))
        header = [name and storable(name) for name in names]
        columns = column_names(header)
        if self.count and not columns:
            raise BadFile("its records have no fields.")
        if self._rows or (self.unfit and not self.count):
            self._put_by()

        def batches() -> Iterator[Batch]:
            start, unfit = skip, self.unfit
            for batch in self._spool.batches():
                yield _named(batch, columns, start, unfit)
                start, unfit = 0, []

        return Table(self.name, header, columns, batches, self.remarks)


def _texts(values: list[Any]) -> pl.Series:
    try:
        return pl.Series(values, dtype=pl.String)
    except (UnicodeError, TypeError):
        return pl.Series([value and storable(value) for value in values], dtype=pl.String)


def _named(batch: Batch, columns: list[str], start: int, unfit: list[Unfit]) -> Batch:
    cells = batch.cells[start:].get_columns()
    cells += [pl.Series(dtype=pl.String).clear(len(batch.lines) - start)] * (len(columns) - len(cells))
    literal = {columns[int(name)]: marks[start:] for name, marks in batch.literal.items()}
    return Batch(
        pl.DataFrame(dict(zip(columns, cells, strict=True))),
        batch.lines[start:],
        literal,
        unfit,
        batch.written,
    )


class Repeated(list[Any]):
    """The values of a name that one record has several times."""


def put(fields: dict[str, Any], name: str, value: Any) -> None:
    if name not in fields:
        dict.__setitem__(fields, name, value)
    elif isinstance(fields[name], Repeated):
        fields[name].append(value)
    else:
        dict.__setitem__(fields, name, Repeated([fields[name], value]))


def repeat_remark(name: str) -> str:
    return f'"{storable(name)}" is in one object several times. Its values are kept as a list.'

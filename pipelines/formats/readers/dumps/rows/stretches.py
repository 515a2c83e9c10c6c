"""A stretch of a script that holds rows of one table, and those rows as they are read from it."""

from dataclasses import dataclass, field

import polars as pl

from pipelines.formats.readers.dumps.mapping import Bytes, count_lines
from pipelines.formats.readers.dumps.rows.values import Notation
from pipelines.formats.readers.dumps.schema.columns import DeclaredColumn
from pipelines.formats.readers.dumps.syntax.statements import Statement
from pipelines.formats.readers.dumps.syntax.tokens import Token
from pipelines.formats.readers.model import Unfit

_QUOTED_BYTES = 2**16


@dataclass(frozen=True, eq=False)
class RowForm:
    # The columns that are given, in the order of the values.
    columns: list[DeclaredColumn]
    # As they were when the rows came.
    defaults: dict[DeclaredColumn, list[Token] | None]
    notation: Notation
    # Whether the database would keep only one row of each key.
    replaces: bool


@dataclass(frozen=True, slots=True)
class RowStretch:
    data: Bytes
    statement: Statement
    form: RowForm


@dataclass
class StatementRows:
    form: RowForm
    lines: pl.Series
    # One for each of the layout's columns.
    cells: list[pl.Series] = field(default_factory=list)
    # The rows to leave out, by their place.
    failed: dict[int, Unfit] = field(default_factory=dict)
    unfit: list[Unfit] = field(default_factory=list)
    # Where DEFAULT stands in place of a value.
    defaulted: dict[DeclaredColumn, list[int]] = field(default_factory=dict)
    skips_repeats: bool = False


def unfit_between(data: Bytes, start: int, end: int, line: int, reason: str) -> Unfit:
    raw = data[start : min(end, start + _QUOTED_BYTES)].decode(errors="backslashreplace")
    return Unfit(line, line + count_lines(data, start, end), reason, raw)


def unfit_row(written: bytes, line: int, reason: str) -> Unfit:
    return Unfit(line, line + written.count(b"\n"), reason, written.decode(errors="backslashreplace"))


def wrong_value(column: DeclaredColumn, place: int, problem: object) -> str:
    name = column.name or f"column_{place + 1}"
    return f'the value of "{name}" {problem}'

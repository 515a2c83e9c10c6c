"""What every reader is given, and what it gives."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl

from pipelines.formats.base import excerpt

_EXAMPLES = 20


class BadFile(Exception):
    """Why a file cannot be read, without its name. It ends in a full stop."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line

    def at(self, name: object) -> str:
        return f"{name}{f':{self.line}' if self.line else ''}: {self}"


def unreadable(error: OSError) -> BadFile:
    return BadFile(f"it cannot be read: {error.strerror or error}.")


@dataclass(frozen=True)
class Hints:
    """What the user says about a file. The rest is found out."""

    encoding: str | None = None
    sep: str | None = None
    # The line of the header, or its row in a sheet, from 1. 0 says that there is none.
    header: int | None = None
    # A file that gives the name, start and length of each fixed-width column.
    layout: Path | None = None
    # What an archive or workbook may unpack to, in place of the usual limit.
    max_unpacked: int | None = None
    # Whether `Batch.written` is wanted.
    as_written: bool = False
    # True: records are broken, so a join beats short rows. False: none is. None: join on good evidence.
    rejoin: bool | None = None


@dataclass(frozen=True)
class Unfit:
    """Lines that may hold data, and could not be made a row."""

    line: int
    last_line: int
    reason: str
    raw: str


@dataclass(frozen=True)
class Batch:
    # Named as `Table.columns`, and all text unless the file has typed columns. No value is null.
    cells: pl.DataFrame
    # The line on which each row starts. In a file without lines, its row in the sheet or table. From 1.
    lines: pl.Series
    # For the columns that have any: true where the text is a JSON number, boolean, list or object.
    literal: dict[str, pl.Series] = field(default_factory=dict)
    unfit: Sequence[Unfit] = ()
    # Each row as it stood in a text file, with its line end.
    written: pl.Series | None = None


def empty_batch(columns: Sequence[str], unfit: Sequence[Unfit] = ()) -> Batch:
    return Batch(
        pl.DataFrame(schema=dict.fromkeys(columns, pl.String)), pl.Series(dtype=pl.Int64), unfit=unfit
    )


Kind = Literal["title", "blank", "footnote", "comment", "header", "rejoined", "mended", "note"]


class Remarks:
    """What was set aside, mended or guessed: all counted, and the first of each kind kept."""

    def __init__(self) -> None:
        self.counts: Counter[Kind] = Counter()
        self.examples: dict[Kind, list[tuple[int | None, str]]] = {}

    def add(self, kind: Kind, line: int | None, text: str = "", *, count: int = 1) -> None:
        """`text` is the line set aside or, for "mended" and "note", a sentence. A "header" is a repeat."""
        self.counts[kind] += count
        if len(examples := self.examples.setdefault(kind, [])) < _EXAMPLES:
            examples.append((line, text if kind in ("mended", "note") else excerpt(text)))

    def add_notes(self, other: "Remarks") -> None:
        for line, note in (notes := other.examples.get("note", [])):
            self.add("note", line, note)
        if more := other.counts["note"] - len(notes):
            self.counts["note"] += more


@dataclass
class Table:
    name: str
    # The headings as written, None where there is none. `names.column_names` makes `columns` of them.
    header: list[str | None]
    columns: list[str]
    # To be called once, while the file is open. It may raise BadFile. `remarks` is whole once it has ended.
    batches: Callable[[], Iterator[Batch]]
    remarks: Remarks = field(default_factory=Remarks)
    # The separator of delimited text and, with `as_written`, all that stood above its first row.
    sep: str | None = None
    head: str = ""


def refused(name: str, error: BadFile) -> Table:
    """One of several tables, which fails only when its rows are asked for."""

    def refuse() -> Iterator[Batch]:
        raise error

    return Table(name, [], [], refuse)

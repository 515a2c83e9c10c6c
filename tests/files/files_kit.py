"""Reading a file whole, for the tests of readers."""

from dataclasses import dataclass
from pathlib import Path

from pipelines.formats.readers.model import Hints, Remarks
from pipelines.formats.readers.opening import open_file


@dataclass
class Whole:
    name: str
    header: list
    columns: list
    rows: list
    lines: list
    literal: list
    unfit: list
    remarks: Remarks


def read_all(data, name="", **hints):
    """Every table of a path, of bytes, or of text saved as UTF-8."""
    data = data if isinstance(data, bytes | Path) else data.encode()
    with open_file(data, Hints(**hints), name) as tables:
        return [_whole(table) for table in tables]


def read_one(data, name="", **hints):
    (table,) = read_all(data, name, **hints)
    return table


def notes(table, kind="note"):
    return " ".join(text for _, text in table.remarks.examples.get(kind, []))


def _whole(table):
    whole = Whole(table.name, table.header, table.columns, [], [], [], [], table.remarks)
    for batch in table.batches():
        assert batch.cells.columns == table.columns
        assert len(batch.lines) == batch.cells.height
        whole.rows += map(list, batch.cells.rows())
        whole.lines += batch.lines.to_list()
        whole.literal += [
            [name for name, cells in batch.literal.items() if cells[row]] for row in range(len(batch.lines))
        ]
        whole.unfit += batch.unfit
    return whole

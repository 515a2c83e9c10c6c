"""`files merge`: many tables into one, with the file that each row came from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from gleanery.files.inputs import Inputs, label_of, listed
from gleanery.files.output import Destination, Output
from pipelines.formats.readers.model import BadFile, Batch, Table
from pipelines.formats.readers.names import column_names, loose
from pipelines.formats.readers.spool import Spool
from pipelines.local_files.outputs import is_same_file
from pipelines.wording import plural, some_of

ORIGIN = "source_file"
# No column of a table has a blank name.
_ORIGIN_MEANWHILE = ""


def merge(given: Sequence[str], inputs: Inputs, destination: Destination, *, every_table: bool) -> int:
    output, names = Output(destination, given), listed(given)
    inputs.way_to_choose = "--table (or take --all-tables)"
    if output.path.is_file():
        names = _without_output(names, output.path, inputs)
    with TemporaryDirectory(prefix="gleanery-") as scratch:
        merger = _Merger(inputs, Spool(lambda: Path(scratch)))
        inputs.each(names, merger.add, every_table=every_table)
        inputs.insist_on_one()
        output.write(merger.batches(), "merged", inputs.tell)
    for note in merger.notes():
        inputs.tell(note)
    return inputs.finish(f"{output}, from {plural(inputs.files_read, 'file')}", to_stderr=output.is_piped)


def _without_output(names: list[str], output: Path, inputs: Inputs) -> list[str]:
    """A folder may hold an earlier result. Any other file there is an input, and must not be written over."""
    others = [name for name in names if not is_same_file(Path(name), output)]
    if len(others) < len(names):
        with Inputs(inputs.hints, None).only(output) as table:
            if ORIGIN not in table.columns:
                raise BadFile("the output is one of the inputs. Give it another name.")
    return others


class _Merger:
    def __init__(self, inputs: Inputs, spool: Spool) -> None:
        self._inputs, self._spool = inputs, spool
        self._spellings: dict[str, str] = {}
        self._respelt: dict[str, str] = {}
        self._tables, self._tables_with = 0, Counter[str]()

    def add(self, name: str, tables: list[Table]) -> None:
        for table in tables:
            label, columns = label_of(name, table, tables), self._matched(table.columns)
            try:
                self._spool.add(_renamed(b, columns, label) for b in self._inputs.batches(label, table))
            except BadFile as error:
                if not tables[1:]:
                    raise
                self._inputs.fail(label, error)
                continue
            self._tables += 1
            self._tables_with.update(columns.values())
            self._respelt |= {own: matched for own, matched in columns.items() if own != matched}
            for matched in columns.values():
                self._spellings.setdefault(loose(matched), matched)

    def batches(self) -> Iterator[Batch]:
        columns = [name for name in self._spool.schema if name != _ORIGIN_MEANWHILE]
        origin = column_names([*columns, ORIGIN])[-1]
        for batch in self._spool.batches():
            cells = {name: batch.cells[name] for name in columns} | {origin: batch.cells[_ORIGIN_MEANWHILE]}
            yield replace(batch, cells=pl.DataFrame(cells))

    def notes(self) -> Iterator[str]:
        if self._respelt:
            pairs = [f'"{own}" as "{matched}"' for own, matched in self._respelt.items()]
            yield f"Columns matched in spite of case or spaces: {some_of(pairs)}."
        partly = [
            f'"{name}" ({count:,})' for name, count in self._tables_with.items() if count < self._tables
        ]
        if partly:
            yield f"Columns in only some of the {self._tables:,} tables: {some_of(partly)}."

    def _matched(self, names: list[str]) -> dict[str, str]:
        """A name takes an earlier file's spelling, unless this file has that too."""
        matched, taken = {}, set(names)
        for name in names:
            earlier = name if name in self._tables_with else self._spellings.get(loose(name), name)
            matched[name] = name if earlier in taken else earlier
            taken.add(earlier)
        return matched


def _renamed(batch: Batch, columns: dict[str, str], label: str) -> Batch:
    origin = pl.Series(_ORIGIN_MEANWHILE, [label], pl.String).new_from_index(0, len(batch.lines))
    cells = origin.to_frame().hstack([one.alias(columns[one.name]) for one in batch.cells.get_columns()])
    literal = {columns[name]: mask for name, mask in batch.literal.items()}
    return Batch(cells, batch.lines, literal)

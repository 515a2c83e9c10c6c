"""`files check`: every field that is longer than a column allows."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from gleanery.files.inputs import Inputs, label_of, listed
from gleanery.files.lengths import Lengths
from gleanery.terminal.lines import printable, say
from pipelines.formats.readers.dumps.schema.lengths import Length
from pipelines.formats.readers.model import BadFile, Batch, Table
from pipelines.formats.readers.typed_cells import text_of
from pipelines.wording import plural


def check(given: Sequence[str], inputs: Inputs, lengths: Lengths, *, as_json: bool) -> int:
    checker = _Checker(inputs, lengths, as_json)
    inputs.each(listed(given), checker.check, every_table=True)
    inputs.insist_on_one()
    if as_json:
        say("]" if checker.found else "[]")
    where = f"{plural(inputs.progress.count, 'row')} of {plural(inputs.files_read, 'file')}"
    summary = f"{plural(checker.found, 'overlong field')} in {where}"
    return inputs.finish(summary, has_findings=bool(checker.found), to_stderr=as_json)


class _Checker:
    def __init__(self, inputs: Inputs, lengths: Lengths, as_json: bool) -> None:
        self._inputs, self._lengths, self._as_json, self.found = inputs, lengths, as_json, 0

    def check(self, name: str, tables: list[Table]) -> None:
        for table in tables:
            label = label_of(name, table, tables)
            try:
                limits, notes = self._lengths.of(table, name)
                for note in notes:
                    self._inputs.tell(f"{label}: {note}")
                place = {"file": name, "table": table.name} if tables[1:] else {"file": name}
                for batch in self._inputs.batches(label, table):
                    self._print(place, label, list(_overlong(batch, limits)))
            except BadFile as error:
                if not tables[1:]:
                    raise
                self._inputs.fail(label, error)

    def _print(self, place: dict[str, Any], label: str, fields: list[tuple[int, str, int, Length]]) -> None:
        if not fields:
            return
        self._inputs.progress.clear()
        if self._as_json:
            objects = (json.dumps(place | {"line": at, "column": c, "length": n}) for at, c, n, _ in fields)
            say(("," if self.found else "[") + "\n,".join(objects))
        else:
            texts = (f"{label}:{at}: {c}: {n:,} {most.unit}, over {most.most:,}" for at, c, n, most in fields)
            say("\n".join(map(printable, texts)))
        self.found += len(fields)


def _overlong(batch: Batch, limits: Sequence[Length | None]) -> Iterator[tuple[int, str, int, Length]]:
    """Yield the line, column, length and limit, in the file's order."""
    found = []
    for place, (column, limit) in enumerate(zip(batch.cells, limits, strict=True)):
        if limit is None:
            continue
        texts = column if column.dtype == pl.String else text_of(column)
        # Bytes are counted at once, and no text has more characters than bytes.
        if (is_over := (sizes := texts.str.len_bytes()) > limit.most).any():
            rows = is_over.arg_true()
            sizes = sizes[rows] if limit.unit == "bytes" else texts[rows].str.len_chars()
            fields = zip(rows, batch.lines[rows], sizes, strict=True)
            found += [(row, place, line, size, limit) for row, line, size in fields if size > limit.most]
    names = batch.cells.columns
    for _, place, line, size, limit in sorted(found):
        yield line, names[place], size, limit

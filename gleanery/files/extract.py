"""`files extract`: records in free text, as the groups of a pattern."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from gleanery.files.copies import FileCopies
from gleanery.files.inputs import Inputs
from gleanery.files.output import Output
from gleanery.files.patterns import Piece, RecordPattern
from gleanery.files.remarks import sentences
from pipelines.errors import GleaneryError
from pipelines.formats.base import excerpt
from pipelines.formats.readers.free_text import open_text
from pipelines.formats.readers.model import BadFile, Batch, Remarks
from pipelines.wording import plural

_ROWS_AT_ONCE = 50_000
_MOST_LISTED = 1_000


@dataclass
class Extraction:
    path: Path
    pattern: RecordPattern
    columns: Sequence[str]
    copies: FileCopies | None
    inputs: Inputs
    unmatched: int = 0

    def write(self, output: Output, *, strict: bool) -> int:
        remarks = Remarks()
        try:
            with self.inputs.progress, open_text(self.path, self.inputs.hints, remarks) as text:
                records = self._records(self.pattern.search(text))
                output.write(self._batches(records), self.path.name, self.inputs.tell)
        except BadFile as error:
            raise GleaneryError(error.at(self.path)) from None
        for sentence in sentences(str(self.path), remarks):
            self.inputs.tell(sentence)
        if self.unmatched > _MOST_LISTED:
            self.inputs.tell(f"{self.path}: unmatched: {plural(self.unmatched - _MOST_LISTED, 'more line')}")
        summary = f"{output}; {plural(self.unmatched, 'line')} with unmatched text"
        is_short = not output.rows or (strict and self.unmatched > 0)
        if self.copies:
            self.copies.make(self.inputs.tell)
            summary, is_short = f"{summary}; {self.copies}", is_short or self.copies.failed > 0
        return self.inputs.finish(summary, has_findings=is_short, to_stderr=output.is_piped)

    def _records(self, pieces: Iterator[Piece]) -> Iterator[tuple[int, list[str | None]]]:
        for piece in pieces:
            if isinstance(piece.what, str):
                self.unmatched += 1
                if self.unmatched <= _MOST_LISTED:
                    self.inputs.tell(f"{self.path}:{piece.line}: unmatched: {excerpt(piece.what)}")
                continue
            if self.copies:
                self.copies.plan(f"{self.path}:{piece.line}", piece.what)
            yield piece.line, [piece.what[name] for name in self.columns]

    def _batches(self, records: Iterator[tuple[int, list[str | None]]]) -> Iterator[Batch]:
        schema = dict.fromkeys(self.columns, pl.String)
        while True:
            some = list(islice(records, _ROWS_AT_ONCE))
            self.inputs.progress(len(some))
            lines = pl.Series([line for line, _ in some], dtype=pl.Int64)
            yield Batch(pl.DataFrame([cells for _, cells in some], schema, orient="row"), lines)
            if len(some) < _ROWS_AT_ONCE:
                return

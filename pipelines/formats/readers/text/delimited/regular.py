"""Finds the stretches of a file that polars cannot misread, and has it read them."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from pipelines.formats.pages.csv_cutting import Dialect
from pipelines.formats.readers.ahead import ahead
from pipelines.formats.readers.framing import LAST_ROWS
from pipelines.formats.readers.text.delimited.proof import Proof

# Fewer records than this are read sooner without polars.
FEWEST_RECORDS = 100
# The rows at either end of a stretch may be parts of broken records, and the last ones footnotes.
_KEPT_AFTER = LAST_ROWS + 1


@dataclass(frozen=True)
class RecordShape:
    dialect: Dialect
    # The number of cells in a whole record, with the empty ones at its end.
    length: int
    line_end: str = "\n"
    as_written: bool = False


@dataclass(frozen=True)
class RegularRows:
    """Whole records, between two others."""

    cells: pl.DataFrame
    lines: pl.Series
    next_line: int
    source: "Regular"

    def written(self, places: Iterable[int]) -> list[str]:
        text, first = self.source.text, self.source.records.start
        bounds = self.source.proof.bounds[first:]
        starts = (bounds - bounds[0]).tolist()
        return [text[starts[at] : starts[at + 1]].decode() for at in places]


@dataclass(frozen=True)
class Regular:
    """Records with the right number of cells in sum. If polars finds none too long, none is too short."""

    text: bytes
    proof: Proof
    records: range

    def read(self, shape: RecordShape, first_line: int) -> RegularRows | None:
        dialect = shape.dialect
        # Polars would take some first bytes for a mark or for compressed data.
        is_safe = self.text[:1] not in b"x(\x1f\xef"
        try:
            cells = pl.scan_csv(
                self.text if is_safe else BOM_UTF8 + self.text,
                has_header=False,
                separator=dialect.sep or "\0",
                quote_char=dialect.quote if dialect.quote and dialect.quote.encode() in self.text else None,
                eol_char=shape.line_end[-1],
                schema={str(at): pl.String for at in range(shape.length)},
            ).collect()
        except pl.exceptions.PolarsError:
            return None
        if cells.height != len(self.records):
            return None
        if dialect.padded:
            cells = cells.select(pl.all().str.strip_chars(" ").replace("", None))
        before = self.proof.lines_before(self.records.start, self.records.stop)
        end = first_line + int(before[-1] - before[0])
        lines = (
            np.arange(first_line, end)
            if isinstance(before, range)
            else before[:-1] + (first_line - before[0])
        )
        return RegularRows(cells, pl.Series(lines), end, self)


def stretches(blocks: Iterable[bytes], shape: RecordShape) -> Iterator[bytes | Regular]:
    """Yield all the text in order, in whole lines."""
    return chain.from_iterable(ahead(_of_each_block(blocks, shape)))


def _of_each_block(blocks: Iterable[bytes], shape: RecordShape) -> Iterator[list[bytes | Regular]]:
    sep, open_record = shape.dialect.sep, b""
    for block in blocks:
        if len(sep.encode()) > 1 or sep == " " or len(block) < FEWEST_RECORDS * shape.length:
            yield [part for part in (open_record, block) if part]
            open_record = b""
            continue
        block = open_record + block
        found = Proof(block, shape.dialect, shape.length, shape.line_end)
        end = found.start_of(found.count)
        # A quoted cell may go on in the next block.
        end = end if 2 * end > len(block) else len(block)
        yield list(_parts(block, end, found, shape))
        open_record = block[end:]
    if open_record:
        yield [open_record]


def _parts(block: bytes, end: int, found: Proof, shape: RecordShape) -> Iterator[bytes | Regular]:
    done, start_of = 0, found.start_of
    blank = f"{shape.dialect.sep}{shape.dialect.quote} \t\r\n".encode()
    edges = np.concatenate(([-1], found.irregular(), [found.count]))
    for gap in np.flatnonzero(np.diff(edges) > FEWEST_RECORDS + _KEPT_AFTER):
        first, last = int(edges[gap]) + 2, int(edges[gap + 1])
        while last > first and not block[start_of(last - 1) : start_of(last)].strip(blank):
            last -= 1
        if (last := last - _KEPT_AFTER) > first and found.is_even(first - 1, first, last, last + 1):
            yield block[done : start_of(first)]
            done = start_of(last)
            yield Regular(block[start_of(first) : done], found, range(first, last))
    yield block[done:end]

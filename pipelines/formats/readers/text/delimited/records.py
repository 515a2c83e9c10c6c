"""Lines as records, with each regular stretch in one piece."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from pipelines.formats.pages.csv_cutting import Lines, Record, cutter_of
from pipelines.formats.readers.text.delimited.regular import RecordShape, Regular, RegularRows, stretches
from pipelines.formats.readers.text.lines import lines_in

_LINE_END = re.compile(rb"\r\n?|\n")


def records_of(blocks: Iterable[bytes], shape: RecordShape, skip: int) -> Iterator[Record | RegularRows]:
    """Yield what follows the first `skip` lines. `blocks` are of whole lines."""
    parts = stretches(_after(blocks, skip), shape)

    def more() -> list[str]:
        part = next(parts, b"")
        return lines_in(part.text if isinstance(part, Regular) else part)

    lines, cutter = Lines((), skip + 1, more), cutter_of(shape.dialect)
    for part in parts:
        if isinstance(part, Regular) and (rows := part.read(shape, lines.number)):
            lines.number = rows.next_line
            yield rows
            continue
        lines.ahead.extend(lines_in(part.text if isinstance(part, Regular) else part))
        while lines.ahead:
            yield cutter.take(lines, shape.length)


def _after(blocks: Iterable[bytes], skip: int) -> Iterator[bytes]:
    for block in blocks:
        if skip:
            ends = [found.end() for found in islice(_LINE_END.finditer(block), skip)]
            skip -= len(ends)
            block = b"" if skip else block[ends[-1] :]
        if block:
            yield block

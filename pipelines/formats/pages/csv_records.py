"""Delimited text, cut into records and cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from pipelines.formats.pages import csv_cutting
from pipelines.formats.pages.csv_cutting import MISPLACED_QUOTE, Dialect, Lines, cutter_of

# The line a record starts on, its cells, and what is wrong with it.
Record = tuple[int, list[str], str | None]
_LINES_AT_ONCE, _SAMPLE = 32, 1000


def records(lines: Sequence[str], start: int, separator: str, *, padded: bool = True) -> Iterator[Record]:
    """Yield each record. A quote that is never closed spoils its own line alone."""
    for record in _cut(lines, start, Dialect(separator, padded=padded)):
        yield _plain(record, padded)


def rejoined_records(
    lines: Sequence[str], start: int, separator: str, header: Sequence[str], *, padded: bool = True
) -> tuple[list[Record], list[int]]:
    """Return the records under a header, and the first lines of those that had to be joined.

    Lines that can be joined in two ways come as one record, with that as its problem.
    """
    dialect, length = Dialect(separator, padded=padded), len(header)
    cut, names = list(_cut(lines, start, dialect, length)), set(header) - {""}
    if separator == " " or all(len(record.cells) >= length for record in cut):
        return [_plain(record, padded) for record in cut], []

    # These slow the start of a crawl, and most pages have no short record.
    from pipelines.formats.readers.model import Unfit
    from pipelines.formats.readers.text.delimited.lengths import sample_of
    from pipelines.formats.readers.text.delimited.looks import Looks
    from pipelines.formats.readers.text.delimited.rejoining.joins import Joined
    from pipelines.formats.readers.text.delimited.rejoining.rejoiner import Rejoiner

    def is_aside(record: csv_cutting.Record) -> bool:
        return not any(record.cells) or record.raw.startswith("#") or record.cells[0] in names

    looks = Looks(
        lambda: sample_of([one.cells for one in cut[:_SAMPLE] if not is_aside(one)], length), length
    )
    found, joined = list[Record](), list[int]()
    for one in Rejoiner(dialect, length, length, looks, is_aside).rejoined(cut):
        if isinstance(one, Unfit):
            found.append((one.line, [one.raw.rstrip("\r\n")], one.reason))
        elif isinstance(one, Joined):
            found.append(_plain(one.record, padded))
            joined.append(one.record.line)
        else:
            found.append(_plain(one, padded))
    return found, joined


def _cut(lines: Sequence[str], start: int, dialect: Dialect, length: int = 0) -> Iterator[csv_cutting.Record]:
    rest = (lines[at] for at in range(start, len(lines)))
    return cutter_of(dialect).records(
        Lines((), start + 1, lambda: list(islice(rest, _LINES_AT_ONCE))), length
    )


def _plain(record: csv_cutting.Record, padded: bool) -> Record:
    if record.quote:
        return record.line, [record.raw.rstrip("\r\n")], MISPLACED_QUOTE
    if not record.raw.strip("\r\n"):
        return record.line, [], None
    if padded:
        return record.line, [cell.strip(" ") if cell else "" for cell in record.cells], None
    return record.line, [cell or "" for cell in record.cells], None


def split(line: str, separator: str) -> list[str]:
    return next(records([line], 0, separator))[1]


def is_padded(lines: Sequence[str], separator: str) -> bool:
    """Tell spaces that set the cells apart, in the header or in every row, from those in a cell's text."""
    first, *rows = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip()] or [""]
    if separator == " " or f"{separator} " in first or f" {separator}" in first:
        return True
    return all(row.count(separator) == row.count(f"{separator} ") > 1 for row in rows)


def widest_split(lines: Sequence[str], start: int, separators: Sequence[str]) -> tuple[str, int]:
    """Return the separator that cuts the first lines into equally many cells, and the most of them."""
    sample = [line for line in lines[start : start + 30] if line.strip() and not line.startswith("#")]

    def usual_width(separator: str) -> int:
        widths = [len(split(line, separator)) for line in sample] or [0]
        return max(set(widths), key=widths.count)

    # A comma may be a decimal mark, and a space may be anywhere.
    preferred = sorted(separators, key=lambda separator: {",": 1, " ": 2}.get(separator, 0))
    separator = next((s for s in preferred if usual_width(s) > 1), separators[0])
    return separator, usual_width(separator)

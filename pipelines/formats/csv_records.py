"""Delimited text, cut into records and cells."""

import csv
import re
from collections.abc import Iterator, Sequence

# The line a record starts on, its cells, and what is wrong with it.
Record = tuple[int, list[str], str | None]


def records(lines: Sequence[str], start: int, separator: str, *, padded: bool = True) -> Iterator[Record]:
    """Yield each record. A quote that is never closed spoils its own line alone."""
    while start < len(lines):
        rest = (lines[at] for at in range(start, len(lines)))
        if separator == " ":
            rest = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in rest)
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=padded, strict=True)
        done = 0
        try:
            for cells in reader:
                yield start + done + 1, [cell.strip(" ") for cell in cells] if padded else cells, None
                done = reader.line_num
            return
        except csv.Error as error:
            start += done + 1
            yield _lone_record(lines[start - 1], start, separator, error)


def _lone_record(line: str, number: int, separator: str, error: csv.Error) -> Record:
    text = line.rstrip("\r\n")
    if len(text) > csv.field_size_limit():
        return number, [text], f"a cell is longer than {csv.field_size_limit():,} characters"
    # Spaces after a closing quote are against the standard, but leave no doubt.
    tight = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text)
    if text.count('"') % 2 == 0 and tight != text:
        return number, next(csv.reader([tight], delimiter=separator, skipinitialspace=True)), None
    return number, [text], f"a quote is misplaced or never closed ({error})"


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

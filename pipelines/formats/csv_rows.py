"""Rows in delimited text. The header is the line that names the most wanted fields."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from pipelines.errors import suggest
from pipelines.formats.base import Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.grid import Block, Grid, names_found
from pipelines.source.sections import Csv

SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_SEARCH_LINES = 300

# The line a record starts on, its cells, and what is wrong with it.
Record = tuple[int, list[str], str | None]


class CsvDocument(Document):
    def __init__(self, text: str) -> None:
        self._lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text.rstrip("\x1a\0"))

    def rows(self, wanted: Wanted) -> Rows:
        options = wanted.csv or Csv.model_construct()
        grid = Grid()
        lines = self._lines
        if not any(line.strip() for line in islice(lines, options.skip, None)):
            return grid
        names = wanted.names.given if wanted.names else []
        separators = [options.sep] if options.sep else SEPARATORS
        if options.header == 0 or (names and options.header is None):
            separator, width = _widest_split(lines, options.skip, separators)
            records = _records(lines, options.skip, separator)
            header = names or [f"column_{n + 1}" for n in range(width)]
        else:
            start, separator = _find_header(lines, options, separators, [] if names else wanted.fields)
            records = _records(lines, start, separator)
            written = next(records, (0, [], None))[1]
            header = names or written
        body = list(islice(records, options.units, None))
        if _has_row_numbers(header, body):
            header = ["", *header]
        _fill(grid, header, body, wanted.fields, aligned=separator == " ")
        return grid


def _records(lines: Sequence[str], start: int, separator: str) -> Iterator[Record]:
    """Yield each record. A quote that is never closed spoils its own line alone."""
    while start < len(lines):
        rest = (lines[at] for at in range(start, len(lines)))
        if separator == " ":
            rest = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in rest)
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        done = 0
        try:
            for cells in reader:
                yield start + done + 1, cells, None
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
    if text.count('"') % 2 == 0 and re.search(rf'" +(?:{re.escape(separator)}|$)', text):
        tight = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text)
        return number, next(csv.reader([tight], delimiter=separator, skipinitialspace=True)), None
    return number, [text], f"a quote is misplaced or never closed ({error})"


def _split(line: str, separator: str) -> list[str]:
    return next(_records([line], 0, separator))[1]


def _find_header(
    lines: Sequence[str], options: Csv, separators: Sequence[str], fields: Sequence[str]
) -> tuple[int, str]:
    first = options.skip + (options.header or 1) - 1
    candidates = range(first, min(len(lines), first + (1 if options.header else HEADER_SEARCH_LINES)))
    best, most = (first, separators[0]), 0
    for at in candidates:
        for separator in separators:
            # Prose above the header may mention the fields too, so a split at spaces must win outright.
            found = names_found(_split(lines[at], separator), fields) * 2 - (separator == " ")
            if found > most:
                best, most = (at, separator), found
        if most >= 2 * len(fields) > 0:
            break
    if most:
        return best
    at = next((at for at in candidates if lines[at].strip() and not lines[at].startswith("#")), first)
    separator = _widest_split(lines, at, separators)[0]
    if at < len(lines) and (not fields or any(re.fullmatch(r"column_\d+", name) for name in fields)):
        return at, separator
    names = [excerpt(cell, 40) for line in lines[at : at + 1] for cell in _split(line, separator)]
    hint = suggest(fields[0], names, lead=f"Line {at + 1} has") if fields else ""
    raise NoRows(f"no header names any of {', '.join(fields)}. {hint} Without a header, give `names`.")


def _widest_split(lines: Sequence[str], start: int, separators: Sequence[str]) -> tuple[str, int]:
    """Return the separator that cuts the first lines into equally many cells, and the most of them."""
    sample = [line for line in lines[start : start + 30] if line.strip() and not line.startswith("#")]

    def usual_width(separator: str) -> int:
        widths = [len(_split(line, separator)) for line in sample] or [0]
        return max(set(widths), key=widths.count)

    # A comma may be a decimal mark, and a space may be anywhere.
    preferred = sorted(separators, key=lambda separator: {",": 1, " ": 2}.get(separator, 0))
    separator = next((s for s in preferred if usual_width(s) > 1), separators[0])
    return separator, usual_width(separator)


def _has_row_numbers(header: list[str], body: list[Record]) -> bool:
    """Tell whether each row starts with a number that the header leaves out, as R writes them."""
    rows = [cells for _, cells, _ in body[:200] if cells]
    return (
        len(rows) > 2
        and all(len(row) == len(header) + 1 and row[0].isdecimal() and len(row[0]) < 10 for row in rows)
        and any(row[-1].strip() for row in rows)
        and all(int(a[0]) + 1 == int(b[0]) for a, b in pairwise(rows))
        and not re.fullmatch(r"(?i)\W*(?:id|no|nr|n|index|seq|row|record)\W*", header[0])
    )


def _fill(grid: Grid, header: list[str], body: list[Record], fields: Sequence[str], *, aligned: bool) -> None:
    grid.blocks.append(Block(header))
    most = names_found(header, fields)
    first_cells = {cell for cell in header if cell}
    for line, cells, problem in body:
        if not any(cells) or not (cells[0].strip() or "".join(cells).strip()):
            continue
        # Files that were joined repeat their header, not always in the same order.
        if cells[0].lstrip("\ufeff") in first_cells and names_found(cells, fields) >= max(most, 1):
            if cells != grid.blocks[-1].header:
                grid.blocks.append(Block(cells))
            continue
        if cells[0].startswith("#") and not (
            any(map(str.isdecimal, "".join(cells[1:]))) and len(cells) == len(header)
        ):
            problem = "a comment"
        elif aligned and len(cells) < len(header):
            problem = f"{len(cells)} cells under a header of {len(header)}, with no telling which is missing"
        grid.add(cells, line, problem)

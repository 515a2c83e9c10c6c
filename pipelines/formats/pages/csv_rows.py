"""Rows in delimited text. The header is the line that names the most wanted fields."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from pipelines.errors import suggest
from pipelines.formats.base import Document, NoRows, Rows, Wanted, excerpt
from pipelines.formats.pages.csv_mending import mended_records
from pipelines.formats.pages.csv_records import Record, is_padded, records, split, widest_split
from pipelines.formats.pages.grid import Block, Grid, names_found, starts_with_number
from pipelines.source.sections import Csv

SEPARATORS = (",", ";", "\t", "|", " ")
HEADER_SEARCH_LINES = 300
_FILLERS = "".join(SEPARATORS) + "\xa0"


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text.rstrip("\x1a\0"))


class CsvDocument(Document):
    def __init__(self, text: str) -> None:
        self._lines = lines_of(text)
        self.ends_whole = text.endswith(("\n", "\r"))
        # Known once rows have been asked for.
        self.separator: str | None = None

    def rows(self, wanted: Wanted) -> Rows:
        options = wanted.csv or Csv.model_construct()
        lines, grid = self._lines, Grid()
        if not any(line.strip() for line in islice(lines, options.skip, None)):
            if wanted.rows.path or wanted.rows.zip:
                raise NoRows("the page is empty.")
            return grid
        names = wanted.names.given if wanted.names else []
        separators = [options.sep] if options.sep else SEPARATORS
        is_numbered = any(re.fullmatch(r"column_\d+", field) for field in wanted.fields)
        has_header = not ((names and not options.header) or (is_numbered and options.header == 0))
        if has_header:
            start, separator = _find_header(lines, options, separators, [] if names else wanted.fields)
        else:
            start, (separator, width) = options.skip, widest_split(lines, options.skip, separators)
            names = names or [f"column_{n + 1}" for n in range(width)]
        self.separator = separator
        padded = is_padded(lines[start : start + 30], separator)
        found = records(lines, start, separator, padded=padded)
        written = next(found, (0, [], None))[1] if has_header else []
        header, first = names or written, next(found, (len(lines) + 1,))[0] - 1
        body, is_mended = mended_records(lines, first, separator, header, wanted.fields, padded=padded)
        grid.notes = ["records that were broken over several lines were joined"] * is_mended
        body = body[options.units or _unit_lines(lines[0], start, body) :]
        grid.blocks.append(Block(["", *header] if _has_row_numbers(header, body, lines) else header))
        for line, cells, _ in records(lines[:start], options.skip, separator) if not options.header else ():
            if len(cells) == len(header) and sum(map(starts_with_number, cells)) > len(cells) / 2:
                grid.add(cells, line, "it stands above the header")
        has_comments = any(line.startswith("#") for line in lines[: start + 1])
        _fill(grid, body, wanted.fields, aligned=separator == " ", has_comments=has_comments)
        return grid


def _find_header(
    lines: Sequence[str], options: Csv, separators: Sequence[str], fields: Sequence[str]
) -> tuple[int, str]:
    first = options.skip + (options.header or 1) - 1
    declared = range(len(lines))[first : first + (1 if options.header else HEADER_SEARCH_LINES)]
    if found := _best_header(lines, declared, separators, fields):
        return found
    at = next((at for at in declared if lines[at].strip() and not lines[at].startswith("#")), first)
    separator = widest_split(lines, at, separators)[0]
    if at < len(lines) and (not fields or any(re.fullmatch(r"column_\d+", name) for name in fields)):
        return at, separator
    # People count lines from 0 or 1, and skip before or after the header. The names leave no doubt.
    if found := _best_header(lines, range(len(lines))[: first + HEADER_SEARCH_LINES], separators, fields):
        return found
    if len(lines) == 1:
        raise NoRows(f"no header names any of {', '.join(fields)}. The page says: {excerpt(lines[0])}")
    names = [excerpt(cell, 40) for line in lines[at : at + 1] for cell in split(line, separator)]
    hint = suggest(fields[0], names, lead=f"Line {at + 1} has") if fields else ""
    raise NoRows(
        f"no header names any of {', '.join(fields)}. {hint} Without a header, give `names` or use column_1."
    )


def _best_header(
    lines: Sequence[str], candidates: range, separators: Sequence[str], fields: Sequence[str]
) -> tuple[int, str] | None:
    best, most = None, 0
    for at in candidates:
        for separator in separators:
            # Prose above the header may mention the fields too, so a split at spaces must win outright.
            found = names_found(split(lines[at], separator), fields) * 2 - (separator == " ")
            if found > most:
                best, most = (at, separator), found
        if most >= 2 * len(fields) or (best and best[0] == at and most > 2 and _heads_rows(lines, *best)):
            break
    return best


def _heads_rows(lines: Sequence[str], at: int, separator: str) -> bool:
    """Tell whether readings follow this line. A fuller header further down then starts a second block."""
    header, *below = (split(line, separator) for line in lines[at : at + 2])
    return any(
        len(row) == len(header) and sum(map(starts_with_number, row)) > len(row) / 2 for row in below
    ) and not any(map(starts_with_number, header))


def _unit_lines(first_line: str, header_at: int, body: list[Record]) -> int:
    """Count the lines that Campbell's TOA5 and the USGS's RDB put between the header and the rows."""
    if header_at == 1 and first_line.lstrip('"').startswith("TOA5"):
        return sum(not any(map(starts_with_number, cells[:1])) for _, cells, _ in body[:2])
    widths = body[0][1] if body else []
    return int(len(widths) > 2 and all(re.fullmatch(r"\d+[sdn]", cell) for cell in widths))


def _has_row_numbers(header: list[str], body: list[Record], lines: Sequence[str]) -> bool:
    """Tell whether each row starts with a quoted number that the header leaves out, as R writes them."""
    rows = [cells for _, cells, _ in body[:200] if cells]
    return (
        len(rows) > 2
        # Without quotes, the cell too many may as well come from a decimal comma.
        and all(lines[line - 1].startswith('"') for line, cells, _ in body[:200] if cells)
        and all(len(row) == len(header) + 1 and row[0].isdecimal() and len(row[0]) < 10 for row in rows)
        and any(row[-1].strip() for row in rows)
        and all(int(a[0]) + 1 == int(b[0]) for a, b in pairwise(rows))
        and not re.fullmatch(r"(?i)\W*(?:id|no|nr|n|index|seq|row|record)\W*", header[0])
    )


def _fill(
    grid: Grid, body: list[Record], fields: Sequence[str], *, aligned: bool, has_comments: bool
) -> None:
    names = {*grid.blocks[0].header, *fields} - {""}
    for line, cells, problem in body:
        if not cells or not (cells[0].strip(_FILLERS) or "".join(cells).strip(_FILLERS)):
            continue
        if not names.isdisjoint(cells) and grid.starts_block(cells, fields):
            continue
        width = len(grid.blocks[-1].header)
        if cells[0].startswith("#") and not (len(cells) == width and any(map(starts_with_number, cells[1:]))):
            # Where nothing else is a comment, this may be a row, so it is kept aside.
            if has_comments:
                continue
            problem = "a comment"
        elif aligned and len(cells) < width:
            problem = f"{len(cells)} cells under a header of {width}, with no telling which is missing"
        grid.add(cells, line, problem)

"""Where the rows of delimited text are."""

import re
from itertools import islice
from typing import Any

from pipelines.drafting import looks
from pipelines.drafting.candidates.heading import (
    Line,
    fields_under,
    filled_width,
    find_heading,
    usual_width,
    with_upper_names,
)
from pipelines.drafting.candidates.model import Candidate
from pipelines.formats.pages.csv_records import records
from pipelines.formats.pages.csv_rows import HEADER_SEARCH_LINES, lines_of
from pipelines.formats.readers.text.delimited.sniffing import sniff
from pipelines.wording import plural

_SAMPLE_LINES = 2 * HEADER_SEARCH_LINES + 200
# A comma may be a decimal mark, and a space may be anywhere, so they come last.
_SEPARATORS = {"\t": "tab", ";": ";", "|": "|", ",": ",", " ": "space"}


def csv_candidates(text: str) -> list[Candidate]:
    lines = lines_of(text)
    guess = sniff(lines)
    is_clear = guess and not guess.is_doubtful and guess.dialect.sep in _SEPARATORS
    marks = [guess.dialect.sep, " "] if guess and is_clear else _SEPARATORS
    cut = {mark: list(islice(records(lines, 0, mark), _SAMPLE_LINES)) for mark in marks}
    separator = max(cut, key=lambda mark: _merit([cells for _, cells, _ in cut[mark]], mark))
    numbers, rows = [line for line, _, _ in cut[separator]], [cells for _, cells, _ in cut[separator]]
    if not (width := usual_width(rows)):
        return []
    heading, csv = find_heading(rows, width), dict[str, Any](sep=_SEPARATORS[separator])
    keys: dict[str, Any] = {"format": "csv", "csv": csv}
    body, notes = [row for row in rows[heading.first_row :] if filled_width(row)], []
    if heading.header is None:
        title = _title_lines(rows[: heading.first_row])
        csv |= {"header": "false"} | ({"skip": numbers[title] - 1} if title else {})
        fields = fields_under([""] * width, body)
        notes.append("There is no header, so the columns are numbered. Give them names of your own.")
    else:
        title, header = heading.header, rows[heading.header]
        between = rows[title + 1 : heading.first_row]
        while between and not filled_width(between[-1]):
            between.pop()
        if between:
            csv["units"] = len(between)
            notes.append(f"Skipped under the header, as units: {plural(len(between), 'line')}.")
        if separator == " " and (names := _aligned(header, body, width)):
            csv |= {"skip": numbers[heading.first_row] - 1, "header": "false"}
            csv.pop("units", None)
            keys["names"] = header = names
        elif len(header) == width - 1 and all(filled_width(row) == width for row in body[:3]):
            # R numbers its rows and leaves that column out of the header.
            body = [row[1:] for row in body] if lines[numbers[heading.first_row] - 1][0] == '"' else body
        fields = fields_under(header, body, next(filter(filled_width, between), ()))
        fields = with_upper_names(fields, header, rows[title - 1] if title else [])
        is_numbered = any(field.path.startswith("column_") for field in fields)
        if "names" not in keys and (is_numbered or numbers[title] > HEADER_SEARCH_LINES):
            csv["header"] = numbers[title]
    preamble = "".join(lines[: numbers[title] - 1])
    return [Candidate(keys, fields, len(body), preamble, notes)] if body else []


def _merit(rows: list[list[str]], separator: str) -> float:
    """A separator is right if it cuts the rows alike, and into whole values."""
    rows = [row for row in rows if filled_width(row) and not row[0].startswith("#")]
    width, tail = usual_width(rows), rows[len(rows) // 2 :]
    alike = [row for row in tail if len(row) == width]
    if width < 2 or not alike:
        return 0.3 if separator == "," else 0
    cells = [cell for row in alike[:50] for cell in row if not looks.is_blank(cell)]
    valued = sum(map(looks.is_value, cells)) / max(len(cells), 1)
    has_names = any(len(row) >= width - 1 and not any(map(looks.is_value, row)) for row in rows)
    evenness = sum(len(row) > 1 for row in tail) / len(tail) / 2 + len(alike) / len(tail) / 2
    # Spaces also cut a time into two good values.
    return round(evenness + valued + has_names / 4 - (0.6 if separator == " " else 0), 1)


def _title_lines(above: list[list[str]]) -> int:
    """What may be a damaged row is not skipped, so that a crawl rejects it in the open."""
    return next(
        (at for at, row in enumerate(above) if sum(map(looks.is_value, row)) > len(row) / 4), len(above)
    )


def _aligned(header: Line, body: list[list[str]], width: int) -> list[str] | None:
    """Return names for the cells, if spaces cut the header and the rows differently."""
    names = list(header[1:] if re.fullmatch(r"[#%]+", header[0]) else header)
    if len(names) == width - 1 and body:
        for at, cell in enumerate(body[0][:-1]):
            if looks.is_date(cell) and looks.is_clock(body[0][at + 1]):
                names.insert(at + 1, f"{names[at]}_clock")
                break
    return names if len(set(names)) == len(names) == width and names != header else None

"""In lines of cells: which one is the header, and where the readings start."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from pipelines.drafting import looks
from pipelines.drafting.candidates.model import SAMPLE_CELLS, Field
from pipelines.formats.pages.grid import position, tidy

Line = Sequence[str]

_UNIT = re.compile(
    r"(?i)[\[(].*[\])]|.{0,6}[°%µμ²³].{0,8}|\w{1,5}/[\w^-]{1,4}|deg ?\w{0,2}|[hk]?pa|m?bar"
    r"|[mck]?m|[mk]?[vwa]h?"
    r"|pp[mbt]|dbm?|lu?x|hz|rpm|[cfks-]|volts?|percent|celsius|avg|smp|tot|utc|gmt"
    r"|[ymdhs]{2,4}(?:\W+[ymdhs]{2,4})+"
)
# Loggers put their serial number into each name, and the next file may come from another logger.
_SERIAL = re.compile(r"[ ,(]*(?:LGR |SEN )?S/N\b.*")


@dataclass(frozen=True)
class Heading:
    # None if there is no header.
    header: int | None
    first_row: int


def filled_width(line: Line) -> int:
    return max((at + 1 for at, cell in enumerate(line) if cell.strip()), default=0)


def usual_width(lines: Sequence[Line]) -> int:
    """Go by the lines with values, since notes above and below may outnumber them."""
    valued = [line for line in lines if any(map(looks.is_value, line))]
    widths = [len(line) for line in valued or lines if filled_width(line)]
    return max(sorted(set(widths), reverse=True), key=lambda width: widths.count(width) * width, default=0)


def column_of(rows: Sequence[Line], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and row[at].strip()]


def find_heading(lines: Sequence[Line], width: int) -> Heading:
    full = [line for line in lines if len(line) == width and filled_width(line)]
    body = full[len(full) // 2 :][:200]
    valued = [at for at in range(width) if looks.mostly(looks.is_value, column_of(body, at))]
    dated = [at for at in valued if looks.mostly(looks.is_date, column_of(body, at))]
    least = min(map(filled_width, body), default=0)
    if not valued:
        header = next((at for at, line in enumerate(lines) if _share_named(line, width) > 0.5), 0)
        return Heading(header, header + 1)
    starts = [at for at, line in enumerate(lines) if _is_row(line, least, valued, dated)]
    usual = sorted(map(filled_width, body))[len(body) // 2]
    for first in starts[:1] + [b for a, b in pairwise(starts[:20]) if b > a + 1]:
        above = [at for at in range(first) if _may_be_header(lines[at], usual, valued, dated)]
        if above:
            header = max(above, key=lambda at: (_merit(lines[at], usual, dated), at))
            below = range(header + 1, first)
            rows = (at for at in below if not _may_be_skipped(lines[at], lines[header], valued))
            return Heading(header, next(rows, first))
    return Heading(None, starts[0] if starts else 0)


def _cells_at(line: Line, places: Sequence[int]) -> list[str]:
    return [line[at] for at in places if at < len(line) and not looks.is_blank(line[at])]


def _may_be_skipped(line: Line, header: Line, valued: list[int]) -> bool:
    """Tell a blank line, a rule or units from a damaged row, which a crawl must reject in the open."""
    if not re.search(r"\w", "".join(line)) or line[0].startswith("#"):
        return True
    words = _cells_at(line, valued)
    has_units = bool(words) or any(_UNIT.fullmatch(cell.strip()) for cell in line)
    return has_units and len(line) > len(header) / 2 and not any(map(looks.is_value, words))


def _is_row(line: Line, least: int, valued: list[int], dated: list[int]) -> bool:
    cells = _cells_at(line, valued)
    if len(line) < least or (dated and not any(map(looks.is_date, _cells_at(line, dated)))):
        return False
    return sum(map(looks.is_value, cells)) >= max(len(cells) * 0.6, 1)


def _share_named(line: Line, width: int) -> float:
    return min(len({cell.strip() for cell in line} - {""}) / max(width, 1), 1)


def _may_be_header(line: Line, width: int, valued: list[int], dated: list[int]) -> bool:
    if not width - 1 <= len(line) or _share_named(line, width) < 0.5 or len(set(line)) < min(width, 2):
        return False
    # Depths and wavelengths are names too, but only beside a word for the time.
    cells = _cells_at(line, valued)
    is_worded = sum(map(looks.is_value, cells)) < max(len(cells) / 2, 1)
    return is_worded or any(map(looks.names_time, _cells_at(line, dated)))


def _merit(line: Line, width: int, dated: list[int]) -> float:
    names = [cell.strip() for cell in line if cell.strip()]
    units = sum(bool(_UNIT.fullmatch(name)) for name in names) / len(names)
    says_time = any(looks.names_time(name) for name in (_cells_at(line, dated) if dated else names))
    is_too_long = filled_width(line) > width + 1
    return round(_share_named(line, width) + says_time / 2 - units - is_too_long / 4, 1)


def fields_under(header: Line, rows: Sequence[Line], units: Line = ()) -> list[Field]:
    """A column without a name is kept only if it has a value."""
    fields = []
    for at in range(len(header)):
        sample, name = column_of(rows, at)[:SAMPLE_CELLS], tidy(header[at])
        unit = units[at].strip(" #[]()") if at < len(units) else ""
        if sample or re.search(r"\w", name):
            label = _SERIAL.sub("", name).lstrip("# ") or ("number" if name == "#" else f"column_{at + 1}")
            fields.append(Field(_path(header, at), (label,), sample, is_unnamed=not name, unit=unit))
    return fields


def with_upper_names(fields: list[Field], header: Line, above: Line) -> list[Field]:
    """Where a name comes twice, the line above has the first half of each: "Hi" over "Temp"."""
    names = [cell.strip() for cell in header if cell.strip()]
    if len(set(names)) == len(names) or len(above) != len(header) or any(map(looks.is_value, above)):
        return fields
    uppers = (above[position(header, field.path) or 0] for field in fields)
    return [replace(f, labels=(tidy(f"{upper} {f.label}"),)) for f, upper in zip(fields, uppers, strict=True)]


def _path(header: Line, at: int) -> str:
    name = tidy(header[at])
    same = [other for other in header if tidy(other) == name]
    if not name or len(same) > 1 or re.search(r"^[./]|\$\{", name) or not name.isprintable():
        return f"column_{at + 1}"
    short = _SERIAL.sub("", name)
    is_clear = short != name and sum(tidy(other).startswith(short) for other in header) == 1
    return f"{short}*" if is_clear and short and position(header, f"{short}*") == at else name

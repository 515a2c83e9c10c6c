"""Where the header of delimited text is, and what separates its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import mode

from pipelines.formats.csv_records import is_padded, records, widest_split

_SAMPLE_RECORDS = 60


@dataclass(frozen=True)
class Layout:
    separator: str
    # The lines above the header, such as a title or comments.
    above: int
    padded: bool


def find_layout(lines: Sequence[str], separators: Sequence[str]) -> Layout:
    """`lines` are the first of the file, and not all blank."""
    found = {separator: at for separator in separators if (at := _header_line(lines, separator)) is not None}
    first = next(at for at, line in enumerate(lines) if line.strip())
    above = min(found.values(), default=first)
    fitting = [separator for separator, at in found.items() if at == above]
    if not fitting:
        # No rows show the separator, so the header alone has to.
        separator = widest_split([lines[above].lstrip("#")], 0, separators)[0]
    else:
        separator = widest_split(lines, above, fitting)[0]
    sample = lines[above : above + 30]
    return Layout(separator, above, separator in sample[0] and is_padded(sample, separator))


def _header_line(lines: Sequence[str], separator: str) -> int | None:
    """Return where the header is, if this separator cuts it and the rows below into columns."""
    filled = (record for record in records(lines, 0, separator) if any(record[1]))
    sample = [(number - 1, cells) for number, cells, _ in filled if not _is_comment(cells)]
    marked = len(list(takewhile(lambda record: record[1][0].startswith("#"), sample)))
    # Several lines with that sign, and then names, are annotations above the header.
    is_annotated = 1 < marked < len(sample) and not _has_number(sample[marked][1])
    sample = sample[marked * is_annotated :][:_SAMPLE_RECORDS]
    if not sample or mode(len(cells) for _, cells in reversed(sample)) < 2:
        return None
    usual = mode(_extent(cells) for _, cells in reversed(sample))
    for place, (at, cells) in enumerate(islice(sample, 10)):
        if _extent(cells) * 2 > usual:
            # Numbers are no header, so what stood above them was one, however narrow.
            is_row = place and _has_number(cells)
            return sample[0][0] if is_row and len(sample[0][1]) > 1 else None if is_row else at
    return None


def _is_comment(cells: list[str]) -> bool:
    # A first column may be called "#", and some loggers put that sign before the header itself.
    return cells[0].startswith("#") and cells[0] != "#" and (cells[0].startswith("# ") or _extent(cells) < 2)


def _has_number(cells: list[str]) -> bool:
    return any(re.fullmatch(r"[-+]?[\d.,]+", cell) for cell in cells)


def _extent(cells: list[str]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)

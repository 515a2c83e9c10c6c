"""One record made of several lines, and how odd it looks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pipelines.formats.pages.csv_cutting import Cells, Dialect, Record
from pipelines.formats.readers.text.delimited.looks import CLEARLY, ColumnLooks, Looks

_BREAKS = re.compile(r"[\r\n]+")
# A cell seen so many times is whole.
OFTEN = 3


@dataclass(frozen=True)
class Joined:
    record: Record
    oddness: float
    # Whether a break is in a column of numbers or times.
    in_reading: bool
    # The first broken cell, for a message.
    shown: str


def join(pieces: Sequence[Record], dialect: Dialect, looks: Looks) -> Joined | None:
    """Return None if the quotes or the columns rule it out."""
    cells: Cells = list(pieces[0].cells)
    broken: dict[int, list[str]] = {}
    for above, below in pairwise(pieces):
        if _is_closed(above, below, dialect):
            return None
        gap = _gap(above, below, dialect)
        broken.setdefault(len(cells) - 1, [cells[-1] or ""]).extend((gap, below.cells[0] or ""))
        cells += below.cells[1:]
    oddness = sum(looks.oddness(at, cell) for at, cell in enumerate(cells) if at not in broken)
    for at, parts in broken.items():
        cells[at] = text = "".join(parts)
        # The break may have come between two letters, or in place of a space.
        odd, unbroken = min(
            (looks.oddness(at, one), one) for one in {_BREAKS.sub(s, text) for s in ("", " ")}
        )
        oddness += odd
        whole = pieces[0] if at else pieces[-1]
        if len(whole.cells) == len(cells):
            if (doubt := _doubt_of_adding(whole.cells[at], unbroken, looks.columns[at])) is None:
                return None
            oddness += doubt
    first = cells[min(broken)] or ""
    return Joined(
        Record(pieces[0].line, "".join(piece.raw for piece in pieces), cells),
        oddness,
        any(looks.columns[at].holds_readings for at in broken),
        f"{first if len(first) < 60 else f'{first[:28]}...{first[-28:]}'!r} in column {min(broken) + 1}",
    )


def _is_closed(above: Record, below: Record, dialect: Dialect) -> bool:
    """Tell whether the cell on one side of the break is in quotes, and the other side has more of it."""
    if not (quote := dialect.quote):
        return False
    last, first = above.cells[-1], below.cells[0]
    ends_quoted = above.raw.rstrip(" \r\n").endswith(quote) and not (last or "").rstrip(" ").endswith(quote)
    starts_quoted = below.raw.lstrip(" ").startswith(quote) and not (first or "").lstrip(" ").startswith(
        quote
    )
    return (ends_quoted and first is not None) or (starts_quoted and last is not None)


def _gap(above: Record, below: Record, dialect: Dialect) -> str:
    """Return the break, with the spaces beside it that were taken for padding."""
    if not dialect.padded:
        return above.line_end
    before = above.raw[len(above.raw.rstrip(" \r\n")) :] if above.cells[-1] else above.line_end
    return before + " " * (len(below.raw) - len(below.raw.lstrip(" "))) * bool(below.cells[0])


def _doubt_of_adding(cell: str | None, longer: str, column: ColumnLooks) -> float | None:
    """A whole row may be followed by anything, such as a logger's message. None rules the join out."""
    if column.holds_readings:
        return 0 if column.has_shape(longer) else None
    if not cell or column.times_seen(longer) or not (times := column.times_seen(cell)):
        return 0
    return None if times >= OFTEN else 2 * CLEARLY + 0.5

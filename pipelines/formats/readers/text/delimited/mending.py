"""Rows with a separator too many or too few, mended where only one reading fits."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from math import inf

from pipelines.formats.pages.csv_cutting import Cells, Dialect, Record
from pipelines.formats.readers.text.delimited.looks import CLEARLY, Looks

# Cutting a cell in two makes values, so it takes more evidence than a join.
_SURELY = 2 * CLEARLY
_LONGEST_CUT = 120


@dataclass(frozen=True)
class Mended:
    cells: Cells
    # A sentence, or nothing if no value has moved.
    how: str = ""


@dataclass(frozen=True)
class _Reading:
    oddness: float
    # The cells from `at` up to `stop` give way to `cells`.
    at: int
    stop: int
    cells: Cells
    # Empty for a reading that is too bold to be taken, and only stands in the way of others.
    how: str


def mended(record: Record, length: int, dialect: Dialect, looks: Looks) -> Mended | None:
    """Return None if there is no telling which column each cell belongs in."""
    cells = record.cells
    is_beyond = any(cell and not cell.isspace() for cell in cells[length:])
    is_unfit = is_beyond or (len(cells) < length and _is_foreign(cells, looks))
    as_it_is = None if is_unfit else Mended(cells[:length])
    if abs(len(cells) - length) != 1 or length == 1:
        return as_it_is
    if (odd := inf if is_beyond else looks.of_row(cells[:length])) < _SURELY:
        return as_it_is
    found = _fewer(record, dialect, looks) if len(cells) > length else _more(cells, looks)
    if not (readings := sorted(found, key=lambda reading: reading.oddness)):
        return as_it_is
    best, *others = readings
    if odd - best.oddness < _SURELY:
        return as_it_is
    result = _applied(best, cells)
    near = (other for other in others if other.oddness - best.oddness < CLEARLY)
    if not best.how or _is_foreign(result, looks) or any(_applied(other, cells) != result for other in near):
        return None
    return Mended(result, best.how)


def _applied(reading: _Reading, cells: Cells) -> Cells:
    return [*cells[: reading.at], *reading.cells, *cells[reading.stop :]]


def _is_foreign(cells: Cells, looks: Looks) -> bool:
    """Tell whether words stand where only readings did. A row may start with one, as in `Total`."""
    first = len(cells) > 1
    return any(
        cell and len(cell.strip()) > 4 and column.holds_readings and not column.has_kind(cell)
        for cell, column in zip(cells[first:], looks.columns[first:], strict=False)
    )


def _sums(cells: Cells, looks: Looks, shift: int) -> tuple[list[float], list[float]]:
    """Return how odd the cells before each place are, and those from it on if they move by `shift`."""
    count = len(looks.columns)
    staying = [looks.oddness(at, cell) if at < count else 0 for at, cell in enumerate(cells)]
    moving = [looks.oddness(at, cell) if at >= 0 else 0 for at, cell in enumerate(cells, shift)]
    return [0, *accumulate(staying)], [0, *accumulate(reversed(moving))][::-1]


def _fewer(record: Record, dialect: Dialect, looks: Looks) -> Iterator[_Reading]:
    cells = record.cells
    before, after = _sums(cells, looks, -1)
    for at, cell in enumerate(cells):
        if cell is None:
            yield _Reading(
                before[at] + after[at + 1],
                at,
                at + 1,
                [],
                f"An empty cell too many, at column {at + 1}, is left out.",
            )
        elif following := "".join(filter(None, cells[at + 1 : at + 2])):
            text = f"{cell}{dialect.sep}{' ' * dialect.padded}{following}"
            is_likely = following.startswith(" ") or looks.columns[at].has_within(dialect.sep)
            how = (
                f"A separator in column {at + 1} is taken as text."
                if is_likely and text in record.raw
                else ""
            )
            # A comma and a space are at home in any text.
            odd = looks.oddness(at, f"{cell}{following}" if following.startswith(" ") else text)
            yield _Reading(before[at] + odd + after[at + 2], at, at + 2, [text], how)


def _more(cells: Cells, looks: Looks) -> Iterator[_Reading]:
    before, after = _sums(cells, looks, 1)
    for at, cell in enumerate(cells):
        column = looks.columns[at]
        how = f"Column {at + 1} is taken to be empty, as a separator is missing." * bool(
            column.times_seen(None)
        )
        yield _Reading(before[at] + looks.oddness(at, None) + after[at], at, at, [None], how)
        if not cell or len(cell) > _LONGEST_CUT:
            continue
        for place in range(1, len(cell)):
            parts: Cells = [cell[:place], cell[place:]]
            # At the end of a row, nothing else shows that a separator is missing and not a reading.
            is_bold = at == len(cells) - 1 and cell[place - 1 : place + 1].isdigit()
            how = f"A missing separator is put between {parts[0]!r} and {parts[1]!r}." * (not is_bold)
            yield _Reading(before[at] + looks.of_row(parts, at) + after[at + 1], at, at + 1, parts, how)

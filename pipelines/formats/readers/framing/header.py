"""Whether a row names the columns under it, or is one of their rows."""

import re
from itertools import pairwise

from pipelines.formats.readers.framing.columns import (
    TEXT,
    SampledColumn,
    SampledRows,
    filled,
    is_value,
    kind_of,
)

_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
_WHOLE = re.compile(r"\d{1,9}")


def is_header(row: list[str], body: SampledRows) -> bool:
    """Words with nothing to be said against them are a header."""
    if not body.rows:
        return 2 * sum(map(is_value, row)) < filled(row) and not any(
            is_value(cell) and not _YEAR.fullmatch(cell) for cell in row
        )
    if len(body.columns) > 1 and all(other[0].endswith(":") for other in (row, *body.rows)):
        return False
    pairs = list(zip(row, body.columns, strict=False))
    misfits, fits = body.misfits(row), body.fits(row)
    words = [(cell, column) for cell, column in pairs if kind_of(cell) == TEXT]
    repeats = [count for cell, column in words if (count := column.cells.count(cell))]
    if _repeats_a_marker(words):
        return False
    if misfits and misfits >= fits + len(repeats):
        return True
    if fits or (body.holds_values and not misfits):
        return not repeats and _is_scale(pairs, body)
    if misfits:
        return 2 * len(repeats) < len(words)
    if sum(repeats) > 1 and 3 * len(repeats) >= len(words):
        return False
    return not any(column.numbers_alike(cell) for cell, column in words)


def _repeats_a_marker(words: list[tuple[str, SampledColumn]]) -> bool:
    """Such as `S1,lost,lost` above `S2,0.5,1.2`."""
    markers = [cell for cell, column in words if column.holds_values]
    others = [(cell, column) for cell, column in words if not column.holds_values]
    return (
        len(markers) > 1 == len(set(markers))
        and bool(others)
        and all(column.numbers_alike(cell) or cell in column.cells for cell, column in others)
    )


def _is_scale(pairs: list[tuple[str, SampledColumn]], body: SampledRows) -> bool:
    """Whether values are headings: years, wavelengths, days or the numbers of the columns."""
    corner, first = pairs[0]
    values = [(cell, column) for cell, column in pairs if is_value(cell)]
    if not values:
        return False
    has_empty_corner = not corner and len(first.cells) == len(body.rows)
    is_named = any(
        kind_of(cell) == TEXT and column.holds_values and not column.words for cell, column in pairs[:1]
    )
    strangers = sum(not column.is_used_to(kind_of(cell)) for cell, column in values)
    if 2 * strangers > len(values):
        return True
    years = [(cell, column) for cell, column in values if _YEAR.fullmatch(cell)]
    if len(years) == len(values) and not _mostly_years([column for _, column in years]):
        steps = _steps([cell for cell, _ in years])
        if has_empty_corner or is_named or (steps and all(0 < abs(step) <= 10 for step in steps)):
            return True
        return len(years) > 2 and all(step >= 0 for step in steps) and any(steps)
    if is_named:
        return len(values) > 1 and _rises([cell for cell, _ in values])
    if len(values) < 3 or not all(_WHOLE.fullmatch(cell) for cell, _ in values):
        return has_empty_corner and [cell for cell, _ in values] in (["0"], ["0", "1"]) and _counts(first)
    steps = _steps([cell for cell, _ in values])
    if len(set(steps)) > 1 or steps[0] <= 0:
        return False
    has_fractions = not any(_WHOLE.fullmatch(cell) for _, column in values for cell in column.cells)
    is_numbering = (
        len(values) > 4 and steps[0] == 1 and values[0][0] in ("0", "1") and kind_of(corner) == TEXT
    )
    is_numbering &= not all(cell in column.cells for cell, column in values)
    return (
        is_numbering or has_empty_corner or has_fractions or bool(body.misfits([cell for cell, _ in pairs]))
    )


def _steps(numbers: list[str]) -> list[int]:
    return [int(after) - int(before) for before, after in pairwise(numbers)]


def _rises(cells: list[str]) -> bool:
    try:
        numbers = [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return False
    return all(before < after for before, after in pairwise(numbers))


def _counts(column: SampledColumn) -> bool:
    return column.cells[:2] == ["0", "1"]


def _mostly_years(columns: list[SampledColumn]) -> bool:
    cells = [cell for column in columns for cell in column.cells]
    return 2 * sum(bool(_YEAR.fullmatch(cell)) for cell in cells) > len(cells)

"""What would make gigabytes of a small page: long text that many rows share."""

from collections.abc import Iterable, Sequence
from typing import Any

from lxml import etree

from pipelines.errors import PageError

FREE_CHARACTERS = 20_000_000
CHARACTERS_A_ROW = 500


def check_repeats(characters: int, rows: int) -> None:
    if characters > (limit := FREE_CHARACTERS + CHARACTERS_A_ROW * rows):
        raise PageError(
            f"its rows repeat more than {limit:,} characters, the limit for {rows:,} rows."
            " Make `rows` more exact, or leave out the long field that they share."
        )


def shared(cells: Iterable[Any], rows: int) -> list[Any]:
    """Return the cells of a field that lies outside the rows, unless they repeat too much."""
    found, repeated = [], 0
    distinct: dict[str, str] = {}
    for cell in cells:
        if isinstance(cell, str) and len(cell) > CHARACTERS_A_ROW:
            repeated += len(cell) if cell in distinct else 0
            check_repeats(repeated, rows)
            cell = distinct.setdefault(cell, cell)
        found.append(cell)
    return found


def check_nesting(elements: Sequence[Any]) -> None:
    """An element that lies in others of the list is read again with each of them."""
    chosen, repeated = set(elements), 0
    is_inside: dict[Any, bool] = {}
    for element in elements:
        parent = element.getparent()
        if parent not in is_inside:
            is_inside[parent] = not chosen.isdisjoint(element.iterancestors())
        if is_inside[parent]:
            repeated += len(etree.tostring(element, with_tail=False))
            check_repeats(repeated, len(elements))

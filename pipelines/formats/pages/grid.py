"""Rows of cells under a header, as CSV files and HTML tables have them."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from operator import itemgetter
from typing import Any

from pipelines.errors import PageError
from pipelines.formats.base import ABSENT, Rows, matching_name
from pipelines.formats.pages.row_limits import CHARACTERS_A_ROW

_NUMBERED = re.compile(r"column_([1-9]\d{0,3})")


def tidy(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").split())


def _spelling(name: str) -> str:
    # A header line is often marked as a comment, and m³ is typed as m3.
    return unicodedata.normalize("NFKC", tidy(name)).lstrip("# ").replace("^", "")


def names_found(cells: Sequence[str], fields: Sequence[str]) -> int:
    """Count the fields that a row of cells names."""
    names = {_spelling(cell).casefold() for cell in cells}
    wanted = [_spelling(name).casefold() for name in fields]
    return sum(
        w in names or ("*" in w and any(fnmatchcase(n, w.replace("[", "[[]")) for n in names)) for w in wanted
    )


def starts_with_number(cell: str) -> bool:
    return cell.lstrip(" +-.")[:1].isdecimal()


def position(header: Sequence[str], name: str) -> int | None:
    """Return the place of a field in a header: by exact name, else ignoring case, by `*`, or as column_N."""
    for spell in (tidy, _spelling, lambda text: _spelling(text).casefold()):
        places = [at for at, cell in enumerate(header) if spell(cell) == spell(name)]
        if len(places) > 1:
            choices = " or ".join(f"column_{at + 1}" for at in places)
            raise PageError(f'the header has "{name}" {len(places)} times. Say which with `from`: {choices}.')
        if places:
            return places[0]
    spellings = [_spelling(cell) for cell in header]
    if match := matching_name(_spelling(name), spellings):
        return spellings.index(match)
    numbered = _NUMBERED.fullmatch(name)
    return int(numbered[1]) - 1 if numbered and int(numbered[1]) <= len(header) else None


@dataclass
class Block:
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)

    @cached_property
    def has_usable_names(self) -> bool:
        """They would be repeated in the record of every rejected row."""
        return (
            len(set(self.header)) == len(self.header)
            and max(map(len, self.header), default=0) <= CHARACTERS_A_ROW
        )

    def cells(self, name: str) -> list[Any]:
        at = position(self.header, name)
        if at is None:
            return [ABSENT] * len(self.rows)
        try:
            return list(map(itemgetter(at), self.rows))
        except IndexError:
            return [row[at] if at < len(row) else ABSENT for row in self.rows]


class Grid(Rows):
    """One or more blocks of rows, each under its own header."""

    has_header = True

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.places: list[int] = []
        self.rejected = {}

    def starts_block(self, cells: list[str], fields: Sequence[str]) -> bool:
        """Take a row as the next header if it is one: joined files repeat theirs, not always alike."""
        header = self.blocks[-1].header
        if list(map(tidy, cells)) == list(map(tidy, header)):
            return True
        found = names_found(cells, fields)
        numbers = [cell for cell in cells if starts_with_number(cell) and cell not in (*header, *fields)]
        if found < 2 or (numbers and found < names_found(header, fields)):
            return False
        self.blocks.append(Block(cells))
        return True

    def add(self, cells: list[str], place: int, problem: str | None = None) -> None:
        block = self.blocks[-1]
        if len(cells) > len(block.header) and any(cell.strip() for cell in cells[len(block.header) :]):
            problem = problem or f"{len(cells)} cells under a header of {len(block.header)}"
        if problem:
            self.rejected[len(self.places)] = problem
        block.rows.append(cells)
        self.places.append(place)

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        return [cell for block in self.blocks for cell in block.cells(field)]

    def raw(self, index: int) -> str:
        for block in self.blocks:
            if index < len(block.rows):
                row = block.rows[index]
                has_names = len(row) <= len(block.header) and block.has_usable_names
                return json.dumps(
                    dict(zip(block.header, row, strict=False)) if has_names else row, ensure_ascii=False
                )
            index -= len(block.rows)
        raise IndexError(index)

    def field_names(self) -> list[str]:
        return list(dict.fromkeys(tidy(name) for block in self.blocks for name in block.header if tidy(name)))

"""What the cells of a table's columns look like, so that a row can be told from a heading or a note."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import zip_longest

Cells = Sequence[str | None]

BLANK, MISSING, TEXT = "blank", "missing", "text"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,:]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?))?"
_DAY = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}[-/](?:\d\d?|q\d)|\d{4}年\d\d?月(?:\d\d?日)?"
    rf"|(?:[a-z]{{3}},? )?(?:\d\d?[-/ ]?{_MONTH}(?:[-/ ]?\d{{2,4}})?|{_MONTH}[-/ ](?:\d\d?,? )?\d{{2,4}})"
)
_KINDS = re.compile(
    rf"(?P<date>(?:{_DAY})(?:[t ,_]+{_CLOCK})?)|(?P<clock>{_CLOCK})"
    r"|(?P<number>[-+−(<>=~'$£€¥ ]{0,4}[.,]?\d[\d.,' \xa0\u202f]*(?:[ed][-+]?\d+)?[ %)$£€*-]{0,3}|0x[\da-f]+)"
    r"|(?P<truth>true|false)"
    r"|(?P<address>https?://\S+|[\w.+-]+@[\w-]+\.[\w.]+|[\da-f]{2,8}(?:[-:][\da-f]{2,12}){4,7})"
    r"|(?P<missing>[-–—?*.]+|#?n/a|(?-i:NA|na|ND|nd|nan|NaN|NAN|-?inf)|null|none|nil|\\n|#[a-z/0]+[!?]"
    r"|n\. ?[abdn]\.?|n/d|b\.?d\.?l\.?|< ?(?:lo[dqr]|m?dl)|not (?:detected|measured|available)|no data)",
    re.IGNORECASE,
)
_LONGEST_VALUE = 200
_DIGITS = re.compile(r"\d+")


def tidy(row: Cells) -> list[str]:
    return [cell.strip() if cell else "" for cell in row]


def filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def extent(row: Cells) -> int:
    """Count the cells up to the last that holds anything."""
    end = len(row)
    while end and not (row[end - 1] or "").strip():
        end -= 1
    return end


def kind_of(cell: str) -> str:
    if cell.isdecimal():
        return "number"
    return BLANK if not cell else TEXT if len(cell) > _LONGEST_VALUE else _short_kind(cell)


@lru_cache(maxsize=4096)
def _short_kind(cell: str) -> str:
    found = _KINDS.fullmatch(cell)
    return found.lastgroup or TEXT if found else TEXT


def is_value(cell: str) -> bool:
    """A number, a date or the like, as opposed to words."""
    return kind_of(cell) not in (BLANK, MISSING, TEXT)


class SampledColumn:
    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = [cell for cell in cells if cell]
        self.kinds = [kind for kind in map(kind_of, self.cells) if kind != MISSING]
        self.words = self.kinds.count(TEXT)
        self.holds_values = 2 * self.words < len(self.kinds)

    def is_used_to(self, kind: str) -> bool:
        return 5 * self.kinds.count(kind) >= max(len(self.kinds), 1)

    def numbers_alike(self, cell: str) -> bool:
        """Whether this is `S1` above `S2` and `S3`."""
        pattern = _DIGITS.sub("0", cell)
        return (
            "0" in pattern
            and len(self.cells) > 1
            and 2 * sum(_DIGITS.sub("0", other) == pattern for other in self.cells) > len(self.cells)
        )


class SampledRows:
    """A sample of a table's data rows, tidied."""

    def __init__(self, rows: Sequence[list[str]]) -> None:
        self.rows = rows
        self.columns = [SampledColumn(cells) for cells in zip_longest(*rows, fillvalue="")]
        self.fill = sorted(map(filled, rows))[len(rows) // 2] if rows else 0

    @cached_property
    def length(self) -> int:
        return usual_length(self.rows)

    @cached_property
    def holds_values(self) -> bool:
        return any(column.holds_values for column in self.columns)

    def misfits(self, row: list[str]) -> int:
        """Count the words that stand in columns of values."""
        return sum(
            column.holds_values and kind_of(cell) == TEXT and cell not in column.cells
            for cell, column in zip(row, self.columns, strict=False)
        )

    def fits(self, row: list[str]) -> int:
        """Count the values that stand among others of their kind."""
        return sum(
            is_value(cell) and column.is_used_to(kind_of(cell))
            for cell, column in zip(row, self.columns, strict=False)
        )


def usual_length(rows: Sequence[Cells]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0

"""What each column looks like, and so how odd a cell would be in it."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from math import inf, log

from pipelines.formats.pages.csv_cutting import Cells

# Oddness is minus the logarithm of a chance. One reading rules another out if that is 20 times less likely.
CLEARLY = 3.0
# In a sample, a cell that may not be whole.
UNKNOWN = "\0"
_RECENT_ROWS, _LONGEST = 30, 200
_NINES = str.maketrans("012345678", "999999999")
_WORDS = re.compile(r"[^\W\d_]++(?: ++[^\W\d_]++)*+")
_NUMBER = re.compile(r" *-?[0-9]{1,30}(?:[.,][0-9]{1,30})? *")
_DIGITS = re.compile("9+")
_READING = re.compile(r"[-+<>$£€(]{0,2}[.,]?9[-+9.,:/ TZeE%)]*")


@lru_cache(maxsize=2**14)
def _forms(cell: str) -> tuple[str, str, str, str]:
    """From fine to coarse: `12.5 kg`, `99.9 a`, `9.9 a`, and whether it is a reading."""
    if not (cell := cell.strip()):
        return "", "", "", ""
    nines = cell.translate(_NINES)
    shape = _WORDS.sub("a", nines)
    return cell, shape, _DIGITS.sub("9", shape), "reading" if _READING.fullmatch(nines) else "text"


def forms_of(cell: str | None) -> tuple[str, str, str, str]:
    return _forms(cell[:_LONGEST] if cell else "")


def kind_of(cell: str | None) -> str:
    return forms_of(cell)[3]


def style_of(cell: str | None) -> str:
    """Tell readings, codes with digits, and words with and without a capital apart."""
    text, shape, _, kind = forms_of(cell)
    if kind != "text":
        return kind
    return "code" if "9" in shape and " " not in text else "small" if text[0].islower() else "capital"


class ColumnLooks:
    def __init__(self, cells: Iterable[str | None]) -> None:
        forms = [forms_of(cell) for cell in cells if cell != UNKNOWN]
        self._seen = [Counter(form[level] for form in forms) for level in range(4)]
        # The share of forms seen only once is the chance that the next is new (Good and Turing).
        self._news = (
            [
                max(0.0, log((len(forms) + 1) / (sum(count == 1 for count in seen.values()) + 0.5)))
                for seen in self._seen
            ]
            if forms
            else [0.0] * 4
        )
        self.new_value, kinds = self._news[0], self._seen[3]
        self.holds_readings = kinds["reading"] > 4 * kinds["text"]
        numbers = [number for cell in self._seen[0] if (number := _number(cell)) is not None]
        low, high = (min(numbers), max(numbers)) if len(numbers) > 2 else (-inf, inf)
        self._near = (low - (high - low) / 2, high + (high - low) / 2)

    def oddness(self, cell: str | None) -> float:
        if cell in self._seen[0]:
            return 0
        forms, total = forms_of(cell), 0.0
        for level, form in enumerate(forms):
            if form in self._seen[level]:
                break
            # Without digits the two shapes are one.
            total += 0 if level == 1 and form == forms[2] and "9" not in form else self._news[level]
        if not forms[0]:
            return min(total, self._news[3], CLEARLY + 1)
        return total + min(self._news[3], CLEARLY + 1) if total and self.is_far(cell) else total

    def is_far(self, cell: str | None) -> bool:
        """Tell whether this is a number well outside the range of the others."""
        return (number := _number(cell)) is not None and not self._near[0] <= number <= self._near[1]

    def times_seen(self, cell: str | None) -> int:
        return self._seen[0][forms_of(cell)[0]]

    def has_shape(self, cell: str | None) -> bool:
        return forms_of(cell)[2] in self._seen[2]

    def has_kind(self, cell: str | None) -> bool:
        return kind_of(cell) in self._seen[3]

    def has_within(self, mark: str) -> bool:
        return any(mark in shape for shape in self._seen[2])


class Looks:
    def __init__(self, sample: Callable[[], Sequence[Cells]], length: int) -> None:
        """`sample` gives rows of `length` cells. A clean file never asks for it."""
        self._sample, self._length = sample, length
        # Ids grow down a file, and readings cross zero.
        self._recent: deque[Cells] = deque(maxlen=_RECENT_ROWS)
        self._lately: dict[int, set[tuple[str, bool]]] = {}

    def remember(self, row: Cells) -> None:
        self._recent.append(row)
        self._lately.clear()

    @cached_property
    def _rows(self) -> Sequence[Cells]:
        return self._sample()

    @cached_property
    def columns(self) -> list[ColumnLooks]:
        return [ColumnLooks(row[at] for row in self._rows) for at in range(self._length)]

    @cached_property
    def styles(self) -> list[set[str]]:
        """Of each column. Rows that may be broken would bear witness for themselves."""
        rows = [row for row in self._rows if UNKNOWN not in row] or self._rows
        return [
            {style_of(row[at]) for row in rows if row[at] != UNKNOWN} - {""} for at in range(self._length)
        ]

    def is_stranger(self, at: int, cell: str | None) -> bool:
        return bool((style := style_of(cell)) and self.styles[at] and style not in self.styles[at])

    def oddness(self, at: int, cell: str | None) -> float:
        column = self.columns[at]
        if (odd := column.oddness(cell)) <= column.new_value:
            return odd
        if at not in self._lately:
            self._lately[at] = {(forms_of(row[at])[1], column.is_far(row[at])) for row in self._recent}
        return column.new_value if (forms_of(cell)[1], column.is_far(cell)) in self._lately[at] else odd

    def of_row(self, cells: Sequence[str | None], first: int = 0) -> float:
        return sum(self.oddness(at, cell) for at, cell in enumerate(cells, first))


def _number(cell: str | None) -> float | None:
    return float(cell.replace(",", ".")) if cell and _NUMBER.fullmatch(cell) else None

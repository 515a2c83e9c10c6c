"""Split what a query matches into cells that do not overlap, by a range or a category."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from crawler.search.model import Interface, Query, Range
from crawler.search.planning.scale import Scale
from crawler.search.planning.transcript import Transcript
from crawler.search.sampling.tally import Tally

Span = tuple[int | None, int | None]

_MOST_PIECES = 6
_SHORT_LIST = 50
_MOST_STEPS = 35
_FILL = 0.55


@dataclass(eq=False)
class Cell:
    query: Query
    # The field by which it was split off, and the share of its parent that it is thought to have.
    name: str = ""
    share: float = 1.0
    spans: dict[str, Span] = field(default_factory=dict)
    # The rows shown before that should lie in it. With `is_shown`, they seem to be all.
    expected: Sequence[int] = ()
    is_shown: bool = False
    # How many times in a row it is what was left after the start of a sorted answer.
    steps: int = 0
    # None until it has been asked.
    children: "list[Cell] | None" = None
    # If it is not split, its rows.
    found: Tally | None = None
    # The guesses that guide the walk: its rows, and those of them in cells still to be asked.
    size: float = 0.0
    unknown: float = 0.0


class Axis:
    """A range of the form, and the columns that may show its value."""

    def __init__(self, name: str, span: Range, transcript: Transcript) -> None:
        self.name, self._transcript, self.scale = name, transcript, Scale.of(span)
        self._values: dict[int, int | None] = {}
        readable = [column for column, cells in transcript.cells.items() if self._suits(cells[:200])]
        self._columns = sorted(
            readable, key=lambda column: (column.lower() not in name.lower(), -len(column))
        )
        read = (
            self.scale.read(cell) for column in self._columns[:1] for cell in transcript.cells[column][:200]
        )
        if span.kind == "int" and not all(each[1] for each in read if each):
            self.scale = Scale.of(Range(span.low, span.high, "float"))
        low, high = self.scale.read(span.minimum), self.scale.read(span.maximum)
        self.declared: Span = (low[0] if low else None, high[0] if high else None)

    def _suits(self, cells: Sequence[str]) -> bool:
        return 2 * sum(self.scale.read(cell) is not None for cell in cells) > sum(map(bool, cells))

    @property
    def is_shown(self) -> bool:
        return bool(self._columns)

    def value(self, row: int) -> int | None:
        if row not in self._values:
            read = self.scale.read(self._transcript.cells[self._columns[0]][row]) if self._columns else None
            self._values[row] = read[0] if read else None
        return self._values[row]

    def reaches(self, rows: Sequence[int]) -> bool:
        """No range finds a row without a value."""
        return bool(rows) and all(self.value(row) is not None for row in rows)

    def inside(self, rows: Sequence[int], span: Span) -> list[int]:
        low, high = -math.inf if span[0] is None else span[0], math.inf if span[1] is None else span[1]
        return [row for row in rows if (value := self.value(row)) is not None and low <= value <= high]

    def doubt_column(self) -> None:
        self._columns, self._values = self._columns[1:], {}

    def bounded(self, query: Query, span: Span, *, is_closed: bool) -> Query:
        widest = (
            (self.scale.extremes if self.scale.dated else (-(10**12), 10**15)) if is_closed else (None, None)
        )
        ends = [
            next((end for end in each if end is not None), None) for each in zip(span, widest, strict=True)
        ]
        return query.with_range(self.name, *(None if end is None else self.scale.write(end) for end in ends))


class Splitter:
    def __init__(self, interface: Interface, transcript: Transcript) -> None:
        self._transcript, self._required = transcript, interface.required
        self.categories = {name: options for name, options in interface.categories.items() if options}
        self.axes = {name: Axis(name, span, transcript) for name, span in interface.ranges.items()}

    def drop(self, name: str) -> None:
        self.axes.pop(name, None)
        self.categories.pop(name, None)

    def open_categories(self, query: Query) -> list[str]:
        """Those that the form requires come first, then the short lists."""
        names = [name for name in self.categories if name not in dict(query.categories)]
        return sorted(names, key=lambda name: (name not in self._required, len(self.categories[name])))

    def split(self, cell: Cell, rows: Sequence[int]) -> list[Cell]:
        """`rows` are what it shows. The list is empty if no field is left."""
        spans = {name: cell.spans.get(name, axis.declared) for name, axis in self.axes.items()}
        axes = [self.axes[name] for name, (low, high) in spans.items() if low is None or low != high]
        axes.sort(key=lambda axis: (not axis.reaches(rows), -len({axis.value(row) for row in rows})))
        names = self.open_categories(cell.query)
        if names and (not rows or not axes or not axes[0].is_shown):
            return self.by_category(cell, names[0], rows)
        for name in () if cell.spans else names:
            is_better = self.is_grouped_by(name, rows) or not axes[0].reaches(rows)
            if is_better and len(self.categories[name]) <= _SHORT_LIST:
                return self.by_category(cell, name, rows)
        for axis in axes:
            if pieces := self._by_range(cell, axis, spans[axis.name], rows):
                return pieces
        return self.by_category(cell, names[0], rows) if names else []

    def _options_of(self, name: str, rows: Sequence[int]) -> list[str] | None:
        """The option of each row, if a column shows it."""
        options = set(self.categories[name])
        columns = ([cells[row] for row in rows] for cells in self._transcript.cells.values())
        fitting = [
            texts
            for texts in columns
            if 2 * sum(text in options and not text.isdecimal() for text in texts) > len(texts)
        ]
        return max(fitting, key=lambda texts: sum(text in options for text in texts), default=None)

    def is_grouped_by(self, name: str, rows: Sequence[int]) -> bool:
        texts = self._options_of(name, rows)
        return (
            texts is not None and sum(a != b for a, b in pairwise(texts)) < len(set(texts)) <= len(rows) / 3
        )

    def is_order_telling(self, rows: Sequence[int]) -> bool:
        """Whether neighbours in an answer are alike, so that its rows say little about the others."""
        for axis in self.axes.values():
            values = [value for row in rows if (value := axis.value(row)) is not None]
            above = [value > sorted(values)[len(values) // 2] for value in values]
            if axis.is_shown and sum(a != b for a, b in pairwise(above)) < len(values) / 3:
                return True
        return any(self.is_grouped_by(name, rows) for name in self.categories)

    def by_category(self, cell: Cell, name: str, rows: Sequence[int]) -> list[Cell]:
        options, texts = self.categories[name], self._options_of(name, rows)
        members: dict[str, list[int]] = {}
        for row, text in zip(rows, texts or (), strict=False):
            members.setdefault(text, []).append(row)
        counts = Counter(len(each) for each in members.values())
        # The options not seen are thought to hold as much as those seen once.
        unseen = 1.0 if not texts or self.is_grouped_by(name, rows) else (counts[1] + 3) / (len(rows) + 3)
        return [
            Cell(
                cell.query.with_category(name, option),
                name,
                unseen / len(options) + (1 - unseen) * len(members.get(option, ())) / max(len(rows), 1),
                cell.spans,
                members.get(option, ()),
            )
            for option in options
        ]

    def _by_range(self, cell: Cell, axis: Axis, span: Span, rows: Sequence[int]) -> list[Cell]:
        values = [value for row in rows if (value := axis.value(row)) is not None]
        ordered, (low, high) = sorted(values), span
        is_sorted = len(values) >= 8 and values in (ordered, ordered[::-1])
        if not values:
            starts = [_beyond(axis.scale, span)]
        elif ordered[0] == ordered[-1]:
            starts = [ordered[0], ordered[0] + 1]
        elif is_sorted:
            reach = 4 * (ordered[-1] - ordered[0])
            rest = (values[-1], high) if values == ordered else (low, values[-1])
            starts = [values[-1] + (values != ordered)]
            # Each step shows a full page. That beats guessing, if the end of the category is in sight.
            if not cell.query.categories or cell.steps >= _MOST_STEPS:
                starts.append(_beyond(axis.scale, rest, reach))
        else:
            count = min(_MOST_PIECES, max(2, math.ceil(cell.size / (_FILL * self._transcript.cap))))
            starts = [ordered[len(ordered) * at // count] for at in range(1, count)]
            starts += [start + 1 for start in starts if ordered.count(start) > len(ordered) / count]
        least, most = axis.scale.extremes
        least, most = least if low is None else low, most if high is None else high
        starts = sorted({start for start in starts if least < start <= most})
        spans = list(zip([low, *starts], [*(start - 1 for start in starts), high], strict=True))
        pieces = []
        for piece in spans if starts else ():
            inside = axis.inside(rows, piece)
            query = axis.bounded(cell.query, piece, is_closed=axis.name in self._required)
            share = 1 / (len(spans) - 1) if is_sorted else (len(inside) + 1) / (len(values) + len(spans))
            is_shown = is_sorted and bool(inside) and not any(axis.value(row) == values[-1] for row in inside)
            bounds = cell.spans | {axis.name: piece}
            pieces.append(Cell(query, axis.name, share, bounds, inside, is_shown, cell.steps + is_sorted))
        return pieces


def _beyond(scale: Scale, span: Span, reach: int = 0) -> int:
    """Where the second piece starts when no rows say: in the middle, or ever further out."""
    low, high = span
    if low is not None and high is not None:
        return (low + high + 1) // 2
    if low is not None:
        return low + max(reach, scale.unit, abs(low - scale.origin) * (1 if reach else 15))
    if high is not None:
        return high - max(reach, scale.unit, abs(high - scale.origin) * (1 if reach else 15))
    return scale.origin

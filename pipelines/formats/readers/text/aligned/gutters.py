"""Columns that stand under one another, found by the places that are blank in every line."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from pipelines.formats.readers.framing.columns import TEXT, is_value, kind_of
from pipelines.formats.readers.text.aligned.words import by_gaps

Span = tuple[int, int]

_WORD = re.compile(r"[^ ]+")


def spans_of(lines: Sequence[str]) -> list[Span]:
    """Return the stretches in which any line has a character."""
    shadow = "".join(" " if set(place) == {" "} else "x" for place in zip_longest(*lines, fillvalue=" "))
    return [word.span() for word in _WORD.finditer(shadow)]


def columns_of(header: str | None, lines: list[str]) -> list[Span]:
    found = [part for span in spans_of([header or "", *lines]) for part in _parted(span, header, lines)]
    has_wide_gaps = any(after[0] - before[1] > 1 for before, after in pairwise(found))
    spans = found[:1]
    for span in found[1:]:
        if _continues(spans[-1], span, header, lines, has_wide_gaps=has_wide_gaps):
            spans[-1] = (spans[-1][0], span[1])
        else:
            spans.append(span)
    return spans


def _parted(span: Span, header: str | None, lines: list[str]) -> list[Span]:
    """A few overlong cells must not join two columns."""
    start, end = span
    cells = [line[start:end].strip() for line in lines]
    if 2 * sum("  " in cell for cell in cells) <= len(cells):
        return [span]

    def crossing(at: int) -> int:
        return sum(
            line[at : at + 2].strip() != "" or not line[start:at].strip() or not line[at:end].strip()
            for line in lines
        )

    free = [at for at in range(start + 1, end - 2) if not (header or "")[at : at + 1].strip()]
    at = min(free, key=crossing, default=None)
    if at is None or 2 * crossing(at) >= len(lines):
        return [span]
    return [*_parted((start, at), header, lines), *_parted((at + 1, end), header, lines)]


def _continues(left: Span, right: Span, header: str | None, lines: list[str], *, has_wide_gaps: bool) -> bool:
    """Whether the blank between two stretches is only a space inside a cell or a heading."""
    pairs = [(line[slice(*left)].strip(), line[slice(*right)].strip()) for line in lines]
    pairs_filled = [pair for pair in pairs if pair[1]]
    is_near = right[0] - left[1] == 1
    is_tail = all(before and kind_of(after) == TEXT for before, after in pairs_filled)
    if header is None:
        is_one_space = all("  " not in line[left[0] : right[1]].strip() for line in lines)
        are_words = is_tail and not any(is_value(before) for before, _ in pairs_filled)
        return (
            is_near
            and is_one_space
            and ((are_words and has_wide_gaps) or (is_tail and len(pairs_filled) < len(pairs)))
        )
    if not header[slice(*right)].strip():
        are_numbers = all(kind_of(cell) == "number" for pair in pairs_filled for cell in pair)
        is_rare = len(pairs_filled) < (len(pairs) if is_tail else len(pairs) / 2)
        return (is_near and not are_numbers) or is_rare
    is_one_heading = is_near and "  " not in header[left[0] : right[1]].strip()
    if is_one_heading and header[slice(*left)].strip():
        used = [line for line, (before, _) in zip(lines, pairs, strict=True) if before]
        # Over cells that are set to the right, the heading ends where they do.
        is_ended = all(line[left[1] - 1 : left[1]].strip() for line in used) and any(
            line[left[0]] == " " for line in (header, *used)
        )
        return not used or not (pairs_filled or is_ended)
    # A heading that is set to the right, over cells of two words.
    return is_near and not header[slice(*left)].strip() and kind_of(" ".join(pairs[0])) == "date"


class GutterCutter:
    def __init__(self, spans: list[Span], sample: list[str]) -> None:
        self._gutters = [(before[1], after[0]) for before, after in pairwise(spans)]
        self._length = spans[-1][0]
        starts = [0, *(start for start, _ in spans[1:])]
        patterns = (
            f"(.{{{low - start}}}) {{{high - low}}}"
            for start, (low, high) in zip(starts, self._gutters, strict=False)
        )
        self._tidy = re.compile(f"{''.join(patterns)}(.*)", re.DOTALL)
        rows = [cells for line in sample if (cells := self._by_place(line))]
        # Where a space shows that a neighbour has run over.
        self._plain = [
            at
            for at, column in enumerate(zip(*rows, strict=True))
            if 5 * sum(" " not in cell and is_value(cell) for cell in column)
            >= 4 * sum(map(bool, column))
            > 0
            and not any(" " in cell and is_value(cell) for cell in column)
        ]

    def __call__(self, line: str) -> list[str] | None:
        cells = self._by_place(line.expandtabs())
        is_sound = cells is not None and not any(" " in cells[at] for at in self._plain)
        if cells and is_sound and not any("  " in cell for cell in cells):
            return cells
        parts = by_gaps(line)
        if len(parts) == len(self._gutters) + 1 and not any(" " in parts[at] for at in self._plain):
            return parts if not (cells and is_sound and "" in cells) else None
        return cells if is_sound else None

    def heading(self, line: str) -> list[str]:
        """Return nothing if the line runs across a gutter."""
        return self._by_place(line.expandtabs()) or []

    def _by_place(self, line: str) -> list[str] | None:
        line = line.ljust(self._length)
        if found := self._tidy.fullmatch(line):
            return [cell.strip() for cell in found.groups()]
        cuts = [0]
        for low, high in self._gutters:
            at = line.find("  ", max(low - 1, 0), high + 1)
            if at < 0 and line.count(" ", low, high) == 1:
                at = line.find(" ", low, high)
            if at < 0:
                return None
            cuts.append(at)
        return [line[start:end].strip() for start, end in pairwise([*cuts, len(line)])]

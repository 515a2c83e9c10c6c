"""Where a table of spaced text starts. Its columns are not known yet, as titles would hide them."""

from pipelines.formats.readers.framing.columns import is_value
from pipelines.formats.readers.text.aligned.rows import COMMENT
from pipelines.formats.readers.text.aligned.words import (
    RULER,
    by_gaps,
    by_words,
    count_values,
    has_gap,
    usual_count,
)

_TYPICAL_LINES = 40


def uncommented(line: str) -> str:
    mark = COMMENT.match(line)
    return " " * mark.end() + line[mark.end() :] if mark else line


class SpacedStart:
    def __init__(self, lines: list[str], places: list[int]) -> None:
        """`places` are the indexes of the lines that are not blank, rulers or comments."""
        self._lines, self._places = lines, places
        typical = [lines[at] for at in places[len(places) // 3 :][:_TYPICAL_LINES]]
        self._words = usual_count(by_words, typical)
        self._values = sorted(map(count_values, typical))[len(typical) // 2]
        self._has_gaps = 2 * sum(map(has_gap, typical)) >= len(typical)

    def find(self) -> tuple[int, int | None]:
        """Return the first line that is shaped like the rows, and a line above it that may name them."""
        lines = self._lines
        top = first = next((at for at in self._places if self._is_row(lines[at])), self._places[0])
        for at in reversed([at for at in self._places if at < first]):
            is_apart = not all(line.strip() for line in lines[at + 1 : top])
            if self._is_setting(lines[at]) or (is_apart and self._is_words(lines[top])):
                break
            if self._is_shaped(lines[at]) and not self._is_title_of(at, top):
                top = at
            elif self._is_words(lines[top]) or not (
                len(by_words(lines[at])) == 1 or self._opens_with_value(at)
            ):
                break
            elif self._opens_with_value(at) and not is_apart:
                top = at
        if not self._values:
            top = next(
                (at for at in self._places[:12] if self._is_underlined(at) and has_gap(lines[at])), top
            )
        return top, None if self._is_words(lines[top]) and self._values else self._heading_above(top)

    def _heading_above(self, top: int) -> int | None:
        lines = self._lines
        above = [at for at in range(top) if lines[at].strip() and not RULER.fullmatch(lines[at])]
        if not above or self._is_setting(lines[at := above[-1]]):
            return None
        if not COMMENT.match(lines[at]):
            return at if self._values else None
        # Units stand under the names.
        counts = {len(by_words(uncommented(line))) for line in lines[max(at - 1, 0) : at + 1]}
        return at - 1 if at and counts == {self._words} and has_gap(lines[at - 1]) else at

    def _is_row(self, line: str) -> bool:
        has_values = 2 * count_values(line) >= self._values + (self._values > 1)
        return has_values and self._is_shaped(line) and not self._is_setting(line)

    def _is_shaped(self, line: str) -> bool:
        return len(by_words(line)) == self._words or (self._has_gaps and has_gap(line))

    def _is_setting(self, line: str) -> bool:
        last = self._lines[self._places[-1]]
        return by_gaps(line)[0].endswith((":", "=")) and not by_gaps(last)[0].endswith((":", "="))

    def _is_title_of(self, at: int, under: int) -> bool:
        upper, lower = self._lines[at], self._lines[under]
        if self._is_underlined(under) and self._is_words(lower):
            return True
        return self._is_words(lower) and len(by_gaps(upper)) < len(by_gaps(lower)) - has_gap(upper)

    def _is_underlined(self, at: int) -> bool:
        return any(map(RULER.fullmatch, self._lines[at + 1 : at + 2]))

    def _opens_with_value(self, at: int) -> bool:
        return any(map(is_value, by_words(self._lines[at])[:1]))

    @staticmethod
    def _is_words(line: str) -> bool:
        return not count_values(line)

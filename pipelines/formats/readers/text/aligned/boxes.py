"""Tables drawn with bars and rulers, as psql, MySQL and Markdown do."""

import re
from collections.abc import Callable
from itertools import pairwise

from pipelines.formats.readers.text.aligned.rows import CutPlan

_BARS = "|│┃║"
_RULER = re.compile(r" *(?=.*[-=─━═]{2})[-=+|:\u2500-\u257f][-=+|: \u2500-\u257f]*")
_BAR = re.compile(rf"(?<!\\)[{_BARS}]")
_JOINT = re.compile(r"[+|\u2502\u2503\u250c-\u254b\u2551-\u256c]")
_SEARCHED_LINES = 40


def plan_of(lines: list[str]) -> CutPlan | None:
    """Return None unless a ruler with joints stands under a line with as many bars."""
    for at, ruler in enumerate(lines[1:_SEARCHED_LINES], 1):
        if _RULER.fullmatch(ruler) and not _RULER.fullmatch(above := lines[at - 1]):
            joints = [joint.start() for joint in _JOINT.finditer(ruler)]
            # Further down, such a line is a row of dashes in a file that bars separate.
            is_first = not any(
                len(_BAR.findall(line)) == len(joints) and not _RULER.fullmatch(line)
                for line in lines[: at - 1]
            )
            if joints and len(_BAR.findall(above)) == len(joints) and is_first:
                box = _Box(ruler, joints)
                if header := box.cut(above):
                    misfit = f"it does not have the {len(header)} cells of the header"
                    rulers = {line for line in lines[: at + 1] if _RULER.fullmatch(line)}
                    return CutPlan(
                        [*header], box.cut, misfit, at - 1, at + 1, _ruler_test(rulers), goes_on=box.goes_on
                    )
    return None


def _ruler_test(known: set[str]) -> Callable[[str], bool]:
    """A row whose cells are dashes has spaces beside its bars, and is data."""
    return lambda line: line in known or (" " not in line.strip() and bool(_RULER.fullmatch(line)))


class _Box:
    def __init__(self, ruler: str, joints: list[int]) -> None:
        self._joints, self._end = joints, len(ruler.rstrip())
        self._is_open_left = bool(ruler[: joints[0]].strip())
        self._is_open_right = bool(ruler[joints[-1] + 1 :].strip())
        self._is_psql = self._is_open_left and "-+-" in ruler

    def goes_on(self, line: str) -> bool:
        """psql puts a plus in the margin of a cell that has more lines."""
        return self._is_psql and (
            line[self._end - 1 :] == "+" or any(line[at - 1 : at + 1] == "+|" for at in self._joints)
        )

    def cut(self, line: str) -> list[str] | None:
        if "\n" in line:
            return self._of_lines(line.splitlines())
        if all(line[at : at + 1] in _BARS and at < len(line) for at in self._joints):
            cells = [line[start + 1 : end] for start, end in pairwise([-1, *self._joints, len(line)])]
        elif len(cells := _BAR.split(line)) != len(self._joints) + 1:
            return None
        if not self._is_open_left and cells.pop(0).strip():
            return None
        if not self._is_open_right and cells and cells.pop().strip():
            return None
        return [cell.strip().replace("\\|", "|") for cell in cells]

    def _of_lines(self, lines: list[str]) -> list[str] | None:
        columns: list[list[str]] = [[] for _ in range(len(self._joints) + 1)]
        is_open = [True] * len(columns)
        for line in lines:
            cells = self.cut(line)
            if cells is None or len(cells) != len(columns):
                return None
            for at, (cell, end) in enumerate(zip(cells, (*self._joints, self._end), strict=True)):
                has_more = line[end - 1 : end] == "+"
                if is_open[at] or cell:
                    columns[at].append(cell[:-1].rstrip() if has_more else cell)
                is_open[at] = has_more
        return ["\n".join(parts) for parts in columns]

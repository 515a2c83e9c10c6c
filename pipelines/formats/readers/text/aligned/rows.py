"""Lines to batches, for the kinds of text whose rows are one line each and are cut by a function."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import polars as pl

from pipelines.formats.readers import framing
from pipelines.formats.readers.framing.columns import is_value
from pipelines.formats.readers.framing.others import Title, tables_among, watched
from pipelines.formats.readers.model import Batch, Hints, Remarks, Table, Unfit
from pipelines.formats.readers.names import column_names

Lines = Callable[[], Iterator[str]]
Cut = Callable[[str], list[str] | None]

COMMENT = re.compile(r"\s*(?:#(?![\dA-Z/]+[!?]|N/A|\w*\d)|//|% )")
_BATCH_CELLS = 200_000


@dataclass(frozen=True)
class CutPlan:
    header: list[str | None]
    # Gives a line's cells, or None if the line does not fit.
    cut: Cut
    misfit: str
    # Indexes of lines. All before `first_row` but the header is set aside.
    header_at: int | None
    first_row: int
    is_ruler: Callable[[str], object] = lambda line: False
    has_comments: bool = False
    # Whether the row goes on in the next line.
    goes_on: Callable[[str], bool] | None = None


def bare(line: str) -> str:
    # DOS ends a file with Ctrl-Z, and a printed report starts its pages with a form feed.
    return line.rstrip("\r\n\x1a").lstrip("\f")


def table_of(name: str, plan: CutPlan, lines: Lines, sample: list[str], hints: Hints) -> Table:
    """`sample` is the first lines, as written."""
    remarks, columns, as_written = Remarks(), column_names(plan.header), hints.as_written
    above = list(map(bare, sample[: plan.first_row]))
    titles = [
        Title(at + 1, line.split(), line)
        for at, line in enumerate(above)
        if at != plan.header_at and not plan.is_ruler(line)
    ]
    others, their_lines = tables_among(titles if hints.header is None else [], plan.header)
    for title in titles:
        if title.line not in their_lines:
            remarks.add("title" if title.cells else "blank", title.line, title.raw)
    header_line = None if plan.header_at is None else above[plan.header_at]
    body = [cells for line in sample[plan.first_row :][:60] if (cells := plan.cut(bare(line)))]

    def batches() -> Iterator[Batch]:
        numbered = _joined(islice(enumerate(lines(), 1), plan.first_row, None), plan)
        kept = _without_footnotes(numbered, plan, body, remarks)
        while chunk := list(islice(kept, _BATCH_CELLS // len(columns) + 1)):
            rows, fitting, unfit = [], [], []
            for number, written in chunk:
                if not (line := bare(written)).strip():
                    remarks.add("blank", number)
                elif line == header_line:
                    remarks.add("header", number, line)
                elif plan.has_comments and _is_comment(line, plan):
                    remarks.add("comment", number, line)
                elif plan.is_ruler(line):
                    continue
                elif (cells := plan.cut(line)) is None:
                    unfit.append(Unfit(number, number + line.count("\n"), plan.misfit, line))
                else:
                    rows.append(cells)
                    fitting.append((number, written))
            by_column = zip(*rows, strict=True) if rows else [()] * len(columns)
            yield Batch(
                pl.DataFrame([pl.Series(*one, pl.String) for one in zip(columns, by_column, strict=True)]),
                pl.Series([number for number, _ in fitting], dtype=pl.Int64),
                unfit=unfit,
                written=pl.Series([text for _, text in fitting], dtype=pl.String) if as_written else None,
            )

    head = "".join(sample[: plan.first_row]) if as_written else ""
    return watched(Table(name, plan.header, columns, batches, remarks, head=head), others)


def _is_comment(line: str, plan: CutPlan) -> bool:
    """A first cell may start with a hash."""
    if not (mark := COMMENT.match(line)):
        return False
    return not (line[mark.end() : mark.end() + 1].isalpha() and any(map(is_value, plan.cut(line) or ())))


def _joined(numbered: Iterator[tuple[int, str]], plan: CutPlan) -> Iterator[tuple[int, str]]:
    for number, line in numbered:
        parts = [line]
        while plan.goes_on and plan.goes_on(bare(parts[-1])) and (following := next(numbered, None)):
            parts.append(following[1])
        yield number, "".join(parts)


def _without_footnotes(
    numbered: Iterable[tuple[int, str]], plan: CutPlan, body: list[list[str]], remarks: Remarks
) -> Iterator[tuple[int, str]]:
    held: deque[tuple[int, str]] = deque()
    for one in numbered:
        held.append(one)
        if len(held) > framing.LAST_ROWS:
            yield held.popleft()
    last = [bare(line) for _, line in held]
    rows = [[] if plan.is_ruler(line) else plan.cut(line) or [line] for line in last]
    end = len(held) - framing.footnotes_of(rows, body, framing.Top(None, 0, plan.header))
    yield from islice(held, end)
    for (number, _), line in zip(islice(held, end, None), last[end:], strict=True):
        if not plan.is_ruler(line):
            remarks.add("footnote" if line.strip() else "blank", number, line)

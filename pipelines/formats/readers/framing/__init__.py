"""Where a table starts and ends among rows of cells: titles, the header and footnotes."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.formats.readers.framing.columns import (
    Cells,
    SampledRows,
    extent,
    tidy,
    usual_length,
)
from pipelines.formats.readers.framing.header import is_header
from pipelines.formats.readers.framing.notes import count_notes, may_be_note
from pipelines.formats.readers.framing.start import SAMPLE_ROWS, TableStart

__all__ = ["FIRST_ROWS", "LAST_ROWS", "Cells", "Top", "footnotes_of", "top_given", "top_of"]

# How many rows `top_of` and `footnotes_of` like to see.
FIRST_ROWS, LAST_ROWS = 400, 60


@dataclass(frozen=True)
class Top:
    # Indexes into the rows given. All before `first_row` but the header is set aside.
    header_at: int | None
    first_row: int
    # As wide as the table. All None if it has no header.
    header: list[str | None]


def top_of(first_rows: Sequence[Cells]) -> Top:
    """Blank rows are among `first_rows`, which may differ in length."""
    places = [at for at, row in enumerate(first_rows) if extent(row)]
    if not places:
        return Top(None, len(first_rows), [])
    rows = [tidy(first_rows[at]) for at in places]
    start = TableStart(rows, places)
    at = start.find()
    if is_header(rows[at], start.body_under(at)):
        return top_given(first_rows, places[at])
    return Top(None, places[at], [None] * _width((), first_rows[places[at] :]))


def top_given(first_rows: Sequence[Cells], header_at: int | None) -> Top:
    """For a header whose index is known. With None there is no header, and no title either."""
    if header_at is None:
        return Top(None, 0, [None] * _width((), first_rows))
    header = first_rows[header_at]
    width = _width(header, first_rows[header_at + 1 :])
    return Top(header_at, header_at + 1, [*header[:width], *[None] * (width - len(header))])


def footnotes_of(last_rows: Sequence[Cells], body: Sequence[Cells], top: Top) -> int:
    """Count the rows at the end of `last_rows` that are no data. `body` is the first data rows."""
    width = len(top.header)
    last = next((row for row in reversed(last_rows) if extent(row)), None)
    if last is None or not may_be_note(tidy(last), width):
        return 0
    sample = [row for row in map(tidy, body[: 2 * SAMPLE_ROWS]) if any(row)]
    if width == 1:
        sample = sample[: (len(sample) + 1) // 2]
    while width > 1 and sample[1:] and may_be_note(sample[-1], width):
        sample.pop()
    return count_notes([tidy(row) for row in last_rows], SampledRows(sample), width)


def _width(header: Cells, rows: Sequence[Cells]) -> int:
    """A stray row that is longer than the others does not widen the table."""
    rows = [row for row in rows if extent(row)]
    longest = max(len(header), usual_length([row for row in rows if len(row) > 1] if not header else rows), 1)
    return max([extent(header), *(extent(row) for row in rows if len(row) <= longest)])

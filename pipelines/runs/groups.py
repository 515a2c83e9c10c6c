"""Which of the waiting pages are cleaned and committed together."""

from collections.abc import Sequence
from itertools import islice, takewhile

from pipelines.pages.page import Page
from pipelines.position.marks import Mark
from pipelines.runs.run import Run

GROUP_ROWS = 40_000

_BYTES_PER_ROW = 400
_ROWS_PER_PAGE = 10
# What one more commit costs, and reading a page apart from its rows.
_ROWS_PER_COMMIT = 2_000
_ROWS_PER_READ = 200

Entry = Page | Mark


def weight(entry: Entry) -> int:
    """What an entry costs to hold, in rows."""
    if not isinstance(entry, Page):
        return 1
    return max(entry.row_count, len(entry.body or b"") // _BYTES_PER_ROW, _ROWS_PER_PAGE)


def next_group(entries: Sequence[Entry], run: Run) -> Sequence[Entry]:
    """Return the first entries, all of one part.

    A known page may be passed over only if no page before it revises one of its rows, which shows once that
    page is committed. So after a page with rows, either the group ends or the known page is read again.
    """
    part, has_rows, read_again = None, False, 0
    for at, page in enumerate(entries):
        if not isinstance(page, Page):
            continue
        if (part := part or page.part) != page.part:
            return entries[:at]
        if page.known and (has_rows or not run.is_still_known(page)):
            if has_rows and (read_again >= GROUP_ROWS or _is_worth_a_commit(entries, at, run)):
                return entries[:at]
            run.read_again(page)
            read_again += weight(page)
        has_rows = has_rows or bool(page.rows)
    return entries


def _is_worth_a_commit(entries: Sequence[Entry], at: int, run: Run) -> bool:
    pages = (entry for entry in islice(entries, at, None) if isinstance(entry, Page))
    known = takewhile(lambda page: page.known and run.is_still_known(page), pages)
    enough = islice(known, _ROWS_PER_COMMIT // _ROWS_PER_READ)
    return sum(_ROWS_PER_READ + page.seen for page in enough) >= _ROWS_PER_COMMIT

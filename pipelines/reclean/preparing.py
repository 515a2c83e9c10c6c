"""A worker's share of a reclean: it reads a partition's pages, and cleans them where it safely can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from pipelines.batches.batch import Batch
from pipelines.batches.cleaner import Carryover, Cleaner
from pipelines.pages.page import Page
from pipelines.pages.portable import packed
from pipelines.reclean.reading import Readers
from pipelines.runs.groups import weight
from pipelines.runs.writer import MOST_WAITING_ROWS
from pipelines.source.model import Source
from pipelines.store.bookkeeping.raw_pages import decompressed


@dataclass(frozen=True)
class Assignment:
    """Pages of one part that follow each other in the log."""

    pages: Sequence[Page]
    may_clean: bool
    is_one_run: bool


@dataclass(frozen=True)
class LogPartition:
    assignments: Sequence[Assignment]
    # By hash, as they are stored.
    bodies: Mapping[str, bytes]


@dataclass(frozen=True)
class Prepared:
    # The assignment's pages, or its first ones. With `batch` they have lost their text.
    pages: Sequence[Page]
    batch: Batch | None = None
    carryover: Carryover | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        pages = self.pages if self.batch else list(map(packed, self.pages))
        return Prepared, (pages, self.batch, self.carryover)


class Preparer:
    def __init__(self, source: Source) -> None:
        self._source, self._readers = source, Readers(source)

    def __call__(self, partition: LogPartition) -> list[Prepared]:
        def body_of(digest: str) -> bytes:
            return decompressed(partition.bodies[digest])

        # Today's source file may find far more rows than were logged.
        room, prepared = MOST_WAITING_ROWS, []
        for assignment in partition.assignments:
            pages: list[Page] = []
            for page in assignment.pages:
                if room > 0:
                    pages.append(self._readers.read(replace(page, notes=[]), body_of))
                    room -= weight(pages[-1])
            is_whole = assignment.may_clean and len(pages) == len(assignment.pages)
            prepared.append((self._cleaned(assignment, pages) if is_whole else None) or Prepared(pages))
        return prepared

    def _cleaned(self, assignment: Assignment, pages: list[Page]) -> Prepared | None:
        """Return None if other pages have a say that `Cleaner.take_over` could not check."""
        part = self._source.each_part[pages[0].part - 1]
        if any(lacks_a_field(page, part) for page in pages):
            return None
        cleaner = Cleaner(part, self._source.rulebook)
        if not (batch := cleaner.clean(pages, may_wait=True)):
            return None
        if batch.in_repeated_hour and (not assignment.is_one_run or any(page.is_top_up for page in pages)):
            return None
        batch.pages = list(map(_without_text, pages))
        return Prepared(batch.pages, batch, cleaner.carryover if assignment.is_one_run else None)


def lacks_a_field(page: Page, part: Source) -> bool:
    """Whether that is drift depends on the pages before it in its own run, as the repeated hour does."""
    if not page.rows:
        return False
    sound = len(page.rows) - len(page.rows.origin.rejected)
    return any(len(at) >= sound and not part.columns[name].optional for name, at in page.rows.absent.items())


def _without_text(page: Page) -> Page:
    page = packed(page)
    page.body = None
    if page.rows is not None:
        page.rows = replace(page.rows, cells=pl.DataFrame())
    return page

"""Cleans and stores the logged pages again, with the result that their runs would have had."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

import polars as pl

from pipelines.batches.batch import Batch
from pipelines.pages.page import Page
from pipelines.position.model import Update
from pipelines.reclean.frozen import TINY_PAGE, Frozen
from pipelines.reclean.pages import LoggedPages
from pipelines.reclean.preparing import lacks_a_field
from pipelines.reclean.stretches import LogEntry, Stretch
from pipelines.rules.applying import BY_RULE
from pipelines.runs.groups import GROUP_ROWS, weight
from pipelines.runs.run import Run
from pipelines.runs.writer import MOST_WAITING_ROWS
from pipelines.source.model import Source
from pipelines.store.reclean.fetch_log import Fate, Fetch

# Storing a group takes about as long as reading this many rows, and opening a page as reading that many.
_GROUP_COST = 5_000
_PAGE_COST = 100


class Replay:
    """A year of cron is half a million runs, so a group holds many where that changes nothing."""

    def __init__(self, run: Run, source: Source, pages: LoggedPages, frozen: Frozen) -> None:
        self._run, self._parts, self._pages, self._frozen = run, source.each_part, pages, frozen
        self._known = run.store.known_pages
        self._group: list[LogEntry] = []
        self._weight = self._read_again = 0
        self._may_revise = False
        # The run whose earlier pages the cleaner has in mind.
        self._cleaners_run: int | None = None
        self._spent: list[str] = []
        # The pages that gave no rows before and give none now, and the first of them.
        self.unreadable, self.first_unreadable = 0, ""

    def play(self, stretches: Iterable[Stretch], on_progress: Callable[[int], None]) -> None:
        on_progress(0)
        for stretch in stretches:
            if not self._store_cleaned(stretch):
                read = {} if stretch.prepared.batch else {page.fetch: page for page in stretch.prepared.pages}
                for entry in stretch.entries:
                    # As a copy, so that the stretch does not hold on to rows that are stored.
                    page = read.pop(entry.fetch.id, None)
                    self._take(replace(entry, page=page or replace(entry.page)), is_read=bool(page))
            on_progress(stretch.entries[-1].number)
        self._flush(may_wait=False)
        for batch in self._frozen.confirmed_cells():
            self._run.store.write(batch, Update())

    def _store_cleaned(self, stretch: Stretch) -> bool:
        """It was cleaned without the pages before it, and is stored only if they would change nothing."""
        entries, batch, carryover = stretch.entries, stretch.prepared.batch, stretch.prepared.carryover
        if not batch:
            return False
        run, part = entries[0].fetch.run, entries[0].page.part
        if self._group:
            last = self._group[-1]
            self._flush(may_wait=(last.fetch.run, last.page.part) == (run, part))
        if self._group:
            return False
        self._have_in_mind(run if carryover else None)
        if carryover and not self._run.cleaners[part - 1].take_over(carryover):
            return False
        self._write(batch, entries)
        self._spent += (request for entry in entries for request in entry.spent)
        self._forget_spent()
        return True

    def _take(self, entry: LogEntry, *, is_read: bool) -> None:
        page = entry.page
        if entry.fetch.fate == Fate.PRUNED:
            self._frozen.stand_in(entry.fetch.id, entry.fetch.part)
            self._add(entry)
            return
        if entry.is_repeat and not is_read:
            page.problem = self._frozen.causes.get(page.request)
            self._recognise(page)
        if not page.known:
            self._pages.add_files(page if is_read else self._pages.read(page), entry.listing)
        if not page.known or page.known.rejected:
            self._add(entry)
        self._spent += entry.spent

    def _recognise(self, page: Page) -> None:
        """A repeat can be skipped once the pages before it are stored, and have revised none of its rows."""
        if not (known := self._known.get(page.request)):
            return
        if self._may_revise:
            self._read_again += max(known.seen, _PAGE_COST)
            if self._read_again >= _GROUP_COST:
                self._flush(may_wait=True)
        page.known = None if self._may_revise else self._known.get(page.request)

    def _add(self, entry: LogEntry) -> None:
        if self._group and self._group[-1].page.part != entry.page.part:
            self._flush(may_wait=False)
        self._group.append(entry)
        self._weight += _weight(entry)
        self._may_revise |= not entry.page.known
        if self._weight >= GROUP_ROWS:
            self._flush(may_wait=self._weight < MOST_WAITING_ROWS)

    def _flush(self, *, may_wait: bool) -> None:
        runs = [list(entries) for _, entries in groupby(self._group, lambda entry: entry.fetch.run)]
        # The first run may have begun in an earlier group, and the last may go on in the next.
        if len(runs) > 1 and runs[0][0].fetch.run == self._cleaners_run:
            self._store_run(runs.pop(0))
        self._store_whole(runs[:-1])
        self._group = runs[-1] if runs and not self._store_run(runs[-1], may_wait=may_wait) else []
        self._weight, self._read_again = sum(map(_weight, self._group)), 0
        self._may_revise = bool(self._group)
        if not self._group:
            self._forget_spent()

    def _forget_spent(self) -> None:
        self._known.keep(dict.fromkeys(self._spent))
        self._spent = []

    def _have_in_mind(self, run: int | None) -> None:
        """None stands for several."""
        if run is None or run != self._cleaners_run:
            self._run.begin_anew()
        self._cleaners_run = run

    def _store_run(self, entries: list[LogEntry], *, may_wait: bool = False) -> bool:
        self._have_in_mind(entries[0].fetch.run)
        batch = self._run.clean([entry.page for entry in entries], may_wait=may_wait)
        if batch:
            self._write(batch, entries)
        return batch is not None

    def _store_whole(self, runs: Sequence[list[LogEntry]]) -> None:
        if len(runs) <= 1:
            for entries in runs:
                self._store_run(entries)
            return
        entries = [entry for run in runs for entry in run]
        if not any(self._lacks_a_field(entry.page) for entry in entries):
            self._have_in_mind(None)
            batch = self._run.clean([entry.page for entry in entries])
            if batch and not batch.in_repeated_hour:
                self._write(batch, entries)
                return
        self._store_whole(runs[: len(runs) // 2])
        self._store_whole(runs[len(runs) // 2 :])

    def _lacks_a_field(self, page: Page) -> bool:
        return lacks_a_field(page, self._parts[page.part - 1])

    def _write(self, batch: Batch, entries: Sequence[LogEntry]) -> None:
        failures = _failures(batch, [entry.fetch.fate == Fate.READ for entry in entries])
        orphans = {at for at, entry in enumerate(entries) if self._needs_lost_page(batch, at, entry.fetch)}
        failures = {at: cause for at, cause in failures.items() if at not in orphans}
        for at, cause in failures.items():
            page, fetch = batch.pages[at], entries[at].fetch
            # Paging ends on a page without rows, and the run made nothing of that.
            if at in batch.drift or (page.problem and fetch.had_problem):
                self.unreadable += 1
                self.first_unreadable = self.first_unreadable or f"{page.url}: {cause}"
        self._run.store.write(self._frozen.completed(batch, failures, orphans), Update())

    def _needs_lost_page(self, batch: Batch, at: int, fetch: Fetch) -> bool:
        """Whether it would be misread, now that a page of its run is pruned."""
        page = batch.pages[at]
        if not (fetch.lacks_neighbour and page.rows and self._frozen.keys_stay):
            return False
        if at in batch.drift:
            return page.row_count < TINY_PAGE and self._lacks_a_field(page)
        return at in batch.in_repeated_hour


def _weight(entry: LogEntry) -> int:
    return entry.frozen_rows or weight(entry.page)


def _failures(batch: Batch, were_read: list[bool]) -> dict[int, str]:
    """Return, for each page that was read and gave no row, the cause."""
    filled = set() if batch.rows is None else set(batch.rows["_page"].unique())
    empty = [
        at for at, page in enumerate(batch.pages) if were_read[at] and not page.known and at not in filled
    ]
    if not empty:
        return {}
    # Rules, and a `range` on a key column, are there to reject rows.
    detail = pl.col("detail")
    faults = batch.rejected.filter(~detail.str.ends_with("is out of range"), ~detail.str.starts_with(BY_RULE))
    causes = dict(faults.unique("_page", keep="first")["_page", "detail"].rows())
    return {
        at: batch.drift.get(at) or batch.pages[at].problem or f"{causes.get(at, 'no row is found')}."
        for at in empty
        if at in causes or not batch.pages[at].row_count
    }

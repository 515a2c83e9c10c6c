"""Cleans and stores the logged pages again, with the result that their runs would have had."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import polars as pl

from pipelines.batches.batch import Batch
from pipelines.pages.page import Page
from pipelines.position.model import Update
from pipelines.reclean.frozen import TINY_PAGE, Frozen
from pipelines.reclean.pages import LoggedPages
from pipelines.rules.applying import BY_RULE
from pipelines.runs.groups import GROUP_ROWS, weight
from pipelines.runs.run import Run
from pipelines.runs.writer import MOST_WAITING_ROWS
from pipelines.source.model import Source
from pipelines.store.reclean.fetch_log import Fate, Fetch

# Storing a group takes about as long as reading this many rows, and opening a page as reading that many.
_GROUP_COST = 5_000
_PAGE_COST = 100


class _Entry(NamedTuple):
    page: Page
    fetch: Fetch
    weight: int


class Replay:
    """A year of cron is half a million runs, so a group holds many where that changes nothing."""

    def __init__(self, run: Run, source: Source, pages: LoggedPages, frozen: Frozen) -> None:
        self._run, self._source, self._pages, self._frozen = run, source, pages, frozen
        self._known = run.store.known_pages
        self._group: list[_Entry] = []
        self._weight = self._read_again = 0
        self._may_revise = False
        # The run whose earlier pages the cleaner has in mind.
        self._cleaners_run: int | None = None
        # By body, the pages that are remembered until it has come for the last time.
        self._recurring: dict[str, set[str]] = {}
        self._spent: list[str] = []
        self.pages = 0
        # The pages that gave no rows before and give none now, and the first of them.
        self.unreadable, self.first_unreadable = 0, ""

    def play(self, log: Iterable[Fetch], on_progress: Callable[[int], None]) -> None:
        for fetch in log:
            self.pages += fetch.fate == Fate.READ
            if fetch.kind == "list":
                self._pages.pass_list(fetch)
            elif fetch.fate == Fate.READ:
                self._take(fetch)
            elif (
                fetch.fate == Fate.PRUNED
                and self._frozen.can_stay
                and (rows := self._frozen.rows_of(fetch.id))
            ):
                part = min(fetch.part, len(self._source.each_part))
                page = Page(fetch.url, part=part, is_top_up=bool(fetch.top_up), fetch=fetch.id)
                self._frozen.stand_in(fetch.id, fetch.part)
                self._add(_Entry(page, fetch, rows))
            on_progress(self.pages)
        self._flush(may_wait=False)
        for batch in self._frozen.confirmed_cells():
            self._run.store.write(batch, Update())

    def _take(self, fetch: Fetch) -> None:
        page = self._pages.page(fetch)
        if not page.problem and (fetch.last > fetch.id or fetch.hash in self._recurring):
            page.request = self._pages.identity(page)
            self._recurring.setdefault(fetch.hash, set()).add(page.request)
            page.problem = self._frozen.causes.get(page.request)
            self._recognise(page)
        if not page.known:
            self._pages.read(page)
        if not page.known or page.known.rejected:
            self._add(_Entry(page, fetch, weight(page)))
        if fetch.last == fetch.id:
            self._spent += self._recurring.pop(fetch.hash, ())

    def _recognise(self, page: Page) -> None:
        """A repeat can be skipped once the pages before it are stored, and have revised none of its rows."""
        if not (known := self._known.get(page.request)):
            return
        if self._may_revise:
            self._read_again += max(known.seen, _PAGE_COST)
            if self._read_again >= _GROUP_COST:
                self._flush(may_wait=True)
        page.known = None if self._may_revise else self._known.get(page.request)

    def _add(self, entry: _Entry) -> None:
        if self._group and self._group[-1].page.part != entry.page.part:
            self._flush(may_wait=False)
        self._group.append(entry)
        self._weight += entry.weight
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
        self._weight, self._read_again = sum(entry.weight for entry in self._group), 0
        self._may_revise = bool(self._group)
        if not self._group:
            self._known.keep(dict.fromkeys(self._spent))
            self._spent = []

    def _store_run(self, entries: list[_Entry], *, may_wait: bool = False) -> bool:
        if entries[0].fetch.run != self._cleaners_run:
            self._run.begin_anew()
            self._cleaners_run = entries[0].fetch.run
        batch = self._run.clean([entry.page for entry in entries], may_wait=may_wait)
        if batch:
            self._write(batch, entries)
        return batch is not None

    def _store_whole(self, runs: Sequence[list[_Entry]]) -> None:
        if len(runs) <= 1:
            for entries in runs:
                self._store_run(entries)
            return
        entries = [entry for run in runs for entry in run]
        if not any(self._lacks_a_field(entry.page) for entry in entries):
            self._run.begin_anew()
            self._cleaners_run = None
            batch = self._run.clean([entry.page for entry in entries])
            if batch and not batch.in_repeated_hour:
                self._write(batch, entries)
                return
        self._store_whole(runs[: len(runs) // 2])
        self._store_whole(runs[len(runs) // 2 :])

    def _lacks_a_field(self, page: Page) -> bool:
        """Whether that is drift depends on the pages before it in its own run, as the repeated hour does."""
        if not page.rows:
            return False
        columns = self._source.each_part[page.part - 1].columns
        sound = len(page.rows) - len(page.rows.origin.rejected)
        return any(len(at) >= sound and not columns[name].optional for name, at in page.rows.absent.items())

    def _write(self, batch: Batch, entries: list[_Entry]) -> None:
        failures = _failures(batch, [entry.fetch.fate == Fate.READ for entry in entries])
        orphans = {at for at, entry in enumerate(entries) if self._needs_lost_page(batch, at, entry)}
        failures = {at: cause for at, cause in failures.items() if at not in orphans}
        for at, cause in failures.items():
            page, fetch, _ = entries[at]
            # Paging ends on a page without rows, and the run made nothing of that.
            if at in batch.drift or (page.problem and fetch.had_problem):
                self.unreadable += 1
                self.first_unreadable = self.first_unreadable or f"{page.url}: {cause}"
        self._run.store.write(self._frozen.completed(batch, failures, orphans), Update())

    def _needs_lost_page(self, batch: Batch, at: int, entry: _Entry) -> bool:
        """Whether it would be misread, now that a page of its run is pruned."""
        if not (entry.fetch.lacks_neighbour and entry.page.rows and self._frozen.keys_stay):
            return False
        if at in batch.drift:
            return entry.page.row_count < TINY_PAGE and self._lacks_a_field(entry.page)
        return at in batch.in_repeated_hour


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

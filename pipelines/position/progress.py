"""Follows pages and marks in the order in which they are stored, and moves the positions with them.

It is the writer's job, since only cleaning shows that a page has drifted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from pipelines.batches.batch import Batch
from pipelines.clock import utc_now
from pipelines.pages.page import Page
from pipelines.position import owing
from pipelines.position.marks import (
    Errand,
    Mark,
    PassEnd,
    PassStart,
    RunEnd,
    RunStart,
    TopUpStep,
    Window,
    WindowEnd,
)
from pipelines.position.model import Failure, Pass, Position, Span, Standing, Update
from pipelines.position.searching import QueryDone, SearchMark, SearchStart, Status
from pipelines.position.tally import Tally
from pipelines.runs.report import Remarks
from pipelines.wording import plural


class Progress:
    def __init__(
        self, positions: dict[str, Position], standing: Standing, run: int, tally: Tally, remarks: Remarks
    ) -> None:
        self._positions, self._standing, self._run = positions, standing, run
        self._tally, self._remarks = tally, remarks
        self._stored = set(positions)
        self._failing = {key for key, at in positions.items() if any(span.failure for span in at.owed)}
        self._start = RunStart("", set(), skips_failed=False)
        self._pass: Pass | None = None
        self._errand: Errand | None = None
        self._changed: dict[str, Position] = {}
        # The window's skipped failures; whether its last page failed; whether any was untried.
        self._skipped: list[Failure] = []
        self._ends_badly = self._is_untried = False
        self._skipped_in_all = 0
        self._skipped_top_up: Failure | None = None
        # What this run has walked of each errand for new rows.
        self._walked: dict[Errand, Span] = {}
        self._search: list[SearchMark] = []
        self._is_searching = False
        # What becomes of the query whose pages are passing, if one of them has failed.
        self._query_status: Status | None = None

    def follow(self, batch: Batch, entries: Sequence[Page | Mark]) -> Update:
        """`entries` are the batch's pages, with the marks between them. Return what to store beside them."""
        self._changed, self._search, numbers = {}, [], iter(range(len(batch.pages)))
        good_rows = self._tally.add(batch)
        for entry in entries:
            if isinstance(entry, Page):
                at = next(numbers)
                self._page(entry, good_rows[at], batch.newest.get(at), at in batch.in_repeated_hour)
            else:
                self._mark(entry)
        return Update(dict(self._worth_storing()), self._standing, self._search)

    def notes(self) -> list[str]:
        skipped = plural(self._skipped_in_all, "failed request")
        table = "gleanery_queries" if self._is_searching else "gleanery_missing_spans"
        return [f"{skipped} skipped: see {table}"] if self._skipped_in_all else []

    def _worth_storing(self) -> Iterator[tuple[str, Position]]:
        for address, position in self._changed.items():
            if not position.is_blank or address in self._stored:
                yield address, position
            if position.is_blank:
                self._stored.discard(address)
                self._positions.pop(address, None)
            else:
                self._stored.add(address)

    def _mark(self, mark: Mark) -> None:
        cut_passes, arguments = self._standing.cut_passes, self._start.arguments
        if isinstance(mark, WindowEnd):
            self._end_window(mark)
        elif isinstance(mark, RunStart):
            self._start = mark
            self._changed |= {address: Position() for address in mark.unlisted}
        elif isinstance(mark, PassStart):
            self._pass = cut_passes[arguments] if mark.is_resumed else Pass(mark.recipe, utc_now())
            cut_passes[arguments] = self._pass
            self._tally.carry(self._pass.rows, self._pass.newest)
        elif isinstance(mark, PassEnd):
            self._pass = None
            cut_passes.pop(arguments, None)
        elif isinstance(mark, RunEnd):
            self._end_run(mark)
        elif isinstance(mark, TopUpStep):
            gaps = [Span(failure=self._skipped_top_up)] if mark.state.skipped_with else []
            self._changed[mark.address] = self._positions[mark.address] = Position(
                gaps=gaps, top_up=mark.state
            )
        elif isinstance(mark, SearchMark):
            self._search.append(self._search_mark(mark))

    def _search_mark(self, mark: SearchMark) -> SearchMark:
        status, self._query_status, self._is_searching = self._query_status, None, True
        if isinstance(mark, SearchStart):
            self._tally.carry(mark.rows_before, None)
        return replace(mark, status=status) if status and isinstance(mark, QueryDone) else mark

    def _position_of(self, errand: Errand) -> Position:
        position = self._changed[errand.address] = self._positions.setdefault(errand.address, Position())
        if errand is not self._errand:
            self._errand, position.arguments = errand, self._start.arguments
            owing.take_on(position, errand)
            self._tally.carry(0, position.newest)
            if self._pass and errand.planned:
                self._pass.address = errand.address
        return position

    def _page(self, page: Page, good_rows: int, newest: datetime | None, needs_neighbours: bool) -> None:
        if not (window := page.window):
            if page.problem and page.is_top_up and self._start.skips_failed and not page.is_untried:
                self._skipped_top_up = Failure(self._run, page.url, page.problem)
                self._skipped_in_all += 1
            elif page.problem and self._is_searching and self._start.skips_failed and not page.is_untried:
                self._query_status = self._query_status or "skipped"
                self._skipped_in_all += 1
            elif page.problem:
                self._query_status = "failed"
                self._remarks.problem(page.problem, page.url)
            return
        position, span = self._position_of(window.errand), window.errand.span
        self._ends_badly = bool(page.problem)
        if page.problem:
            is_same_each_time = window.end is None or page.parent is not None
            self._is_untried |= page.is_untried
            failure = Failure(self._run, page.url, page.problem, span.bookmark)
            self._fail(position, window, failure, page.url if is_same_each_time else None)
        elif page.bookmark and not needs_neighbours:
            span.bookmark = page.bookmark
        if newest and span.end and span.purpose == "new":
            position.newest = max(newest, position.newest or newest)
            if span.silent_from:
                position.owed.append(Span("backfill", span.silent_from, window.start))
                span.silent_from = None
        if self._pass:
            self._pass.touched = utc_now()
            self._pass.pages += not page.is_repeat
            self._pass.rows += good_rows
            self._pass.newest = max(filter(None, (newest, self._pass.newest)), default=None)

    def _fail(
        self, position: Position, window: Window, failure: Failure, same_url: str | None = None
    ) -> None:
        span, is_skipped = window.errand.span, self._start.skips_failed and not self._is_untried
        is_known = owing.is_in_gap(position, window, same_url)
        if is_known or is_skipped:
            self._skipped.append(replace(failure, bookmark=None))
            self._skipped_in_all += 1
        else:
            self._remarks.problem(failure.problem, failure.url)
        # Even a skipped one, since the run may die before the window's end, where the gap is recorded.
        span.trouble = span.trouble or (None if is_known else failure)

    def _end_window(self, end: WindowEnd) -> None:
        window, errand = end.window, end.window.errand
        position, span = self._position_of(errand), errand.span
        self._is_untried |= end.is_untried
        if end.problem:
            span.trouble = span.trouble and replace(span.trouble, bookmark=None)
            self._fail(position, window, Failure(self._run, end.url, end.problem))
        trouble, skipped, may_skip = span.trouble, self._skipped, not self._is_untried
        self._skipped, self._is_untried = [], False
        if trouble and trouble.run == self._run and self._start.skips_failed and may_skip:
            trouble = None
            is_stuck = self._ends_badly and errand.address in self._failing and not errand.is_stepped
            if is_stuck and errand.planned and span.purpose == "new":
                position.skipped_to = window.end
        owing.leave(position, window)
        if trouble:
            failure = replace(trouble, bookmark=None)
            failed = Span(span.purpose, window.start, window.end, trouble.bookmark, failure=failure)
            owing.owe_again(position, failed, self._run, is_stepped=errand.is_stepped)
        elif skipped or not window.bookmark:
            owing.record_gaps(position, window, skipped)
        if window.end and span.purpose == "new":
            self._walked.setdefault(errand, Span(start=window.start, failure=Failure(self._run, end.url, "")))
            self._walked[errand].end = window.end

    def _end_run(self, end: RunEnd) -> None:
        doubt = self._tally.judge(self._remarks, is_backfill=end.is_backfill)
        if doubt and not self._start.skips_failed:
            # The server may have held rows back, and `since` would never ask for them again.
            for errand, walked in self._walked.items():
                assert walked.failure
                walked.failure.problem = doubt
                position = self._changed[errand.address] = self._positions[errand.address]
                owing.owe_again(position, walked, self._run, is_stepped=False)
        if not self._remarks.problems():
            for address in end.retried & self._positions.keys():
                for failure in filter(None, (span.failure for span in self._positions[address].owed)):
                    self._remarks.problem(f"{failure.problem} (in run {failure.run})", failure.url)

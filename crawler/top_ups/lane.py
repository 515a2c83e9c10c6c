"""The pages of one class at one address, taken up where an earlier run left them."""

from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import Any

from crawler.passes.orders import Orders
from crawler.passes.origin import Address, Entries
from crawler.passes.plan import spans_for, windows_of
from crawler.top_ups.server import Budget, ClassServer
from crawler.top_ups.sieve import Sieve, classes_on
from pipelines.pages.page import Page
from pipelines.position.marks import Errand, Pause, TopUpStep, Window
from pipelines.position.model import Position, Span, TopUp
from pipelines.runs.run import Run


class End(Enum):
    RAN_OUT = auto()
    IGNORED = auto()
    FAILED = auto()
    SKIPPED = auto()


@dataclass(frozen=True)
class Outing:
    """What all lanes of a run share."""

    run: Run
    orders: Orders
    budget: Budget
    now: datetime
    # By class, at most so many rows have been added since the table was last counted.
    gains: Counter[Any]
    # The classes of which some top-up has brought a row, new or not.
    sent: set[Any]


class Lane:
    def __init__(self, outing: Outing, server: ClassServer, address: Address, sieve: Sieve) -> None:
        self.server, self._outing, self._address, self._sieve = server, outing, address, sieve
        left = outing.run.top_up_at(address.key)
        self._state = replace(left) if left and not left.is_done else self._fresh(left)
        self._state.run, self._state.skipped_with = outing.run.store.run, None
        self._pages: Entries | None = None
        self.end: End | None = None

    async def step(self) -> Entries:
        """Yield up to one page that is new, and wait until it is stored."""
        if self.server.is_given_up:
            self.end = End.FAILED
            await self.close()
        while not self.end:
            self._pages = self._pages or self._address.walk(self._window())
            page = await anext(self._pages)
            if isinstance(page, Page):
                async with aclosing(self._store(page)) as entries:
                    async for entry in entries:
                        yield entry
            is_last = not isinstance(page, Page) or "last_of" in (page.bookmark or ())
            if self.end or is_last:
                await self.close()
            if is_last and not self.end:
                self._leave_window()
            yield TopUpStep(self._address.key, replace(self._state))
            if not (isinstance(page, Page) and page.is_repeat):
                return
            self._outing.budget.left += 1

    async def close(self) -> None:
        """A later step goes on from the bookmark."""
        pages, self._pages = self._pages, None
        if pages:
            await pages.aclose()

    async def _store(self, page: Page) -> Entries:
        run, server = self._outing.run, self.server
        classes = classes_on(page, server.part)
        passes = self._sieve.passes(page, classes)
        # Its notes would be doubts about `next`, which a class with a single page does not warrant.
        page = replace(page, is_top_up=True, window=None, request=None, notes=[])
        if self._sieve.is_astray(classes, passes):
            page, classes = replace(page, kind="none", rows=None, files={}), Counter()
        before, failures = run.store.counts, run.failed_pages
        yield page
        yield Pause()
        after = run.store.counts
        added = sum(getattr(after, how) - getattr(before, how) for how in ("stored", "revised", "restored"))
        self._outing.gains.update({value: min(rows, added) for value, rows in classes.items()})
        self._outing.sent.update(classes)
        if run.failed_pages > failures:
            self._fail(page)
        elif passes is False:
            server.has_ignored()
            self.end, self._state = End.IGNORED, TopUp(self._state.run, is_done=True)
        else:
            self._state.bookmark = page.bookmark or self._state.bookmark
            if passes:
                server.has_obeyed()

    def _fail(self, page: Page) -> None:
        self.server.has_failed()
        if self._outing.orders.skips_failed and not page.is_untried:
            self.end, self._state.skipped_with = End.SKIPPED, self._outing.orders.recipe
        elif page.parent is None or page.is_untried:
            self.end = End.FAILED
        else:
            # A dead link must not keep every run from the pages after it.
            self._state.bookmark = page.bookmark

    def _fresh(self, done: TopUp | None) -> TopUp:
        """Windows that have been walked are not asked for again, as there may be thousands."""
        part, now = self.server.part, self._outing.now
        span = next(iter(spans_for(part, Position(), now, None)), Span(start=now, end=now))
        start = span.start
        if part.since and part.since.step and start and done and done.end:
            covered = min(done.end, now)
            start = max(start, part.since.floor(covered - min(part.since.lookback, abs(covered - start))))
        return TopUp(start=start, end=span.end, until=span.end)

    def _window(self) -> Window:
        """The newest comes first, since the ordinary pass begins with the oldest."""
        state, since = self._state, self.server.part.since
        start = state.start
        if since and since.step and start and state.until:
            start = state.until - min(2 * since.step.longest, state.until - start)
        errand = Errand(self._address.key, Span(start=start, end=state.until))
        *_, newest = windows_of(errand, since, state.start)
        return replace(newest, bookmark=state.bookmark)

    def _leave_window(self) -> None:
        state, start = self._state, self._window().start
        state.until, state.bookmark, state.is_done = start, None, start == state.start
        self.end = End.RAN_OUT if state.is_done else None

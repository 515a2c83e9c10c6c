"""Decides when a page has finished what a load, a click or a scroll set off."""

import logging
import math
import time
from collections.abc import Callable

from crawler.browser import limits
from crawler.browser.visiting.gate import shown
from crawler.browser.visiting.page import LivePage, State
from pipelines.errors import PageError

logger = logging.getLogger(__name__)

POLL = 0.02
# How many seconds a calm page in this state is given to become a better one.
Patience = Callable[[State], float]


class ErrorStatus(Exception):
    """The top-level document has a status of 400 or more, so there is nothing to wait for."""


class Calm:
    """Tells a page that is done from one that is working, even if it never stands quite still."""

    def __init__(self) -> None:
        self._seen_at = self._worked_at = self._stirred_at = time.monotonic()
        self._grew_at = -math.inf
        self._restless_for = 0.0
        self._most_rows: int | None = None
        self._digest = ""

    def working(self) -> None:
        self._seen_at = self._worked_at = time.monotonic()

    def reached(self, page: LivePage, state: State) -> bool:
        now, traffic = time.monotonic(), page.traffic
        self._worked_at = max(self._worked_at, traffic.last_news)
        self._restless_for += now - self._seen_at
        self._seen_at = now
        if self._most_rows is not None and state.count > self._most_rows:
            self._grew_at = now
            # Rows that keep coming with no new request behind them are a live feed.
            if now - self._worked_at < limits.PATIENCE:
                self._restless_for = 0.0
        self._most_rows = max(state.count, self._most_rows or 0)
        timer_due = state.timer <= limits.LONGEST_TIMER
        if state.digest != self._digest or timer_due or not state.loaded or traffic.polling():
            self._stirred_at = now
        self._digest = state.digest
        if now - self._worked_at < limits.QUIET:
            return False
        quiet = limits.QUIET_WITH_STREAM if traffic.streaming else limits.QUIET
        return now - max(self._stirred_at, self._worked_at) >= quiet or self._restless_for >= limits.RESTLESS

    def still_fetching_rows(self) -> bool:
        return time.monotonic() - min(self._grew_at, self._worked_at) < limits.LONGEST_TIMER


def settle(page: LivePage, patience: Patience, *, first_load: bool = False) -> State:
    """Wait until the page is calm and `patience` has run out, and return its state."""
    traffic, calm = page.traffic, Calm()
    started = time.monotonic()
    outlook: object = None
    calm_since = started
    while True:
        page.check()
        if traffic.status >= 400:
            raise ErrorStatus
        state = page.state()
        overdue = time.monotonic() - started > page.timeout
        if state and state.found and state.count and first_load and page.visit.wait:
            _excuse_long_polls(page, overdue)
        if state is None or not state.parsed or traffic.awaited():
            calm.working()
        elif calm.reached(page, state):
            failure = traffic.failure()
            if outlook != (latest := (state.count, state.button, state.found, failure)):
                outlook, calm_since = latest, time.monotonic()
            wanted = limits.GRACE if failure else patience(state) if state.found else math.inf
            if time.monotonic() - calm_since >= wanted and _nothing_new(page):
                return _checked(page, state)
        if overdue:
            return _at_timeout(page, state, calm)
        page.pause(POLL)


def _nothing_new(page: LivePage) -> bool:
    traffic = page.traffic
    before = traffic.last_news
    page.catch_up()
    return (
        not (traffic.navigating or traffic.awaited() or traffic.status >= 400) and traffic.last_news == before
    )


def _excuse_long_polls(page: LivePage, overdue: bool) -> None:
    """A long poll looks like slow data. Only `wait` can vouch that the page is ready without it."""
    for request in page.traffic.awaited():
        if overdue or time.monotonic() - request.started > limits.PATIENCE:
            logger.warning("Not waiting any longer for %s, since `wait` has matched.", shown(request.url))
            page.traffic.excuse(request)


def _checked(page: LivePage, state: State) -> State:
    if failure := page.traffic.failure():
        raise PageError(f"{failure}, so rows are probably missing.")
    if not state.found:
        raise PageError(f'Nothing matched the `wait` selector "{page.visit.wait}" within {page.timeout:g} s.')
    if page.traffic.other_hosts.hold_more_rows:
        raise PageError("The page could not ask for more rows.")
    return state


def _at_timeout(page: LivePage, state: State | None, calm: Calm) -> State:
    if state is None or not state.parsed:
        raise PageError(f"The page did not load within {page.timeout:g} s.")
    _checked(page, state)
    if unanswered := page.traffic.awaited():
        raise PageError(
            f"The page was still waiting for {shown(unanswered[0].url)} after {page.timeout:g} s."
        )
    if calm.still_fetching_rows():
        raise PageError(f"The page was still fetching more rows after {page.timeout:g} s.")
    return state

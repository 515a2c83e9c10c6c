"""The way through a visit: load, scroll to the end, click, and again."""

import math
import time
from collections.abc import Generator, Iterator
from typing import Any

from crawler.browser import limits
from crawler.browser.model import INVALID_FORM, Snapshot, Stop
from crawler.browser.visiting.page import LivePage, State
from crawler.browser.visiting.settle import ErrorStatus, Patience, settle
from pipelines.errors import PageError


def walk(page: LivePage) -> Iterator[Stop]:
    traffic = page.traffic
    page.load()
    try:
        yield from _pages(page)
    except ErrorStatus:
        if frame := page.run("frame"):
            yield page.stop(frame, last=True)
        else:
            yield Stop(Snapshot(traffic.document_url, "", traffic.status, traffic.headers), "", last=True)
    except PageError as error:
        raise PageError(f"{error} {traffic.other_hosts.advice()}".strip()) from None


def _pages(page: LivePage) -> Iterator[Stop]:
    visit = page.visit
    patience = _submit(page) if visit.filling else _for_rows_and_button(page)
    state: State | None = settle(page, patience, first_load=True)
    if state and not state.count and page.traffic.other_hosts and not visit.filling:
        raise PageError("The page shows no rows.")
    earlier: set[str] = set()
    while state:
        if state.digest in earlier:
            raise PageError(f'Clicking "{visit.click}" came round to an earlier page.')
        earlier.add(state.digest)
        if visit.scroll:
            unscrolled = state.digest
            state = yield from _scroll(page, state)
            if state.digest == unscrolled and not visit.click and page.traffic.other_hosts:
                raise PageError("Scrolling brought no more rows.")
        frame = _read(page, "frame")
        page.traffic.other_hosts.warn()
        yield page.stop(frame, last=not state.button)
        if not state.button:
            return
        if len(earlier) > limits.MAX_CLICKS:
            raise PageError(f'"{visit.click}" was still there after the limit of {limits.MAX_CLICKS} clicks.')
        state = _click(page, frame["digest"])


def _submit(page: LivePage) -> Patience:
    """Send the form, and return how long its answer is waited for."""
    visit = page.visit
    page.visit = visit.before_filling()
    settle(page, lambda state: 0 if state.count else limits.GRACE)
    # Choosing in one list often loads the options of another.
    for is_last in (False, False, True):
        if not (unfilled := _read(page, "fill")):
            break
        if is_last:
            raise PageError(f'The form\'s field "{unfilled}" cannot be given its value.')
        settle(page, lambda _: 0)
    settle(page, lambda _: 0)
    page.visit = visit
    before, sent = page.state(), time.monotonic()
    page.traffic.begin_action(scrolling=False)
    if complaint := page.run("submit"):
        raise PageError(f"{INVALID_FORM} {complaint}")

    def patience(state: State) -> float:
        is_answered = page.traffic.last_news > sent or not before or state.digest != before.digest
        if state.spinner or not is_answered:
            return limits.GRACE
        return _for_button(page, state) if visit.click and state.count else 0

    return patience


def _read(page: LivePage, action: str) -> Any:
    if (result := page.run(action)) is None:
        raise PageError("The page navigated away while it was being read.")
    return result


def _for_rows_and_button(page: LivePage) -> Patience:
    def patience(state: State) -> float:
        for_rows = limits.GRACE if state.spinner or not state.count else 0
        return max(for_rows, _for_button(page, state) if page.visit.click else 0)

    return patience


def _for_button(page: LivePage, state: State) -> float:
    """A button that is gone or disabled may be waiting for something."""
    if state.button:
        return 0
    if state.timer <= limits.PATIENCE or page.traffic.streaming:
        return limits.PATIENCE
    return limits.GRACE if state.spinner else limits.END_GRACE


def _click(page: LivePage, handed_out: str) -> State | None:
    """Return the state of the next page, or None if there is none."""
    page.traffic.begin_action(scrolling=False)
    click = page.run("click")
    if click and not click["done"]:  # a refresh has taken the button since the snapshot, perhaps for a moment
        if not settle(page, lambda state: 0 if state.button else limits.GRACE).button:
            return None
        click = page.run("click")
    before = click["digest"] if click else handed_out

    def patience(state: State) -> float:
        if state.count and state.digest != before:
            return _for_button(page, state)
        return math.inf if state.button or state.spinner else max(limits.GRACE, _for_button(page, state))

    state = settle(page, patience)
    if state.count and state.digest != before:
        return state
    if state.button or state.spinner:
        outcome = "changed nothing" if state.digest == before else "brought no rows"
        raise PageError(f'Clicking "{page.visit.click}" {outcome} within {page.timeout:g} s.')
    # A last page without rows may be a login form or a message, which is for the caller to judge.
    return None if state.digest == before else state


def _scroll(page: LivePage, state: State) -> Generator[Stop, None, State]:
    """Scroll to the end, handing out the page as it was wherever rows have vanished since."""
    action, was_changing = "scrollToTop", False
    page.traffic.past_the_end = None
    for _ in range(limits.MAX_SCROLL_STEPS):
        page.traffic.begin_action(scrolling=True)
        past_the_end = page.traffic.past_the_end
        moved, before = _read(page, action), state
        at_end = action == "scrollDown" and not moved
        state = settle(page, lambda _: 0)
        # Live values always differ after a while, so at the end only a prompt change counts.
        changed = state.digest != before.digest
        if not changed and (at_end or (was_changing and action == "scrollDown")):
            state = settle(page, _for_change(before))
            changed = state.count != before.count or not (at_end or state.digest == before.digest)
        if changed and past_the_end:
            raise PageError(f"{past_the_end} before the end of the list, so rows are probably missing.")
        for frame in _read(page, "vanished"):
            yield page.stop(frame, last=False)
        if at_end and not changed and state.height <= before.height:
            return state
        was_changing = changed or action == "scrollToTop"
        action = "scrollDown"
    raise PageError(f"The page was still growing after the limit of {limits.MAX_SCROLL_STEPS} scroll steps.")


def _for_change(before: State) -> Patience:
    def patience(state: State) -> float:
        return 0 if state.digest != before.digest else limits.GRACE if state.spinner else limits.END_GRACE

    return patience

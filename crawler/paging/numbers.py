"""Paging by a page number or an offset, where only the answers tell where the end is."""

from collections.abc import AsyncGenerator, Hashable

from crawler.calls import Start
from crawler.fetcher import Fetched, Fetcher
from pipelines.formats.html_rows import HtmlDocument
from pipelines.source.sections import Next

_GONE = (404, 410)
_OUT_OF_RANGE = (400, 416, 422)
_SIZE_HINT = "put the number of rows in a full page in `next.size`."


class Counter:
    def __init__(self, paging: Next, start: Start, fetcher: Fetcher) -> None:
        self._paging, self._start, self._fetcher = paging, start, fetcher
        self._fingerprints: list[Hashable] = []
        self._known: set[Hashable] = set()
        self._last: Fetched | None = None
        self._longest = 0

    async def pages(self) -> AsyncGenerator[Fetched]:
        paging, given = self._paging, self._start.first_value() or ""
        number = int(given) if paging.start is None and given.isdecimal() else paging.start
        may_repeat = number is None and paging.step == 1
        if may_repeat and (opening := await self._page_zero()):
            ends = self._accept(opening)
            yield opening
            if ends:
                return
        number, ahead = (1 if may_repeat else number or 0), None
        while True:
            fetched, ahead = ahead or await self._fetch(number), None
            if fetched.page.problem and not fetched.count:
                ahead = await self._fetch(number + self._step()) if self._last else None
                if ahead is None or not ahead.count:
                    if not (ahead and self._is_past_end(fetched) and self._is_past_end(ahead)):
                        yield self._explained(fetched)
                    return
                yield fetched
            elif fetched.count and fetched.fingerprint() in self._known:
                if not may_repeat:
                    if problem := self._repeat_problem(fetched):
                        fetched.fail(problem)
                        yield fetched
                    return
            else:
                ends = self._accept(fetched)
                yield fetched
                if ends:
                    return
            number, may_repeat = number + self._step(), False

    async def _page_zero(self) -> Fetched | None:
        """Some servers count from 0 and some from 1. Without the parameter, both give their first page."""
        if not self._start.has_placeholder and (plain := await self._fetch(None)).count:
            return plain
        zero = await self._fetch(0)
        if zero.count:
            return zero
        if not zero.page.problem or zero.lacks_rows or zero.page.status in (*_GONE, *_OUT_OF_RANGE):
            return None
        zero.page.problem += " If the pages count from 1, add `start: 1` to `next`."
        return zero

    async def _fetch(self, number: int | None) -> Fetched:
        return await self._fetcher.one(self._start.call(number))

    def _accept(self, fetched: Fetched) -> bool:
        """Take note of a page, and tell whether it is the last."""
        step, size = self._paging.step, self._paging.size
        if not fetched.count:
            return not fetched.page.problem
        if self._last and isinstance(step, int) and step > 1 and self._last.count < step:
            fetched.fail(f"`step: {step}` skips rows after a page of {self._last.count}. Write `step: rows`.")
        self._last, self._longest = fetched, max(self._longest, fetched.count)
        self._fingerprints = [*self._fingerprints[-1:], fetched.fingerprint()]
        self._known.add(self._fingerprints[-1])
        return size is not None and fetched.count < size

    def _step(self) -> int:
        step = self._paging.step
        return step if isinstance(step, int) else self._last.count if self._last else 1

    @property
    def _last_was_short(self) -> bool:
        step = self._paging.step
        full = max(self._longest, step if isinstance(step, int) else 0)
        return self._last is not None and self._last.count < full

    def _is_past_end(self, fetched: Fetched) -> bool:
        status = fetched.page.status
        if not fetched.page.problem or status in _GONE:
            return True
        if status in _OUT_OF_RANGE:
            return self._last_was_short
        # A site's own page without its table, as against a page that says "down for maintenance".
        is_usual_page = self._last is not None and _title(self._last) == _title(fetched) is not None
        return status == 200 and fetched.lacks_rows and (self._last_was_short or is_usual_page)

    def _explained(self, failed: Fetched) -> Fetched:
        if (
            self._last
            and not self._paging.size
            and (failed.lacks_rows or failed.page.status in _OUT_OF_RANGE)
        ):
            failed.page.problem = f"{failed.page.problem} If this is past the last page, {_SIZE_HINT}"
        return failed

    def _repeat_problem(self, repeat: Fetched) -> str | None:
        """Asked for a page past the end, some servers give the last or the first one again."""
        if self._last_was_short or (len(self._known) > 1 and repeat.fingerprint() == self._fingerprints[-1]):
            return None
        if len(self._known) > 1:
            return "the pages go in a circle: this one repeats an earlier one."
        cause = f'the rows are the same whatever "{self._paging.param}" is. Check `next.param`.'
        return f"{cause} If there is just one page, {_SIZE_HINT}"


def _title(fetched: Fetched) -> str | None:
    if not isinstance(fetched.document, HtmlDocument):
        return None
    title = fetched.document.find("title")
    return "".join(c for c in title if not c.isdecimal()) if isinstance(title, str) else ""

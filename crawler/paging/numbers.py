"""Paging by a page number or an offset, where only the answers tell where the end is."""

from collections.abc import AsyncGenerator, Callable
from itertools import islice

from crawler.walks.calls import Start
from crawler.walks.fetcher import Fetched, Fetcher
from pipelines.formats.base import Wanted
from pipelines.formats.pages.html_rows import HtmlDocument
from pipelines.formats.pages.json_document import JsonDocument
from pipelines.position.model import Bookmark
from pipelines.source.sections import Next, RowsAt

GONE = (404, 410)
_OUT_OF_RANGE = (400, 416, 422)
_SIZE_HINT = "put the number of rows in a full page in `next.size`."


class Counter:
    """No single answer is taken for the end: a short, empty, missing or repeated page may be a hole."""

    def __init__(self, paging: Next, rows: RowsAt, start: Start, fetcher: Fetcher) -> None:
        self._paging, self._start, self._fetcher = paging, start, fetcher
        self._outer_list = _outer_list(rows)
        self._known: dict[int, None] = {}
        self._last: Fetched | None = None
        # The numbers of rows on the pages before the last.
        self._counts: set[int] = set()

    async def pages(self, place: Bookmark | None = None) -> AsyncGenerator[Fetched]:
        paging, given = self._paging, self._start.first_value() or ""
        number = int(given) if paging.start is None and given.isdecimal() else paging.start
        if place:
            number, self._known, self._counts = (
                place["number"],
                dict.fromkeys(place["known"]),
                set(place["counts"]),
            )
        may_repeat = number is None and paging.step == 1
        if may_repeat and (opening := await self._page_zero()):
            yield self._accepted(opening, None) if opening.count else opening
        number, ahead = (1 if may_repeat else number or 0), None
        while True:
            fetched, ahead = ahead or await self._fetch(number), None
            if self._is_new(fetched):
                yield self._accepted(fetched, number)
            elif not (may_repeat and _has_rows(fetched)):
                if self._is_worth_a_look_past(fetched, number):
                    ahead = await self._fetch(number + self._step())
                if ahead is None or not self._is_new(ahead):
                    if last := self._ending(fetched, ahead or fetched):
                        yield last
                    return
                # It may have been a passing fault.
                if self._is_new(again := await self._fetch(number)):
                    ahead = None
                    yield self._accepted(again, number)
                else:
                    fetched.page.notes += [] if fetched.page.problem else ["paging went past a hole"]
                    yield fetched
            number, may_repeat = number + self._step(), False

    async def _page_zero(self) -> Fetched | None:
        """Some servers count from 0 and some from 1. Without the parameter, both give their first page."""
        if not self._start.has_placeholder and (plain := await self._fetch(None)).count:
            return plain
        zero = await self._fetch(0)
        if _has_rows(zero):
            return zero
        if not zero.page.problem or zero.lacks_rows or zero.page.status in (*GONE, *_OUT_OF_RANGE):
            return None
        if zero.page.status == 500:
            zero.page.problem += " If the pages count from 1, add `start: 1` to `next`."
        return zero

    async def _fetch(self, number: int | None) -> Fetched:
        return await self._fetcher.one(self._start.call(number))

    def _is_new(self, fetched: Fetched) -> bool:
        return _has_rows(fetched) and fetched.fingerprint not in self._known

    def _accepted(self, fetched: Fetched, number: int | None) -> Fetched:
        step, last = self._paging.step, self._last
        if last:
            self._counts.add(last.count)
            if isinstance(step, int) and step > 1 and (items := self._items(last, max)) < step:
                fetched.fail(f"`step: {step}` skips rows after a page of {items}. Write `step: rows`.")
        self._last = fetched
        if self._known:
            # Past the end, a server repeats its first page, or else its last.
            known = list(islice(self._known, 2))
            fetched.place = {"number": number, "known": known, "counts": sorted(self._counts)[-2:]}
        self._known[fetched.fingerprint] = None
        return fetched

    def _step(self) -> int:
        step = self._paging.step
        return step if isinstance(step, int) else self._items(self._last, min) if self._last else 1

    def _items(self, fetched: Fetched, choose: Callable[[int, int], int]) -> int:
        """Where rows are nested, an offset may count them or the items of the outer list."""
        if not (self._outer_list and isinstance(fetched.document, JsonDocument)):
            return fetched.count
        outer = fetched.document.rows(Wanted(self._outer_list, []))
        return choose(fetched.count, len(outer.places) or fetched.count)

    def _is_worth_a_look_past(self, fetched: Fetched, number: int) -> bool:
        if self._last is None:
            return number == 0 and self._paging.step == 1 and not fetched.page.problem
        return not (self._paging.size and self._last_was_short and self._is_past_end(fetched))

    @property
    def _last_was_short(self) -> bool:
        """A short page tells something only if those before it were all full."""
        step = self._paging.step
        full = self._paging.size or max(self._counts, default=step if isinstance(step, int) else 0)
        return self._last is not None and self._last.count < full and self._counts <= {full}

    def _ending(self, fetched: Fetched, ahead: Fetched) -> Fetched | None:
        """Return what there is to record of a page after which no rows came."""
        if _has_rows(fetched):
            if problem := self._repeat_problem(fetched, ahead):
                fetched.fail(problem)
            return fetched if problem else None
        if not (fetched.page.problem and self._last):
            return fetched
        if self._is_past_end(fetched) and self._is_past_end(ahead):
            return None
        if not self._paging.size and (fetched.lacks_rows or fetched.page.status in (*_OUT_OF_RANGE, 500)):
            fetched.page.problem += f" If this is past the last page, {_SIZE_HINT}"
        return fetched

    def _is_past_end(self, fetched: Fetched) -> bool:
        status, size, last = fetched.page.status, self._paging.size, self._last
        if not fetched.page.problem or status in GONE:
            return True
        assert last
        if status == 500:
            return bool(size) and self._last_was_short
        is_short = last.count < size if size else self._last_was_short
        if status in _OUT_OF_RANGE:
            return is_short
        # A site's own page without its table, as against a page that says "down for maintenance".
        is_usual_page = title_of(last) == title_of(fetched) != ""
        return status == 200 and fetched.lacks_rows and (is_short or is_usual_page)

    def _repeat_problem(self, repeat: Fetched, ahead: Fetched) -> str | None:
        """Asked for any page past the end, some servers give the last or the first one again."""
        if self._last_was_short or (not _has_rows(ahead) and self._is_past_end(ahead)):
            return None
        if len(self._known) == 1:
            cause = f'the rows are the same whatever "{self._paging.param}" is. Check `next.param`.'
            return f"{cause} If there is just one page, {_SIZE_HINT}"
        if _has_rows(ahead) and ahead.fingerprint == repeat.fingerprint:
            return None
        return ahead.page.problem or "the pages go in a circle: this one repeats an earlier one."


def _has_rows(fetched: Fetched) -> bool:
    """Past the end, a table often has one malformed row that says "No data"."""
    rows = fetched.page.rows
    return fetched.count > 1 or (fetched.count == 1 and not (rows and rows.origin.rejected))


def _outer_list(rows: RowsAt) -> RowsAt | None:
    outer, _, inner = (rows.zip or rows.path).partition("[]")
    return RowsAt.model_construct(path=outer) if inner else None


def title_of(fetched: Fetched) -> str:
    title = fetched.document.find("title") if isinstance(fetched.document, HtmlDocument) else None
    return "".join(c for c in title if not c.isdecimal()) if isinstance(title, str) else ""

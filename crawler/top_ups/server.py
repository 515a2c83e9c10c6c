"""One part of a source, as top-ups see it: its pages for one class, and whether it is worth asking."""

from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from crawler.passes.origin import Address, Entries
from crawler.top_ups.asking import starts_for
from crawler.top_ups.habits import Habits
from crawler.walks.calls import Call, Start
from crawler.walks.fetcher import Fetched, Fetcher
from crawler.walks.walker import Walker
from crawler.walks.web import Web
from pipelines.position.marks import Window
from pipelines.position.model import Bookmark
from pipelines.source.recipe import digest
from pipelines.source.sections import Expect

# Once may be the fault of one class, which the server spells otherwise.
_IGNORED_IN_A_ROW = 2
_FAILED_IN_A_ROW = 3
_NOT_UNDERSTOOD = (400, 422)
_SPELLING_HINT = "If it spells this class otherwise, or has no such class, say so in `balance.classes`."


@dataclass
class Budget:
    left: int


class ClassServer:
    def __init__(self, web: Web, budget: Budget) -> None:
        self.part, self._web = web.part, web
        self._fetcher = _CountingFetcher(web.walker.fetcher, budget)
        self._ignored = self._failed = 0
        # Fingerprints of the pages that came although another class was asked for.
        self.unfiltered: set[int] = set()

    @property
    def is_given_up(self) -> bool:
        return self._ignored >= _IGNORED_IN_A_ROW or self._failed >= _FAILED_IN_A_ROW

    def has_obeyed(self) -> None:
        self._ignored = self._failed = 0

    def has_ignored(self) -> None:
        self._ignored += 1

    def has_failed(self) -> None:
        self._failed += 1

    def addresses(self, word: str) -> Iterator[Address]:
        ordinary, balance = self._web.walker, self.part.balance
        assert balance
        for start in starts_for(self.part, word, ordinary.secrets):
            key = digest(ordinary.number, start.key, balance.param, word, self.part.since)
            yield Address(key, self._web, partial(self._walk, start))

    def _walk(self, start: Start, window: Window) -> Entries:
        ordinary = self._web.walker
        assert ordinary.habits
        # The server's total may be that of all classes.
        changes = {"next": ordinary.habits.paging_for(start), "expect": Expect.model_construct()}
        part = self.part.model_copy(update=changes)
        walker = replace(ordinary, part=part, fetcher=self._fetcher, details_at_once=1, habits=None)
        return _ClassWalker(**vars(walker), usual=ordinary.habits).walk(start, window)


@dataclass(frozen=True, repr=False)
class _ClassWalker(Walker):
    usual: Habits

    async def _paged(self, start: Start, window: Window, place: Bookmark | None) -> AsyncGenerator[Fetched]:
        is_first = place is None
        async with aclosing(super()._paged(start, window, place)) as pages:
            async for fetched in pages:
                page = fetched.page
                if is_first and page.problem and self.usual.says_none(start, fetched):
                    page.problem, page.kind = None, "none"
                elif is_first and page.problem and page.status in _NOT_UNDERSTOOD:
                    page.problem = f"{page.problem.rstrip('.')}. {_SPELLING_HINT}"
                is_first = False
                yield fetched


class _CountingFetcher(Fetcher):
    """Paging makes requests whose answers are no pages, to find its first and its last."""

    def __init__(self, ordinary: Fetcher, budget: Budget) -> None:
        # It shares the login and the browsers.
        vars(self).update(vars(ordinary))
        self._budget = budget

    async def each(self, call: Call, parent: Mapping[str, Any] | None = None) -> AsyncGenerator[Fetched]:
        async with aclosing(super().each(call, parent)) as pages:
            async for fetched in pages:
                self._budget.left -= 1
                yield fetched

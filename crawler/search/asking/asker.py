"""Turns a query into pages and an answer. It stores nothing."""

import math
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING

import polars as pl
from scrapy.crawler import Crawler

from crawler.paging.totals import totals_after
from crawler.search.asking.empty_pages import Examiner, wording_at
from crawler.search.asking.found_rows import answer_of, cells_of, ids_of, real_rows
from crawler.search.asking.jumps import ShownRows
from crawler.search.asking.no_rows import Meaning
from crawler.search.asking.submitting import OutOfPages, Submitter
from crawler.search.forms.sending import can_write
from crawler.search.model import Answer, Interface, Query
from crawler.walks.fetcher import Fetched
from pipelines.errors import GivenUp, PageError
from pipelines.pages.page import Page
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets

if TYPE_CHECKING:
    from crawler.linked_files.columns import FileColumns


@dataclass
class Asked:
    """Without an answer, the query was refused, failed, ran out of pages, or tells nothing either way."""

    # Those of queries that put an unclear page to the test come first, and one that failed comes last.
    pages: list[Page] = field(default_factory=list)
    answer: Answer | None = None
    is_refused: bool = False
    problem: str | None = None
    is_out_of_pages: bool = False
    # The site showed the page of its only match, and that row is not known.
    has_jumped: bool = False


class Asker:
    examiner: Examiner

    def __init__(
        self, crawler: Crawler, source: Source, secrets: Secrets, files: "FileColumns | None" = None
    ) -> None:
        assert source.search
        self._source, self.limit, self._secrets, self._files = source, source.search.limit, secrets, files
        self._submitter = Submitter(crawler, source, secrets)
        self._longest_page, self._shown, self._jumps = 0, ShownRows(), list[str]()
        if files:
            files.session = self._submitter.fetcher.session

    @property
    def requests(self) -> int:
        """How many result pages have been fetched."""
        return self._submitter.fetcher.results

    @property
    def notes(self) -> list[str]:
        if not self._jumps:
            return []
        times = "once" if len(self._jumps) == 1 else f"{len(self._jumps):,} times"
        jump = f"the site redirected {times} to the page of a single match, like {self._jumps[0]}"
        return [f"{jump}: such a row is missed unless another query lists it"]

    async def open(self) -> Interface:
        """Raises PageError if the page cannot be had, or its form does not fit `search`."""
        await self._submitter.open()
        interface = self._submitter.roles.interface
        self.examiner = Examiner(
            self._source, self._submitter.page.wording, has_keyword=bool(interface.keywords)
        )
        return interface

    async def close(self) -> None:
        if renderer := self._submitter.fetcher.renderer:
            await renderer.close()

    async def ask(self, query: Query, most_pages: int | None = None) -> Asked:
        asked, submitter = Asked(), self._submitter
        submitter.fetcher.most = math.inf if most_pages is None else self.requests + most_pages
        if not (self._source.uses_browser or can_write(submitter.page.form, query.keyword)):
            # The server would look for "&#1234;", and find nothing.
            return asked
        try:
            await self._ask(query, asked)
            if await self._has_fresh_form(asked):
                # A page that is asked for again has not failed.
                asked = Asked(asked.pages[:-1])
                await self._ask(query, asked)
        except OutOfPages:
            return Asked([page for page in asked.pages if real_rows(page.rows)], is_out_of_pages=True)
        except PageError as error:
            pages = asked.pages if asked.problem else [*asked.pages, self.failed_form(error)]
            asked = Asked(pages, problem=asked.problem or str(error))
        for page in asked.pages:
            page.problem = page.problem and self._secrets.hide(page.problem)
        asked.problem = asked.problem and self._secrets.hide(asked.problem)
        return asked

    def failed_form(self, error: PageError) -> Page:
        url, problem = (
            self._secrets.hide_in_url(self._submitter.start.address),
            self._secrets.hide(str(error)),
        )
        return Page(url, kind="none", problem=problem, is_untried=isinstance(error, GivenUp))

    async def _has_fresh_form(self, asked: Asked) -> bool:
        """A site may meet a stale token or session with anything, even with "nothing found"."""
        page, status = self._submitter.page, asked.pages[-1].status
        has_match = asked.has_jumped or (asked.answer and asked.answer.ids)
        if has_match or self._source.uses_browser or status is None:
            return False
        if (
            asked.problem
            and status < HTTPStatus.INTERNAL_SERVER_ERROR
            and status != HTTPStatus.TOO_MANY_REQUESTS
        ):
            await page.reload()
            return True
        return page.has_tokens and not page.is_fresh and await page.reload()

    async def _ask(self, query: Query, asked: Asked) -> None:
        source, frames, ids, totals = self._source, list[pl.DataFrame](), list[str](), list[int]()
        meaning = None
        async with aclosing(self._submitter.pages(query)) as pages:
            async for fetched in pages:
                page, has_rows = fetched.page, bool(real_rows(fetched.page.rows))
                if source.expect.total and (has_rows or not page.rows):
                    totals = totals_after(fetched, source.expect.total, totals)
                asked.pages.append(await self._with_files(fetched) if has_rows else page)
                if not has_rows:
                    meaning = await self.examiner.settle(query, fetched, partial(self._first_page, asked))
                if problem := page.problem or (has_rows and self.examiner.drift(fetched)):
                    asked.problem = problem
                    return
                if not page.rows:
                    break
                cells = cells_of(page.rows, source)
                own = ids_of(cells, source)
                # "Load more" leaves the earlier rows on the page.
                frames, ids = ([cells], own) if own[: len(ids)] == ids else ([*frames, cells], ids + own)
                self._longest_page = max(self._longest_page, len(own))
                if len(ids) >= self.limit:
                    break
        total = max(totals, default=None)
        if frames:
            self.examiner.fruitful = self.examiner.fruitful or query
            cut = meaning is not None and not self._may_end_empty(meaning, frames[-1].height)
            asked.answer = answer_of(pl.concat(frames), ids, source, total, cut=cut)
            self._shown.add(asked.answer)
        elif meaning is Meaning.JUMP:
            asked.answer = self._shown.behind(fetched.final_url, wording_at(fetched), query.keyword)
            asked.has_jumped = not asked.answer
            self._jumps += [self._secrets.hide(page.final_url or "")] * asked.has_jumped
        elif meaning is Meaning.REFUSED:
            asked.is_refused = True
        elif meaning is not Meaning.UNTESTED:
            asked.answer = Answer((), total=total, cut=meaning is Meaning.TOO_MANY)

    def _may_end_empty(self, meaning: Meaning, rows_before: int) -> bool:
        """A full page that links to an empty one is what a search gives that the server has forgotten."""
        is_guessed = bool(self._source.next and self._source.next.counts)
        return meaning is Meaning.NOTHING and (is_guessed or rows_before < self._longest_page)

    async def _with_files(self, fetched: Fetched) -> Page:
        return await self._files.of_web(self._submitter.start, fetched) if self._files else fetched.page

    async def _first_page(self, asked: Asked, query: Query) -> Fetched:
        async with aclosing(self._submitter.pages(query)) as pages:
            fetched = await anext(pages)
        if real_rows(fetched.page.rows):
            asked.pages.insert(0, await self._with_files(fetched))
        return fetched

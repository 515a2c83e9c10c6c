"""Puts a sampler's queries to a form, as a crawl would, and stores nothing."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

import polars as pl
from scrapy import Request, signals
from scrapy.http import Response

from crawler.closing import is_closing
from crawler.search.asking.asker import Asked, Asker
from crawler.search.asking.found_rows import cells_of, ids_of, real_rows
from crawler.search.model import Answer, Interface, Query
from crawler.search.sampling.sampler import Sample, Sampler
from crawler.spider import SourceSpider
from pipelines.batches.cleaner import Cleaner
from pipelines.errors import GivenUp, PageError
from pipelines.items.storing import database_of, run_finished
from pipelines.pages.page import Page
from pipelines.source.folder import Folder
from pipelines.source.recipe import digest

_FORM_TRIES = 3
# An Asker may send so many queries to tell an empty answer from a fault.
_MOST_CHECKS = 6


@dataclass
class FormVisit:
    """Without a sample, there is a problem, or the first answer was the one that the caller knew."""

    interface: Interface | None = None
    sample: Sample | None = None
    # The cleaned rows of the sample, with `_flags`, `_id`, `_weight`, the most `_copies` of each in one
    # answer, and a `_draw` that is the same for the rows of one whole answer.
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    first_answer: str | None = None
    queries: int = 0
    failures: int = 0
    seconds: list[float] = field(default_factory=list)
    states_total: bool = False
    is_encrypted: bool = False
    last_failure: str | None = None
    # What the asking of the form brought to light.
    notes: list[str] = field(default_factory=list)
    # Why it ended early.
    problem: str | None = None


@dataclass(frozen=True)
class _Order:
    queries: int
    seed: int
    known: str | None


class _SampleSpider(SourceSpider):
    order: _Order

    async def start(self) -> AsyncIterator[Page]:
        file = self.source_file
        self._source = (file.with_rules(database_of(self.settings)) if file.source.rules else file).source
        self._visit, self._frames, self._copies = FormVisit(), list[pl.DataFrame](), Counter[str]()
        self._drawn_by: dict[str, int] = {}
        self._longest = 0
        self._asker = Asker(self.crawler, self._source, self.secrets)
        try:
            await self._sample()
        except PageError as error:
            self._visit.problem = self.secrets.hide(str(error))
        finally:
            await self._asker.close()
        self.crawler.signals.send_catch_log(run_finished, report=self._visit)
        # Scrapy wants a generator, and nothing is to be stored.
        return
        yield

    async def _open(self) -> Interface:
        for _ in range(_FORM_TRIES - 1):
            try:
                return await self._asker.open()
            except GivenUp:
                raise
            except PageError:
                await self._back_off()
        return await self._asker.open()

    async def _back_off(self) -> None:
        await asyncio.sleep(self.settings.getfloat("GLEANERY_BACKOFF"))

    async def _sample(self) -> None:
        visit, source, order = self._visit, self._source, self.order
        assert source.search
        visit.interface = await self._open()
        self.crawler.signals.connect(self._time, signals.response_downloaded)
        sampler = Sampler(visit.interface, order.queries, order.seed, source.search.seeds)
        while (query := sampler.next()) and not is_closing(self.crawler):
            asked = await self._ask(query, order.queries - visit.queries)
            if asked.is_out_of_pages:
                break
            if asked.answer:
                if asked.answer.ids and not visit.first_answer:
                    visit.first_answer = digest(query.to_json(), asked.answer.ids, asked.answer.cells)
                    if visit.first_answer == order.known:
                        return
                self._keep(asked.answer, asked.pages)
                sampler.learn(asked.answer)
            elif asked.problem:
                await self._note_failure(asked, sampler)
            else:
                sampler.refused()
            sampler.queries = max(sampler.queries, visit.queries)
        if sampler.has_given_up or (visit.failures and not self._frames):
            visit.problem = visit.last_failure
        if self._frames or not visit.problem:
            visit.sample = sampler.sample()
            visit.rows, visit.notes = self._weighted(visit.sample), self._asker.notes
            if cap := visit.sample.cap:
                visit.notes.append(f"the form seems to stop at {cap:,} rows: check `search.limit` and `next`")

    async def _ask(self, query: Query, left: int) -> Asked:
        """Every request counts as a query, except the further pages of one answer."""
        source, before = self._source, self._asker.requests
        rooms = [source.max_pages - before] if source.max_pages else []
        rooms += [left] if not source.next or left <= _MOST_CHECKS else []
        asked = await self._asker.ask(query, min(rooms, default=None))
        further = [page for page in asked.pages[1:] if page.params == asked.pages[0].params and source.next]
        self._visit.queries += max(0, self._asker.requests - before - len(further))
        return asked

    def _time(self, response: Response, request: Request) -> None:
        if response.status < 300:
            self._visit.seconds.append(request.meta.get("download_latency", 0.0))
            self._visit.is_encrypted = response.url.startswith("https:")

    async def _note_failure(self, asked: Asked, sampler: Sampler) -> None:
        is_untried = any(page.is_untried for page in asked.pages)
        self._visit.failures += 1
        if not (is_untried and self._visit.last_failure):
            self._visit.last_failure = asked.problem
        if sampler.failures_in_a_row and not is_untried:
            await self._back_off()
        sampler.failed()

    def _keep(self, answer: Answer, pages: list[Page]) -> None:
        """Clean the new rows at once, so that no page need be held."""
        source, wanted = self._source, {name for name in answer.ids if name not in self._copies}
        self._visit.states_total |= answer.total is not None
        for page in pages:
            if not (page.rows and wanted):
                continue
            places = zip(ids_of(cells_of(page.rows, source), source), real_rows(page.rows), strict=True)
            fresh = {name: at for name, at in places if name in wanted}
            wanted -= fresh.keys()
            batch = Cleaner(source, source.rulebook).clean([page]) if fresh else None
            if batch and batch.rows is not None:
                ids = pl.DataFrame({"_id": list(fresh), "_index": list(fresh.values())})
                cleaned = batch.rows.join(ids, on="_index").drop("_index", "_page", "_place")
                self._frames.append(cleaned)
        self._longest = max(self._longest, len(answer.ids))
        if len(answer.ids) < self._longest:
            self._drawn_by |= dict.fromkeys(answer.ids, self._visit.queries)
        for name, count in Counter(answer.ids).items():
            self._copies[name] = max(count, self._copies[name])

    def _weighted(self, sample: Sample) -> pl.DataFrame:
        if not (self._frames and sample.weights):
            return pl.DataFrame()
        weights = pl.DataFrame(
            {
                "_id": list(sample.weights),
                "_weight": list(sample.weights.values()),
                "_copies": [self._copies[name] for name in sample.weights],
                "_draw": [self._drawn_by.get(name, -at) for at, name in enumerate(sample.weights)],
            }
        )
        rows = pl.concat(self._frames, how="vertical_relaxed")
        return weights.join(rows, on="_id", maintain_order="left")


def sample_spider_for(
    folder: Folder, name: str, queries: int, seed: int, known: str | None
) -> type[SourceSpider]:
    file, order = folder.load(name), _Order(queries, seed, known)
    file.require_origin()
    return type("SampleSpider", (_SampleSpider,), {"name": name, "source_file": file, "order": order})

"""One run of a source with `search`: it goes on with the last pass, or begins one if that has ended."""

import math
from collections import Counter
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from crawler.passes.orders import Orders
from crawler.passes.origin import Entries
from crawler.search.asking.asker import Asker
from crawler.search.journal import Journal
from crawler.search.model import Interface, Outcome
from crawler.search.planning.graph import Graph
from crawler.search.planning.planner import DEFAULT_COVERAGE, Planner
from pipelines.errors import PageError
from pipelines.pages.page import Page
from pipelines.position.marks import Pause, RunStart
from pipelines.position.searching import SavedSearch, SearchEnd, SearchStart
from pipelines.runs.run import Run
from pipelines.source.load import SourceFile
from pipelines.source.model import Source
from pipelines.source.recipe import digest, page_recipe
from pipelines.source.secrets import Secrets
from pipelines.wording import plural

if TYPE_CHECKING:
    from crawler.linked_files.columns import FileColumns

# Past these, the fault is the site's and not a query's.
_MOST_FAILURES_IN_A_ROW = 5
_MOST_FAILURES = 25
_NO_CHANCE = 3
_PREVIEWED_QUERIES = 20
_LARGEST_GRAPH_BYTES = 20_000_000
_NO_ROWS = "no query showed any row. Check `rows`, or name words that the form finds in `search.seeds`."


class Harvest:
    def __init__(
        self,
        crawler: Crawler,
        file: SourceFile,
        source: Source,
        secrets: Secrets,
        files: "FileColumns | None",
    ) -> None:
        assert source.search
        self._source, self._search = source, source.search
        self._asker, self._journal = Asker(crawler, source, secrets, files), Journal()
        self._graph = _graph_in_file(file, source.search.graph) if source.search.has_graph_file else None
        self._failure: str | None = None
        self._sizes = Counter[int]()

    async def close(self) -> None:
        await self._asker.close()

    async def entries(self, run: Run, orders: Orders) -> Entries:
        saved = run.store.saved_search(run.store.name)
        yield RunStart(orders.arguments, set(), orders.skips_failed)
        try:
            interface = await self._asker.open()
        except PageError as error:
            yield self._asker.failed_form(error)
            return
        recipe = self._recipe(interface, orders)
        done = saved.queries if saved.recipe == recipe else []
        planner = self._planner(interface, self._graph or self._saved_graph(run))
        self._asker.examiner.fruitful = self._journal.replay(done, planner)
        yield SearchStart(recipe, bool(done), sum(step.seen for step in done))
        async with aclosing(self._queries(planner, run, orders)) as entries:
            async for entry in entries:
                yield entry
        # Only cleaning shows whether the last pages have drifted.
        yield Pause()
        yield self._end(planner, run, saved)

    async def page_to_preview(self) -> Page:
        """Return the first page that has rows or a problem."""
        try:
            planner = self._planner(await self._asker.open(), self._graph)
        except PageError as error:
            return self._asker.failed_form(error)
        while (query := planner.next()) and self._asker.requests < _PREVIEWED_QUERIES:
            asked = await self._asker.ask(query, None if self._asker.requests else 1)
            if page := next((page for page in asked.pages if page.rows or page.problem), None):
                return page
            if asked.answer:
                planner.learn(query, asked.answer)
            elif not asked.is_out_of_pages:
                (planner.refused if asked.is_refused else planner.failed)(query)
        return self._asker.failed_form(PageError(_NO_ROWS))

    async def _queries(self, planner: Planner, run: Run, orders: Orders) -> Entries:
        asker, journal = self._asker, self._journal
        in_a_row, is_new = 0, not asker.examiner.fruitful
        while query := planner.next():
            # The first query is asked to its end, or a run might never get past it.
            room = orders.max_pages - asker.requests if orders.max_pages and asker.requests else None
            asker.limit = planner.limit
            asked = await asker.ask(query, room)
            if asked.answer and self._source.next and len(asked.answer.ids) >= asker.limit:
                # Paging stopped here, so this must not pass for whole once a longer answer is seen.
                asked.answer = replace(asked.answer, cut=True)
            for page in asked.pages:
                yield page
            if asked.is_out_of_pages:
                run.remarks.note("reached `max_pages`")
                return
            if asked.answer:
                planner.learn(query, asked.answer)
                self._sizes[len(asked.answer.ids)] += 1
                yield journal.step(query, "answered", asked.answer)
            elif asked.is_refused:
                planner.refused(query)
                yield journal.step(query, "refused")
            else:
                planner.failed(query)
                yield journal.step(query, "failed" if asked.problem else "skipped")
            if is_new and asker.examiner.fruitful:
                # A wrong `type` shows in the first rows, and should cost the site no more.
                is_new = False
                yield Pause()
                if asked.answer and run.failed_pages > in_a_row and not orders.skips_failed:
                    return
            in_a_row = in_a_row + 1 if asked.problem else 0
            self._failure = self._failure or (None if orders.skips_failed else asked.problem)
            is_futile = asked.problem and (asked.pages[-1].is_untried or (is_new and in_a_row > 1))
            if is_futile or in_a_row >= _MOST_FAILURES_IN_A_ROW or run.failed_pages >= _MOST_FAILURES:
                self._failure = asked.problem or "too many pages failed, so the other queries were not asked."
                return

    def _end(self, planner: Planner, run: Run, saved: SavedSearch) -> SearchEnd:
        outcome, graph, remarks = planner.outcome(), planner.graph(), run.remarks
        if self._failure and not remarks.problems():
            remarks.problem(self._failure)
        remarks.note(*self._asker.notes)
        most = max(self._sizes, default=0)
        if (
            0 < most < min(self._search.limit, outcome.rows)
            and most % 5 == 0
            and self._sizes[most] >= _NO_CHANCE
        ):
            remarks.note(f"the form seems to stop at {most:,} rows: check `search.limit` and `next`")
        if planner.limit > self._search.limit:
            remarks.note(
                f"the form showed {planner.limit:,} rows at once, so `search.limit` was raised to that"
            )
        has_ended = outcome.finished and not remarks.problems()
        if has_ended and not outcome.rows:
            remarks.problem(_NO_ROWS)
        is_proved = outcome.proved and has_ended and not run.failed_pages
        coverage = outcome.coverage if is_proved or not outcome.proved else None
        remarks.last_note = said = _told(outcome, coverage, is_proved=is_proved, has_ended=has_ended)
        text = graph.to_json() if graph.texts else None
        # The start of a pass knows less than the end of the one before.
        is_better = has_ended or len(text or "") > len(saved.graph or "")
        return SearchEnd(has_ended, is_proved, coverage, said, text if is_better else None)

    def _planner(self, interface: Interface, graph: Graph | None) -> Planner:
        return Planner(interface, self._search.seeds, graph, self._search.coverage or DEFAULT_COVERAGE)

    def _recipe(self, interface: Interface, orders: Orders) -> str:
        """Other seeds or another goal leave the answers as true as they were."""
        source, search = self._source, self._search
        fields = interface.keywords[:1], sorted(interface.categories), interface.ranges.keys()
        asking = (
            source.url,
            source.params,
            orders.arguments,
            source.next,
            search.limit,
            search.fixed,
            search.empty,
        )
        return digest(page_recipe(source), *asking, source.expect.total, *map(list, fields))

    def _saved_graph(self, run: Run) -> Graph | None:
        if not (name := self._search.graph):
            return None
        with suppress(ValueError):
            return Graph.from_json(run.store.saved_search(name).graph or "")
        run.remarks.note(*[f'"{name}" has saved no graph yet'] * (name != run.store.name))
        return None


def _graph_in_file(file: SourceFile, name: str | None) -> Graph:
    try:
        with (file.folder / (name or "")).open(encoding="utf-8-sig") as opened:
            return Graph.from_json(opened.read(_LARGEST_GRAPH_BYTES))
    except OSError as error:
        raise file.mistake(("search", "graph"), f"{name} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise file.mistake(("search", "graph"), f"{name} is not a saved coverage graph.") from None


def _told(outcome: Outcome, coverage: float | None, *, is_proved: bool, has_ended: bool) -> str:
    queries = f"{outcome.queries:,} {'query' if outcome.queries == 1 else 'queries'}"
    found = f"{plural(outcome.rows, 'row')} from {queries}"
    if is_proved:
        fields = " or ".join(outcome.unchecked)
        assumed = f" (assuming that no row has an empty {fields}, which `expect.total` would check)"
        return f"{found}{assumed if fields else ''}: the harvest is proved complete"
    reason = outcome.reason or "some queries were skipped" if has_ended else "the next run goes on"
    # Rounded down, so that only a proof says 100%.
    share = "unknown" if coverage is None else f"{math.floor(coverage * 1000) / 10:g}%"
    bound = "at most " if outcome.is_ceiling and coverage is not None else ""
    return f"{found} ({reason}): estimated coverage {bound}{share}"

"""Shares a run's budget among the classes: each request goes to the one with the fewest rows."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from typing import Any

from crawler.passes.orders import Orders
from crawler.passes.origin import Entries
from crawler.top_ups.asking import words_for
from crawler.top_ups.demand import Demand
from crawler.top_ups.lane import End, Outing
from crawler.top_ups.server import Budget, ClassServer
from crawler.walks.web import Web
from pipelines.clock import utc_now
from pipelines.errors import StoreError
from pipelines.position.marks import Pause, TopUpStep
from pipelines.position.model import TopUp
from pipelines.runs.census import Census, named
from pipelines.runs.run import Run

_DENIED = "asked for {}, the server sent no row: check its spelling in `balance.classes`"
_CAUSES = {
    End.RAN_OUT: "the source has no more of {}",
    End.IGNORED: "asked for {}, the server sent other rows: check `balance.param` and `balance.classes`",
    End.SKIPPED: "the top-ups of {} are skipped",
}


class Schedule:
    def __init__(self, run: Run, census: Census, orders: Orders, webs: Sequence[Web]) -> None:
        self._run, self._census, self._budget = run, census, Budget(census.balance.max_pages)
        self._outing = Outing(run, orders, self._budget, utc_now().replace(microsecond=0), Counter(), set())
        self._servers = [
            ClassServer(web, self._budget) for web in webs if census.balance.by in web.part.columns
        ]
        self._least = census.balance.min_rows or 0
        self._rows: dict[Any, int] = {}
        self._demands: list[Demand] = []
        self._exhausted: list[Demand] = []

    async def entries(self) -> Entries:
        yield Pause()
        try:
            await self._count()
            self._demands = list(self._short_classes())
            while self._budget.left > 0 and not all(server.is_given_up for server in self._servers):
                if wanting := self._wanting():
                    async with aclosing(self._turn(wanting)) as entries:
                        async for entry in entries:
                            yield entry
                elif self._outing.gains.total():
                    await self._count()
                else:
                    break
        except StoreError as error:
            self._run.remarks.problem(str(error))
        finally:
            for demand in self._demands:
                await demand.close()
        self._explain()

    async def _count(self) -> None:
        """It reads the whole table, so between counts the pages tell what each class has gained at most."""
        self._rows = await asyncio.to_thread(self._census.count)
        self._outing.gains.clear()

    def _rows_of(self, demand: Demand) -> int:
        return self._rows.get(demand.value, 0) + self._outing.gains[demand.value]

    def _wanting(self) -> list[Demand]:
        return [demand for demand in self._demands if self._rows_of(demand) < self._least]

    def _short_classes(self) -> Iterator[Demand]:
        census, unfit = self._census, []
        in_all = sum(rows for value, rows in census.ordinary.items() if value is not None)
        for value in (
            value for value, rows in self._rows.items() if value is not None and rows < self._least
        ):
            usual = census.ordinary.get(value, 0)
            if words := census.declared.get(value, words_for(value)):
                yield Demand(self._outing, self._servers, value, words, (usual + 1) / (in_all - usual + 1))
            elif value not in census.declared:
                unfit.append(value)
        census.notes += [f"{named(unfit)} cannot be asked for without `balance.classes`"] if unfit else []

    async def _turn(self, wanting: list[Demand]) -> Entries:
        # A class that has run dry waits, or the rarest would take each run's budget for nothing.
        demand = min(wanting, key=lambda demand: (demand.dry_in, self._rows_of(demand)))
        was_dry_in, rows = demand.dry_in, self._rows_of(demand)
        if lane := demand.next_lane():
            # Pages that wait for their turn keep their browser, so they take their share at once and leave.
            keeps_browser = lane.server.part.uses_browser
            rest = self._budget.left - (max(self._budget.left // len(wanting), 1) if keeps_browser else 1)
            while self._budget.left > rest and not lane.end and self._rows_of(demand) < self._least:
                async with aclosing(lane.step()) as entries:
                    async for entry in entries:
                        yield entry
            if keeps_browser:
                await lane.close()
            demand.dry_in = 0 if self._rows_of(demand) > rows else demand.dry_in
        if demand.is_exhausted():
            self._demands.remove(demand)
            self._exhausted.append(demand)
        if demand.dry_in != was_dry_in:
            yield TopUpStep(demand.key, TopUp(demand.dry_in))

    def _explain(self) -> None:
        notes, ended = self._census.notes, defaultdict[str, list[Any]](list)
        short = [each for each in (*self._exhausted, *self._demands) if self._rows_of(each) < self._least]
        for end, cause in _CAUSES.items():
            for value in (each.value for each in short if each.has_ended(end)):
                ended[_DENIED if end is End.RAN_OUT and self._is_denied(value) else cause].append(value)
        notes += [cause.format(named(values)) for cause, values in ended.items()]
        if self._budget.left <= 0 and self._wanting():
            notes.append("reached `balance.max_pages`")

    def _is_denied(self, value: Any) -> bool:
        """Whether only ordinary pages have had the class. With `step`, a run asks for only some times."""
        is_stepped = any(server.part.since and server.part.since.step for server in self._servers)
        return bool(self._census.ordinary.get(value)) and value not in self._outing.sent and not is_stepped

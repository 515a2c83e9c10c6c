"""Decides what to ask a form next, and says how complete the harvest is."""

from collections.abc import Sequence

from crawler.search.model import Answer, Interface, Outcome, Query
from crawler.search.planning.campaign import Campaign
from crawler.search.planning.graph import Graph
from crawler.search.planning.transcript import Reply

DEFAULT_COVERAGE = 0.98


class Planner:
    """Gives one query at a time, and the same one again only if its answer contradicts the rows seen.

    The same answers lead to the same queries in any process, so a harvest goes on by replaying them. Cells
    are read only for rows not seen before. `coverage` is the estimate at which keywords stop; at 1 they
    go on until none is left, and a proof is sought however many queries it takes.
    """

    def __init__(
        self,
        interface: Interface,
        seeds: Sequence[str] = (),
        graph: Graph | None = None,
        coverage: float = DEFAULT_COVERAGE,
    ) -> None:
        self._campaign = Campaign(interface, seeds, graph, coverage)
        self._plan = self._campaign.run()
        self._query: Query | None = next(self._plan, None)

    def next(self) -> Query | None:
        """The query to ask, until it is answered. None when the harvest is over."""
        return self._query

    def learn(self, query: Query, answer: Answer) -> None:
        """Take an answer, also to a query that was not proposed."""
        self._record(query, self._campaign.transcript.read(answer))

    def refused(self, query: Query) -> None:
        """The form itself rejected the query."""
        self._record(query, Reply(refused=True))

    def failed(self, query: Query) -> None:
        """The query could not be asked. That says nothing about the form, but rules out a proof."""
        self._record(query, Reply(failed=True))

    def outcome(self) -> Outcome:
        return self._campaign.outcome(finished=self._query is None)

    @property
    def limit(self) -> int:
        """The declared limit, or the longest answer if that is longer."""
        return self._campaign.transcript.limit

    def graph(self) -> Graph:
        return self._campaign.graph()

    def _record(self, query: Query, reply: Reply) -> None:
        self._campaign.transcript.record(query, reply)
        if query == self._query:
            self._query = next(self._plan, None)

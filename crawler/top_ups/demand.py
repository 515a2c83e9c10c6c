"""One class that has too few rows, and the addresses at which it is asked for in turn."""

from collections import deque
from collections.abc import Iterator, Sequence

from crawler.passes.origin import Address
from crawler.top_ups.lane import End, Lane, Outing
from crawler.top_ups.server import ClassServer
from crawler.top_ups.sieve import Sieve
from pipelines.source.balance import Class
from pipelines.source.recipe import digest


class Demand:
    def __init__(
        self,
        outing: Outing,
        servers: Sequence[ClassServer],
        value: Class,
        words: Sequence[str],
        usual_odds: float,
    ) -> None:
        self.value, self.key = value, digest("class", value)
        self._outing, self._servers, self._words, self._usual_odds = outing, servers, words, usual_odds
        left = outing.run.top_up_at(self.key)
        # The run in which it last had no address left to go on with, or 0 if it has gained rows since.
        self.dry_in = left.run if left else 0
        self._ends: set[End] = set()
        self._open: deque[Lane] = deque()
        self._done_before: list[tuple[int, ClassServer, Address]] = []
        self._unopened = self._unfinished()
        self._upcoming: tuple[ClassServer, Address] | None = None
        self._is_exhausted = False

    def next_lane(self) -> Lane | None:
        """Every address gives a page before any gives a second, so the rows are not all of one device."""
        if self.is_exhausted():
            return None
        if self._upcoming:
            (server, address), self._upcoming = self._upcoming, None
            sieve = Sieve(self.value, self._usual_odds, server.unfiltered)
            self._open.append(Lane(self._outing, server, address, sieve))
        else:
            self._open.rotate(-1)
        return self._open[-1]

    def is_exhausted(self) -> bool:
        """Whether this run has nowhere left to ask."""
        self._ends |= {lane.end for lane in self._open if lane.end}
        self._open = deque(lane for lane in self._open if not lane.end)
        if not self._has_lanes():
            self.dry_in = self._outing.run.store.run
            # The source may have gained rows since.
            self._unopened, self._done_before = _longest_ago(self._done_before), []
            self._is_exhausted = not self._has_lanes()
        return self._is_exhausted

    def has_ended(self, how: End) -> bool:
        if how is End.RAN_OUT:
            is_whole = self._is_exhausted and not any(server.is_given_up for server in self._servers)
            return is_whole and self._ends <= {how}
        return how in self._ends

    async def close(self) -> None:
        for lane in self._open:
            await lane.close()

    def _has_lanes(self) -> bool:
        if not self._upcoming or self._upcoming[0].is_given_up:
            self._upcoming = next((each for each in self._unopened if not each[0].is_given_up), None)
        return bool(self._upcoming or self._open)

    def _unfinished(self) -> Iterator[tuple[ClassServer, Address]]:
        begun: list[tuple[int, ClassServer, Address]] = []
        for server, address in self._addresses():
            left = self._outing.run.top_up_at(address.key)
            if left is None:
                yield server, address
            elif left.skipped_with == self._outing.orders.recipe:
                self._ends.add(End.SKIPPED)
            else:
                (self._done_before if left.is_done else begun).append((left.run, server, address))
        yield from _longest_ago(begun)

    def _addresses(self) -> Iterator[tuple[ClassServer, Address]]:
        for server in self._servers:
            for address in (address for word in self._words for address in server.addresses(word)):
                if server.is_given_up:
                    break
                yield server, address


def _longest_ago(asked: list[tuple[int, ClassServer, Address]]) -> Iterator[tuple[ClassServer, Address]]:
    return ((server, address) for _, server, address in sorted(asked, key=lambda each: each[0]))

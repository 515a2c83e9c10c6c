"""Harvest one query's matches by adding keywords to it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from crawler.search.model import Query
from crawler.search.planning.graph import joined
from crawler.search.planning.guesses import OPENERS, beginnings, endings
from crawler.search.planning.partition import Partition
from crawler.search.planning.sightings import Sightings, padded
from crawler.search.planning.transcript import Plan

_PATIENCE = 200
_SAMPLES = 2
_SLACK_FOR_PRECEDENT = 3
_IDLE_TERMS = 3
_MOSTLY = 0.7
_WORTH_DIVIDING, _LAST_RESORT = 0.4, 0.05

Divide = Callable[[Query], Plan[Partition]]


class Enough(Protocol):
    def __call__(self, slack: float = 1) -> bool:
        """Whether at most `slack` times as many rows seem to be missing as may be."""


class Keywords(Sightings):
    """Asks next the term that promises the most new rows.

    Rows that have been seen only once resemble those not seen at all, so a term promises about as many
    new rows as it has of these, but no more than fit beside the rows that it is known to match.
    """

    def harvest(self, enough: Enough, divide: Divide | None = None) -> Plan[None]:
        """Ask until there is enough, turning to ever less likely terms as the better ones run dry."""
        for seed in self.field.seeds:
            yield from self._ask(seed)
        yield from self._pursue(self._promise, lambda: len(self._history) >= 10 or enough())
        # The commonest terms show rows that share no rarer one, which the estimate must know of.
        for _ in range(0 if self._sample else _SAMPLES):
            if common := self._best(self._known):
                yield from self._ask(common)
        if divide:
            yield from self._exhaust(divide, _WORTH_DIVIDING)
        if self._precedent:
            # The last stretch goes by its own rows, so that it ends where it would without a graph.
            yield from self._pursue(self._promise, lambda: enough(_SLACK_FOR_PRECEDENT))
            self._precedent = self._graph = None
        yield from self._pursue(self._promise, enough)
        if divide and not enough():
            yield from self._exhaust(divide, _LAST_RESORT)
        if self._is_one_sided or self.matching.way == "start" or not enough():
            yield from self._guess()
        yield from self._pursue(self._promise, enough)
        if not enough():
            rows = list(self.terms_of)
            self._index(replace(self.matching, wide=True))
            self.add(rows)
        yield from self._pursue(self._promise, enough)
        yield from self._pursue(lambda: self._promise().clip(0) + self._known / np.float32(1e6), enough)

    def finish(self) -> Plan[None]:
        """Look for the last rows, which have no term that the others suggest."""
        yield from self.recheck(times=2)
        texts = [self.field.text(row, self.matching.columns) for row in self.terms_of]

        def overflows(term: str) -> bool:
            reply = self.transcript.replies.get(self.base.with_keyword(term))
            return reply is not None and reply.size >= self.transcript.cap

        for term in endings(texts, overflows) if self.matching.way == "substring" else ():
            if self._is_worth_asking(term):
                yield from self._ask(term)
                rows = self.transcript.replies[self.base.with_keyword(term)].rows
                if not all(
                    self.matching.finds(term, self.field.text(row, self.matching.columns)) for row in rows
                ):
                    # The form looks for each word on its own.
                    break
        yield from self.recheck(times=4)

    def go_on(self, enough: Callable[[], bool]) -> Plan[None]:
        yield from self._pursue(self._promise, enough)

    def _exhaust(self, divide: Divide, least_new: float) -> Plan[None]:
        """Divide overflowing terms by the other fields, while that share of their rows is undivided."""
        tried = set(self._divided)
        idle = 0
        while idle < _IDLE_TERMS:
            done = set(chain(*self._divided.values()))
            left = joined(terms for row, terms in self.terms_of.items() if row not in done)
            counts = np.bincount(left, minlength=len(self._known)) * (self._known >= self.transcript.cap / 2)
            counts = counts * (counts >= least_new * self._known)
            terms = (self._vocabulary.terms[at] for at in np.argsort(-counts, kind="stable") if counts[at])
            usable = (term for term in terms if term not in self._whole and self._is_worth_asking(term))
            if (term := next((term for term in usable if term not in tried), None)) is None:
                return
            tried.add(term)
            yield from self._ask(term)
            query = self.base.with_keyword(term)
            shown = self.transcript.replies[query].rows
            if term in self._whole or len(set(shown) - done) < least_new * len(shown):
                idle += 1
                continue
            start = len(self.transcript.order)
            parts = yield from divide(query)
            rows = {
                row for asked in self.transcript.order[start:] for row in self.transcript.replies[asked].rows
            }
            self.add(sorted(rows))
            if len(parts.placed) < _MOSTLY * len(rows.union(shown)):
                return
            self._settle(term, sorted(parts.placed))
            if not parts.open and parts.placed.issuperset(shown):
                self._whole.add(term)
            idle = 0

    def _guess(self) -> Plan[None]:
        def overflows(term: str) -> bool:
            reply = self.transcript.replies.get(self.base.with_keyword(term))
            if reply is None or not (reply.more or reply.size >= self.transcript.cap):
                return False
            # Some forms show everything for a keyword that matches nothing.
            return bool(self._known[self._vocabulary.numbers[term]] > len(reply.rows) / 2)

        texts = [self.field.text(row, self.matching.columns) for row in islice(self.terms_of, 1000)]
        terms = beginnings(texts, self.matching.way, self._vocabulary.numbers, overflows)
        for term in chain(() if self._sample else OPENERS, terms):
            if self._is_worth_asking(term):
                yield from self._ask(term)

    def _pursue(self, promise: Callable[[], NDArray[np.float32]], enough: Callable[[], bool]) -> Plan[None]:
        barren = 0
        while barren < _PATIENCE and not enough() and (term := self._best(promise())):
            rows = len(self.terms_of)
            yield from self._ask(term)
            barren = 0 if len(self.terms_of) > rows else barren + 1

    def recheck(self, times: int) -> Plan[None]:
        """Ask until each known row has been in so many whole answers: a hidden one would be too."""
        counts: dict[int, int] = {}
        wanting = np.zeros(0, np.float32)
        read = 0
        while True:
            wanting = padded(wanting, len(self._known))
            fresh = list(self.terms_of)[len(counts) :]
            counts |= dict.fromkeys(fresh, 0)
            np.add.at(wanting, joined(self.terms_of[row] for row in fresh), np.float32(1))
            for asked in self._history[read:]:
                rows = [row for row in asked.rows if counts[row] < times] if asked.whole else []
                counts.update((row, counts[row] + 1) for row in rows)
                done = joined(self.terms_of[row] for row in rows if counts[row] == times)
                np.subtract.at(wanting, done, np.float32(1))
            read = len(self._history)
            fits = (self._known < self.transcript.cap) & (self._known > 1)
            term = self._best(wanting * fits * (1 - self._known / (2 * self.transcript.cap)))
            if term is None:
                return
            yield from self._ask(term)

    def _ask(self, term: str) -> Plan[None]:
        number = self._vocabulary.numbers.get(term)
        is_known = number is not None and self._known[number] > 0
        yield from self.transcript.ask(self.base.with_keyword(term), expected=int(is_known))
        self._catch_up()

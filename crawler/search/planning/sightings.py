"""What keywords have shown of one query's matches, and what that says about the rest."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from crawler.search.model import Query
from crawler.search.planning.estimate import TermAnswer, hidden_rows
from crawler.search.planning.graph import Graph, Numbers, Vocabulary, joined
from crawler.search.planning.guesses import is_alphabetical
from crawler.search.planning.matching import KeywordField
from crawler.search.planning.precedent import Precedent
from crawler.search.planning.terms import Matching, is_unspaced

_ESTIMATE_AGAIN = 1.04
# Beside a saved graph, rows seen once count for less, and the graph already foresees what will not fit.
_OWN_WEIGHT, _ROOM_WITH_PRECEDENT = np.float32(0.4), np.float32(2.5)


class Sightings:
    """Counts, for each term, the rows known to hold it and those of them that were seen only once."""

    def __init__(self, field: KeywordField, matching: Matching, base: Query, graph: Graph | None) -> None:
        self.field, self.transcript, self.base = field, field.transcript, base
        self._graph = graph
        self._sample = self.transcript.replies[base].rows
        # Without a fair first answer, the rows seen need not resemble the others.
        texts = [field.text(row, matching.columns) for row in self._sample]
        self._is_one_sided = not texts or is_alphabetical(texts)
        self._divided: dict[str, list[int]] = {}
        self._index(matching)

    def _index(self, matching: Matching) -> None:
        self.matching = matching
        self.terms_of: dict[int, Numbers] = {}
        self._vocabulary = Vocabulary()
        self._sightings: dict[int, int] = {}
        self._history: list[TermAnswer] = []
        self._whole: set[str] = set()
        self._shortest = self.field.shortest
        self._estimate: tuple[int, float | None] = (-1, None)
        self._precedent = None
        if self._graph and self._graph.texts:
            rows = [self._number(text) for text in self._graph.texts]
            self._precedent = Precedent(rows, len(self._vocabulary))
        # For each term: the rows known to hold it, those of them seen once, and whether it may be asked.
        self._known, self._once, self._open = (np.zeros(0, np.float32) for _ in range(3))
        self._grow()
        self._read = 0
        self._catch_up()
        for term, placed in self._divided.items():
            self._settle(term, placed)

    def _catch_up(self) -> None:
        for query in self.transcript.order[self._read :]:
            if query == self.base:
                self.add(self.transcript.replies[query].rows)
            elif (query.categories, query.ranges) == (self.base.categories, self.base.ranges):
                self._learn(query.keyword)
        self._read = len(self.transcript.order)

    def add(self, rows: Iterable[int]) -> None:
        """Take in rows that match the base query, however they were found."""
        fresh = [row for row in rows if row not in self.terms_of]
        for row in fresh:
            self.terms_of[row] = self._number(self.field.text(row, self.matching.columns))
            self._sightings[row] = 1
        self._grow()
        terms = joined(self.terms_of[row] for row in fresh)
        np.add.at(self._known, terms, np.float32(1))
        np.add.at(self._once, terms, np.float32(1))

    def hidden(self, fresh: bool = True) -> float | None:
        """About how many matches of the base query have not been seen. None if nothing tells.

        A fresh estimate is not kept, so that asking for one does not change the plan.
        """
        if not fresh:
            if len(self._history) > self._estimate[0] * _ESTIMATE_AGAIN:
                self._estimate = len(self._history), self.hidden()
            return self._estimate[1]
        own = self._promise()
        if self._precedent:
            own /= _OWN_WEIGHT
        best = self._best(own)
        level = float(own[self._vocabulary.numbers[best]]) if best else 1
        has_many_terms = self.matching.way == "substring"
        estimate = hidden_rows(
            self.terms_of, self._sightings, self._history, self._sample, level, has_many_terms
        )
        return None if estimate is None or self._is_blind() else estimate

    def has_blind_spots(self) -> bool:
        """Whether a row can share no term with the others, so that nothing leads to it or counts it."""
        if self.matching.way in ("word", "exact"):
            return True
        texts = [self.field.text(row, self.matching.columns) for row in islice(self.terms_of, 20)]
        is_narrow = self.matching.way != "substring" or self.field.shortest > 1
        return is_narrow and sum(map(is_unspaced, texts)) > len(texts) / 2

    def _is_blind(self) -> bool:
        """Whether whole groups of rows may have left no trace. Letters reach across all groups."""
        way = self.matching.way
        if way == "substring":
            return self.has_blind_spots() and not self._sample
        cut = [(len(asked.rows), self._known[asked.term]) for asked in self._history if not asked.whole]
        cut += [(len(self._sample), len(self.terms_of))] if self._sample else []
        if sum(known < 1.1 * shown for shown, known in cut) > len(cut) / 2:
            return True
        if not self._is_one_sided:
            return False
        texts = [self.field.text(row, self.matching.columns) for row in self.terms_of]
        if way == "start":
            return self.field.shortest > 1 or is_unspaced(texts[0])
        alike = sum(text[:4] == texts[0][:4] for text in texts)
        return way == "exact" or alike > len(texts) / 2

    def _settle(self, term: str, rows: list[int]) -> None:
        """Rows that dividing found say nothing about those still hidden, so none counts as seen once."""
        self.add(rows)
        once = [row for row in rows if self._sightings[row] == 1]
        np.subtract.at(self._once, joined(self.terms_of[row] for row in once), np.float32(1))
        self._sightings |= dict.fromkeys(once, 2)
        self._divided[term] = rows
        self._history.append(TermAnswer(self._term(term), rows, True, len(rows), (), 0))

    def rechecked(self) -> float:
        """The share of rows that whole answers showed, not counting terms that only they suggested."""
        rows = {row for asked in self._history if asked.whole and len(asked.rows) > 1 for row in asked.rows}
        return len(rows) / max(1, len(self.terms_of))

    def _promise(self) -> NDArray[np.float32]:
        room: NDArray[np.float32] = self.transcript.cap - self._known
        expected = self._once
        if self._precedent:
            expected = expected * _OWN_WEIGHT
            room *= _ROOM_WITH_PRECEDENT
            self._precedent.adjust(expected, self.transcript.cap)
        np.minimum(expected, room, out=room)
        return room

    def _best(self, promise: NDArray[np.floating]) -> str | None:
        scores = promise * self._open
        while len(scores) and scores[best := int(scores.argmax())] > 0:
            term = self._vocabulary.terms[best]
            if self._is_worth_asking(term):
                return term
            scores[best] = self._open[best] = 0
        return None

    def _is_worth_asking(self, term: str) -> bool:
        return len(term) >= self.field.shortest and self._whole.isdisjoint(self.matching.broader(term))

    def _learn(self, term: str) -> None:
        reply = self.transcript.replies[self.base.with_keyword(term)]
        number = self._term(term)
        self._open[number] = 0
        known, once = int(self._known[number]), float(self._once[number])
        if self._precedent:
            once += self._precedent.expects(number) / float(_OWN_WEIGHT)
        old = [row for row in reply.rows if row in self.terms_of]
        again = [row for row in old if self._sightings[row] == 1]
        for row in old:
            self._sightings[row] += 1
        np.subtract.at(self._once, joined(self.terms_of[row] for row in again), np.float32(1))
        self.add(reply.rows)
        # An answer that lacks known matches is not whole, whatever its length.
        whole = self.transcript.is_whole(reply) and len(old) >= 0.9 * known and bool(reply.size or not known)
        holding = self._known[number] - known + min(known, len(old))
        if reply.refused or (known and not reply.failed and (reply.size or not reply.more)):
            self.field.note(term, heeded=bool(reply.size) and holding >= len(reply.rows) / 2)
        if whole and reply.size:
            self._whole.add(term)
        if reply.size:
            fresh = len(reply.rows) - len(old)
            self._history.append(
                TermAnswer(number, reply.rows, whole, once, old if len(old) == 1 else again, fresh)
            )
        if self._precedent and reply.size:
            self._precedent.play(number, reply.size, whole)

    def _term(self, term: str) -> int:
        number = int(self._vocabulary.number([term])[0])
        self._grow()
        return number

    def _number(self, text: str) -> Numbers:
        return self._vocabulary.number(self.matching.terms(text, self._shortest))

    def _grow(self) -> None:
        if len(self._vocabulary) > len(self._known):
            size = len(self._vocabulary) * 5 // 4
            self._known, self._once = padded(self._known, size), padded(self._once, size)
            self._open = padded(self._open, size, 1)


def padded(values: NDArray[np.float32], size: int, filling: int = 0) -> NDArray[np.float32]:
    return np.concatenate([values, np.full(size - len(values), filling, np.float32)])

"""A random walk from rows to their keywords, and from those to more rows.

Each row shares out one unit among its keywords. Keywords are drawn with known chances, so the shares that
come back, divided by those chances, add up to the number of rows (the weight share method). Most of a unit
goes to keywords whose matches should just fit under the limit, as the order of results cannot affect those.
"""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from random import Random

from crawler.search.model import Query
from crawler.search.planning.matching import KeywordField
from crawler.search.planning.terms import Matching
from crawler.search.planning.transcript import Plan, Reply
from crawler.search.sampling.keyword_pool import Pool, chances_of
from crawler.search.sampling.recapture import Expansion, Marks
from crawler.search.sampling.tally import Tally, is_whole, systematic

_CORPUS = 8000
# The best keyword fills this share of the limit.
_FILL = 0.8
# Rows from the top of long answers would draw the walk towards the start of the order.
_FROM_TOPS, _LEAST_CORPUS = 0.3, 300
# What an overflowing keyword hides is inferred, and a result order can mislead that by about this share.
_HIDDEN_DOUBT = 0.15
# Some rows have no keyword in the pool.
_UNREACHED_DOUBT = 0.015


@dataclass
class _Round:
    # The rows that have a keyword with a whole answer. They need no estimate.
    settled: frozenset[int]
    seen: int
    # By keyword, the chance that it had, and the shares of the rows that it showed.
    draws: dict[str, tuple[float, dict[int, float]]] = field(default_factory=dict)
    planned: int = 0


class KeywordWalk:
    def __init__(self, box: KeywordField, matching: Matching, base: Query, random: Random) -> None:
        self._box, self._matching, self._base, self._random = box, matching, base, random
        self._transcript = box.transcript
        self._terms: dict[int, list[str]] = {}
        self._whole: dict[str, Reply] = {}
        self._overflowing: dict[str, Reply] = {}
        self._useless: set[str] = set()
        self._settled: set[int] = set()
        self._marks = Marks()
        self._rounds: list[_Round] = []
        for query, reply in self._transcript.replies.items():
            if query.with_keyword("") == base:
                self._note(query.keyword, reply)
        self.size = 4.0 * len(self._terms)

    def walk(self, queries: int) -> Plan[None]:
        """Ask so many queries, or fewer if they would find nothing new."""
        last, idle = self._transcript.queries + queries, 0
        while (left := last - self._transcript.queries) > 0 and idle < 2:
            count = min(4 * 2 ** len(self._rounds), max(8, queries // 6))
            before = len(self._terms)
            yield from self._round(left if left < 1.5 * count else count)
            self.size = max(self.tally().size, len(self._terms))
            is_drained = len(self._terms) == before and self.size < 1.005 * before
            idle = idle + 1 if is_drained or left == last - self._transcript.queries else 0

    def _note(self, term: str, reply: Reply, corpus: Container[int] = (), chance: float = 1) -> None:
        for row in reply.rows:
            if row not in self._terms:
                text = self._box.text(row, self._matching.columns)
                self._terms[row] = self._matching.terms(text, self._box.shortest)
        if not term:
            return
        # It was taken from a row, so an answer without it is a stop word's, or one of too short a keyword.
        is_heeded = 2 * sum(term in self._terms[row] for row in reply.rows) > len(reply.rows)
        if not reply.failed:
            self._box.note(term, is_heeded)
        if not is_heeded:
            self._useless.add(term)
        elif is_whole(reply, self._transcript):
            self._whole[term] = reply
            rows = [row for row in reply.rows if term in self._terms[row]]
            self._settled.update(rows)
            # The row that led to the keyword is no chance find.
            lead = self._random.choice([row for row in rows if row in corpus] or rows)
            self._marks.add({row: self._terms[row] for row in rows if row != lead}, chance)
        else:
            self._overflowing[term] = reply

    def _round(self, count: int) -> Plan[None]:
        corpus = {row: self._terms[row] for row in self._corpus()}
        pool = Pool(corpus, _FILL * self._transcript.cap * len(corpus) / max(self.size, 1), self._is_open)
        now = _Round(frozenset(self._settled), len(self._terms))
        known = [term for term in self._overflowing if term in pool.appeal]
        masses = {term: mass for term, mass in pool.masses().items() if term not in self._overflowing}
        chances = chances_of(masses, count)
        drawn = systematic(chances, self._random)[:count]
        now.planned = len(drawn)
        self._random.shuffle(drawn)
        self._rounds.append(now)
        for term in [*known, *drawn]:
            reply = yield from self._transcript.ask(self._base.with_keyword(term))
            if term not in self._overflowing:
                self._note(term, reply, corpus, chances[term])
            if term not in self._useless:
                shown = (row for row in reply.rows if row not in now.settled and term in self._terms[row])
                shares = {row: pool.share(row, self._terms[row], term) for row in shown}
                now.draws[term] = chances.get(term, 1.0), shares

    def _corpus(self) -> list[int]:
        rows, others = sorted(self._settled), [row for row in self._terms if row not in self._settled]
        wanted = max(_LEAST_CORPUS - len(rows), int(_FROM_TOPS * len(rows)))
        rows += self._random.sample(others, min(len(others), wanted))
        enough = min(_CORPUS, max(_CORPUS // 4, round(20 * self.size / self._transcript.cap)))
        return self._random.sample(rows, min(len(rows), enough))

    def _is_open(self, term: str) -> bool:
        if len(term) < self._box.shortest or term in self._useless or term in self._whole:
            return False
        return self._whole.keys().isdisjoint(self._matching.broader(term))

    def tally(self) -> Tally:
        expansions = {term: self._marks.expansion(term, reply) for term, reply in self._overflowing.items()}
        parts = [self._tally_of(now, expansions) for now in self._rounds if now.draws]
        rounds = [now for now in self._rounds if now.draws]
        if not parts:
            return Tally.of(self._terms, unbounded="no keyword led to further rows")
        # A round counts for more if it knew more keywords, and if less was left for it to estimate.
        size = max(parts[-1][0].size, self.size)
        trust = [
            now.planned * (now.seen / size) ** 2 / max(1 - len(now.settled) / size, 0.02) ** 2 + 1e-9
            for now in rounds
        ]
        tally, hidden, blind, hidden_error = Tally(), 0.0, 0.0, defaultdict[str, float](float)
        for (part, inferred), share in zip(parts, (each / sum(trust) for each in trust), strict=True):
            tally.add(part.weights, share)
            tally.variance += share**2 * part.variance
            for term, mass in inferred.items():
                hidden += share * mass * (1 - 1 / expansions[term].factor)
                hidden_error[term] += share * mass * expansions[term].error
                if expansions[term].is_blind:
                    blind += share * mass / expansions[term].factor
        tally.variance += sum(error**2 for error in hidden_error.values()) + (_HIDDEN_DOUBT * hidden) ** 2
        tally.variance += (_UNREACHED_DOUBT * tally.size) ** 2
        if hidden + 3 * blind > tally.size / 2:
            tally.unbounded = "most rows have no keyword that is rare enough to show them"
        elif self._matching.way in ("word", "exact"):
            # The top of a sorted list can be a closed circle, with no word that leads out of it.
            tally.unbounded = "the form matches whole words, and many rows may have none that is known"
        elif rounds[-1].seen == len(self._terms) > 0.97 * tally.size:
            # The last round found nothing new, so the rows seen are the better estimate.
            tally.weights = Tally.of(self._terms).weights
        self._add_wordless(tally)
        return tally

    def _add_wordless(self, tally: Tally) -> None:
        """No keyword finds a row without a text, so only the answer to none can tell of them."""
        shown = self._transcript.replies.get(self._base, Reply()).rows
        wordless = [row for row in shown if not self._terms[row]]
        if wordless and len(wordless) < len(shown):
            tally.add_strays(wordless, tally.size / (len(shown) - len(wordless)))

    def _tally_of(self, now: _Round, expansions: dict[str, Expansion]) -> tuple[Tally, dict[str, float]]:
        """Also return how much of it rests on each overflowing keyword."""
        tally, inferred, masses = Tally.of(sorted(now.settled)), {}, []
        answered = sum(term not in self._overflowing or chance < 1 for term, (chance, _) in now.draws.items())
        for term, (chance, shares) in now.draws.items():
            # Those that were answered stand in for those that failed or were ignored.
            factor = (max(1.0, now.planned / answered) if chance < 1 else 1.0) / chance
            if term in expansions:
                factor *= expansions[term].factor
                inferred[term] = factor * sum(shares.values())
            tally.add(shares, factor)
            if chance < 1:
                masses.append((factor * sum(shares.values()), chance))
        if masses:
            mean = sum(mass for mass, _ in masses) / len(masses) if masses[1:] else 0.0
            spread = sum((1 - chance) * (mass - mean) ** 2 for mass, chance in masses)
            tally.variance = spread * len(masses) / max(1, len(masses) - 1)
        return tally, inferred

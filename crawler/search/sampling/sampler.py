"""Choose the walk that suits a form, keep to a budget, and say what came of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from crawler.search.model import Answer, Interface, Query
from crawler.search.planning.matching import KeywordField
from crawler.search.planning.transcript import Plan, Reply, Transcript
from crawler.search.sampling.cells import Splitter
from crawler.search.sampling.field_walk import FieldWalk
from crawler.search.sampling.keyword_walk import KeywordWalk
from crawler.search.sampling.size import Size, size_of
from crawler.search.sampling.tally import Tally, evened

_TRIES = 4
_MOST_FAILURES = 3 * _TRIES
# Seeing every row takes about so many queries for each `limit` rows.
_COST = 3.5
# Keywords that have shown this share of the rows would have met those that no field finds.
_CHECKED = 0.95
_UNFILLED = (
    "rows that have no value in a range or category may have been missed. "
    "If the site states a total, name it with `expect.total`"
)


@dataclass(frozen=True)
class Sample:
    size: Size
    seen: int
    # By id, the number of rows that each stands for.
    weights: dict[str, float]
    # Some of those, chosen so as to need no weights.
    even: list[str]
    # Where the form was seen to stop, if that is short of its declared limit.
    cap: int | None = None


class Sampler:
    """Answer each query of `next` with `learn`, `refused` or `failed`. Each counts against the budget."""

    def __init__(self, interface: Interface, budget: int, seed: int, keywords: Sequence[str] = ()) -> None:
        self._interface, self._budget, self._seed = interface, budget, seed
        self._random, self._transcript = Random(seed), Transcript(interface.limit)
        self._box = KeywordField(self._transcript, interface, keywords) if interface.keywords else None
        self._ids: dict[str, None] = {}
        self._stated: int | None = None
        self._tally: Callable[[], Tally] = lambda: self._only_seen("the queries ran out")
        self._plan = self._checked_steps()
        self._query = next(self._plan, None)
        self.queries = self.failures_in_a_row = 0

    def next(self) -> Query | None:
        return self._query if self._left > 0 and not self.has_given_up else None

    @property
    def has_given_up(self) -> bool:
        return self.failures_in_a_row >= _MOST_FAILURES

    def learn(self, answer: Answer) -> None:
        self._ids |= dict.fromkeys(answer.ids)
        self._go_on(self._transcript.read(answer))

    def refused(self) -> None:
        self._go_on(Reply(refused=True))

    def failed(self) -> None:
        """It is asked again, a few times."""
        self._go_on(None if (self.failures_in_a_row + 1) % _TRIES else Reply(failed=True))

    def _go_on(self, reply: Reply | None) -> None:
        assert self._query
        self.queries += 1
        self.failures_in_a_row = self.failures_in_a_row + 1 if reply is None or reply.failed else 0
        if reply:
            self._transcript.record(self._query, reply)
            self._query = next(self._plan, None)

    @property
    def _left(self) -> int:
        return self._budget - self.queries

    def _only_seen(self, reason: str) -> Tally:
        return Tally.of(range(self._transcript.rows), unbounded=reason)

    def _checked_steps(self) -> Plan[None]:
        """A first answer below the limit is whole if narrower queries find no row beyond it."""
        yield from self._steps()
        transcript, first = self._transcript, self._transcript.replies[Query()]
        others = [reply for query, reply in transcript.replies.items() if query != Query()]
        if (
            first.more
            or first.size >= transcript.limit
            or len(first.rows) < transcript.rows
            or not first.rows
        ):
            return
        # Caps are round, and only parts of words are sure to lead beyond one.
        may_be_cap = first.size % 5 == 0 and not self._matches_parts
        is_narrowed = first.size == 1 or any(0 < reply.size < first.size for reply in others)
        if self._tally().is_exact or (is_narrowed and not may_be_cap and not any(r.failed for r in others)):
            self._tally = lambda: Tally.of(first.rows, is_exact=True)

    @property
    def _matches_parts(self) -> bool:
        return bool(self._box and self._box.matching and self._box.matching.way == "substring")

    def _steps(self) -> Plan[None]:
        interface, transcript = self._interface, self._transcript
        base = everything = Query()
        first = yield from transcript.ask(base)
        if not first.rows and interface.ranges:
            for axis in Splitter(interface, transcript).axes.values():
                base = axis.bounded(base, axis.declared, is_closed=True)
            first = yield from transcript.ask(base)
            base = base if first.rows else everything
            interface = replace(interface, required=interface.required | set(interface.ranges))
        must_choose = not interface.required.isdisjoint(interface.categories)
        if must_choose:
            # What came back is only that of the option which the page has chosen.
            transcript.record(base, first := Reply())
        if first.rows and first.total is not None and first.total >= first.size:
            self._stated = first.total
        if first.rows and first.total == first.size and first.size % 5:
            self._tally = lambda: Tally.of(first.rows, is_exact=True)
            return
        splitter = Splitter(interface, transcript)
        has_fields = bool(splitter.axes or splitter.categories)
        has_range = any(axis.reaches(first.rows) for axis in splitter.axes.values())
        is_guided = has_range and not splitter.is_order_telling(first.rows)
        if not (must_choose or is_guided) and (words := (yield from self._keyword_walk(base))):
            self._tally = words.tally
            yield from words.walk(self._left // 5 if has_fields else self._left)
            # Where nothing is found without a keyword, the fields cannot finish.
            if not first.rows or not self._can_finish(splitter, words.size, has_range=has_range):
                yield from words.walk(self._left)
                return
        if not has_fields:
            self._tally = lambda: self._only_seen("the form has no field that was seen to narrow its results")
            return
        walk = FieldWalk(splitter, transcript, base, self._random, self._crowded)
        self._tally = lambda: _doubted(walk.tally())
        yield from walk.walk()
        if must_choose and self._box and not transcript.rows:
            chosen = {name: each for name, each in interface.categories.items() if name in interface.required}
            splitter = Splitter(replace(interface, categories=chosen, ranges={}), transcript)
            walk = FieldWalk(splitter, transcript, base, self._random, self._crowded, needs_keyword=True)
            yield from walk.walk()
        elif (found := walk.tally()).is_exact and not (must_choose or self._stated == transcript.rows):
            yield from self._look_beyond(found)

    def _look_beyond(self, found: Tally) -> Plan[None]:
        """Spend what is left on keywords, which also find the rows that no field does."""
        transcript = self._transcript
        self._tally = lambda: _doubted(Tally.of(range(transcript.rows), is_exact=True))
        if not (words := (yield from self._keyword_walk(Query()))):
            return

        def tally() -> Tally:
            if strays := range(len(found.weights), transcript.rows):
                return _with_strays(found, strays, words.tally())
            met = {row for query, reply in transcript.replies.items() if query.keyword for row in reply.rows}
            return found if len(met) >= _CHECKED * transcript.rows else _doubted(found)

        self._tally = tally
        yield from words.walk(self._left)

    def _can_finish(self, splitter: Splitter, size: float, *, has_range: bool) -> bool:
        pages = size / self._transcript.cap
        if has_range:
            return _COST * pages < self._left
        cells = math.prod(map(len, splitter.categories.values()))
        return bool(splitter.categories) and 1.2 * pages < cells and min(cells, 8 * pages) < self._left

    def _keyword_walk(self, base: Query) -> Plan[KeywordWalk | None]:
        matching = (yield from self._box.study(base, ())) if self._box else None
        if matching and not self._transcript.rows_under(base):
            yield from self._open_with_known_keywords(base)
        return KeywordWalk(self._box, matching, base, self._random) if self._box and matching else None

    def _open_with_known_keywords(self, base: Query) -> Plan[None]:
        fullest = sorted(self._transcript.replies.items(), key=lambda entry: -entry[1].size)
        for keyword in list(dict.fromkeys(query.keyword for query, _ in fullest if query.keyword))[:3]:
            if (yield from self._transcript.ask(base.with_keyword(keyword))).rows:
                return

    def _crowded(self, query: Query) -> Plan[Tally]:
        if words := (yield from self._keyword_walk(query)):
            yield from words.walk(min(self._left, max(12, self._budget // 12)))
            return words.tally()
        reason = "some rows are alike in every field of the form, and more of them than it shows"
        reply = self._transcript.replies[query]
        if reply.total and reply.rows and reply.more:
            return Tally(dict.fromkeys(reply.rows, reply.total / len(reply.rows)))
        return Tally.of(reply.rows, unbounded="some queries failed" if reply.failed else reason)

    def sample(self) -> Sample:
        tally, ids = self._tally(), list(self._ids)
        if not tally.size:
            tally = self._only_seen(tally.unbounded or "no query found a row")
        size = size_of(tally, self._transcript, self._stated)
        factor = 1.0 if tally.is_exact else size.rows / (tally.size or 1)
        weights = {ids[row]: weight * factor for row, weight in sorted(tally.weights.items()) if weight > 0}
        return Sample(size, len(ids), weights, evened(weights, Random(self._seed)), self._lower_cap())

    def _lower_cap(self) -> int | None:
        transcript = self._transcript
        longest = [reply for reply in transcript.replies.values() if reply.size == transcript.largest]
        is_cut = len(longest) > 2 or transcript.replies.get(Query()) in longest
        return (
            transcript.largest
            if is_cut and 0 < transcript.largest < min(transcript.limit, transcript.rows)
            else None
        )


def _doubted(tally: Tally) -> Tally:
    return replace(tally, unbounded=_UNFILLED) if tally.is_exact else tally


def _with_strays(found: Tally, strays: range, by_words: Tally) -> Tally:
    """The rows that the fields found are counted, so only the others need the estimate of the keywords."""
    tally = Tally.of([*found.weights, *strays], unbounded=by_words.unbounded)
    unseen = max(0.0, sum(by_words.weights.get(row, 0.0) for row in strays) - len(strays))
    tally.add(dict.fromkeys(strays, unseen / len(strays)))
    tally.variance = by_words.variance * (len(strays) + unseen) / max(by_words.size, 1.0)
    return tally

"""The course of one harvest: divide, fill the gaps with keywords, and try to refute the proof."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from crawler.search.model import Interface, Outcome, Query
from crawler.search.planning.assessment import Assessment
from crawler.search.planning.graph import Graph
from crawler.search.planning.guesses import common_terms
from crawler.search.planning.keywords import Keywords
from crawler.search.planning.matching import KeywordField
from crawler.search.planning.partition import Partition
from crawler.search.planning.ranges import RangeField
from crawler.search.planning.transcript import Plan, Transcript

# Queries for each full answer's worth of rows, past which checks and proofs are no longer worth their cost.
_ALLOWANCE = 5.9
_CROSS_CHECKS = 2.0
_FEWEST_CHECKS = 15
_THOROUGH = 20
_BLANK_QUERIES = 12
_OPTIONS_FOR_A_KEYWORD = 40
_TIE_QUERIES, _TIE_ALLOWANCE = 20, 15
_ALWAYS_AFFORDABLE = 100


class Campaign:
    def __init__(
        self, interface: Interface, seeds: Sequence[str], graph: Graph | None, target: float
    ) -> None:
        self.transcript = transcript = Transcript(interface.limit)
        self._interface, self._target, self._graph = interface, target, graph
        self._field = KeywordField(transcript, interface, seeds) if interface.keywords else None
        required = interface.required
        self._needs_keyword = not required.isdisjoint(interface.keywords)
        self._ranges = self._range_fields()
        options = {
            name: tuple(dict.fromkeys(values)) for name, values in interface.categories.items() if values
        }
        fixed = sorted(required & options.keys())
        self._categories = {
            name: options[name]
            for name in sorted(options, key=lambda name: len(options[name]))
            if name not in fixed
        }
        root = Query()
        for field in self._ranges:
            root = field.everything(root)
        self._roots = [
            Query("", tuple(zip(fixed, choice, strict=True)), root.ranges)
            for choice in product(*(options[name] for name in fixed))
        ]
        self._partition = Partition(transcript, self._roots)
        self._keywords: dict[Query, Keywords] = {}
        self._assessment = Assessment(transcript, self._roots, self._keywords)
        self._divided = False
        self._proof: Partition | None = None

    def run(self) -> Plan[None]:
        yield from self._first_division()
        yield from self._mend()
        self._divided = True
        partition, assessment = self._partition, self._assessment
        for part in partition.open:
            yield from self._fill(part)
        if partition.used and not assessment.is_total_reached():
            yield from self.transcript.at_most(0.7 * self._spare(), self._empty(partition.open, _THOROUGH))
            yield from self._cross_check()
            if (yield from self._mend()):
                partition = self._partition
                for part in partition.open:
                    yield from self._fill(part)
        self._try_proof(partition)
        is_short = assessment.is_short_of_total() and not partition.open
        if not self._proof and partition.used and (is_short or assessment.strays(partition)):
            yield from self._recover()

    def outcome(self, finished: bool) -> Outcome:
        transcript = self.transcript
        if finished and self._proof:
            unchecked = self._assessment.unchecked(self._proof)
            return Outcome(True, 1.0, transcript.rows, transcript.queries, True, unchecked=unchecked)
        coverage = self._assessment.coverage(self._partition, self._divided)
        if coverage is not None:
            coverage = min(coverage, transcript.rows / (transcript.rows + 1))
        reason = self._reason(coverage) if finished else "there is more to ask"
        is_ceiling = self._assessment.is_ceiling(self._partition)
        return Outcome(False, coverage, transcript.rows, transcript.queries, finished, reason, is_ceiling)

    def _reason(self, coverage: float | None) -> str:
        reason = self._assessment.reason(self._partition, self._needs_keyword)
        if any(keywords.has_blind_spots() for keywords in self._keywords.values()):
            return f"{reason}; keywords miss rows that share no word with others"
        if self._keywords and (coverage or 0) < self._target:
            return f"{reason}; keywords find no more"
        return reason

    def graph(self) -> Graph:
        field = self._field
        if not field or not field.matching:
            return Graph()
        return Graph.of(field.text(row, field.matching.columns) for row in range(self.transcript.rows))

    def _first_division(self) -> Plan[None]:
        """A form that wants a keyword may show nothing without one, which must not pass for empty parts."""
        transcript, last = self.transcript, len(self._roots) + _BLANK_QUERIES

        def is_blank() -> bool:
            return not transcript.rows and not any(reply.more for reply in transcript.replies.values())

        division = self._divide(self._partition, thrifty=True)
        yield from transcript.until(
            lambda: bool(self._field) and transcript.queries >= last and is_blank(), division
        )
        if not self._field or self._needs_keyword or not is_blank():
            return
        for root in self._roots:
            yield from self._keywords_for(root)
        self._needs_keyword = bool(transcript.rows) and not (yield from self._is_an_option_enough())
        self._ranges = self._range_fields()
        yield from self._divide_anew()

    def _is_an_option_enough(self) -> Plan[bool]:
        shown = Counter(cell for cells in self.transcript.cells.values() for cell in cells)
        for name, options in self._categories.items():
            option = max(options, key=shown.__getitem__)
            if (yield from self.transcript.ask(self._roots[0].with_category(name, option))).size:
                return True
        return False

    def _divide_anew(self) -> Plan[None]:
        self._partition = Partition(self.transcript, self._roots)
        yield from self._divide(self._partition, thrifty=True)

    def _mend(self) -> Plan[bool]:
        """If rows are in no part, a part may have been shown empty by mistake. Return whether one was."""
        transcript, partition = self.transcript, self._partition
        strays = self._assessment.strays(partition)
        if not strays and (partition.open or not self._assessment.is_short_of_total()):
            return False
        values = {cells[row] for cells in transcript.cells.values() for row in strays}
        blanks = [query for query in partition.blanks() if query not in transcript.doubted]
        blanks.sort(key=lambda query: sum(option not in values for _, option in query.categories))
        is_mended = False
        for query in blanks[:_FEWEST_CHECKS]:
            is_mended |= yield from transcript.ask_again(query)
        if is_mended:
            self._ranges = self._range_fields()
            yield from self._divide_anew()
        return is_mended

    def _range_fields(self) -> list[RangeField]:
        ranges, required = self._interface.ranges, self._interface.required
        return [RangeField(self.transcript, name, one, name in required) for name, one in ranges.items()]

    def _divide_keyword(self, query: Query) -> Plan[Partition]:
        partition = Partition(self.transcript, [query])
        for field in self._ranges:
            yield from partition.by_range(field)
        for name, options in self._categories.items():
            size = len(partition.rows_in(partition.open))
            if len(options) <= _OPTIONS_FOR_A_KEYWORD * size / self.transcript.cap:
                yield from partition.by_category(name, options)
        return partition

    def _divide(self, partition: Partition, thrifty: bool = False, without: str | None = None) -> Plan[None]:
        yield from partition.start()
        if self._needs_keyword:
            return
        for field in self._ranges:
            if partition.open and field.name != without:
                yield from partition.by_range(field)
        for name, options in self._categories.items():
            if not partition.open or name == without:
                continue
            cost = len(options) * len({part.categories for part in partition.open})
            if (
                thrifty
                and partition.used
                and self._target < 1
                and cost > max(_ALWAYS_AFFORDABLE, self._spare())
            ):
                # A few keywords usually empty a tie, though they prove nothing.
                yield from self._empty(partition.open, 2)
                if all(map(self._is_emptied, partition.open)):
                    return
            yield from partition.by_category(name, options)

    def _empty(self, parts: Sequence[Query], times: int) -> Plan[None]:
        for part in parts:
            if keywords := (yield from self._keywords_for(part)):
                yield from keywords.recheck(times)

    def _is_emptied(self, part: Query) -> bool:
        return part in self._keywords and self._keywords[part].rechecked() > 0.995

    def _fill(self, part: Query) -> Plan[None]:
        """Harvest by keywords a part that nothing divides."""
        keywords, assessment = (yield from self._keywords_for(part)), self._assessment
        if not keywords:
            return
        if assessment.may_be_whole(part):
            yield from self.transcript.at_most(2 * _FEWEST_CHECKS, keywords.recheck(times=3))
            if assessment.may_be_whole(part):
                return

        def is_enough(slack: float = 1) -> bool:
            return all(
                1 - (assessment.share(part, fresh) or 0) <= slack * (1 - self._target)
                for fresh in (False, True)
            )

        is_divisible = self._needs_keyword and (self._ranges or self._categories)
        if not self._is_emptied(part):
            yield from keywords.harvest(is_enough, self._divide_keyword if is_divisible else None)
        if part in self._roots:
            checks = self.transcript.until(assessment.has_total_held, keywords.recheck(times=2))
            yield from self.transcript.at_most(max(_FEWEST_CHECKS, self._spare()), checks)
            yield from keywords.go_on(is_enough)
        else:
            # A tie is all that keeps the harvest from being whole, so its last rows are worth more.
            budget = _TIE_QUERIES + _TIE_ALLOWANCE * len(keywords.terms_of) / self.transcript.cap
            yield from self.transcript.at_most(
                budget, self.transcript.until(assessment.is_total_reached, keywords.finish())
            )

    def _keywords_for(self, part: Query) -> Plan[Keywords | None]:
        if part not in self._keywords and self._field:
            hints = common_terms(self._graph.texts if self._graph else ())
            if matching := (yield from self._field.study(part, hints)):
                graph = self._graph if self._roots == [part] else None
                self._keywords[part] = Keywords(self._field, matching, part, graph)
        return self._keywords.get(part)

    def _cross_check(self) -> Plan[None]:
        """Look for rows that the parts leave out, by queries that leave the dividing fields open."""
        transcript, used = self.transcript, self._partition.used
        checks = [self._ask_options(name) for name in self._categories if used != [name]]
        checks += [self._sweep(field) for field in self._ranges if field.name not in used]
        checks += [self._recheck_roots()] if self._field else []
        budget = min(self._spare(), _CROSS_CHECKS * transcript.rows / transcript.cap)
        if self._assessment.is_proof(self._partition):
            budget = max(budget, _FEWEST_CHECKS + transcript.rows / transcript.cap / 2)
        last = transcript.queries + budget
        for done, check in enumerate(checks):
            yield from transcript.at_most(max(1, (last - transcript.queries) / (len(checks) - done)), check)

    def _ask_options(self, name: str) -> Plan[None]:
        for root, option in product(self._roots, self._categories[name]):
            yield from self.transcript.ask(root.with_category(name, option))

    def _sweep(self, field: RangeField) -> Plan[None]:
        yield from Partition(self.transcript, self._roots).by_range(field)

    def _recheck_roots(self) -> Plan[None]:
        for root in self._roots:
            if keywords := (yield from self._keywords_for(root)):
                keywords.add(sorted(self.transcript.rows_under(root)))
                yield from keywords.recheck(times=1)

    def _recover(self) -> Plan[None]:
        """Some rows escape a field: divide without it, and failing that, look for them by keywords."""
        for name in self._partition.used:
            other = Partition(self.transcript, self._roots)
            budget = _ALWAYS_AFFORDABLE + _ALLOWANCE * self.transcript.rows / self.transcript.cap
            if (yield from self.transcript.at_most(budget, self._divide(other, without=name))):
                self._try_proof(other)
            if self._proof:
                return
        for root in self._roots:
            self._keywords.pop(root, None)
            yield from self._fill(root)
        self._try_proof(self._partition)

    def _try_proof(self, partition: Partition) -> None:
        self._proof = partition if self._assessment.is_proof(partition) else None

    def _spare(self) -> float:
        return _ALLOWANCE * self.transcript.rows / self.transcript.cap - self.transcript.queries

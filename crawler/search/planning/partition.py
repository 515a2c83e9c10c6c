"""Divide a database by its ranges and categories into parts that the form shows whole."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from crawler.search.model import Query
from crawler.search.planning.ranges import RangeField
from crawler.search.planning.transcript import Plan, Reply, Transcript

_TRIAL_OPTIONS = 5


class Partition:
    """`open` are the parts that are not whole yet; `placed` are the rows of those that are."""

    def __init__(self, transcript: Transcript, roots: Sequence[Query]) -> None:
        self.transcript = transcript
        self.open = list(roots)
        self.placed: set[int] = set()
        self.used: list[str] = []
        self.ranges: list[RangeField] = []
        self._root_ranges = roots[0].ranges if roots else ()

    def start(self) -> Plan[None]:
        for root in self.open:
            yield from self.transcript.ask(root)
        # A lone empty answer may only mean that the form wants something filled in.
        if any(self.transcript.replies[root].size for root in self.open):
            self.open = [root for root in self.open if not self._place(self.transcript.replies[root])]

    def rows_in(self, parts: Sequence[Query]) -> set[int]:
        """The rows that these parts have shown, with or without a keyword."""
        wanted = set(parts)
        replies = self.transcript.replies.items()
        return {
            row for query, reply in replies if {query, query.with_keyword("")} & wanted for row in reply.rows
        }

    def blanks(self) -> list[Query]:
        """The queries without a keyword that seemed to match nothing."""
        replies = self.transcript.replies.items()
        return [
            query
            for query, reply in replies
            if not (query.keyword or reply.size) and self.transcript.is_whole(reply)
        ]

    def strays(self) -> set[int]:
        """Rows that some query showed and no part does: they prove that the parts leave something out."""
        return set(range(self.transcript.rows)) - self.placed - self.rows_in(self.open)

    def lookalikes(self, part: Query) -> set[int]:
        """The unplaced rows that share the values which all rows of this open part have in common."""
        shown = self.transcript.replies[part].rows
        if len(shown) < min(10, self.transcript.cap) or not shown:
            return set()
        rows = set(range(self.transcript.rows)) - self.placed
        for cells in self.transcript.cells.values():
            if len(values := {cells[row] for row in shown}) == 1:
                rows = {row for row in rows if cells[row] in values}
        return rows

    def by_range(self, field: RangeField) -> Plan[None]:
        self.ranges.append(field)
        ties: list[Query] = []
        for part in self.open:
            ties += yield from field.split(part, lambda _, reply: self.placed.update(reply.rows))
        self._note(field.name, ties)

    def by_category(self, name: str, options: Sequence[str]) -> Plan[None]:
        groups: dict[Query, list[Query]] = {}
        for part in self.open:
            groups.setdefault(replace(part, ranges=self._root_ranges), []).append(part)
        expected = self.placed | self.rows_in(self.open)
        left: list[Query] = []
        for wide, parts in groups.items():
            if (yield from self._is_useless(name, options, wide)):
                left += parts
                continue
            # One query for an option often settles all the parts at once.
            covers = [cover for cover in dict.fromkeys([wide, _hull(parts)]) if cover and cover not in parts]
            for option in options:
                for cover in covers:
                    reply = yield from self.transcript.ask(cover.with_category(name, option))
                    if all(row in expected or self._is_tied(row) for row in reply.rows) and self._place(
                        reply
                    ):
                        break
                else:
                    for part in parts:
                        query = part.with_category(name, option)
                        if not self._place((yield from self.transcript.ask(query))):
                            left.append(query)
        self._note(name, left)

    def _is_useless(self, name: str, options: Sequence[str], base: Query) -> Plan[bool]:
        """Whether options are refused, or ignored: then all overflow, and with the same rows."""
        replies = []
        for option in options[len(options) > 2 :][:_TRIAL_OPTIONS]:
            replies.append((yield from self.transcript.ask(base.with_category(name, option))))
            if self.transcript.is_whole(replies[-1]):
                return False
        pairs = list(combinations(replies, 2))
        overlaps = sum(not set(one.rows).isdisjoint(other.rows) for one, other in pairs)
        return all(reply.refused for reply in replies) or overlaps > len(pairs) / 4

    def _is_tied(self, row: int) -> bool:
        return all(field.is_tied(row) for field in self.ranges if not field.broken)

    def _place(self, reply: Reply) -> bool:
        if whole := self.transcript.is_whole(reply):
            self.placed.update(reply.rows)
        return whole

    def _note(self, name: str, left: list[Query]) -> None:
        if left != self.open:
            self.used.append(name)
        self.open = left


def _hull(parts: Sequence[Query]) -> Query | None:
    """The narrowest query that covers parts which differ in one range only."""
    if any(len(part.ranges) != 1 or part.ranges[0][0] != parts[0].ranges[0][0] for part in parts):
        return None
    lows, highs = ([part.ranges[0][end] or "" for part in parts] for end in (1, 2))
    if not all(lows + highs):
        return None

    def order(bound: str) -> Decimal:
        return Decimal(bound[0] + bound[1:].replace("-", ""))

    return parts[0].with_range(parts[0].ranges[0][0], min(lows, key=order), max(highs, key=order))

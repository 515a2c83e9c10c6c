"""What has been asked, and the rows that came back."""

from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

from crawler.search.model import Answer, Query

T = TypeVar("T")
# A plan yields a query, and is resumed once the transcript has the reply.
Plan = Generator[Query, None, T]
# After so many answers in a row that a second asking confirmed, the expectation is what is wrong.
_MOST_IDLE_DOUBTS = 5


@dataclass(frozen=True)
class Reply:
    """An answer, with its distinct rows as numbers. `size` counts repeats; `more` is the page's own word."""

    rows: tuple[int, ...] = ()
    size: int = 0
    total: int | None = None
    more: bool = False
    refused: bool = False
    failed: bool = False
    doubtful_repeats: bool = False


class Transcript:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.replies: dict[Query, Reply] = {}
        self.order: list[Query] = []
        self.cells: dict[str, list[str]] = {}
        self.largest = 0
        self.unsteady_pages = False
        self.doubted: set[Query] = set()
        self._idle_doubts: Counter[bool] = Counter()
        self._numbers: dict[str, int] = {}
        self._copies: dict[int, int] = {}

    @property
    def rows(self) -> int:
        return len(self._numbers)

    @property
    def queries(self) -> int:
        return len(self.replies) + len(self.doubted)

    @property
    def cap(self) -> int:
        """The most rows that the form is known to show. It may stop short of its declared limit."""
        return max(1, min(self.limit, self.largest))

    def is_whole(self, reply: Reply) -> bool:
        """Whether a reply holds all its matches: it must be shorter than one the form has given."""
        is_flawed = reply.more or reply.refused or reply.failed or reply.doubtful_repeats
        return reply.size < self.cap and not is_flawed

    def with_copies(self) -> int:
        """The number of rows as the site would count them, identical ones included."""
        return self.rows + (0 if self.unsteady_pages else sum(self._copies.values()) - len(self._copies))

    def rows_under(self, base: Query) -> set[int]:
        """The rows shown by a query, and by those that only fill in more fields."""
        filled = {*base.categories, *base.ranges}
        is_narrower = (filled <= {*query.categories, *query.ranges} for query in self.replies)
        return {row for reply in compress(self.replies.values(), is_narrower) for row in reply.rows}

    def ask(self, query: Query, expected: int = 0) -> Plan[Reply]:
        """Ask once more if the answer looks whole, but is shorter than the rows known to match."""
        if query not in self.replies:
            yield query
        reply, kind = self.replies[query], bool(query.keyword)
        is_contrary = reply.size < expected and self.is_whole(reply) and query not in self.doubted
        if is_contrary and self._idle_doubts[kind] < _MOST_IDLE_DOUBTS:
            is_mended = yield from self.ask_again(query)
            self._idle_doubts[kind] = 0 if is_mended else self._idle_doubts[kind] + 1
        return self.replies[query]

    def ask_again(self, query: Query) -> Plan[bool]:
        """Return whether the answer was longer this time."""
        size = self.replies[query].size
        if query not in self.doubted:
            yield query
        return self.replies[query].size > size

    def until(self, enough: Callable[[], bool], plan: Plan[object]) -> Plan[bool]:
        """Follow a plan until there is enough; return whether the plan came to its own end."""
        for query in plan:
            if enough():
                return False
            yield query
        return True

    def record(self, query: Query, reply: Reply) -> None:
        """Of two replies to one query, the longer counts."""
        if (first := self.replies.get(query)) is None:
            self.order.append(query)
        else:
            self.doubted.add(query)
        if first is None or reply.size > first.size or reply.failed:
            self.replies[query] = reply

    def at_most(self, queries: float, plan: Plan[object]) -> Plan[bool]:
        last = self.queries + queries
        return self.until(lambda: self.queries >= last, plan)

    def read(self, answer: Answer) -> Reply:
        known = self.rows
        fresh = []
        for place, name in enumerate(answer.ids):
            if name not in self._numbers:
                self._numbers[name] = self.rows
                fresh.append(place)
        for name, texts in answer.cells.items() if fresh else ():
            self.cells.setdefault(name, [""] * known).extend(texts[place] or "" for place in fresh)
        for column in self.cells.values():
            column.extend([""] * (self.rows - len(column)))
        counts = Counter(map(self._numbers.__getitem__, answer.ids))
        size = len(answer.ids)
        self.largest = max(self.largest, size)
        self.limit = max(self.limit, size)
        more = answer.cut or (answer.total or 0) > size
        doubtful = self._doubt_repeats(counts, size) if size > len(counts) or self._copies else False
        return Reply(tuple(counts), size, answer.total, more, doubtful_repeats=doubtful)

    def _doubt_repeats(self, counts: Counter[int], size: int) -> bool:
        """A repeat is an identical row, or pages that shifted and hid another. Only the first recurs."""
        repeated = {row: count for row, count in counts.items() if count > 1}
        if size < self.cap and any(count < self._copies.get(row, 0) for row, count in counts.items()):
            self.unsteady_pages = True
        recurring = all(self._copies.get(row) == count for row, count in repeated.items())
        for row, count in repeated.items():
            self._copies[row] = max(count, self._copies.get(row, 0))
        return bool(repeated) and (self.unsteady_pages or not recurring)

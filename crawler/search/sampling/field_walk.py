"""Random walks down the cells of a form, each until it meets one whose rows all fit under the limit.

A walk's rows, divided by the chance of its path, estimate all the rows that earlier walks have not found
(Des Raj's estimator). The guesses that set the chances affect only the error, and each walk improves them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from crawler.search.model import Query
from crawler.search.planning.transcript import Plan, Reply, Transcript
from crawler.search.sampling.cells import Cell, Splitter
from crawler.search.sampling.tally import Tally, is_whole

# How much a cell's own guess counts beside what its children have shown.
_PRIOR = 0.1
# Chances follow the guesses less than in proportion, since a large cell that was thought small costs most.
_CAUTION = 0.8
# After so many checks, the start of a sorted answer is taken to be whole without asking.
_CHECKS = 3


class _Misread(Exception):
    """A field does not do what it was taken for."""


@dataclass(frozen=True)
class _Walk:
    # What it found on its way, each with the chance of coming so far.
    finds: list[tuple[Tally, float]]
    # The share of the rows that was thought to be unknown when it began.
    unknown: float


class FieldWalk:
    """`crowded` is for a cell that overflows although no field is left, or that `needs_keyword`."""

    def __init__(
        self,
        splitter: Splitter,
        transcript: Transcript,
        base: Query,
        random: Random,
        crowded: Callable[[Query], Plan[Tally]],
        *,
        needs_keyword: bool = False,
    ) -> None:
        self._needs_keyword = needs_keyword
        self._splitter, self._transcript, self._base = splitter, transcript, base
        self._random, self._crowded = random, crowded
        self._checks_due: float = _CHECKS
        self._begin()

    def _begin(self) -> None:
        self._root = Cell(self._base, size=3.0 * self._transcript.cap, unknown=1.0)
        self._walks: list[_Walk] = []
        # Shown rows that lie in none of a cell's children, as when they lack a value.
        self._strays: list[tuple[Cell, Sequence[int], int]] = []
        self._checked = self._missed = 0
        self._assumed: list[Cell] = []
        self._overflowing: list[Reply] = []

    def walk(self) -> Plan[None]:
        while self._root.unknown or self._assumed:
            try:
                if self._root.unknown:
                    yield from self._descend()
                elif (yield from self._is_as_shown(self._assumed[-1])):
                    self._assumed.pop()
                else:
                    self._begin()
            except _Misread:
                self._begin()
            if any(reply.rows and is_whole(reply, self._transcript) for reply in self._overflowing):
                # It was only the longest answer so far.
                self._begin()

    def _descend(self) -> Plan[None]:
        path, chance, unknown = [self._root], 1.0, self._root.unknown / self._root.size
        finds: list[tuple[Tally, float]] = []
        while True:
            cell = path[-1]
            if cell.children is None:
                yield from self._open(cell, path[-2] if path[1:] else None)
                finds += [(each.found, chance) for each in (cell, *(cell.children or ())) if each.found]
            if not cell.unknown:
                break
            choices = [child for child in cell.children or () if child.unknown]
            guesses = [child.unknown**_CAUTION for child in choices]
            [at] = self._random.choices(range(len(choices)), guesses)
            path.append(choices[at])
            chance *= guesses[at] / sum(guesses)
        self._walks.append(_Walk(finds, unknown))
        for each in reversed(path):
            self._guess(each)

    def _open(self, cell: Cell, parent: Cell | None) -> Plan[None]:
        reply = yield from self._transcript.ask(cell.query)
        if parent:
            yield from self._check(cell, parent, reply)
        # A form may find nothing until a field is filled in.
        if is_whole(reply, self._transcript) and (reply.rows or (parent and not self._needs_keyword)):
            cell.found, cell.children = Tally.of(reply.rows, is_exact=True), []
            self._checked += len(cell.expected)
            self._missed += len(set(cell.expected).difference(reply.rows))
            self._guess(cell)
            return
        rows = reply.rows or cell.expected
        cell.size = reply.total if reply.total and reply.more else max(cell.size, 1.5 * len(reply.rows))
        children = self._splitter.split(cell, rows)
        if not children:
            self._overflowing.append(reply)
            cell.found = yield from self._crowded(cell.query)
        placed = {row for child in children for row in child.expected}
        if placed and (strays := [row for row in rows if row not in placed]):
            self._strays.append((cell, strays, len(placed)))
        for child in children:
            child.is_shown = child.is_shown and self._checks_due < math.inf
            if child.is_shown and self._checks_due <= 0:
                self._assumed.append(child)
            elif child.is_shown:
                child.is_shown = yield from self._is_as_shown(child)
            if child.is_shown:
                child.found, child.children = Tally.of(child.expected, is_exact=True), []
                self._guess(child)
        cell.children = children
        self._guess(cell)

    def _is_as_shown(self, cell: Cell) -> Plan[bool]:
        reply = yield from self._transcript.ask(cell.query)
        is_same = set(reply.rows) == set(cell.expected)
        self._checks_due = self._checks_due - 1 if is_same else math.inf
        return is_same

    def _check(self, cell: Cell, parent: Cell, reply: Reply) -> Plan[None]:
        siblings = [each.query for each in parent.children or () if each is not cell]
        if siblings and reply.rows and reply.rows == self._transcript.replies[parent.query].rows:
            yield from self._transcript.ask(siblings[0])
        rows, others = set(reply.rows), filter(None, map(self._transcript.replies.get, siblings))
        if any(2 * len(rows.intersection(other.rows)) > len(rows) for other in others if len(rows) > 4):
            self._splitter.drop(cell.name)
            raise _Misread
        axis = self._splitter.axes.get(cell.name)
        if axis and axis.is_shown and 2 * len(axis.inside(reply.rows, cell.spans[cell.name])) < len(rows):
            axis.doubt_column()
            raise _Misread

    def _guess(self, cell: Cell) -> None:
        if cell.found:
            cell.size, cell.unknown = cell.found.size, 0.0
            return
        children = cell.children or []
        asked = [child for child in children if child.children is not None and not child.is_shown]
        scale = (_PRIOR * cell.size + sum(child.size for child in asked)) / (
            _PRIOR + sum(child.share for child in asked)
        )
        # It overflowed, so what the children asked so far lack must be in the others.
        lacking = self._transcript.cap - sum(child.size for child in asked)
        for child in children:
            if child.children is None:
                guess = child.share * max(scale, 2 * lacking)
                child.size = child.unknown = max(guess, len(child.expected), 0.1)
        cell.size, cell.unknown = sum(c.size for c in children), sum(c.unknown for c in children)

    def tally(self) -> Tally:
        walks, tally = self._walks, Tally()
        if not walks:
            return Tally.of(
                range(self._transcript.rows), unbounded="the queries ran out before one walk had ended"
            )
        is_done, ahead = not self._root.unknown, 1.0
        trust = [0.0] * len(walks) if is_done else list(self._trust())
        for walk, share in zip(walks, trust, strict=True):
            # To the walks after it, its rows are known.
            ahead -= share
            for found, chance in walk.finds:
                tally.add(found.weights, ahead + share / chance)
                tally.variance += (ahead + share / chance) ** 2 * found.variance
                tally.unbounded = tally.unbounded or found.unbounded
        size, known = tally.size, 0.0
        for walk, share in zip(walks, trust, strict=True):
            estimate = known + sum(found.size / chance for found, chance in walk.finds)
            tally.variance += (share * (estimate - size) / max(1 - share, 0.01)) ** 2
            known += sum(found.size for found, _ in walk.finds)
        if not is_done and len(walks) < 5:
            tally.unbounded = "the queries ran out after a few walks"
        self._add_unreachable(tally)
        is_sound = (
            not (self._strays or self._missed or self._assumed)
            and len(tally.weights) == self._transcript.rows
        )
        tally.is_exact = is_done and is_sound and all(found.is_exact for w in walks for found, _ in w.finds)
        return tally

    def _trust(self) -> Iterator[float]:
        """Later walks had better guesses, and less to estimate."""
        count = len(self._walks)
        trust = [
            min(at / count, 0.5) ** 2 / max(walk.unknown, 0.05) ** 2 for at, walk in enumerate(self._walks, 1)
        ]
        whole = sum(trust)
        return (each / whole for each in trust)

    def _add_unreachable(self, tally: Tally) -> None:
        for cell, strays, placed in self._strays:
            tally.add_strays(strays, cell.size / placed)
        if self._missed:
            tally.variance += (tally.size * self._missed / self._checked) ** 2

"""Joins records that a line break outside quotes has broken, where only one join fits.

Each way to read a stretch of lines is a path of steps: a line alone, or several as one record. A step costs
what is odd about its cells. Lines are joined if every other path costs clearly more. A join with no evidence
for it costs as much as its lines do alone, unless the file is known to be broken.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import inf
from typing import TypeVar

from pipelines.formats.pages.csv_cutting import Cells, Dialect, Record
from pipelines.formats.readers.model import Unfit
from pipelines.formats.readers.text.delimited.lengths import are_broken_at_random, begin_alike
from pipelines.formats.readers.text.delimited.looks import CLEARLY, Looks, forms_of
from pipelines.formats.readers.text.delimited.rejoining.evidence import evidence_for
from pipelines.formats.readers.text.delimited.rejoining.joins import Joined, join

Whole = TypeVar("Whole")
# Other things being equal, a join beats a short row.
_SHORT = CLEARLY + 0.1
_MOST_LOAD = 500_000
# A long run of lone cells is parted only this near to its ends.
_NEAR = 3
# So many rows that each have a lone cell beside them have no headings between them.
_MANY = 16


@dataclass(frozen=True)
class _Step:
    start: int
    stop: int
    cost: float
    joined: Joined | None = None
    # Whether all that speaks for the join is that a lone cell stands above a whole row.
    is_idle: bool = False


@dataclass(frozen=True)
class Rejoiner:
    dialect: Dialect
    # The cells in a whole record, and how many of them are under the header.
    length: int
    width: int
    looks: Looks
    # Tells a line that is no data, such as a comment.
    is_aside: Callable[[Record], object]
    # Whether the file is known to have broken records.
    is_broken: bool = False
    # What to add to the reason for undecided lines.
    advice: str = ""

    def rejoined(self, records: Iterable[Record | Whole]) -> Iterator[Record | Joined | Unfit | Whole]:
        """Anything but a `Record` stands for whole records, with a whole `Record` on either side."""
        waiting: list[Record] = []
        has_pieces = follows_piece = False
        load = 0
        for record in records:
            is_joinable = (
                isinstance(record, Record) and len(record.cells) <= self.length and record.quote != "open"
            )
            is_piece = is_joinable and isinstance(record, Record) and len(record.cells) < self.length
            if not (is_piece or (is_joinable and follows_piece)):
                yield from self._settled(waiting, len(waiting)) if has_pieces else self._passed(waiting)
                waiting, has_pieces, follows_piece, load = [], False, False, 0
            if not (is_joinable and isinstance(record, Record)):
                yield record
                continue
            waiting.append(record)
            if not record.raw.isspace() or len(record.cells) > 1:
                has_pieces, follows_piece = has_pieces or is_piece, is_piece
            # Lone cells weigh little, since one cell may have very many lines.
            if (load := load + (1 if len(record.cells) == 1 else 50)) > _MOST_LOAD:
                yield from self._settled(waiting, len(waiting) * 9 // 10)
                load = -50 * len(waiting)
        yield from self._settled(waiting, len(waiting)) if has_pieces else self._passed(waiting)

    def _passed(self, records: list[Record]) -> list[Record]:
        if records and len(records[0].cells) == self.length:
            self.looks.remember(records[0].cells)
        return records

    def _settled(self, waiting: list[Record], upto: int) -> Iterator[Record | Joined | Unfit]:
        """Yield what ends within the first `upto` lines, and take it out of `waiting`."""
        places, done = _partings(waiting), 0
        if joins := list(self._joins(waiting, places)):
            alone = [_Step(a, b, sum(map(self._cost_alone, waiting[a:b]))) for a, b in pairwise(places)]
            steps = _possible(sorted([*alone, *joins], key=lambda step: step.start), len(waiting))
        else:
            steps = [_Step(a, b, 0) for a, b in pairwise(places)]
        for rivals in _overlapping(steps):
            if (stop := max(step.stop for step in rivals)) > upto:
                break
            if all(step.is_idle for step in rivals if step.joined):
                yield from waiting[done:stop]
            elif len(rivals) > 1:
                yield _undecided(waiting, rivals, stop, self.advice)
            else:
                yield from filter(None, [rivals[0].joined])
            done = stop
        del waiting[:done]

    def _cost_alone(self, record: Record) -> float:
        if self.is_aside(record):
            return 0
        return _SHORT * (len(record.cells) < self.width) + self.looks.of_row(record.cells)

    def _joins(self, records: list[Record], places: list[int]) -> Iterator[_Step]:
        all_seps = [0, *accumulate(len(record.cells) - 1 for record in records)]
        are_broken = are_broken_at_random([len(record.cells) for record in records], self.length)
        lone = sum(len(record.cells) == 1 and not record.raw.isspace() for record in records)
        wide = sum(len(record.cells) > 1 for record in records)
        is_sure = self.is_broken or are_broken or lone + 1 >= wide >= _MANY
        seps = [all_seps[at] for at in places]
        for start, before in zip(places, seps, strict=True):
            needed = before + self.length - 1
            for stop in places[bisect_left(seps, needed) : bisect_right(seps, needed)]:
                if stop - start < 2 or any(map(self._is_no_end, (records[start], records[stop - 1]))):
                    continue
                if not (joined := join(pieces := records[start:stop], self.dialect, self.looks)):
                    continue
                cost = joined.oddness + (0 if are_broken else self._doubt_of(pieces, joined))
                follows_blank = start > 0 and records[start - 1].raw.isspace()
                signs = (
                    is_sure
                    or joined.in_reading
                    or evidence_for(joined, pieces, self.looks, follows_blank=follows_blank)
                )
                if signs > 0:
                    yield _Step(start, stop, cost, joined)
                elif not signs:
                    cost = max(cost, sum(map(self._cost_alone, pieces)))
                    yield _Step(start, stop, cost, joined, len(pieces[-1].cells) == self.length)

    def _doubt_of(self, pieces: list[Record], joined: Joined) -> float:
        """Rows of readings are often short and seldom broken, so a join must look better than they do."""
        are_twins = _are_twins(pieces[0].cells, pieces[-1].cells)
        if not (joined.in_reading or are_twins):
            return 0
        return _SHORT * sum(len(piece.cells) < self.width for piece in pieces) + 1 + CLEARLY * are_twins

    def _is_no_end(self, record: Record) -> bool:
        return len(record.cells) in (1, self.length) and bool(self.is_aside(record))


def _are_twins(first: Cells, second: Cells) -> bool:
    """Tell whether two lines start with the same kind of time or id, and go on alike."""
    shape = forms_of(first[0])[2]
    return "9" in shape and shape == forms_of(second[0])[2] and len(first) > 1 and begin_alike(first, second)


def _partings(records: list[Record]) -> list[int]:
    """Return the places where one record may end and the next start."""
    wide = [-1, *(at for at, record in enumerate(records) if len(record.cells) > 1), len(records)]
    places = set[int]()
    for before, after in pairwise(wide):
        between = range(before + 1, after + 1)
        places.update(between[:_NEAR], between[-_NEAR:])
    return sorted(places)


def _possible(steps: list[_Step], end: int) -> list[_Step]:
    """Keep the steps, which are in order of their start, of any path not clearly worse than the best."""
    to, beyond = {0: 0.0}, {end: 0.0}
    for step in steps:
        to[step.stop] = min(to.get(step.stop, inf), to[step.start] + step.cost)
    for step in reversed(steps):
        beyond[step.start] = min(beyond.get(step.start, inf), beyond[step.stop] + step.cost)
    return [step for step in steps if to[step.start] + step.cost + beyond[step.stop] < to[end] + CLEARLY]


def _overlapping(steps: list[_Step]) -> Iterator[list[_Step]]:
    rivals, stop = list[_Step](), 0
    for step in steps:
        if rivals and step.start >= stop:
            yield rivals
            rivals = []
        rivals.append(step)
        stop = max(stop, step.stop)
    if rivals:
        yield rivals


def _undecided(records: list[Record], rivals: list[_Step], stop: int, advice: str) -> Unfit:
    joins = [step.joined for step in rivals if step.joined]
    choices = [
        f"lines {one.record.line}-{one.record.last_line} as one, with {one.shown}" for one in joins[:3]
    ]
    choices += ["others"] if joins[3:] else [] if joins[1:] else ["short rows"]
    first, raw = records[rivals[0].start], "".join(record.raw for record in records[rivals[0].start : stop])
    reason = f"these lines can be read in more than one way: {'; or '.join(choices)}{advice}"
    return Unfit(first.line, records[stop - 1].last_line, reason, raw)

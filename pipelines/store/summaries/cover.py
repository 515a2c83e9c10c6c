"""Covers a window with buckets: stored ones within, and rows at its edges and wherever none is stored."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

from cleaning.stream.summaries.bucket import Bucket, Span, packed, summarise, unpacked
from cleaning.stream.summaries.decay import Weights
from pipelines.store.rows.stored_table import Choice, StoredTable
from pipelines.store.summaries.scope import Scope
from pipelines.store.summaries.shelf import Keeper, Slot, body_of, slots


class _Part(NamedTuple):
    span: Span
    slot: Slot | None = None
    # Whether it is an edge, and no bucket in its own right.
    is_ragged: bool = False


class Cover:
    """It belongs to one snapshot."""

    def __init__(self, table: StoredTable, choice: Choice, window: Span) -> None:
        self.scope, self.rows_read = Scope(table, choice.values), 0
        self._connection = table.connection
        self._parts = self._plan(window)

    @property
    def lacks_summaries(self) -> bool:
        return any(not part.is_ragged and not (part.slot and part.slot.is_filled) for part in self._parts)

    def unclaimed(self) -> list[Span]:
        return [part.span for part in self._parts if not part.is_ragged and not part.slot]

    def buckets(
        self,
        columns: Sequence[str],
        half_life: timedelta | None,
        keeper: Keeper,
        progress: Callable[[int], None],
    ) -> list[Bucket]:
        buckets = []
        for part in self._parts:
            before = self.rows_read
            buckets.append(self._bucket(part, columns, keeper))
            progress(self.rows_read - before)
        for column in columns if half_life else ():
            while coarse := Weights(buckets, column, half_life).too_coarse():
                for at in coarse:
                    buckets[at] = self._read(buckets[at].span, columns, exact=True)
        return buckets

    def _bucket(self, part: _Part, columns: Sequence[str], keeper: Keeper) -> Bucket:
        span, slot, every = part.span, part.slot, self.scope.columns
        if not slot:
            return self._read(span, columns, exact=part.is_ragged)
        if slot.is_filled and (stored := unpacked(span, body_of(self._connection, slot), every, columns)):
            return stored
        bucket = self._read(span, every, exact=False)
        keeper.fill(slot, packed(bucket))
        return bucket

    def _read(self, span: Span, columns: Sequence[str], *, exact: bool) -> Bucket:
        rows = self.scope.rows(span, columns)
        self.rows_read += rows.height
        return summarise(span, rows, self.scope.time, self.scope.key, columns, exact=exact)

    def _plan(self, window: Span) -> list[_Part]:
        parts: list[_Part] = []
        reached, follows_slot = window.start, False
        for slot in slots(self._connection, self.scope, window):
            parts += self._gap(Span(reached, slot.span.start), follows_slot, True)
            inside = Span(max(slot.span.start, window.start), min(slot.span.end, window.end))
            parts.append(_Part(inside, slot) if inside == slot.span else _Part(inside, is_ragged=True))
            reached, follows_slot = inside.end, True
        parts += self._gap(Span(reached, window.end), follows_slot, False)
        return [part for part in parts if part.span.start < part.span.end]

    def _gap(self, span: Span, follows_slot: bool, meets_slot: bool) -> list[_Part]:
        """Between two buckets, all is summarised. At an open end, too few rows for a bucket wait for more."""
        if span.start >= span.end:
            return []
        first, *ends = self.scope.cuts(span) or [span.start]
        if not ends:
            return [_Part(span, is_ragged=not (follows_slot and meets_slot))]
        first = span.start if follows_slot else first
        ends += [span.end] * meets_slot
        whole = [_Part(Span(start, end)) for start, end in pairwise([first, *ends])]
        return [
            _Part(Span(span.start, first), is_ragged=True),
            *whole,
            _Part(Span(ends[-1], span.end), is_ragged=True),
        ]

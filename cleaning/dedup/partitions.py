"""Cuts work on rows, and on pairs of rows, into tasks of a bounded size.

A task gets all that it needs as arguments, and says of each row or pair what it would in any other company.
So neither the size of the partitions nor the place where they are worked on can change an answer.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl

from cleaning.dedup.records.arrays import Array, Pairs, distinct, run_starts

T = TypeVar("T")

_CELL_BYTES = 16


class Mapper(Protocol):
    """Like `itertools.starmap`: lazy, and in order."""

    def __call__(self, task: Callable[..., T], arguments: Iterable[tuple[Any, ...]], /) -> Iterator[T]: ...


@dataclass(frozen=True)
class Partitions:
    map: Mapper = starmap
    # About how many bytes of cells a task gets.
    size: int = 8_000_000
    # Whether the arguments travel, so that what is bulky is better worked out again than sent.
    are_sent: bool = False

    def over_rows(
        self, task: Callable[..., T], sizes: Array, arguments: Callable[[slice], tuple[Any, ...]]
    ) -> Iterator[T]:
        """Yield the task's result for each range of rows. There is one even if there is no row."""
        return self.map(task, map(arguments, ranges(sizes, self.size)))

    def over_pairs(
        self,
        task: Callable[..., T],
        pairs: Pairs,
        sizes: Array,
        arguments: Callable[[Array], tuple[Any, ...]],
        pair_bytes: int = 32,
    ) -> Iterator[T]:
        """Yield `task(some pairs, *arguments(their rows))`. Those pairs name rows by their place in these."""
        parts = self._of_pairs(pairs, sizes, max(self.size // pair_bytes, 1))
        return self.map(task, ((part, *arguments(rows)) for part, rows in parts))

    def _of_pairs(self, pairs: Pairs, sizes: Array, most: int) -> Iterator[tuple[Pairs, Array]]:
        places, start, step = np.empty(len(sizes), np.int32), 0, most
        while True:
            part = pairs[start : start + step]
            rows = distinct(np.concatenate([part.left, part.right]))
            fullness = int(sizes[rows].sum()) / self.size
            if fullness <= 1 or len(part) == 1:
                places[rows] = np.arange(len(rows))
                yield Pairs(places[part.left], places[part.right]), rows
                if (start := start + step) >= len(pairs):
                    return
            step = min(max(int(0.85 * len(part) / fullness), 1), most)


IN_THIS_PROCESS = Partitions()


def row_sizes(columns: Iterable[pl.Series]) -> Array:
    """Return about how many bytes each row of these text columns takes."""
    return np.asarray(sum(text.str.len_bytes().fill_null(0).to_numpy() + _CELL_BYTES for text in columns))


def ranges(sizes: Array, size: int) -> list[slice]:
    """Cut rows into ranges whose `sizes` add up to about `size`."""
    starts = np.flatnonzero(run_starts(np.cumsum(sizes, dtype=np.int64) // size)).tolist() or [0]
    return [slice(start, stop) for start, stop in pairwise([*starts, len(sizes)])]

"""From matching pairs to groups, under the variance constraint.

The squared distance of two rows is the chance that they do not match, and 1 if they were never scored. A
group's variance is the mean of that over its pairs.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from cleaning.dedup.otsu import otsu_cut
from cleaning.dedup.records.arrays import Array, Pairs, mixed

# For some shares of the matched rows whose match is clear, the cut.
_CUTS = {0.2: 0.97, 0.35: 0.75, 0.6: 0.6}
# Otsu's method finds a cut in anything, so what it finds is held within these.
BOUNDS = (0.42, 0.7)
# One huge chain should not set the bound alone.
_MOST_PAIRS = 1_000
# In large groups, a window shows only so many pairs for each row.
_PAIRS_PER_ROW = 3


def choose_cut(pairs: Pairs, chance: Array, height: int) -> float:
    """Return the chance from which a pair matches. Where few rows have a clear match, it asks for more."""
    best = pairs.best(chance, height)
    clear = (best > 0.95).sum() / ((best > 0.5).sum() + 5)
    return round(float(np.interp(clear, list(_CUTS), list(_CUTS.values()))), 2)


class _Round(NamedTuple):
    """The groups after a round, and for each join the variance across it and the pairs that it claims."""

    labels: Array
    variances: Array
    pairs: Array


@dataclass(frozen=True)
class Links:
    pairs: Pairs
    chance: Array
    # No group holds both rows of such a pair.
    apart: Array
    cut: float

    def with_apart(self, pinned: Pairs) -> Self:
        keys = np.concatenate([self.pairs.keys, pinned.keys])
        chance, apart = (
            np.pad(self.chance, (0, len(pinned))),
            np.pad(self.apart, (0, len(pinned)), constant_values=True),
        )
        return replace(self, pairs=Pairs.of_keys(keys), chance=chance, apart=apart)

    def variances(self, labels: Array) -> Array:
        a, b, sizes = labels[self.pairs.left], labels[self.pairs.right], np.bincount(labels)
        scored = np.bincount(a[a == b], minlength=len(sizes))
        expected = np.maximum(np.minimum(sizes * (sizes - 1) // 2, _PAIRS_PER_ROW * sizes), scored)
        variances: Array = (expected - np.bincount(a[a == b], self.chance[a == b], len(sizes))) / np.maximum(
            expected, 1
        )
        return variances

    def otsu_bound(self, height: int) -> float:
        """Return the variance that parts the joins which complete a group from those which make a chain.

        It tries all joins, and each counts by the pairs that it claims. Squaring keeps the cut from falling
        among the many good ones.
        """
        rounds = list(self._rounds(np.arange(height, dtype=np.int32), 1, np.ones(height, bool)))
        variances = np.concatenate([one.variances for one in rounds])
        pairs = np.minimum(np.concatenate([one.pairs for one in rounds]), _MOST_PAIRS)
        found = otsu_cut(variances**2, pairs.astype(np.float64))
        return round(float(np.clip(np.sqrt(found or 0), *BOUNDS)), 2)

    def regroup(self, labels: Array, bound: float, is_new: Array) -> Array:
        """Join the groups in `labels`, closest first. Two old groups join only once one has a new row."""
        return deque(self._rounds(labels, bound, is_new), maxlen=1)[0].labels

    def _rounds(self, labels: Array, bound: float, is_new: Array) -> Iterator[_Round]:
        links = pl.DataFrame(
            {
                "a": self.pairs.left,
                "b": self.pairs.right,
                # Whole numbers add up alike in any order.
                "total": (self.chance * 10_000).astype(np.int64),
                "matches": self.chance >= self.cut,
                "apart": self.apart,
            }
        ).with_columns(count=pl.lit(1, pl.Int32))
        height, moved = len(labels), labels
        # Only a pair whose groups are linked by matches can ever count.
        ends = Pairs(labels[self.pairs.left], labels[self.pairs.right])
        linked = ends[self.chance >= self.cut].components(height)
        links = links.filter(linked[ends.left] == linked[ends.right])
        while True:
            a, b = moved[links["a"].to_numpy()], moved[links["b"].to_numpy()]
            links = (
                links.with_columns(a=np.minimum(a, b), b=np.maximum(a, b))
                .filter(a != b)
                .group_by("a", "b")
                .agg(pl.col("total", "count").sum(), pl.col("matches", "apart").any())
            )
            a, b, sizes = links["a"].to_numpy(), links["b"].to_numpy(), np.bincount(labels, minlength=height)
            expected = np.minimum(sizes[a] * sizes[b], _PAIRS_PER_ROW * (sizes[a] + sizes[b]))
            closeness = links["total"].to_numpy() / 10_000 / np.maximum(expected, links["count"].to_numpy())
            has_new = np.bincount(labels, is_new, height) > 0
            is_allowed = (links["matches"] & ~links["apart"]).to_numpy() & (has_new[a] | has_new[b])
            may_join = is_allowed & (1 - closeness <= bound)
            joins = np.flatnonzero(may_join)
            joins = joins[_are_closest(Pairs(a, b)[joins], closeness[joins], height)]
            moved = np.arange(height, dtype=np.int32)
            moved[b[joins]] = a[joins]
            labels = moved[labels]
            yield _Round(labels, 1 - closeness[joins], sizes[a[joins]] * sizes[b[joins]])
            if not len(joins):
                return


def _are_closest(joining: Pairs, closeness: Array, height: int) -> Array:
    """Tell which groups are each other's closest."""
    # Ties are broken by a scramble of the pair, since breaking them by row would join one pair a round.
    rank = (closeness * 50).astype(np.int64) << 48 | (mixed(joining.keys) >> np.uint64(16)).astype(np.int64)
    best = joining.best(rank, height)
    mutual: Array = (rank == best[joining.left]) & (rank == best[joining.right])
    return mutual

"""Field filtering: a quick score on a few key fields settles most pairs. The rest get the full one."""

import numpy as np

from cleaning.dedup.partitions import row_sizes
from cleaning.dedup.records.arrays import Array, Pairs, ratio
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.table import Table
from cleaning.dedup.records.terms import Rarity

_KEY_FIELDS = 3
_CLOSEST = 4
_HIGH = 0.45


def undecided(table: Table, pairs: Pairs) -> Pairs:
    """Keep the pairs that score high, and each row's closest few."""
    score = _scores(table, pairs)
    best = pairs.best(score, table.height)
    rest = score.copy()
    for _ in range(_CLOSEST):
        top = pairs.best(rest, table.height)
        rest[(rest == top[pairs.left]) | (rest == top[pairs.right])] = 0
    is_high = score >= np.maximum(_HIGH, 0.6 * np.minimum(best[pairs.left], best[pairs.right]))
    return pairs[(rest == 0) | is_high]


def _scores(table: Table, pairs: Pairs) -> Array:
    short = [
        column for column in table.columns if column.field.comparison != "text" and not column.field.muted
    ]
    keys, rarity = sorted(short, key=lambda column: -column.worth)[:_KEY_FIELDS], table.rarities["triples"]
    # The sketch stands in for the other fields, and for values that were typed into the wrong one.
    scores, done = table.sketches.resemblance(pairs.left, pairs.right), 0
    if keys:
        sizes = row_sizes(column.words for column in keys)
        for alike in table.partitions.over_pairs(
            _alike, pairs, sizes, lambda rows: ([column[rows] for column in keys], rarity)
        ):
            part = scores[done : (done := done + len(alike))]
            part[:] = np.where(np.isnan(alike), part, (alike + part) / 2)
    return scores


def _alike(pairs: Pairs, columns: list[Column], rarity: Rarity) -> Array:
    """Return the weighted mean of the fields' similarities, or NaN where there is none."""
    alike, compared = np.zeros((2, len(pairs)), np.float32)
    for column in columns:
        similarity = column.similarity(pairs, rarity)
        alike += np.float32(column.field.weight) * np.nan_to_num(similarity)
        compared += np.float32(column.field.weight) * ~np.isnan(similarity)
    return np.where(compared > 0, ratio(alike, compared), np.nan)

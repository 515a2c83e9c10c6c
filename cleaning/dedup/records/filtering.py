"""Field filtering: a quick score on a few key fields settles most pairs. The rest get the full one."""

import numpy as np

from cleaning.dedup.records.arrays import Array, Pairs, ratio, slices
from cleaning.dedup.records.table import Table

_KEY_FIELDS = 3
_CLOSEST = 4
_HIGH = 0.45
_CHUNK_PAIRS = 400_000


def undecided(table: Table, pairs: Pairs) -> Pairs:
    """Keep the pairs that score high, and each row's closest few."""
    score = np.concatenate(
        [np.empty(0, np.float32), *(_score(table, pairs[p]) for p in slices(len(pairs), _CHUNK_PAIRS))]
    )
    best = pairs.best(score, table.height)
    rest = score.copy()
    for _ in range(_CLOSEST):
        top = pairs.best(rest, table.height)
        rest[(rest == top[pairs.left]) | (rest == top[pairs.right])] = 0
    is_high = score >= np.maximum(_HIGH, 0.6 * np.minimum(best[pairs.left], best[pairs.right]))
    return pairs[(rest == 0) | is_high]


def _score(table: Table, pairs: Pairs) -> Array:
    short = [
        column for column in table.columns if column.field.comparison != "text" and not column.field.muted
    ]
    # The sketch stands in for the other fields, and for values that were typed into the wrong one.
    alike, compared = np.zeros((2, len(pairs)), np.float32)
    for column in sorted(short, key=lambda column: -column.field.weight * column.filled)[:_KEY_FIELDS]:
        similarity = column.similarity(pairs, table.rarities["triples"])
        alike += np.float32(column.field.weight) * np.nan_to_num(similarity)
        compared += np.float32(column.field.weight) * ~np.isnan(similarity)
    resemblance = table.sketches.resemblance(pairs.left, pairs.right)
    score: Array = np.where(compared > 0, (ratio(alike, compared) + resemblance) / 2, resemblance)
    return score

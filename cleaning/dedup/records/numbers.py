"""The runs of digits in a field's values."""

import numpy as np

from cleaning.dedup.records.arrays import Array, Pairs
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.terms import Rarity, Vectors, term_sets, words

_NO_RARITY = Rarity(1, np.empty(0, np.int32), np.empty(0, np.int32))


class Numbers:
    def __init__(self, column: Column) -> None:
        self._codes = column.codes
        runs = column.values.str.extract_all(r"\d+").list.join(" ").str.replace_all(r"\b0+(\d)", "${1}")
        self._runs = Vectors(term_sets([runs], words), _NO_RARITY)

    def clash(self, pairs: Pairs) -> Array:
        """Return where each value has a number that the other lacks."""
        a, b, sizes = self._codes[pairs.left], self._codes[pairs.right], self._runs.sizes
        open_ = np.flatnonzero((a != b) & (a >= 0) & (b >= 0) & (sizes[a] > 0) & (sizes[b] > 0))
        clash = np.zeros(len(pairs), bool)
        clash[open_] = self._runs.overlap(Pairs(a[open_], b[open_])).containment < 0.999
        return clash

"""How alike two rows are in one field, from 0 to 1, or NaN where either has no value."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Indel, JaroWinkler
from rapidfuzz.process import cpdist

from cleaning.dedup.records.arrays import Array, Pairs, pair_keys
from cleaning.dedup.records.fields import Field, as_numbers
from cleaning.dedup.records.terms import Rarity, Vectors, term_sets, triples

# Edit distances cost the square of this.
_LONGEST_EDITED = 400
_NEARLY_ONE = 0.99


class Column:
    """One field's distinct values, and for each row which of them it has (-1 for none)."""

    def __init__(self, field: Field, raw: pl.Series, words: pl.Series) -> None:
        self.field, self.words = field, words
        self.numbers = as_numbers(raw) if field.comparison == "number" else None
        self.values = words.drop_nulls().unique().sort()
        self.codes = (words.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
        self.filled = words.count() / max(len(words), 1)
        self._vectors: Vectors | None = None

    def similarity(self, pairs: Pairs, rarity: Rarity) -> Array:
        a, b = self.codes[pairs.left], self.codes[pairs.right]
        scores = np.where((a < 0) | (b < 0), np.nan, a == b).astype(np.float32)
        differ = np.flatnonzero(scores == 0)
        if self.field.comparison == "exact" or not len(differ):
            return scores
        if self.numbers is not None:
            distance = np.abs(self.numbers[pairs.left[differ]] - self.numbers[pairs.right[differ]])
            near = -np.log10(np.nan_to_num(distance / self.field.spread, nan=1.0) + 1e-9) / 3.5
        else:
            keys, back = np.unique(pair_keys(a[differ], b[differ]), return_inverse=True)
            near = self._of_values(Pairs.of_keys(keys), rarity)[back]
        scores[differ] = np.clip(near, 0, _NEARLY_ONE)
        return scores

    @cached_property
    def digit_codes(self) -> Array:
        """For each row, a number that stands for the digits in its value, or -1."""
        digits = self.values.str.replace_all(r"\D+", "").replace("", None)
        ranks: Array = np.append(digits.rank("dense").cast(pl.Int32).fill_null(-1).to_numpy(), -1)[self.codes]
        return ranks

    @cached_property
    def _compact(self) -> pl.Series:
        return self.values.str.replace_all(" ", "", literal=True).str.head(_LONGEST_EDITED)

    def _of_values(self, values: Pairs, rarity: Rarity) -> Array:
        def by(measure: Any) -> Array:
            a, b = self._compact[values.left], self._compact[values.right]
            scores: Array = cpdist(a.to_list(), b.to_list(), scorer=measure.normalized_similarity)
            return scores

        if self.field.comparison == "code":
            return by(OSA)
        if self.field.comparison == "name":
            return np.asarray(2 * by(JaroWinkler) - 1)
        self._vectors = self._vectors or Vectors(term_sets([self.values], triples), rarity)
        overlap = self._vectors.overlap(values)
        by_terms: Array = (overlap.cosine + overlap.containment) / 2
        # Unrelated phrases have about 40% of their letters in the same order.
        return by_terms if self.field.comparison == "text" else np.maximum(by_terms, (by(Indel) - 0.4) / 0.6)

"""How alike two rows are in one field, from 0 to 1, or NaN where either has no value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Indel, JaroWinkler
from rapidfuzz.process import cpdist
from scipy.sparse import csr_array

from cleaning.dedup.records.arrays import Array, Pairs, numbered, pair_keys
from cleaning.dedup.records.fields import Field, as_numbers
from cleaning.dedup.records.terms import Rarity, Vectors, term_sets, triples

# Edit distances cost the square of this.
_LONGEST_EDITED = 400
_NEARLY_ONE = 0.99


@dataclass(frozen=True)
class Column:
    field: Field
    words: pl.Series
    # For each row, its value's place among the whole table's in sorted order, or -1 for none.
    codes: Array
    numbers: Array | None
    # The letter triples of some values, and for each row which of those it has.
    kept: tuple[csr_array, Array] | None = None

    @classmethod
    def of(cls, field: Field, raw: pl.Series, words: pl.Series) -> Self:
        codes = (words.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
        return cls(field, words, codes, as_numbers(raw) if field.comparison == "number" else None)

    def __getitem__(self, rows: Array | slice) -> "Column":
        numbers = None if self.numbers is None else self.numbers[rows]
        kept = self.kept and (self.kept[0], self.kept[1][rows])
        return Column(self.field, self.words[rows], self.codes[rows], numbers, kept)

    @property
    def worth(self) -> float:
        """How much it says about how many of the rows."""
        return self.field.weight * (self.words.count() / max(len(self.words), 1))

    def keeping_triples(self) -> Self:
        if self.kept:
            return self
        holders, value_of = numbered(self.codes)
        return replace(self, kept=(self.triples(holders), value_of))

    def triples(self, rows: Array | slice) -> csr_array:
        return self.kept[0][self.kept[1][rows]] if self.kept else term_sets(self.words[rows], triples)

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
            near = self._of_values(pairs[differ], rarity)
        scores[differ] = np.clip(near, 0, _NEARLY_ONE)
        return scores

    def _of_values(self, pairs: Pairs, rarity: Rarity) -> Array:
        """Each value is prepared once, and each pair of values compared once."""
        is_used = np.zeros(len(self.codes), bool)
        is_used[pairs.left] = is_used[pairs.right] = True
        rows, value_of = np.flatnonzero(is_used), np.empty(len(self.codes), np.int32)
        holders, value_of[rows] = numbered(self.codes[rows])
        holders = rows[holders]
        keys = pair_keys(value_of[pairs.left], value_of[pairs.right])
        firsts, back = numbered(keys)
        values, comparison = Pairs.of_keys(keys[firsts]), self.field.comparison

        def by(measure: Any) -> Array:
            compact = (text.replace(" ", "")[:_LONGEST_EDITED] for text in self.words[holders].to_list())
            texts = np.fromiter(compact, object, len(holders))
            scores: Array = cpdist(
                texts[values.left].tolist(),
                texts[values.right].tolist(),
                scorer=measure.normalized_similarity,
            )
            return scores

        if comparison == "code":
            near = by(OSA)
        elif comparison == "name":
            near = 2 * by(JaroWinkler) - 1
        else:
            overlap = Vectors(self.triples(holders), rarity).overlap(values)
            near = (overlap.cosine + overlap.containment) / 2
            if comparison != "text":
                # Unrelated phrases have about 40% of their letters in the same order.
                near = np.maximum(near, (by(Indel) - 0.4) / 0.6)
        return np.asarray(near[back])


def similarities(pairs: Pairs, columns: Sequence[Column], rarity: Rarity) -> Array:
    """Return a row of scores for each column."""
    return np.array([column.similarity(pairs, rarity) for column in columns])

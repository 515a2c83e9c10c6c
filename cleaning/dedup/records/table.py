"""The distinct rows of a table, in the forms in which they are compared."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from cleaning.dedup.records.arrays import Array, Pairs
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.fields import Field
from cleaning.dedup.records.normalise import spaced
from cleaning.dedup.records.numbers import Numbers
from cleaning.dedup.records.sketch import Sketches
from cleaning.dedup.records.terms import (
    ESTABLISHED,
    Rarity,
    Vectors,
    term_sets,
    triples,
    value_buckets,
    words,
)

# A word with a digit, or the same without the marks inside it: KDL-46S4100 is KDL46S4100.
_CODE = r"[\p{Latin}\d]*\d[\p{Latin}\d]*"
_JOINED = r"[a-z\d]+(?:[-./][a-z\d]+)+"


class Table:
    """With `rarities` from an earlier fit, its rows are weighed as they would have been then."""

    def __init__(
        self, fields: list[Field], raw: pl.DataFrame, text: pl.DataFrame, rarities: dict[str, Rarity]
    ) -> None:
        self.fields, self.height, self.rarities = fields, text.height, dict(rarities)
        self.columns = [Column(field, raw[field.name], text[field.name]) for field in fields]
        worded = [field for field in fields if field.comparison != "number"] or fields
        prose = [field for field in fields if field.comparison in ("phrase", "text")]
        texts = [text[field.name] for field in worded]
        self.triples = self._vectors("triples", term_sets(texts, triples, [field.muted for field in worded]))
        joined = [_joined(raw[field.name]) for field in prose]
        muted = [field.muted for field in (*worded, *prose)]
        self.words = self._vectors("words", term_sets([*map(spaced, texts), *joined], words, muted))
        coded = [_codes(one) for one in (*(text[field.name] for field in prose), *joined)]
        sets = term_sets(
            coded or [pl.repeat("", self.height, eager=True)], words, [f.muted for f in prose] * 2
        )
        self.codes = Vectors(sets, self.rarities["words"])
        self.sketches = Sketches(self.triples.matrix)
        self._numbers: dict[int, Numbers] = {}
        self.shares = [self._shares(column) for column in self.columns]

    def _vectors(self, name: str, sets: csr_array) -> Vectors:
        if name not in self.rarities:
            self.rarities[name] = Rarity.of(sets.indices, self.height)
        return Vectors(sets, self.rarities[name])

    def _shares(self, column: Column) -> Array:
        """Return, for each row, the share of the rows with a value in this field that have the row's."""
        name, buckets = (
            f"field {column.field.name}",
            value_buckets(pl.concat([column.values, pl.Series([""])]))[column.codes],
        )
        if name not in self.rarities:
            filled = buckets[column.codes >= 0]
            self.rarities[name] = Rarity.of(filled, len(filled))
        rarity = self.rarities[name]
        return (rarity.count(buckets) / (rarity.rows + 20)).astype(np.float32)

    def similarities(self, pairs: Pairs) -> list[Array]:
        return [column.similarity(pairs, self.rarities["triples"]) for column in self.columns]

    def both_established(self, at: int, pairs: Pairs) -> Array:
        """Tell where both rows have a value that is too common to be a slip, nor a copy of one."""
        rarity = self.rarities[f"field {self.columns[at].field.name}"]
        is_common = self.shares[at] * (rarity.rows + 20) > 2 * ESTABLISHED - 0.5
        both: Array = is_common[pairs.left] & is_common[pairs.right]
        return both

    def has_stray(self, at: int, pairs: Pairs) -> Array:
        """Tell where a row's value is far rarer than the field's values mostly are, as a typo is."""
        rarity = self.rarities[f"field {self.columns[at].field.name}"]
        usual = (rarity.counts.astype(float) ** 2).sum() / max(rarity.rows, 1) / (rarity.rows + 20)
        stray: Array = np.minimum(self.shares[at][pairs.left], self.shares[at][pairs.right]) < usual / 10
        return stray

    def is_telling(self, at: int) -> bool:
        """Tell whether a field goes far to name a row."""
        field = self.columns[at].field
        return not field.muted and field.weight >= 0.75 * max(column.field.weight for column in self.columns)

    def numbers(self, at: int) -> Numbers:
        if at not in self._numbers:
            self._numbers[at] = Numbers(self.columns[at])
        return self._numbers[at]


def _joined(raw: pl.Series) -> pl.Series:
    return raw.str.to_lowercase().str.extract_all(_JOINED).list.join(" ").str.replace_all("[-./]", "")


def _codes(text: pl.Series) -> pl.Series:
    return text.str.extract_all(_CODE).list.join(" ")

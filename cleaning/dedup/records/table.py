"""The distinct rows of a table, with what is counted over all of them. Tasks get excerpts of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from cleaning.dedup.partitions import IN_THIS_PROCESS, Partitions, row_sizes
from cleaning.dedup.records.arrays import Array, Pairs
from cleaning.dedup.records.compare import Column, similarities
from cleaning.dedup.records.features import Digits, Terms, keeping_triples, marks_of, terms_of
from cleaning.dedup.records.fields import Field
from cleaning.dedup.records.sketch import Sketches
from cleaning.dedup.records.terms import ESTABLISHED, Counting, Rarity, tally

T = TypeVar("T")

# Added to a count of rows, so that a value in a tiny table does not pass for common.
_UNSEEN_ROWS = 20


@dataclass(frozen=True)
class Excerpt:
    """Some rows, with all that judging a pair of them needs. The lists have an item for each field."""

    columns: list[Column]
    shares: list[Array]
    # Whether a row's value is too common to be a slip, or a copy of one.
    is_common: list[Array]
    digits: list[Digits | None]
    words: csr_array
    codes: csr_array
    word_rarity: Rarity
    triple_rarity: Rarity


class Table:
    """With `rarities` from an earlier fit, its rows are weighed as they would have been then."""

    def __init__(
        self,
        fields: list[Field],
        raw: pl.DataFrame,
        text: pl.DataFrame,
        rarities: dict[str, Rarity],
        partitions: Partitions = IN_THIS_PROCESS,
    ) -> None:
        self.fields, self.height, self.partitions = fields, text.height, partitions
        self.columns = [Column.of(field, raw[field.name], text[field.name]) for field in fields]
        self._sizes = row_sizes(column.words for column in self.columns)
        if not partitions.are_sent:
            self.columns = keeping_triples(self.columns)
        prose = pl.DataFrame([raw[field.name] for field in fields if field.is_prose])
        with_digits = [_has_digits(column) for column in self.columns]
        found = partitions.over_rows(
            terms_of, self._sizes, lambda rows: (self._columns(rows), prose[rows], with_digits)
        )
        counted = self._collect(found, rarities)
        self.rarities = counted | rarities
        self._mark(counted["words"])

    def _collect(self, found: Iterable[Terms], rarities: dict[str, Rarity]) -> dict[str, Rarity]:
        """Join the ranges' terms, and return how rare each is here."""
        triples, words, parts = Counting(), Counting(), []
        for part in found:
            triples.add(*part.triples)
            words.add(*tally(part.words.indices))
            parts.append((part.words, part.codes, part.values, part.digits))
        word_sets, codes, values, digits = zip(*parts, strict=True)
        self.words, self.codes = vstack(word_sets, format="csr"), vstack(codes, format="csr")
        self._digits = [_joined(of_field) for of_field in zip(*digits, strict=True)]
        counted = {"triples": triples.rarity(self.height), "words": words.rarity(self.height)}
        # For each field and row, the share of the rows with a value there that have the row's.
        self.shares: list[Array] = []
        for column, of_field in zip(self.columns, zip(*values, strict=True), strict=True):
            name, buckets = f"field {column.field.name}", np.concatenate(of_field)
            rarity = counted[name] = rarities.get(name) or Rarity.of(buckets[column.codes >= 0])
            self.shares.append((rarity.count(buckets) / (rarity.rows + _UNSEEN_ROWS)).astype(np.float32))
        return counted

    def _mark(self, seen: Rarity) -> None:
        marks = self.partitions.over_rows(
            marks_of,
            self._sizes,
            lambda rows: (self._columns(rows), self.words[rows], self.rarities["triples"], seen),
        )
        slots, self.bands, self.familiar, self.rare_counts, self.rare_words = map(
            np.concatenate, zip(*marks, strict=True)
        )
        self.sketches = Sketches(slots)

    def over_pairs(
        self,
        task: Callable[..., T],
        pairs: Pairs,
        arguments: Callable[[Array], tuple[Any, ...]],
        pair_bytes: int = 28,
    ) -> Iterator[T]:
        return self.partitions.over_pairs(task, pairs, self._sizes, arguments, pair_bytes + len(self.fields))

    def excerpt(self, rows: Array) -> Excerpt:
        shares = [of_field[rows] for of_field in self.shares]
        counts = (share * (self._values(at).rows + _UNSEEN_ROWS) for at, share in enumerate(shares))
        return Excerpt(
            self._columns(rows),
            shares,
            [count > 2 * ESTABLISHED - 0.5 for count in counts],
            [digits and digits.take(rows) for digits in self._digits],
            self.words[rows],
            self.codes[rows],
            self.rarities["words"],
            self.rarities["triples"],
        )

    def similarities(self, pairs: Pairs) -> Array:
        """Return a row of scores for each field."""
        rarity = self.rarities["triples"]
        parts = self.over_pairs(similarities, pairs, lambda rows: (self._columns(rows), rarity))
        return np.hstack(list(parts))

    def is_stray(self, at: int) -> Array:
        """Tell where a row's value is far rarer than the field's values mostly are, as a typo is."""
        rarity = self._values(at)
        usual = (rarity.counts.astype(float) ** 2).sum() / max(rarity.rows, 1) / (rarity.rows + _UNSEEN_ROWS)
        stray: Array = self.shares[at] < usual / 10
        return stray

    def _values(self, at: int) -> Rarity:
        return self.rarities[f"field {self.fields[at].name}"]

    def _columns(self, rows: Array | slice) -> list[Column]:
        return [column[rows] for column in self.columns]


def _has_digits(column: Column) -> bool:
    return column.field.comparison not in ("number", "text") and bool(column.words.str.contains(r"\d").any())


def _joined(parts: Sequence[Digits | None]) -> Digits | None:
    if not (found := [part for part in parts if part]):
        return None
    hashes, runs = zip(*found, strict=True)
    return Digits(np.concatenate(hashes), vstack(runs, format="csr"))

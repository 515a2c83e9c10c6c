"""Rows as sets of words and of letter triples, each weighted by how rare it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from cleaning.dedup.partitions import ranges, row_sizes
from cleaning.dedup.records.arrays import (
    Array,
    Pairs,
    distinct,
    dot,
    mixed,
    products,
    ratio,
    row_sums,
    run_starts,
)

_BITS = 22
BUCKETS = 1 << _BITS
# A cell of a set of terms says which of these its weight is multiplied by.
_VOLUMES = np.array([0, 0.35, 0.5, 0.7, 1], np.float32)
_LOUDEST = len(_VOLUMES) - 1
# A term or value in this many rows is no slip.
ESTABLISHED = 3
_SPACE = ord(" ")
_CHUNK_BYTES = 300_000
_POWERS = np.cumprod(np.full(64, 0x100000001B3, np.uint64))
FIRST_IDEOGRAPH = 0x2E80

# From characters, and the row of each, to terms and the row of each.
Cutter = Callable[[Array, Array], tuple[Array, Array]]


def words(characters: Array, rows: Array) -> tuple[Array, Array]:
    is_letter = characters != _SPACE
    starts = np.flatnonzero(is_letter & ~np.roll(is_letter, 1))
    letters = characters[is_letter]
    firsts = (np.cumsum(is_letter) - 1)[starts]
    places = np.arange(len(letters)) - np.repeat(firsts, np.diff(firsts, append=len(letters)))
    return np.add.reduceat(letters * _POWERS[places & 63], firsts), rows[starts]


def triples(characters: Array, rows: Array) -> tuple[Array, Array]:
    """An ideograph says as much as two letters do, so they count singly and in twos."""
    first, second, third = characters[:-2], characters[1:-1], characters[2:]
    is_wide = second >= FIRST_IDEOGRAPH
    terms = np.where(is_wide, 0, first << np.uint64(42)) | (second << np.uint64(21)) | third
    inside = rows[:-2] == rows[2:]
    singles = inside & is_wide
    return np.concatenate([terms[inside], second[singles]]), np.concatenate(
        [rows[1:-1][inside], rows[1:-1][singles]]
    )


def bucket(terms: Array) -> Array:
    return (mixed(terms) >> np.uint64(64 - _BITS)).astype(np.int32)


def term_sets(text: pl.Series, cutter: Cutter) -> csr_array:
    """Return a matrix of the terms that each row has."""
    columns, counts = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    for chunk in _chunks(text):
        terms, rows = cutter(*_characters(chunk))
        found = distinct((rows << _BITS) | bucket(terms))
        columns.append((found & (BUCKETS - 1)).astype(np.int32))
        counts.append(np.diff(np.searchsorted(found, np.arange(len(chunk) + 1) << _BITS)))
    indices, starts = np.concatenate(columns), np.cumsum(np.concatenate(counts))
    # With 64 bits here, SciPy would widen the indices too.
    starts = starts.astype(np.int32) if len(indices) < 2**31 else starts
    return csr_array((np.full(len(indices), _LOUDEST, np.int8), indices, starts), shape=(len(text), BUCKETS))


def united(sets: Sequence[tuple[csr_array, int]]) -> csr_array:
    """Return the terms that a row has in any. Each comes with how far it is muted, from 0 to 3."""
    if len(sets) > 1:
        return united(sets[: len(sets) // 2]).maximum(united(sets[len(sets) // 2 :]))
    matrix, muted = sets[0]
    return csr_array((matrix.data - muted, matrix.indices, matrix.indptr), matrix.shape) if muted else matrix


def value_buckets(text: pl.Series) -> Array:
    """Return the bucket of each whole value."""
    buckets = []
    for chunk in _chunks(text):
        characters, rows = _characters(chunk)
        firsts = np.flatnonzero(run_starts(rows))
        places = np.arange(len(rows)) - firsts[rows]
        buckets.append(bucket(np.add.reduceat(characters * _POWERS[places & 63], firsts)))
    return np.concatenate(buckets)


def tally(buckets: Array) -> tuple[Array, Array]:
    """Return the different buckets, and how often each comes."""
    ordered = np.sort(buckets)
    starts = np.flatnonzero(run_starts(ordered))
    return ordered[starts].astype(np.int32), np.diff(starts, append=len(ordered)).astype(np.int32)


def _chunks(text: pl.Series) -> list[pl.Series]:
    if text.estimated_size() < _CHUNK_BYTES:
        return [text] if len(text) else []
    return [text[part] for part in ranges(row_sizes([text]), _CHUNK_BYTES)]


def _characters(text: pl.Series) -> tuple[Array, Array]:
    """Return the characters of all rows, each row between two spaces, and the row of each character."""
    text = text.fill_null("")
    characters = np.frombuffer(f" {text.str.join('  ').item()} ".encode("utf-32-le"), np.uint32)
    return characters.astype(np.uint64), np.repeat(np.arange(len(text)), text.str.len_chars().to_numpy() + 2)


@dataclass(frozen=True)
class Rarity:
    """In how many rows each bucket's term was seen. Most were seen once or never, and are left out."""

    rows: int
    buckets: Array
    counts: Array

    @classmethod
    def of(cls, values: Array) -> "Rarity":
        """`values` has one bucket for each row."""
        buckets, counts = tally(values)
        return cls(len(values), buckets[counts > 1], counts[counts > 1])

    def __reduce__(self) -> tuple[type["Rarity"], tuple[int, Array, Array]]:
        """The tables for looking up are quicker made than sent."""
        return Rarity, (self.rows, self.buckets, self.counts)

    def count(self, buckets: Array) -> Array:
        places = np.searchsorted(self.buckets, buckets)
        return np.where(np.append(self.buckets, -1)[places] == buckets, np.append(self.counts, 1)[places], 1)

    def count_of_word(self, word: str) -> int:
        characters = np.array([*map(ord, f" {word}")], np.uint64)
        return self._count_of(words(characters, characters)[0])

    def count_of_ideographs(self, two: str) -> int:
        return self._count_of(np.array([ord(two[0]) << 21 | ord(two[1])]))

    def _count_of(self, term: Array) -> int:
        place = np.searchsorted(self.buckets, found := bucket(term)[0])
        return int(self.counts[place]) if found in self.buckets[place : place + 1] else 1

    def weight(self, buckets: Array) -> Array:
        return self._weights.take(buckets)

    def is_established(self, buckets: Array) -> Array:
        return self._established.take(buckets)

    @cached_property
    def _established(self) -> Array:
        table = np.zeros(BUCKETS, bool)
        table[self.buckets[self.counts >= ESTABLISHED]] = True
        return table

    @cached_property
    def _weights(self) -> Array:
        table = np.full(BUCKETS, np.log1p(self.rows / 2), np.float32)
        table[self.buckets] = np.log1p(self.rows / self.counts)
        return table


class Counting:
    """Adds up the tallies of ranges of rows."""

    def __init__(self) -> None:
        self._counts = np.zeros(BUCKETS, np.int32)

    def add(self, buckets: Array, counts: Array) -> None:
        self._counts[buckets] += counts

    def rarity(self, rows: int) -> Rarity:
        buckets = np.flatnonzero(self._counts > 1).astype(np.int32)
        return Rarity(rows, buckets, self._counts[buckets])


class Vectors:
    """Weighted sets of terms. The dot product of two rows is the weight of what they share."""

    def __init__(self, sets: csr_array, rarity: Rarity) -> None:
        weights = rarity.weight(sets.indices) * _VOLUMES.take(sets.data)
        self.matrix = csr_array((weights, sets.indices, sets.indptr), shape=sets.shape)
        self.sizes = row_sums(self.matrix, weights**2)
        self._rarity = rarity

    def overlap(self, pairs: Pairs) -> "Overlap":
        return _overlap(dot(self.matrix, pairs), self.sizes, pairs)

    def overlaps(self, pairs: Pairs) -> tuple["Overlap", "Overlap"]:
        """Return the overlap by weight, and by the count of established terms, which a typo seldom makes."""
        by_weight, by_count = np.zeros((2, len(pairs)), np.float32)
        for part, shared in products(self.matrix, pairs):
            by_weight[part] = row_sums(shared, shared.data)
            by_count[part] = row_sums(shared, self._established(shared))
        return _overlap(by_weight, self.sizes, pairs), _overlap(by_count, self.established, pairs)

    @cached_property
    def established(self) -> Array:
        """For each row, how many established terms it has."""
        return row_sums(self.matrix, self._established(self.matrix))

    def _established(self, terms: csr_array) -> Array:
        return self._rarity.is_established(terms.indices).astype(np.float32)


def _overlap(shared: Array, sizes: Array, pairs: Pairs) -> "Overlap":
    a, b = sizes[pairs.left], sizes[pairs.right]
    return Overlap(shared, np.minimum(a, b), np.maximum(a, b))


@dataclass(frozen=True)
class Overlap:
    shared: Array
    smaller: Array
    larger: Array

    @property
    def cosine(self) -> Array:
        return ratio(self.shared, np.sqrt(self.smaller * self.larger))

    @property
    def containment(self) -> Array:
        return np.minimum(ratio(self.shared, self.smaller), 1)

    @property
    def left_over(self) -> Array:
        """What even the smaller row has and the other lacks."""
        lacking: Array = np.maximum(self.smaller - self.shared, 0)
        return lacking

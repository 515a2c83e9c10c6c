"""Rows as sets of words and of letter triples, each weighted by how rare it is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from cleaning.dedup.records.arrays import Array, Pairs, dot, mixed, products, ratio, row_sums, run_starts

_BITS = 22
BUCKETS = 1 << _BITS
_VOLUMES = np.array([0, 1, 0.7, 0.5, 0.35], np.float32)
# A term or value in this many rows is no slip.
ESTABLISHED = 3
_SPACE = ord(" ")
_CHUNK_CHARACTERS = 1_000_000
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


def term_sets(texts: Sequence[pl.Series], cutter: Cutter, muted: Sequence[int] = ()) -> csr_array:
    """Return a matrix of the terms that each row has in any of the texts.

    `muted` has for each text how many steps, up to 3, its terms count less. A cell holds the least, plus 1.
    """
    parts = []
    for chunk in _chunks(texts):
        keys = [np.empty(0, np.int64)]
        for text, steps in zip(chunk, chain(muted, repeat(0)), strict=False):
            terms, rows = cutter(*_characters(text))
            keys.append((rows << (_BITS + 2)) | (bucket(terms) << 2 | steps))
        ordered, height = np.sort(np.concatenate(keys)), len(chunk[0])
        ordered = ordered[run_starts(ordered >> 2)]
        found, cells = ordered >> 2, (ordered & 3).astype(np.int8) + 1
        starts = np.searchsorted(found, np.arange(height + 1) << _BITS).astype(np.int32)
        columns = (found & (BUCKETS - 1)).astype(np.int32)
        parts.append(csr_array((cells, columns, starts), shape=(height, BUCKETS)))
    return vstack(parts, format="csr")


def value_buckets(text: pl.Series) -> Array:
    """Return the bucket of each whole value."""
    buckets = []
    for (chunk,) in _chunks([text]):
        characters, rows = _characters(chunk)
        firsts = np.flatnonzero(run_starts(rows))
        places = np.arange(len(rows)) - firsts[rows]
        buckets.append(bucket(np.add.reduceat(characters * _POWERS[places & 63], firsts)))
    return np.concatenate(buckets)


def _chunks(texts: Sequence[pl.Series]) -> Iterator[list[pl.Series]]:
    lengths = sum(text.str.len_chars().fill_null(0).to_numpy().astype(np.int64) + 2 for text in texts)
    starts = np.flatnonzero(run_starts(np.cumsum(lengths) // _CHUNK_CHARACTERS)).tolist()
    for start, end in zip(starts, [*starts[1:], len(texts[0])], strict=True):
        yield [text[start:end] for text in texts]


def _characters(text: pl.Series) -> tuple[Array, Array]:
    padded = " " + text.fill_null("") + " "
    characters = np.frombuffer(padded.str.join("").item().encode("utf-32-le"), np.uint32).astype(np.uint64)
    return characters, np.repeat(np.arange(len(text)), padded.str.len_chars().to_numpy())


@dataclass(frozen=True)
class Rarity:
    """In how many rows each bucket's term was seen. Most were seen once or never, and are left out."""

    rows: int
    buckets: Array
    counts: Array

    @classmethod
    def of(cls, buckets: Array, rows: int) -> "Rarity":
        ordered = np.sort(buckets)
        starts = np.flatnonzero(run_starts(ordered))
        counts = np.diff(starts, append=len(ordered)).astype(np.int32)
        return cls(rows, ordered[starts[counts > 1]], counts[counts > 1])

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
        weights = self._weights[buckets]
        return np.where(weights > 0, weights, np.float32(np.log1p(self.rows / 2)))

    def is_established(self, buckets: Array) -> Array:
        return self._established[buckets]

    @cached_property
    def _established(self) -> Array:
        table = np.zeros(BUCKETS, bool)
        table[self.buckets[self.counts >= ESTABLISHED]] = True
        return table

    @cached_property
    def _weights(self) -> Array:
        table = np.zeros(BUCKETS, np.float32)
        table[self.buckets] = np.log1p(self.rows / self.counts)
        return table


class Vectors:
    """Weighted sets of terms. The dot product of two rows is the weight of what they share."""

    def __init__(self, sets: csr_array, rarity: Rarity) -> None:
        weights = rarity.weight(sets.indices) * _VOLUMES[sets.data]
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

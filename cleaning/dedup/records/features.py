"""What is worked out from each row alone, a range of rows at a time."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from cleaning.dedup.records.arrays import Array, entry_rows, numbered, place_in_run
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.normalise import spaced
from cleaning.dedup.records.sketch import bands_of, slots_of
from cleaning.dedup.records.terms import (
    BUCKETS,
    Rarity,
    Vectors,
    tally,
    term_sets,
    united,
    value_buckets,
    words,
)

# A word with a digit, or the same without the marks inside it: KDL-46S4100 is KDL46S4100.
_CODE = r"[\p{Latin}\d]*\d[\p{Latin}\d]*"
_JOINED = r"[a-z\d]+(?:[-./][a-z\d]+)+"
_RAREST = 4
_WORDS_PER_RARE_ONE = 20


class Digits(NamedTuple):
    """Those in one field. A field that has none, or in which they do not count, has no `Digits`."""

    # For each row, a hash of all its digits, or 0.
    hashes: Array
    # For each row, its runs of digits.
    runs: csr_array

    def take(self, rows: Array) -> "Digits":
        return Digits(self.hashes[rows], self.runs[rows])


class Terms(NamedTuple):
    """What can be said before the table's terms are counted."""

    words: csr_array
    # Model and part numbers.
    codes: csr_array
    # The letter triples that occur, and in how many rows. They are too bulky to keep row by row.
    triples: tuple[Array, Array]
    # For each field.
    values: list[Array]
    digits: list[Digits | None]


class Marks(NamedTuple):
    """What can be said after."""

    slots: Array
    bands: Array
    # For each row, how many of its triples other rows have too, and how many words it has in `rare_words`.
    familiar: Array
    rare_counts: Array
    rare_words: Array


def terms_of(columns: Sequence[Column], raw: pl.DataFrame, with_digits: Sequence[bool]) -> Terms:
    """`raw` has the prose fields as they were written."""
    sets = [(_word_sets(spaced(column.words)), column.field.muted) for column in _worded(columns)]
    codes = [(_no_terms(len(columns[0].words)), 0)]
    for column in columns:
        if column.field.is_prose:
            joined, muted = _found(raw[column.field.name].str.to_lowercase(), _JOINED), column.field.muted
            texts = [column.words]
            if joined is not None:
                texts.append(joined.str.replace_all("[-./]", ""))
                sets.append((_word_sets(texts[-1]), muted))
            codes += [
                (_word_sets(found), muted) for text in texts if (found := _found(text, _CODE)) is not None
            ]
    values: list[Array] = []
    digits: list[Digits | None] = []
    for column, has_digits in zip(columns, with_digits, strict=True):
        holders, value_of = numbered(column.codes)
        values.append(value_buckets(column.words[holders])[value_of])
        digits.append(_digits(column, holders).take(value_of) if has_digits else None)
    return Terms(united(sets), united(codes), tally(row_triples(columns).indices), values, digits)


def marks_of(columns: Sequence[Column], word_sets: csr_array, triples: Rarity, seen: Rarity) -> Marks:
    """`seen` counts the words of this very table, even if an earlier one gives the weights."""
    vectors = Vectors(row_triples(columns), triples)
    slots = slots_of(vectors.matrix)
    return Marks(slots, bands_of(slots), vectors.established, *_rare_words(word_sets, seen))


def _worded(columns: Sequence[Column]) -> Sequence[Column]:
    return [column for column in columns if column.field.comparison != "number"] or columns


def keeping_triples(columns: Sequence[Column]) -> list[Column]:
    names = {column.field.name for column in _worded(columns)}
    return [column.keeping_triples() if column.field.name in names else column for column in columns]


def row_triples(columns: Sequence[Column]) -> csr_array:
    return united([(c.keeping_triples().triples(slice(None)), c.field.muted) for c in _worded(columns)])


def words_wanted(word_sets: csr_array) -> Array:
    """A long text needs more of its rare words, since the rarest are typos that it shares by chance."""
    wanted: Array = np.minimum(_RAREST + np.diff(word_sets.indptr) // _WORDS_PER_RARE_ONE, 5 * _RAREST)
    return wanted


def _rare_words(sets: csr_array, seen: Rarity) -> tuple[Array, Array]:
    """Return the rarest words that each row shares with another: how many, and which."""
    counts = seen.count(sets.indices).astype(np.int64)
    keys = np.sort(((entry_rows(sets) << 38) | (np.minimum(counts, 0xFFFF) << 22) | sets.indices)[counts > 1])
    keys = keys[place_in_run(keys >> 38) < words_wanted(sets)[keys >> 38]]
    per_row = np.bincount(keys >> 38, minlength=sets.shape[0])
    return per_row.astype(np.int8), (keys & (BUCKETS - 1)).astype(np.int32)


def _digits(column: Column, rows: Array) -> Digits:
    values = column.words[rows]
    digits = values.str.replace_all(r"\D+", "").fill_null("")
    hashes = np.where((digits == "").to_numpy(), np.uint64(0), digits.hash().to_numpy() | np.uint64(1))
    if column.field.comparison not in ("phrase", "name"):
        return Digits(hashes, _no_terms(len(rows)))
    runs = values.str.extract_all(r"\d+").list.join(" ").str.replace_all(r"\b0+(\d)", "${1}")
    return Digits(hashes, _word_sets(runs))


def _no_terms(rows: int) -> csr_array:
    return cast("csr_array", csr_array((rows, BUCKETS), dtype=np.int8))


def _word_sets(text: pl.Series) -> csr_array:
    return term_sets(text, words)


def _found(text: pl.Series, pattern: str) -> pl.Series | None:
    """Return the matches in each row, with spaces between them, or None if no row has one."""
    return text.str.extract_all(pattern).list.join(" ") if text.str.contains(pattern).any() else None

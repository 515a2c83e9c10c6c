"""Finds rows of a large table by key and by time. A join would read all of it again for each batch."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

import numpy as np
import polars as pl
from numpy.typing import NDArray

Integers = NDArray[np.int64]
NONE = -1

_LOW_HALF = 2**32 - 1


class KeyIndex:
    """Sorted numbers, each a key's hash above the number of its row. A key with a null in it is left out."""

    def __init__(self, keys: Sequence[pl.Series], rows: Integers | None = None, seed: int = 0) -> None:
        self._keys, self._seed = keys, seed
        self._row_bits = np.uint64(len(keys[0]).bit_length())
        self._row_mask = (np.uint64(1) << self._row_bits) - np.uint64(1)
        rows = _without_nulls(keys) if rows is None else rows
        self._entries = self._sorted(keys, rows, self._row_mask)
        hashes = self._entries >> self._row_bits
        later = np.flatnonzero(hashes[1:] == hashes[:-1]) + 1
        starts = np.maximum.accumulate(np.where(np.diff(later, prepend=-1) > 1, later - 1, 0))
        repeats, firsts = self._row_at(later), self._row_at(starts)
        is_same = self._same(keys, repeats, firsts)
        # The rows whose key an earlier row has, and that row.
        self.repeats, self.firsts = repeats[is_same], firsts[is_same]
        # Other keys with the same hash get an index of their own, with other hashes.
        self._others = None if is_same.all() else KeyIndex(keys, np.sort(repeats[~is_same]), seed + 1)
        if self._others:
            self.repeats = np.concatenate([self.repeats, self._others.repeats])
            self.firsts = np.concatenate([self.firsts, self._others.firsts])

    def find(self, keys: Sequence[pl.Series], among: Integers | None = None) -> Integers:
        """Return the first row with each key, or NONE."""
        found = np.full(len(keys[0]), NONE)
        if not len(self._entries):
            return found
        # In sorted order the searches stay in the processor's cache.
        low = (np.uint64(1) << np.uint64(len(found).bit_length())) - np.uint64(1)
        among = _without_nulls(keys) if among is None else among
        hashes = self._hashes(keys, among) & ~self._row_mask
        order = (np.sort(hashes & ~low | np.arange(len(among), dtype=np.uint64)) & low).view(np.int64)
        hashes, among = hashes[order], among[order]
        at = np.searchsorted(self._entries, hashes).clip(max=len(self._entries) - 1)
        is_hit = self._entries[at] & ~self._row_mask == hashes
        among, rows = among[is_hit], self._row_at(at[is_hit])
        found[among] = rows
        among = np.flatnonzero(found != NONE)
        if len(mistaken := among[~self._same(keys, among, found[among])]):
            found[mistaken] = self._others.find(keys, mistaken)[mistaken] if self._others else NONE
        return found

    def first_rows(self) -> Integers:
        """Return for each of the table's own rows the first with its key, or NONE."""
        found, rows = np.full(len(self._keys[0]), NONE), _without_nulls(self._keys)
        found[rows] = rows
        found[self.repeats] = self.firsts
        return found

    def _hashes(self, keys: Sequence[pl.Series], rows: Integers) -> NDArray[np.uint64]:
        frame = pl.DataFrame({str(at): _at(key, rows) for at, key in enumerate(keys)})
        hashes = frame.hash_rows(self._seed) if len(keys) > 1 else frame.to_series().hash(self._seed)
        return hashes.to_numpy()

    def _sorted(self, keys: Sequence[pl.Series], rows: Integers, mask: np.uint64) -> NDArray[np.uint64]:
        entries = self._hashes(keys, rows) & ~mask
        entries |= rows.view(np.uint64)
        entries.sort()
        return entries

    def _row_at(self, places: Integers) -> Integers:
        return (self._entries[places] & self._row_mask).view(np.int64)

    def _same(self, keys: Sequence[pl.Series], places: Integers, rows: Integers) -> NDArray[np.bool_]:
        pairs = zip(keys, self._keys, strict=True)
        return reduce(and_, (one.gather(places) == own.gather(rows) for one, own in pairs)).to_numpy()


class PeriodIndex:
    """The periods of each key, in order of their start. `keys` holds the first row with each row's key."""

    def __init__(self, keys: Integers, starts: Integers, ends: Integers, endless: int) -> None:
        rows = np.flatnonzero((keys != NONE) & (starts < ends))
        rows = rows[np.argsort(starts[rows])]
        self._starts = starts[rows]
        # Each is a key above the rank of a start.
        self._entries = np.sort(keys[rows] << 32 | np.arange(len(rows)))
        self.rows = rows[self._entries & _LOW_HALF]
        keys, starts, ends = keys[self.rows], starts[self.rows], ends[self.rows]
        is_same_key = keys[1:] == keys[:-1]
        is_same_start = is_same_key & (starts[1:] == starts[:-1])
        following = np.append(np.where(is_same_key, starts[1:], endless), endless)
        if is_same_start.any():
            is_last = np.append(~is_same_start, True)
            following = following[is_last][np.cumsum(is_last) - is_last]
        ends = np.where(ends == endless, following[: len(ends)], ends)
        if (is_same_key & (starts[1:] < ends[:-1])).any():
            frame = pl.DataFrame({"key": keys, "end": ends})
            ends = frame.select(pl.col("end").cum_max().over("key")).to_series().to_numpy()
        self._ends = ends
        overlaps = np.flatnonzero(is_same_key & (starts[1:] < ends[:-1]))
        # The rows that start while an earlier period lasts, and the row before each.
        self.repeats, self.firsts = self.rows[overlaps + 1], self.rows[overlaps]

    def find(self, keys: Integers, since: Integers, until: Integers) -> Integers:
        """Return the row that holds for each key at both its times, or NONE."""
        if not len(self._entries):
            return np.full(len(keys), NONE)
        wanted = keys << 32 | _search(self._starts, since + 1)
        at = _search(self._entries, wanted) - 1
        holds = (at >= 0) & (self._entries[at] >> 32 == keys) & (until < self._ends[at])
        return np.where(holds, self.rows[at], NONE)


def _search(ordered: Integers, wanted: Integers) -> Integers:
    order, places = np.argsort(wanted), np.empty_like(wanted)
    places[order] = np.searchsorted(ordered, wanted[order])
    return places


def _at(key: pl.Series, rows: Integers) -> pl.Series:
    return key if len(rows) == len(key) else key.gather(rows)


def _without_nulls(keys: Sequence[pl.Series]) -> Integers:
    if not any(key.has_nulls() for key in keys):
        return np.arange(len(keys[0]))
    return np.flatnonzero(reduce(and_, (key.is_not_null() for key in keys)).to_numpy())

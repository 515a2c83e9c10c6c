"""A MinHash sketch of each row, in which rare terms count for more. Comparing two takes nanoseconds."""

import numpy as np
from scipy.sparse import csr_array

from cleaning.dedup.partitions import ranges
from cleaning.dedup.records.arrays import Array, entry_rows, mixed, ratio, slices

SLOTS = 64
BANDS = 4
# A band is made of the first seven filled slots among so many.
_BAND_SLOTS = 24
_CHUNK_ENTRIES = 300_000


class Sketches:
    def __init__(self, slots: Array) -> None:
        # For each row and slot, a byte of the term that won it, or 0.
        self.slots = slots
        self._filled = np.packbits(slots, axis=1).view(np.uint64).ravel()

    def resemblance(self, a: Array, b: Array) -> Array:
        """Estimate the share of their terms that two rows have in common."""
        scores = np.empty(len(a), np.float32)
        for part in slices(len(a), 8192):
            left, right = a[part], b[part]
            equal = np.packbits(self.slots.take(left, 0) == self.slots.take(right, 0)).view(np.uint64)
            one, other = self._filled[left], self._filled[right]
            sizes = np.bitwise_count(one).astype(np.float32) * np.bitwise_count(other)
            scores[part] = ratio(np.bitwise_count(equal & one), np.sqrt(sizes))
        return scores


def slots_of(weighted: csr_array) -> Array:
    return np.concatenate(
        [_winners(weighted[part]) for part in ranges(np.diff(weighted.indptr) + SLOTS, _CHUNK_ENTRIES)]
    )


def bands_of(slots: Array) -> Array:
    """Return some keys for each row. Rows with most terms in common are likely to share the start of one."""
    keys = np.zeros((BANDS, len(slots)), np.int64)
    by_slot = np.ascontiguousarray(slots.T)
    for number, band in enumerate(keys):
        shift = np.full(len(slots), 48, np.int8)
        for at in range(_BAND_SLOTS):
            slot = by_slot[(at + number * (SLOTS // BANDS)) % SLOTS] * (shift >= 0)
            band |= slot.astype(np.int64) << np.maximum(shift, 0)
            shift -= (slot > 0) * np.int8(8)
    return keys.T


def _winners(weighted: csr_array) -> Array:
    hashes = mixed(weighted.indices, seed=1)
    chance = ((hashes >> np.uint64(40)).astype(np.float32) + 1) / 2**24
    # A race in which a term's speed is its weight. The time and the term's byte share one number.
    times = (np.abs(np.log(chance)) / weighted.data**2).astype(np.float32).view(np.uint32)
    entries = (times & np.uint32(0xFFFFFF00)) | (hashes % np.uint64(255) + np.uint64(1)).astype(np.uint32)
    rows = entry_rows(weighted)
    winners = np.full(weighted.shape[0] * SLOTS, 0xFFFFFF00, np.uint32)
    np.minimum.at(
        winners, rows * SLOTS + ((hashes >> np.uint64(20)) % np.uint64(SLOTS)).astype(np.int64), entries
    )
    return winners.astype(np.uint8).reshape(-1, SLOTS)

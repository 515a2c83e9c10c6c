"""A MinHash sketch of each row, in which rare terms count for more. Comparing two takes nanoseconds."""

import numpy as np
from scipy.sparse import csr_array

from cleaning.dedup.records.arrays import Array, mixed, ratio, slices

SLOTS = 64
_CHUNK_ROWS = 20_000


class Sketches:
    def __init__(self, weighted: csr_array) -> None:
        height = weighted.shape[0]
        # For each slot, a byte of the term that won it, or 0.
        self.slots = np.zeros((height, SLOTS), np.uint8)
        rows_at_once = max(1, min(_CHUNK_ROWS, 10**6 * height // max(weighted.nnz, 1)))
        for part in slices(height, rows_at_once):
            self.slots[part] = _winners(weighted[part])
        self._filled = np.packbits(self.slots > 0, axis=1).view(np.uint64).ravel()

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

    def band(self, number: int, bands: int) -> Array:
        """Return a key that rows with most of their terms in common are likely to share the start of."""
        turned = np.roll(self.slots, -number * (SLOTS // bands), axis=1)
        keys = np.zeros(len(turned), np.uint64)
        taken = np.zeros(len(turned), np.uint64)
        for slot in turned.T[:24]:
            fits = (slot > 0) & (taken < 7)
            keys = np.where(
                fits, keys | (slot.astype(np.uint64) << (np.uint64(8) * (np.uint64(6) - taken))), keys
            )
            taken += fits
        return keys.astype(np.int64)


def _winners(weighted: csr_array) -> Array:
    hashes = mixed(weighted.indices, seed=1)
    chance = ((hashes >> np.uint64(40)).astype(np.float32) + 1) / 2**24
    # A race in which a term's speed is its weight. The time and the term's byte share one number.
    times = (np.abs(np.log(chance)) / weighted.data**2).astype(np.float32).view(np.uint32)
    entries = (times & np.uint32(0xFFFFFF00)) | (hashes % np.uint64(255) + np.uint64(1)).astype(np.uint32)
    rows = np.repeat(np.arange(weighted.shape[0]), np.diff(weighted.indptr))
    winners = np.full(weighted.shape[0] * SLOTS, 0xFFFFFF00, np.uint32)
    np.minimum.at(
        winners, rows * SLOTS + ((hashes >> np.uint64(20)) % np.uint64(SLOTS)).astype(np.int64), entries
    )
    return winners.astype(np.uint8).reshape(-1, SLOTS)

"""Pairs of rows as arrays, and the sums over them that several steps need."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

Array = NDArray[Any]

_CHUNK_ENTRIES = 500_000


@dataclass(frozen=True)
class Pairs:
    """Always `left < right`."""

    left: Array
    right: Array

    @classmethod
    def of_keys(cls, keys: Array) -> Self:
        return cls((keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32))

    @property
    def keys(self) -> Array:
        return pair_keys(self.left, self.right)

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, which: Any) -> "Pairs":
        return Pairs(self.left[which], self.right[which])

    def best(self, values: Array, height: int) -> Array:
        """Return each row's greatest value."""
        best = np.zeros(height, values.dtype)
        np.maximum.at(best, self.left, values)
        np.maximum.at(best, self.right, values)
        return best

    def total(self, values: Array, height: int) -> Array:
        sums: Array = np.bincount(self.left, values, height) + np.bincount(self.right, values, height)
        return sums.astype(np.float32)

    def matrix(self, values: Array, height: int) -> csr_array:
        ends = np.concatenate([self.left, self.right]), np.concatenate([self.right, self.left])
        return coo_array((np.concatenate([values, values]), ends), shape=(height, height)).tocsr()

    def components(self, height: int) -> Array:
        graph = coo_array((np.ones(len(self), np.int8), (self.left, self.right)), shape=(height, height))
        labels: Array = connected_components(graph, directed=False)[1]
        return labels


def pair_keys(a: Array, b: Array) -> Array:
    keys: Array = (np.minimum(a, b).astype(np.int64) << 32) | np.maximum(a, b)
    return keys


def distinct(values: Array) -> Array:
    """Like np.unique, which is several times slower on integers."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def numbered(values: Array) -> tuple[Array, Array]:
    """Return a place that holds each different value, in sorted order, and for each place which it holds."""
    order = np.argsort(values)
    starts, numbers = run_starts(values[order]), np.empty(len(values), np.int32)
    numbers[order] = np.cumsum(starts, dtype=np.int32) - 1
    return order[starts], numbers


def run_starts(ordered: Array) -> Array:
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def place_in_run(ordered: Array) -> Array:
    places = np.arange(len(ordered))
    counted: Array = places - np.maximum.accumulate(np.where(run_starts(ordered), places, 0))
    return counted


def slices(length: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def entry_rows(matrix: csr_array) -> Array:
    """Return the row of each of its entries."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int64), np.diff(matrix.indptr))


def products(matrix: csr_array, pairs: Pairs) -> Iterator[tuple[slice, csr_array]]:
    """Yield, for some pairs at a time, the terms that their rows share, with the two weights multiplied."""
    for part in slices(len(pairs), max(1, _CHUNK_ENTRIES * matrix.shape[0] // max(matrix.nnz, 1))):
        yield part, matrix[pairs.left[part]].multiply(matrix[pairs.right[part]])


def row_sums(matrix: csr_array, values: Array) -> Array:
    """Add up, row by row, values that stand where the matrix's own do."""
    sums = np.zeros(matrix.shape[0], np.float32)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    sums[filled] = np.add.reduceat(values, matrix.indptr[filled])
    return sums


def dot(matrix: csr_array, pairs: Pairs) -> Array:
    sums = np.zeros(len(pairs), np.float32)
    for part, shared in products(matrix, pairs):
        sums[part] = row_sums(shared, shared.data)
    return sums


def mixed(values: Array, seed: int = 0) -> Array:
    """Scramble 64-bit numbers. The results are stored, so this must never change."""
    values = (values.astype(np.uint64) + np.uint64(seed + 1)) * np.uint64(0x9E3779B97F4A7C15)
    values ^= values >> np.uint64(32)
    values *= np.uint64(0xD6E8FEB86659FD93)
    values ^= values >> np.uint64(32)
    return values


def ratio(above: Array, below: Array) -> Array:
    quotient: Array = above / np.maximum(below, 1e-9)
    return quotient.astype(np.float32)

"""Tells which records keep strictly to the standard, working on one bit per byte, 64 at a time."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pipelines.formats.pages.csv_cutting import Dialect

Bits = NDArray[np.uint64]
Numbers = NDArray[np.int64]
# What fits the processor's cache.
_BYTES_AT_ONCE = 2**17


class Proof:
    """A regular record has `length` cells, and quotes only around a cell or doubled within it."""

    def __init__(self, text: bytes, dialect: Dialect, length: int, line_end: str) -> None:
        ends, seps = _where(text, line_end[-1]), _where(text, dialect.sep)
        faults = other_ends = _where(text, "\n" if line_end == "\r" else "\r")
        if line_end != "\r" and b"\r" in text:
            faults = other_ends & ~_before(ends)
        for mark in filter(None, ("\\" * dialect.backslash, "\0")):
            faults = faults | _where(text, mark)
        self._line_ends = self._ends = ends
        if dialect.quote and dialect.quote.encode() in text:
            quotes = _where(text, dialect.quote)
            edges, inside = seps | ends | other_ends | quotes, _odd_so_far(quotes)
            if dialect.wary or dialect.padded or _misplaced(quotes, inside, edges).any():
                # Each line is judged by itself, so that a stray quote casts no doubt on those below.
                unclosed = _unclosed_lines(inside, ends)
                inside = _odd_so_far(quotes | unclosed)
                faults = faults | unclosed | (quotes if dialect.padded else _misplaced(quotes, inside, edges))
            elif (ends & inside).any():
                self._ends = ends & ~inside
            seps &= ~inside
        self._seps, self._faults, self._length = seps, faults, length
        self._ends_through, self._seps_through = _running_count(self._ends), _running_count(seps)
        self.count = int(self._ends_through[-1])

    def start_of(self, record: int) -> int:
        """`record` is from 0, and may be `count` for the end of the last."""
        if not record:
            return 0
        word = int(self._ends_through.searchsorted(record))
        bits = int(self._ends[word])
        for _ in range(int(self._ends_through[word]) - record):
            bits ^= 1 << bits.bit_length() - 1
        return 64 * word + bits.bit_length()

    @cached_property
    def bounds(self) -> Numbers:
        return np.concatenate(([0], _places(self._ends) + 1))

    def lines_before(self, first: int, last: int) -> Numbers | range:
        """Count the lines before each record from `first` to `last`."""
        if self._ends is self._line_ends:
            return range(first, last + 1)
        return _count_before(self._line_ends, _running_count(self._line_ends), self.bounds[first : last + 1])

    def irregular(self) -> Numbers:
        """Records whose lengths make up for each other may be missed, as they take time to rule out."""
        if not (has_faults := self._faults.any()) and self.is_even(0, self.count):
            return np.array([], np.int64)
        found = np.diff(_count_before(self._seps, self._seps_through, self.bounds)) != self._length - 1
        if has_faults:
            found |= np.diff(_count_before(self._faults, _running_count(self._faults), self.bounds)) != 0
        return np.flatnonzero(found)

    def is_even(self, *records: int) -> bool:
        """Tell whether the records from each of these to the next have the right number of cells in sum."""
        seps = _count_before(self._seps, self._seps_through, np.array([*map(self.start_of, records)]))
        return bool((np.diff(seps) == np.diff(records) * (self._length - 1)).all())


def _where(text: bytes, mark: str) -> Bits:
    packed, spelt = np.zeros(len(text) // 64 * 8 + 8, np.uint8), mark.encode()
    if spelt and spelt[:1] in text:
        codes = np.frombuffer(text, np.uint8)
        for start in range(0, len(text), _BYTES_AT_ONCE):
            part = np.packbits(codes[start : start + _BYTES_AT_ONCE] == spelt[0], bitorder="little")
            packed[start // 8 : start // 8 + len(part)] = part
    return packed.view("<u8")


def _before(bits: Bits) -> Bits:
    moved = bits >> np.uint64(1)
    moved[:-1] |= bits[1:] << np.uint64(63)
    return moved


def _after(bits: Bits) -> Bits:
    """The start of the text counts as after any."""
    moved = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> np.uint64(63)
    moved[0] |= np.uint64(1)
    return moved


def _odd_so_far(bits: Bits) -> Bits:
    odd = bits.copy()
    for step in (1, 2, 4, 8, 16, 32):
        odd ^= odd << np.uint64(step)
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> np.uint64(63))
    return odd


def _misplaced(quotes: Bits, inside: Bits, edges: Bits) -> Bits:
    return quotes & ((inside & ~_after(edges)) | (~inside & ~_before(edges)))


def _unclosed_lines(inside: Bits, ends: Bits) -> Bits:
    """Return the ends of the lines that have an odd number of quotes."""
    places = _places(ends)
    is_inside = (inside[places >> 6] & _bit(places)) != 0
    odd, unclosed = places[np.diff(is_inside, prepend=False)], np.zeros_like(ends)
    np.bitwise_or.at(unclosed, odd >> 6, _bit(odd))
    return unclosed


def _bit(places: Numbers) -> Bits:
    return np.uint64(1) << (places & 63).view(np.uint64)


def _places(bits: Bits) -> Numbers:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(np.bool_))


def _running_count(bits: Bits) -> Numbers:
    return np.cumsum(np.bitwise_count(bits), dtype=np.int64)


def _count_before(bits: Bits, through: Numbers, places: Numbers) -> Numbers:
    words = places >> 6
    counts: Numbers = through[words] - np.bitwise_count(bits[words] >> (places & 63).view(np.uint64))
    return counts

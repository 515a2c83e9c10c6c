"""Sorted neighbourhood: several passes, each with its own sort key and an elastic window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cleaning.dedup.records.arrays import Array, Pairs, distinct, entry_rows, pair_keys
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.options import RARE_WORDS, SKETCH
from cleaning.dedup.records.sketch import Sketches
from cleaning.dedup.records.table import Table

_SORT_FIELDS = 4
_ROWS_OF_A_RARE_CODE = 4
# What a place in a pass takes in a task.
_PLACE_BYTES = 96
# Pairs that resemble each other this much keep a window open.
_PROMISING = 0.3
_HOPELESS = 0.05
_GRADES = 32
# A row keeps this many of its closest partners, and in a small table its share of this many.
_CLOSEST, _CLOSEST_IN_ALL = 10, 600_000


@dataclass(frozen=True)
class Pass:
    """Rows in order. A row may come several times. `blocks` is equal where the first sort key is."""

    rows: Array
    blocks: Array


def choose_sort_keys(table: Table) -> list[str]:
    """Return the fields that say most about most rows, and the two keys that need no field to be right."""
    ranked = sorted(table.columns, key=lambda column: -column.worth)
    return [*(column.field.name for column in ranked[:_SORT_FIELDS]), RARE_WORDS, SKETCH]


def sorting_columns(table: Table, name: str, sort_keys: Sequence[str]) -> list[Column]:
    """Return a field, and the two others of the sort keys that break its ties."""
    ranked = sorted((c for c in table.columns if c.field.name in sort_keys), key=lambda c: -c.field.weight)
    at = [column.field.name for column in ranked].index(name)
    return [*ranked[at:], *ranked[:at]][:3]


def passes(table: Table, sort_keys: Sequence[str]) -> Iterator[Pass]:
    every = np.arange(table.height, dtype=np.int32)
    for key in sort_keys:
        if key not in (RARE_WORDS, SKETCH):
            codes = [column.codes for column in sorting_columns(table, key, sort_keys)]
            yield _sorted(every, codes, codes[0] >= 0)
        elif key == RARE_WORDS:
            rows = np.repeat(every, table.rare_counts)
            yield _sorted(rows, [table.rare_words, table.bands[rows, 0]])
        else:
            yield from (_sorted(every, [band >> 32, band]) for band in table.bands.T)


def sharing_a_code(table: Table) -> Array:
    """Return the keys of the pairs with a rare model or part number in common, however unlike otherwise."""
    codes = table.codes.indices
    is_rare = np.bincount(codes)[codes] <= _ROWS_OF_A_RARE_CODE
    places = Pairs.of_keys(within_groups(codes[is_rare], _ROWS_OF_A_RARE_CODE))
    rows = entry_rows(table.codes)[is_rare]
    return pair_keys(rows[places.left], rows[places.right])


def _sorted(rows: Array, keys: list[Array], keep: Array | None = None) -> Pass:
    frame = pl.DataFrame([*keys, rows], orient="col")
    frame = (frame if keep is None else frame.filter(keep)).sort(frame.columns)
    return Pass(frame[:, -1].to_numpy(), frame[:, 0].to_numpy())


def candidates(table: Table, sort_keys: Sequence[str], window: tuple[int, int]) -> Pairs:
    """Return the pairs that met in a window, and in which a row is among the other's closest."""
    met, best = np.empty(0, np.int64), np.zeros(table.height, np.float32)
    for one in passes(table, sort_keys):
        met = _closest(distinct(np.concatenate([met, *_met(table, one, window, best)])), table.height)
    return _unpacked(met)[0]


def _packed(a: Array, b: Array, resemblance: Array) -> Array:
    """One number holds a pair, and its resemblance as a grade."""
    grades = np.minimum(resemblance * _GRADES, _GRADES - 1).astype(np.int64)
    packed: Array = np.minimum(a, b).astype(np.int64) << 34 | np.maximum(a, b).astype(np.int64) << 5 | grades
    return packed


def _unpacked(met: Array) -> tuple[Pairs, Array]:
    pairs = Pairs((met >> 34).astype(np.int32), (met >> 5 & (2**29 - 1)).astype(np.int32))
    return pairs, (met & (_GRADES - 1)).astype(np.int8)


def _closest(met: Array, height: int) -> Array:
    pairs, grades = _unpacked(met)
    counts = np.zeros((height, _GRADES), np.uint16)
    for rows in (pairs.left, pairs.right):
        np.add.at(counts.ravel(), rows.astype(np.int64) * _GRADES + grades, np.uint16(1))
    above, least = np.zeros(height, np.int32), np.zeros(height, np.int8)
    for grade in range(_GRADES - 1, 0, -1):
        above += counts[:, grade]
        least += above >= max(_CLOSEST, _CLOSEST_IN_ALL // height)
    closest: Array = met[(grades >= least[pairs.left]) | (grades >= least[pairs.right])]
    return closest


def _met(table: Table, one: Pass, window: tuple[int, int], best: Array) -> Iterator[Array]:
    """Yield the pairs of a pass, step by step, and note in `best` each row's closest so far."""
    length = max(table.partitions.size // _PLACE_BYTES, 1)

    def ranges() -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(one.rows), length):
            # The windows of a range's last places reach into the next.
            part = slice(start, start + length + window[1])
            rows = one.rows[part]
            yield Pass(rows, one.blocks[part]), table.sketches.slots.take(rows, 0), best[rows], length, window

    # What counts as close rises with each step of all ranges together, so that is left to here.
    for step in zip(*list(table.partitions.map(_slide, ranges())), strict=True):
        a, b, resemblance = map(np.concatenate, zip(*step, strict=True))
        np.maximum.at(best, a, resemblance)
        np.maximum.at(best, b, resemblance)
        kept = np.flatnonzero((resemblance >= _floor(best[a], best[b])) & (a != b))
        yield _packed(a[kept], b[kept], resemblance[kept])


def _slide(
    one: Pass, slots: Array, best: Array, length: int, window: tuple[int, int]
) -> list[tuple[Array, Array, Array]]:
    """Look ahead from the first `length` places. Return, by step, the rows that met and their likeness."""
    (least, most), sketches, steps = window, Sketches(slots), []
    places = np.arange(min(length, len(one.rows)))
    # How many more steps each place looks ahead. A promising pair or an equal key renews it.
    patience = np.full(len(places), least, np.int8)
    for step in range(1, most + 1):
        is_open = (patience > 0) & (places + step < len(one.rows))
        places, patience = places[is_open], patience[is_open] - 1
        ahead = places + step
        resemblance = sketches.resemblance(places, ahead)
        is_dense = (one.blocks[places] == one.blocks[ahead]) & (step < most // 2)
        patience[resemblance >= _PROMISING] = least
        patience[is_dense & (patience == 0)] = 1
        kept = np.flatnonzero(resemblance >= _floor(best[places], best[ahead]))
        steps.append((one.rows[places[kept]], one.rows[ahead[kept]], resemblance[kept]))
    return steps


def _floor(best: Array, other_best: Array) -> Array:
    floor: Array = np.clip(0.3 * np.minimum(best, other_best), _HOPELESS, _PROMISING)
    return floor


def within_groups(labels: Array, reach: int) -> Array:
    """Return the keys of all pairs in small groups, and of a sample in large ones."""
    order = np.argsort(labels, kind="stable")
    ordered, places, keys = labels[order], np.arange(len(order)), [np.empty(0, np.int64)]
    for step in range(1, reach + 1):
        places = places[places + step < len(order)]
        places = places[ordered[places] == ordered[places + step]]
        keys.append(pair_keys(order[places], order[places + step]))
    return np.concatenate(keys)

"""Sorted neighbourhood: several passes, each with its own sort key and an elastic window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cleaning.dedup.records.arrays import Array, Pairs, distinct, pair_keys, place_in_run
from cleaning.dedup.records.compare import Column
from cleaning.dedup.records.options import RARE_WORDS, SKETCH
from cleaning.dedup.records.table import Table

_SORT_FIELDS = 4
BANDS = 4
_RAREST = 4
_ROWS_OF_A_RARE_CODE = 4
_WORDS_PER_RARE_ONE = 20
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
    ranked = sorted(table.columns, key=lambda column: -column.field.weight * column.filled)
    return [*(column.field.name for column in ranked[:_SORT_FIELDS]), RARE_WORDS, SKETCH]


def sorting_columns(table: Table, name: str, sort_keys: Sequence[str]) -> list[Column]:
    """Return a field, and the two others of the sort keys that break its ties."""
    ranked = sorted((c for c in table.columns if c.field.name in sort_keys), key=lambda c: -c.field.weight)
    at = [column.field.name for column in ranked].index(name)
    return [*ranked[at:], *ranked[:at]][:3]


def passes(table: Table, sort_keys: Sequence[str]) -> Iterator[Pass]:
    for key in sort_keys:
        if key not in (RARE_WORDS, SKETCH):
            codes = [column.codes for column in sorting_columns(table, key, sort_keys)]
            yield _sorted(np.arange(table.height), codes, codes[0] >= 0)
        elif key == RARE_WORDS:
            rows, terms = rare_words(table)
            yield _sorted(rows, [terms, table.sketches.band(0, BANDS)[rows]])
        else:
            for number in range(BANDS):
                band = table.sketches.band(number, BANDS)
                yield _sorted(np.arange(table.height), [band >> 32, band])


def rare_words(table: Table) -> tuple[Array, Array]:
    """Return rows and words: the rarest that each row shares with another."""
    matrix = table.words.matrix
    counts = np.bincount(matrix.indices)[matrix.indices]
    rows = np.repeat(np.arange(table.height, dtype=np.int64), np.diff(matrix.indptr))
    keys = np.sort(((rows << 38) | (np.minimum(counts, 0xFFFF) << 22) | matrix.indices)[counts > 1])
    keys = keys[place_in_run(keys >> 38) < words_wanted(table)[keys >> 38]]
    return keys >> 38, keys & (2**22 - 1)


def sharing_a_code(table: Table) -> Array:
    """Return the keys of the pairs with a rare model or part number in common, however unlike otherwise."""
    matrix = table.codes.matrix
    rows = np.repeat(np.arange(table.height), np.diff(matrix.indptr))
    is_rare = np.bincount(matrix.indices)[matrix.indices] <= _ROWS_OF_A_RARE_CODE
    places = Pairs.of_keys(within_groups(matrix.indices[is_rare], _ROWS_OF_A_RARE_CODE))
    rows = rows[is_rare]
    return pair_keys(rows[places.left], rows[places.right])


def words_wanted(table: Table) -> Array:
    """A long text needs more of its rare words, since the rarest are typos that it shares by chance."""
    wanted: Array = _RAREST + np.diff(table.words.matrix.indptr) // _WORDS_PER_RARE_ONE
    wanted[wanted > 5 * _RAREST] = 5 * _RAREST
    return wanted


def _sorted(rows: Array, keys: list[Array], keep: Array | None = None) -> Pass:
    frame = pl.DataFrame([*keys, rows.astype(np.int32)], orient="col")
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
    (least, most), places = window, np.arange(len(one.rows))
    # How many more steps each place looks ahead. A promising pair or an equal key renews it.
    patience = np.full(len(places), least, np.int8)
    for step in range(1, most + 1):
        is_open = (patience > 0) & (places + step < len(one.rows))
        places, patience = places[is_open], patience[is_open] - 1
        a, b = one.rows[places], one.rows[places + step]
        resemblance = table.sketches.resemblance(a, b)
        is_dense = (one.blocks[places] == one.blocks[places + step]) & (step < most // 2)
        patience[resemblance >= _PROMISING] = least
        patience[is_dense & (patience == 0)] = 1
        np.maximum.at(best, a, resemblance)
        np.maximum.at(best, b, resemblance)
        floor = np.clip(0.3 * np.minimum(best[a], best[b]), _HOPELESS, _PROMISING)
        kept = np.flatnonzero((resemblance >= floor) & (a != b))
        yield _packed(a[kept], b[kept], resemblance[kept])


def within_groups(labels: Array, reach: int) -> Array:
    """Return the keys of all pairs in small groups, and of a sample in large ones."""
    order = np.argsort(labels, kind="stable")
    ordered, places, keys = labels[order], np.arange(len(order)), [np.empty(0, np.int64)]
    for step in range(1, reach + 1):
        places = places[places + step < len(order)]
        places = places[ordered[places] == ordered[places + step]]
        keys.append(pair_keys(order[places], order[places + step]))
    return np.concatenate(keys)

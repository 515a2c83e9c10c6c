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
_WORDS_PER_RARE_ONE = 20
# Pairs that resemble each other this much keep a window open, and are always scored.
_PROMISING = 0.3
_HOPELESS = 0.05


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


def words_wanted(table: Table) -> Array:
    """A long text needs more of its rare words, since the rarest are typos that it shares by chance."""
    more: Array = np.diff(table.words.matrix.indptr) // _WORDS_PER_RARE_ONE
    return _RAREST + more.clip(max=4 * _RAREST)


def _sorted(rows: Array, keys: list[Array], keep: Array | None = None) -> Pass:
    frame = pl.DataFrame([*keys, rows.astype(np.int32)], orient="col")
    frame = (frame if keep is None else frame.filter(keep)).sort(frame.columns)
    return Pass(frame[:, -1].to_numpy(), frame[:, 0].to_numpy())


def candidates(table: Table, sort_keys: Sequence[str], window: tuple[int, int]) -> Pairs:
    """Return the pairs that met in a window, except those with next to nothing in common."""
    keys = np.empty(0, np.int64)
    best = np.zeros(table.height, np.float32)
    for one in passes(table, sort_keys):
        keys = distinct(np.concatenate([keys, *_met(table, one, window, best)]))
    return Pairs.of_keys(keys)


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
        yield pair_keys(a, b)[(resemblance >= floor) & (a != b)]


def within_groups(labels: Array, reach: int) -> Array:
    """Return the keys of all pairs in small groups, and of a sample in large ones."""
    order = np.argsort(labels, kind="stable")
    ordered, places, keys = labels[order], np.arange(len(order)), [np.empty(0, np.int64)]
    for step in range(1, reach + 1):
        places = places[places + step < len(order)]
        places = places[ordered[places] == ordered[places + step]]
        keys.append(pair_keys(order[places], order[places + step]))
    return np.concatenate(keys)

"""The sort keys as text. Kept in an index, they lead from a new row to its stored neighbours."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from cleaning.dedup.keys import whole_row_key
from cleaning.dedup.partitions import Partitions, row_sizes
from cleaning.dedup.records.arrays import Array, entry_rows, place_in_run
from cleaning.dedup.records.distinct import Distinct, as_text
from cleaning.dedup.records.features import words_wanted
from cleaning.dedup.records.model import Model
from cleaning.dedup.records.options import RARE_WORDS, SKETCH
from cleaning.dedup.records.passes import sorting_columns
from cleaning.dedup.records.table import Table
from cleaning.dedup.records.terms import Vectors

# The blocks of words follow those of the passes.
_FIRST_WORD_BLOCK = 10_000
_KEY_CHARACTERS = (16, 8, 4)


def stored_keys(rows: pl.DataFrame, model: Model, partitions: Partitions) -> pl.DataFrame:
    """Return `block`, `key` and the `place` of a row. Neighbours share a block, and are close in `key`.

    Of rows that read alike, one has the keys.
    """
    unique = Distinct.of(as_text(rows), sorted(model.columns), np.empty((0, 2), int), partitions=partitions)
    places = np.unique(unique.of_row, return_index=True)[1]
    parts = partitions.over_rows(
        _keys_of,
        row_sizes(unique.text),
        lambda part: (unique.raw[part], unique.text[part], places[part], model),
    )
    return pl.concat(parts)


def _keys_of(raw: pl.DataFrame, text: pl.DataFrame, places: Array, model: Model) -> pl.DataFrame:
    table = Table(model.fields, raw, text, model.rarities)
    keys = [whole_row_key(text).str.head(12), *_of_passes(table, model.sort_by)]
    entries = [_entries(np.full(table.height, block), key, places) for block, key in enumerate(keys)]
    if RARE_WORDS in model.sort_by:
        holders, words = _rare_words(table)
        tie_break = _as_digits(table.bands[:, 0] >> 32)[holders]
        entries.append(_entries(words + _FIRST_WORD_BLOCK, tie_break, places[holders]))
    return pl.concat(entries).drop_nulls()


def _entries(blocks: Array, keys: pl.Series, places: Array) -> pl.DataFrame:
    return pl.DataFrame({"block": blocks.astype(np.int64), "key": keys, "place": places})


def _of_passes(table: Table, sort_by: list[str]) -> Iterator[pl.Series]:
    for name in sort_by:
        if name == SKETCH:
            yield from (_as_digits(band >> 16) for band in table.bands.T)
        elif name != RARE_WORDS:
            columns = zip(sorting_columns(table, name, sort_by), _KEY_CHARACTERS, strict=False)
            key, *others = (column.words.str.head(length) for column, length in columns)
            for other in others:
                key = key + "\t" + other.fill_null("")
            yield key


def _as_digits(numbers: Array) -> pl.Series:
    return pl.Series(numbers).cast(pl.String).str.zfill(len(str(2**40)))


def _rare_words(table: Table) -> tuple[Array, Array]:
    """Return rows and words: each row's rarest among the known ones, and among those that may be typos."""
    matrix = Vectors(table.words, table.rarities["words"]).matrix
    rows = entry_rows(matrix)
    kinds = 2 * rows + (table.rarities["words"].count(matrix.indices) > 1)
    order = np.lexsort((matrix.indices, -matrix.data, kinds))
    chosen = order[place_in_run(kinds[order]) < words_wanted(matrix)[rows[order]]]
    return rows[chosen], matrix.indices[chosen]

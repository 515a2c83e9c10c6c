"""Rows that read alike are matched once, and in an order that does not depend on the input's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from cleaning.dedup.partitions import IN_THIS_PROCESS, Partitions, row_sizes
from cleaning.dedup.records.arrays import Array, place_in_run, run_starts
from cleaning.dedup.records.normalise import normalised


def as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """Return each cell as text, and a blank one as null."""
    return pl.DataFrame([_column_as_text(column) for column in rows])


def _column_as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        column = pl.Series(
            column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String
        )
    elif column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    elif column.dtype.is_float():
        # pandas keeps whole numbers as floats once one of them is missing.
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String)
    return text.set((text.str.strip_chars() == "").fill_null(False), None)


def ranks(columns: Sequence[pl.Series]) -> Array:
    """Number the different rows from 0, in the order of their cells."""
    # For each row, how many are known to sort before it. A further column is sorted only where rows tie.
    before, tied = np.zeros(len(columns[0]), np.int64), np.arange(len(columns[0]))
    for column in columns:
        keys = before[tied] << 32 | column[tied].rank("dense").fill_null(0).to_numpy()
        order = np.argsort(keys)
        tied, keys = tied[order], keys[order]
        before[tied] += place_in_run(keys >> 32) - place_in_run(keys)
        starts = run_starts(keys)
        if not len(tied := tied[~(starts & np.roll(starts, -1))]):
            break
    return (np.cumsum(np.bincount(before) > 0) - 1)[before]


def _normalised(cells: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([normalised(column) for column in cells])


@dataclass(frozen=True)
class Distinct:
    raw: pl.DataFrame
    text: pl.DataFrame
    # For each row of the input, its place here, and its place if all were sorted by what they hold.
    of_row: Array
    order: Array

    @classmethod
    def of(
        cls,
        cells: pl.DataFrame,
        columns: Sequence[str],
        alone: Array,
        classes: Array | None = None,
        partitions: Partitions = IN_THIS_PROCESS,
    ) -> Self:
        """Rows that read alike stay two if they are a pair in `alone`, or differ in `classes`."""
        raw = pl.DataFrame([cells[name] for name in columns])
        text = pl.concat(
            partitions.over_rows(_normalised, row_sizes(raw), lambda rows: (raw[rows],)), rechunk=True
        )
        written = [cells[name] for name in (*columns, *sorted(set(cells.columns) - set(columns)))]
        alike = ranks([*text.get_columns(), *([] if classes is None else [pl.Series(classes)])])
        order = ranks([pl.Series(alike), *written])
        # Rows with nothing to compare are the same only if all their cells are.
        is_single = np.logical_and.reduce([column.is_null().to_numpy() for column in text])
        salt = np.where(is_single, order + 1, 0)
        split = alone[alike[alone[:, 0]] == alike[alone[:, 1]]].ravel()
        salt[split] = order[split] + 1
        of_row = ranks([pl.Series(alike), pl.Series(salt)]) if salt.any() else alike
        by_place = np.lexsort((order, of_row))
        firsts = by_place[run_starts(of_row[by_place])]
        return cls(raw[firsts], text[firsts], of_row, order)

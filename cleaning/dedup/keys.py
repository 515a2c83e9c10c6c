"""Dedup by key: the same values are a duplicate, other values a revision, and the later row wins."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import polars as pl


@dataclass(frozen=True)
class KeyMerge:
    """What a batch does to the rows already known. Each frame has the columns of the batch."""

    # For each key, the row that now holds it: keys seen for the first time, and known keys with other values.
    added: pl.DataFrame
    replaced: pl.DataFrame
    # The arrivals that were not mere duplicates.
    effective: pl.DataFrame
    # Row by row: what lost to a revision, and that revision.
    losers: pl.DataFrame
    revisions: pl.DataFrame
    duplicates: int


def merge_by_key(
    known: pl.DataFrame, batch: pl.DataFrame, key: Sequence[str], values: Sequence[str]
) -> KeyMerge:
    """Apply `batch` in row order to `known`, which has one row per key. Results are sorted by key.

    The rows end up as if the batch were applied one row at a time.
    """

    def same_as(shift: int, columns: Sequence[str]) -> pl.Expr:
        return pl.all_horizontal(True, *(pl.col(c).eq_missing(pl.col(c).shift(shift)) for c in columns))

    rows = pl.concat([known.with_columns(_known=True), batch.with_columns(_known=False)])
    steps = rows.sort(key, maintain_order=True).filter(~same_as(1, [*key, *values]))
    steps = steps.with_columns(_first=~same_as(1, key), _last=~same_as(-1, key))
    arrived, first, last = ~pl.col("_known"), pl.col("_first"), pl.col("_last")

    def of_first(column: str) -> pl.Expr:
        return pl.col(column).gather(pl.when(first).then(pl.int_range(pl.len())).forward_fill())

    winners = steps.with_columns(_was_known=of_first("_known")).filter(last & arrived)
    effective = steps.filter(arrived).select(batch.columns)
    return KeyMerge(
        added=winners.filter(~pl.col("_was_known")).select(batch.columns),
        replaced=winners.filter("_was_known").select(batch.columns),
        effective=effective,
        losers=steps.filter(~last).select(batch.columns),
        revisions=steps.filter(~first).select(batch.columns),
        duplicates=batch.height - effective.height,
    )


def whole_row_key(rows: pl.DataFrame) -> pl.Series:
    """Return a digest of each row, for tables without a key.

    It is stored, so it must never change: polars' own hashes differ between releases. Nulls and the
    order of columns do not enter, so that adding an empty column leaves it as it was.
    """
    names = sorted(rows.columns)
    plain = rows.select(
        pl.col(name).dt.epoch("us") if rows.schema[name].is_temporal() else pl.col(name) for name in names
    )
    digests = [
        blake2b(
            ascii([cell for cell in zip(names, row, strict=True) if cell[1] is not None]).encode(),
            digest_size=16,
        ).hexdigest()
        for row in plain.iter_rows()
    ]
    return pl.Series(digests, dtype=pl.String)

"""What a transaction has done to the rows of a table, all in all."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Changed:
    """A revised row is in both: as it was, and as it is. A row that ends as it began is in neither."""

    came: pl.DataFrame
    gone: pl.DataFrame

    def __bool__(self) -> bool:
        return bool(self.came.height or self.gone.height)


class ChangeLog:
    needs_old_rows = True

    def __init__(self, schema: pl.Schema, key: Sequence[str]) -> None:
        """Only the columns of `schema` count."""
        self._schema, self._key = schema, key
        self._steps: list[tuple[pl.DataFrame, bool]] = []

    def note(self, rows: pl.DataFrame, *, came: bool) -> None:
        if rows.height:
            self._steps.append((rows.select(self._schema.names()).cast(self._schema), came))

    def clear(self) -> None:
        self._steps = []

    def take(self) -> Changed:
        steps, self._steps, nothing = self._steps, [], self._schema.to_frame()
        if all(came for _, came in steps):
            return Changed(pl.concat([nothing, *(rows for rows, _ in steps)], rechunk=True), nothing)
        every = pl.concat(rows.with_columns(_came=came) for rows, came in steps)
        before = every.unique(self._key, keep="first").filter(~pl.col("_came")).drop("_came")
        after = every.unique(self._key, keep="last").filter("_came").drop("_came")
        cells = self._schema.names()
        return Changed(
            after.join(before, cells, "anti", nulls_equal=True),
            before.join(after, cells, "anti", nulls_equal=True),
        )


class KeyLog(ChangeLog):
    """It costs no query, and only has cells of the key. Rows that were deleted are in `came` too."""

    needs_old_rows = False

    def note(self, rows: pl.DataFrame, *, came: bool) -> None:
        super().note(rows, came=True)

"""What matching found, told in the input's own rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from cleaning.dedup.records.arrays import Array, Pairs, pair_keys, run_starts
from cleaning.dedup.records.distinct import Distinct
from cleaning.dedup.records.model import Model
from cleaning.dedup.records.table import Table

# A pair with a chance between these is worth a person's look.
DOUBTFUL = (0.3, 0.9)


@dataclass(frozen=True)
class Verdicts:
    """All about distinct rows."""

    table: Table
    pairs: Pairs
    chance: Array
    # For each pair, the field that names two different things, or -1.
    vetoes: Array
    labels: Array
    # For each label.
    variances: Array


class Matching:
    """Rows are named by their place in the input, from 0."""

    def __init__(
        self,
        model: Model,
        cells: pl.DataFrame,
        unique: Distinct,
        verdicts: Verdicts,
        kept_before: Array | None,
    ) -> None:
        self.model, self.table, self.of_row = model, verdicts.table, unique.of_row
        self._verdicts = verdicts
        places = np.arange(cells.height)
        # "n/a" fills a cell, and says nothing.
        readable, filled = _filled_cells(unique.text)[self.of_row], _filled_cells(cells)
        stayed = np.zeros(cells.height, bool) if kept_before is None else kept_before == places
        # Among equally full rows, the one with most text that other rows have too: a typo adds none.
        familiar = self.table.familiar[self.of_row]
        labels = verdicts.labels[self.of_row]
        self._by_merit = np.lexsort((unique.order, -familiar, ~stayed, -filled, -readable))
        # For each row, the row that stays for it, perhaps itself.
        self.kept: Array = self._best(labels)[labels]

    def removed(self) -> pl.DataFrame:
        """Return `row`, `kept`, the group's `variance`, and `scores` from 0 to 1, null where blank."""
        rows = np.flatnonzero(self.kept != np.arange(len(self.kept)))
        pairs = Pairs(self.of_row[rows], self.of_row[self.kept[rows]])
        variances = self._verdicts.variances[self._verdicts.labels[pairs.left]]
        return pl.DataFrame(
            {"row": rows, "kept": self.kept[rows], "variance": _rounded(variances)}
        ).with_columns(self._scores(pairs))

    def doubtful(self) -> pl.DataFrame:
        """Return `a`, `b`, `chance`, `merged` and `scores`, the most doubtful first.

        Two groups left apart show their closest pair. A merged row shows its closest, if that is weak.
        """
        verdicts = self._verdicts
        pairs, chance = verdicts.pairs, verdicts.chance
        a, b = verdicts.labels[pairs.left], verdicts.labels[pairs.right]
        best = pairs[a == b].best(chance[a == b], self.table.height)
        weak = (
            (a == b) & (chance < DOUBTFUL[1]) & ((chance == best[pairs.left]) | (chance == best[pairs.right]))
        )
        close = np.flatnonzero((a != b) & (chance >= DOUBTFUL[0]) & (verdicts.vetoes < 0))
        keys = pair_keys(a[close], b[close])
        order = np.lexsort((-chance[close], keys))
        chosen = np.concatenate([np.flatnonzero(weak), close[order][run_starts(keys[order])]])
        chosen = chosen[np.argsort(np.abs(chance[chosen] - self.model.cut), kind="stable")]
        shown, row_of = pairs[chosen], self._best(self.of_row)
        described = {"chance": _rounded(chance[chosen]), "merged": (a == b)[chosen]}
        return pl.DataFrame({"a": row_of[shown.left], "b": row_of[shown.right], **described}).with_columns(
            self._scores(shown)
        )

    @cached_property
    def kept_apart(self) -> dict[str, int]:
        """For each field, how many pairs looked alike but for the number or label in it."""
        verdicts = self._verdicts
        vetoes = verdicts.vetoes[(verdicts.vetoes >= 0) & (verdicts.chance >= self.model.cut)]
        return {self.model.fields[at].name: int(n) for at, n in enumerate(np.bincount(vetoes)) if n}

    def _best(self, labels: Array) -> Array:
        """Return the best row with each label."""
        found, first = np.unique(labels[self._by_merit], return_index=True)
        best = np.zeros(found[-1] + 1, np.int64)
        best[found] = self._by_merit[first]
        return best

    def _scores(self, pairs: Pairs) -> pl.Series:
        scores = zip(self.model.fields, self.table.similarities(pairs), strict=True)
        return pl.DataFrame([_rounded(score).alias(field.name) for field, score in scores]).to_struct(
            "scores"
        )


def _filled_cells(rows: pl.DataFrame) -> Array:
    return rows.select(pl.sum_horizontal(pl.all().is_not_null()).cast(pl.Int32)).to_series().to_numpy()


def _rounded(values: Array) -> pl.Series:
    return pl.Series(values.astype(np.float64).round(3), nan_to_null=True)

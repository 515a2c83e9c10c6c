"""What was found in a table, as the frames that both the command and the function hand over."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cleaning.dedup.records.arrays import Array
from cleaning.dedup.records.outcome import Matching
from gleanery.matching.row_names import RowNames
from pipelines.formats.readers.typed_cells import text_of
from pipelines.local_files.pair_files import side_by_side

_NO_PAIRS = {"a": pl.String, "b": pl.String, "chance": pl.Float64, "merged": pl.Boolean}


@dataclass(frozen=True)
class Findings:
    rows: pl.DataFrame
    names: RowNames
    # For each row, the row that stays for it, perhaps itself.
    kept: Array
    # None if only exact repeats were looked for.
    matching: Matching | None
    choices: list[str]
    warnings: list[str]

    @property
    def stays(self) -> Array:
        stays: Array = self.kept == np.arange(len(self.kept))
        return stays

    def summary(self) -> str:
        total, kept = len(self.kept), int(self.stays.sum())
        counts = f"{total:,} {'row' if total == 1 else 'rows'}: {kept:,} kept, {total - kept:,} removed."
        return "\n".join([*self.choices, counts])

    def clusters(self) -> pl.DataFrame:
        return pl.DataFrame({"id": self.names.ids, "cluster": self.names.in_results(self.kept)})

    def reasons(self) -> pl.DataFrame:
        """Return, for each removed row in order, columns that can stand beside its own."""
        places = np.flatnonzero(~self.stays)
        columns = {"id": self.names.in_results(places), "kept": self.names.in_results(self.kept[places])}
        if self.matching:
            removed = self.matching.removed()
            scores = {f"score_{score.name}": score for score in removed["scores"].struct.unnest()}
            columns |= {"variance": removed["variance"], **scores}
        else:
            columns["variance"] = pl.Series(np.zeros(len(places)))
        # The table may itself be a list of removed rows.
        mark = "_"
        while any(mark + name in self.rows.columns for name in columns):
            mark += "_"
        return pl.DataFrame({mark + name: column for name, column in columns.items()})

    def review(self) -> pl.DataFrame:
        if not self.matching:
            return pl.DataFrame(schema=_NO_PAIRS)
        pairs = self.matching.doubtful()
        a, b = pairs["a"].to_numpy(), pairs["b"].to_numpy()
        shown = (pl.DataFrame([text_of(column) for column in self.rows[places]]) for places in (a, b))
        return side_by_side(pairs.with_columns(a=self.names.in_pins(a), b=self.names.in_pins(b)), *shown)

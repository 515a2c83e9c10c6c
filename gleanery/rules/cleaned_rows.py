"""A batch of a file on its way into the engine, and out again with all that no rule changed as it was."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import polars as pl

from cleaning.rules.model import Check, Lookup, Mend, Rule
from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.spool import Spool
from pipelines.formats.readers.typed_cells import is_number, text_of
from pipelines.rules.marks import marks

if TYPE_CHECKING:
    from cleaning.rules.running.engine import Outcome

_FLAGS = "_flags"


def for_rules(batch: Batch) -> pl.DataFrame:
    """To rules an empty cell is NULL, whether or not the file puts it in quotes."""
    texts = (column for column in batch.cells if column.dtype == pl.String)
    return batch.cells.with_columns(column.replace("", None) for column in texts if (column == "").any())


class CleanedRows:
    def __init__(self, rules: Sequence[Rule], *, marks_rows: bool) -> None:
        self._rules, self._marks_rows = rules, marks_rows
        self._has_flags = marks_rows and any(map(_is_for_flagging, rules))

    def of(self, batch: Batch, outcome: "Outcome") -> Batch:
        cells, literal = batch.cells, dict(batch.literal)
        changed = outcome.changes.select("column", "index").partition_by("column", as_dict=True)
        for column in outcome.rows:
            if column.name not in batch.cells:
                cells = cells.with_columns(column)
            elif (at := changed.get((column.name,))) is not None:
                is_new = pl.repeat(False, cells.height, eager=True).scatter(at["index"].unique(), True)
                before = batch.cells[column.name]
                cells = cells.with_columns(column.zip_with(is_new, before))
                if (was := literal.get(column.name)) is not None:
                    stays = (was | before.is_null()) & (is_number(column) | column.is_in(["true", "false"]))
                    literal[column.name] = stays.fill_null(False).zip_with(is_new, was)
        self._has_flags |= self._marks_rows and not outcome.flags.is_empty()
        if self._has_flags:
            cells = cells.with_columns(self._flags(cells, outcome))
        if outcome.rejected.is_empty():
            return Batch(cells, batch.lines, literal)
        kept = pl.repeat(True, cells.height, eager=True).scatter(outcome.rejected["index"], False)
        literal = {name: mask.filter(kept) for name, mask in literal.items()}
        return Batch(cells.filter(kept), batch.lines.filter(kept), literal)

    def with_same_columns(self, batches: Iterator[Batch], schema: pl.Schema) -> Iterator[Batch]:
        """Where only a flagged row would bring `_flags`, the batches wait for the first one or the end."""
        is_settled = self._has_flags or not self._marks_rows or _FLAGS in schema
        if not is_settled and not all(_only_fixes_text(rule, schema) for rule in self._rules):
            with TemporaryDirectory(prefix="gleanery-") as scratch:
                spool = Spool(lambda: Path(scratch))
                for batch in batches:
                    spool.add([batch])
                    if self._has_flags:
                        break
                yield from spool.batches()
        yield from batches

    def _flags(self, cells: pl.DataFrame, outcome: "Outcome") -> pl.Series:
        """As in a source's table. Those that the file has already come first."""
        found = marks(outcome.flags, self._rules, key=(), columns=cells.columns[:1])
        rows = found.group_by("index").agg(pl.format("{}:{}", "column", "flag").sort().str.join(", "))
        flags = pl.Series(_FLAGS, dtype=pl.String).extend_constant(None, cells.height)
        flags = flags.scatter(rows["index"], rows.to_series(1))
        if _FLAGS not in cells:
            return flags
        both = pl.concat_list(pl.lit(text_of(cells[_FLAGS])).str.split(", "), pl.lit(flags).str.split(", "))
        joined = pl.select(both.list.unique(maintain_order=True).list.join(", ")).to_series()
        return joined.fill_null(flags).fill_null(text_of(cells[_FLAGS])).alias(_FLAGS)


def _only_fixes_text(rule: Rule, schema: pl.Schema) -> bool:
    """Such a rule can flag no row."""
    is_fix = isinstance(rule.action, Mend) and rule.when is None
    return is_fix and all(schema.get(name) == pl.String for name in rule.writes)


def _is_for_flagging(rule: Rule) -> bool:
    return isinstance(rule.action, Check) or (isinstance(rule.action, Lookup) and not rule.writes)

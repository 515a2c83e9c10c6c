"""A batch of a file on its way into the engine, and out again with all that no rule changed as it was."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cleaning.rules.model import Check, Lookup, Mend, Rule
from cleaning.rules.running.engine import Outcome
from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.spool import Spool
from pipelines.formats.readers.typed_cells import as_text, is_number
from pipelines.rules.marks import marks

_FLAGS = "_flags"


def for_rules(batch: Batch) -> pl.DataFrame:
    """To rules an empty cell is NULL, whether or not the file puts it in quotes."""
    texts = (column for column in batch.cells if column.dtype == pl.String)
    return batch.cells.with_columns(column.replace("", None) for column in texts if (column == "").any())


class CleanedRows:
    def __init__(self, rules: Sequence[Rule], *, marks_rows: bool) -> None:
        self._rules, self._marks_rows = rules, marks_rows
        self._always_flags = marks_rows and any(map(_is_for_flagging, rules))

    def of(self, batch: Batch, outcome: Outcome) -> Batch:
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
        cleaned = Batch(cells, batch.lines, literal)
        if self._always_flags or (self._marks_rows and (_FLAGS in cells or outcome.flags.height)):
            cleaned = self._flagged(cleaned, outcome.flags)
        if outcome.rejected.is_empty():
            return cleaned
        kept = pl.repeat(True, cells.height, eager=True).scatter(outcome.rejected["index"], False)
        literal = {name: mask.filter(kept) for name, mask in cleaned.literal.items()}
        return Batch(cleaned.cells.filter(kept), batch.lines.filter(kept), literal)

    def with_same_columns(self, batches: Iterator[Batch], schema: pl.Schema) -> Iterator[Batch]:
        """Where only a flagged row would bring `_flags`, the batches wait for the first one or the end."""
        is_settled = self._always_flags or not self._marks_rows or _FLAGS in schema
        if not is_settled and not all(_only_fixes_text(rule, schema) for rule in self._rules):
            with TemporaryDirectory(prefix="gleanery-") as scratch:
                spool = Spool(lambda: Path(scratch))
                for batch in batches:
                    spool.add([batch])
                    if _FLAGS in batch.cells:
                        break
                yield from spool.batches()
            batches = map(_with_flags, batches)
        yield from batches

    def _flagged(self, batch: Batch, found: pl.DataFrame) -> Batch:
        """As in a source's table. Those that the file has already come first."""
        batch = as_text(_with_flags(batch), [_FLAGS])
        laid = marks(found, self._rules, key=(), columns=batch.cells.columns[:1])
        rows = laid.group_by("index").agg(new=pl.format("{}:{}", "column", "flag").sort().str.join(", "))
        at, flags, literal = rows["index"], batch.cells[_FLAGS].clone(), dict(batch.literal)
        old = flags.gather(at).replace("", None)
        both = pl.concat_list(pl.lit(old).str.split(", "), pl.col("new").str.split(", "))
        joined = rows.select(both.list.unique(maintain_order=True).list.join(", ").fill_null(pl.col("new")))
        if _FLAGS in literal:
            literal[_FLAGS] = literal[_FLAGS].clone().scatter(at, False)
        return Batch(batch.cells.with_columns(flags.scatter(at, joined.to_series())), batch.lines, literal)


def _with_flags(batch: Batch) -> Batch:
    if _FLAGS in batch.cells:
        return batch
    flags = pl.Series(_FLAGS, dtype=pl.String).clear(batch.cells.height)
    return replace(batch, cells=batch.cells.with_columns(flags))


def _only_fixes_text(rule: Rule, schema: pl.Schema) -> bool:
    """Such a rule can flag no row."""
    is_fix = isinstance(rule.action, Mend) and rule.when is None
    return is_fix and all(schema.get(name) == pl.String for name in rule.writes)


def _is_for_flagging(rule: Rule) -> bool:
    return isinstance(rule.action, Check) or (isinstance(rule.action, Lookup) and not rule.writes)

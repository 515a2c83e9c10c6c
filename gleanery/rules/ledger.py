"""What each rule did to a file: counted, and listed cell by cell."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

import polars as pl
from rich.cells import cell_len, set_cell_size

from cleaning.rules.model import Chain
from cleaning.rules.running.engine import Outcome, in_order
from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.typed_cells import as_text, text_of
from pipelines.formats.spreadsheets import defused
from pipelines.runs.report import plural

_DEEDS = ("changed", "flagged", "rejected")
_LISTED = ("line", "rule", "what", "column", "before", "after")


class Ledger:
    def __init__(self, chain: Chain) -> None:
        self.rows = 0
        self._ids = [rule.id for rule in in_order(chain)]
        self._by_rule: Counter[tuple[str, str]] = Counter()
        self._totals: Counter[str] = Counter()
        self._unreadable = 0
        self._is_begun = False

    @property
    def is_empty(self) -> bool:
        return not self._by_rule

    @property
    def has_findings(self) -> bool:
        return bool(self._totals["flagged"] or self._totals["rejected"])

    def add(self, batch: Batch, outcome: Outcome, listing: BinaryIO | None) -> None:
        self.rows += batch.cells.height
        cell = ("index", "column")
        deeds = (outcome.changes, outcome.flags, outcome.rejected)
        for deed, frame, unit in zip(_DEEDS, deeds, (cell, cell[:1], cell[:1]), strict=True):
            self._totals[deed] += frame.select(unit).n_unique()
            counts = frame.select("rule", *unit).unique()["rule"].value_counts()
            self._by_rule.update({(rule, deed): count for rule, count in counts.iter_rows()})
        self._unreadable += outcome.flags.filter(flag="unreadable").select(cell).n_unique()
        if listing:
            self._list(batch, outcome, listing)

    def by_rule(self, *, also_idle: bool) -> Iterator[str]:
        """Yield a table, with the rules in the order in which they ran."""
        counts = {id: [self._by_rule[id, deed] for deed in _DEEDS] for id in self._ids}
        shown = {id: [f"{n:,}" for n in row] for id, row in counts.items() if also_idle or any(row)}
        width = max(map(cell_len, ["rule", *shown]))
        for id, cells in [("rule", _DEEDS), *shown.items()] if shown else ():
            yield set_cell_size(id, width) + "".join(cell.rjust(12) for cell in cells)

    def __str__(self) -> str:
        changed, flagged, rejected = (self._totals[deed] for deed in _DEEDS)
        unreadable = f" ({plural(self._unreadable, 'cell')} unreadable)" if self._unreadable else ""
        return (
            f"{plural(changed, 'cell')} changed, {plural(flagged, 'row')} flagged{unreadable},"
            f" {rejected:,} rejected"
        )

    def _list(self, batch: Batch, outcome: Outcome, listing: BinaryIO) -> None:
        if not self._is_begun:
            # Without the mark, Excel reads UTF-8 in the machine's own code page.
            listing.write(BOM_UTF8 + f"{','.join(_LISTED)}\n".encode())
            self._is_begun = True
        entries = [outcome.changes.with_columns(what=pl.lit("changed"))]
        for (name,), flags in outcome.flags.group_by("column", maintain_order=True):
            cells = text_of(batch.cells[name].gather(flags["index"])) if name in batch.cells else None
            entries.append(flags.with_columns(what="flag", before=pl.lit(cells, pl.String)))
        if outcome.rejected.height:
            rows = as_text(Batch(batch.cells[outcome.rejected["index"]], batch.lines)).cells
            whole = rows.to_struct().struct.json_encode()
            entries.append(outcome.rejected.with_columns(what=pl.lit("rejected"), before=whole))
        listed = pl.concat(entries, how="diagonal_relaxed").sort("index", maintain_order=True)
        texts = (defused(listed[name]).alias(name) for name in _LISTED[1:])
        pl.DataFrame([batch.lines.gather(listed["index"]), *texts]).write_csv(listing, include_header=False)

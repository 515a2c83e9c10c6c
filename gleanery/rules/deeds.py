"""What each rule did to a file: counted, and listed cell by cell."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl
from rich.cells import cell_len, set_cell_size

from cleaning.rules.running.engine import Outcome
from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.typed_cells import as_text, text_of
from pipelines.formats.spreadsheets import defused
from pipelines.wording import plural

_DEEDS = ("changed", "flagged", "rejected")
_LISTED = ("line", "rule", "what", "column", "before", "after")
# Without the mark, Excel reads UTF-8 in the machine's own code page.
LISTING_HEAD = BOM_UTF8 + f"{','.join(_LISTED)}\n".encode()


@dataclass
class Deeds:
    rows: int = 0
    by_rule: Counter[tuple[str, str]] = field(default_factory=Counter)
    # A cell or row counts once here, however many rules met it.
    totals: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, outcome: Outcome) -> "Deeds":
        deeds, cell = cls(outcome.rows.height), ("index", "column")
        frames = (outcome.changes, outcome.flags, outcome.rejected)
        for deed, frame, unit in zip(_DEEDS, frames, (cell, cell[:1], cell[:1]), strict=True):
            deeds.totals[deed] = frame.select(unit).n_unique()
            counts = frame.select("rule", *unit).unique()["rule"].value_counts()
            deeds.by_rule.update({(rule, deed): count for rule, count in counts.iter_rows()})
        deeds.totals["unreadable"] = outcome.flags.filter(flag="unreadable").select(cell).n_unique()
        return deeds

    def add(self, other: "Deeds") -> None:
        self.rows += other.rows
        self.by_rule.update(other.by_rule)
        self.totals.update(other.totals)

    @property
    def has_findings(self) -> bool:
        return bool(self.totals["flagged"] or self.totals["rejected"])

    def table(self, ids: Sequence[str], *, also_idle: bool) -> Iterator[str]:
        counts = {id: [self.by_rule[id, deed] for deed in _DEEDS] for id in ids}
        shown = {id: [f"{n:,}" for n in row] for id, row in counts.items() if also_idle or any(row)}
        width = max(map(cell_len, ["rule", *shown]))
        for id, cells in [("rule", _DEEDS), *shown.items()] if shown else ():
            yield set_cell_size(id, width) + "".join(cell.rjust(12) for cell in cells)

    def __str__(self) -> str:
        changed, flagged, rejected, unread = (self.totals[deed] for deed in (*_DEEDS, "unreadable"))
        unreadable = f" ({plural(unread, 'cell')} unreadable)" if unread else ""
        return (
            f"{plural(changed, 'cell')} changed, {plural(flagged, 'row')} flagged{unreadable},"
            f" {rejected:,} rejected"
        )


def listing(batch: Batch, outcome: Outcome, ids: Sequence[str]) -> bytes:
    """Return lines of CSV. A row's changes come first, then its flags in the order of `ids`."""
    entries, flagged = [outcome.changes.with_columns(what=pl.lit("changed"))], []
    for (name,), flags in outcome.flags.group_by("column"):
        cells = text_of(batch.cells[name].gather(flags["index"])) if name in batch.cells else None
        flagged.append(flags.with_columns(what="flag", before=pl.lit(cells, pl.String)))
    if flagged:
        entries.append(pl.concat(flagged).sort(pl.col("rule").cast(pl.Enum(ids)), "column", "what"))
    if outcome.rejected.height:
        rows = as_text(Batch(batch.cells[outcome.rejected["index"]], batch.lines)).cells
        whole = rows.to_struct().struct.json_encode()
        entries.append(outcome.rejected.with_columns(what=pl.lit("rejected"), before=whole))
    listed = pl.concat(entries, how="diagonal_relaxed").sort("index", maintain_order=True)
    texts = (defused(listed[name]).alias(name) for name in _LISTED[1:])
    lines = pl.DataFrame([batch.lines.gather(listed["index"]), *texts])
    return lines.write_csv(include_header=False).encode()

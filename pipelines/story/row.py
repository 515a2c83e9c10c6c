"""The story of a row that has been stored, or set aside as a near-duplicate."""

import json
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from cleaning.dedup.parts import PARTS
from pipelines.store.bookkeeping.audit_log import AuditLog, Record
from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE, as_json
from pipelines.store.rows.stored_table import StoredTable
from pipelines.story.pages import Pages, Sighting

# Two rows that disagree under one key revise each other in every run.
MOST_VERSIONS = 10
_PIECE = 200


@dataclass(frozen=True)
class Version:
    sighting: Sighting
    changes: list[Record]
    # For one that has been replaced, its `revised` record.
    revision: Record | None = None


@dataclass(frozen=True)
class Story:
    row: dict[str, Any]
    now: Version
    # The latest first, and how many there are.
    earlier: list[Version]
    revisions: int
    # By column, the part that gave the cell.
    parts: dict[str, int]
    # Its own record, if it is a near-duplicate; those of the rows that it stands for, if it is not.
    set_aside: Record | None = None
    stands_for: list[tuple[Record, Record | None]] = field(default_factory=list)


def story_of(found: pl.DataFrame, table: StoredTable, audit: AuditLog, pages: Pages, *, held: bool) -> Story:
    """`found` is the row, with its bookkeeping columns."""
    row, name = found.row(0, named=True), as_json(found, table.key).item()
    key = {column: row[column] for column in table.layout.key}
    revisions, count = audit.removals("revised", name, MOST_VERSIONS)
    changes = audit.changes(name, [row["_fetch"], *(record["fetch_id"] for record in revisions)])

    def version(fetch: int, place: int, revision: Record | None = None) -> Version:
        own = [change for change in changes if (change["fetch_id"], change["place"]) == (fetch, place)]
        return Version(pages.sighting(fetch, place, key, {c["column"] for c in own}), own, revision)

    digits = zip(table.layout.types, row.get(PARTS) or "", strict=False)
    repeats = _near_duplicates_of(found, table, audit) if table.layout.dedup and not held else []
    return Story(
        row,
        version(row["_fetch"], row["_place"]),
        [version(record["fetch_id"], record["place"], record) for record in revisions],
        count,
        {column: int(digit) for column, digit in digits if digit != "0"},
        next(iter(audit.removals(NEAR_DUPLICATE, name, 1)[0]), None) if held else None,
        [(record, audit.fetch(record["fetch_id"])) for record in repeats],
    )


def _near_duplicates_of(found: pl.DataFrame, table: StoredTable, audit: AuditLog) -> list[Record]:
    names = table.layout.key or list(table.types)
    ours = json.loads(as_json(found, names).item())
    pieces = [as_json(found, [name]).item()[1:-1][:_PIECE] for name in names if ours[name] is not None]
    return [
        record
        for record in audit.near_duplicates_of(pieces[:5])
        if all(json.loads(record["kept"]).get(name) == cell for name, cell in ours.items())
    ]

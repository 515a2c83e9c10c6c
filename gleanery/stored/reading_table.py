"""Opens a source's table for `export`, `explain`, `flag` and `window`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gleanery.stored.which_database import database_for, folder_unless_given, is_given
from pipelines.errors import GleaneryError, SourceError, suggest
from pipelines.source.load import SourceFile
from pipelines.store.address import Address
from pipelines.store.bookkeeping.audit_log import AuditLog
from pipelines.store.bookkeeping.run_log import harvested_sources
from pipelines.store.database import Database
from pipelines.store.quality.spans import Span, load_spans
from pipelines.store.rollups.registry import find_rollup
from pipelines.store.rows.stored_table import StoredTable, snapshot


@dataclass(frozen=True)
class OpenTable:
    """One snapshot, which a run that goes on meanwhile does not change."""

    table: StoredTable
    audit: AuditLog
    address: Address
    file: SourceFile | None
    # Those flagged by hand.
    spans: list[Span]


@contextmanager
def reading_table(
    name: str, db: str | None, start: Path = Path(), *, or_rollup: bool = False
) -> Iterator[OpenTable]:
    folder, file = folder_unless_given(db, start), None
    files = folder.names() if folder else []
    # A rollup lies in the database of its source.
    source = name if name in files else name.rpartition("_")[0]
    try:
        file = folder.load(source) if folder and source in files else None
    except SourceError:
        # Otherwise the file might name the database.
        if not is_given(db):
            raise
    address = database_for(folder, file, db)
    harvested: list[str] = []
    if database := Database.existing(address):
        with closing(database), snapshot(database, name) as connection:
            table = StoredTable.find(connection, name)
            if not table and (table := find_rollup(connection, name)) and not or_rollup:
                raise GleaneryError(f'"{name}" is a rollup. Name its source, {name.rpartition("_")[0]}.')
            if table:
                yield OpenTable(
                    table, AuditLog(connection, name), address, file, load_spans(connection, name)
                )
                return
            harvested = harvested_sources(connection)
    if name in files or name in harvested:
        raise GleaneryError(f'{address} has no table "{name}". Harvest it with `gleanery run {name}`.')
    hint = suggest(name, sorted({*files, *harvested}), lead="There are") or f"{address} holds none."
    raise GleaneryError(f'There is no source "{name}". {hint}')

"""`gleanery_rollups`: which levels a source has, and what their tables hold."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.dialects import dialect_of
from pipelines.store.rows.stored_table import StoredTable
from pipelines.store.schema import rollups

# The recipe of a table that has yet to be filled.
VOID = ""


@dataclass(frozen=True)
class Entry:
    layout: Layout
    # A digest of how the buckets are worked out.
    recipe: str


def table_name(source: str, level: str) -> str:
    return f"{source}_{level}"


def entries_of(connection: Connection, source: str) -> dict[str, Entry]:
    found = connection.execute(select(rollups).where(rollups.c.source == source))
    return {row.level: Entry(Layout(**json.loads(row.layout)), row.recipe) for row in found}


def enter(connection: Connection, source: str, level: str, layout: Layout) -> None:
    """Claim the table's name, and declare it void."""
    values = {"layout": json.dumps(asdict(layout)), "recipe": VOID}
    # In place, since another writer may be waiting for this very row.
    ours = rollups.update().where(rollups.c.source == source, rollups.c.level == level)
    if not connection.execute(ours.values(values)).rowcount:
        connection.execute(rollups.insert().values(source=source, level=level, **values))


def forget(connection: Connection, source: str, level: str) -> None:
    connection.execute(rollups.delete().where(rollups.c.source == source, rollups.c.level == level))


def lock(connection: Connection, source: str) -> dict[str, tuple[str, datetime | None]]:
    """Wait for the source's other writers to commit. Return each level's recipe and `kept_from`."""
    query = select(rollups.c.level, rollups.c.recipe, rollups.c.kept_from).where(rollups.c.source == source)
    found = connection.execute(query.order_by(rollups.c.level).with_for_update())
    return {level: (recipe, kept_from) for level, recipe, kept_from in found}


def record(connection: Connection, source: str, level: str, recipe: str, kept_from: datetime | None) -> None:
    ours = rollups.update().where(rollups.c.source == source, rollups.c.level == level)
    connection.execute(ours.values(recipe=recipe, kept_from=kept_from))


def find_rollup(connection: Connection, name: str) -> StoredTable | None:
    """Open a level's table for reading."""
    source, _, level = name.rpartition("_")
    dialect = dialect_of(connection)
    # A database that is only read may be of an older version.
    entry = entries_of(connection, source).get(level) if dialect.columns(connection, rollups.name) else None
    present = dialect.columns(connection, name)
    if not (entry and entry.recipe != VOID and present):
        return None
    return StoredTable(connection, name, entry.layout, present)

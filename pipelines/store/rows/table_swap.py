"""Putting rebuilt tables in place on MariaDB, where no transaction can hold a change of columns.

A reclean fills its shadow tables in the transaction that records it as `running`, and then renames them in
one statement. If it dies in between, whoever next holds the source does the renaming.
"""

from sqlalchemy import Connection, select

from pipelines.clock import utc_now
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.database import Database
from pipelines.store.dialects import dialect_of
from pipelines.store.schema import runs
from pipelines.store.summaries.outdating import forget_summaries

RECLEAN = "reclean"


def shadows_of(source: str) -> dict[str, str]:
    """Return, for each table of a source's rows, the name under which its successor is built."""
    return {source: f"gleanery_new1_{source}", f"gleanery_near_{source}": f"gleanery_new2_{source}"}


def finish_swap(database: Database, source: str) -> None:
    """The source must be held."""
    with database.transaction() as connection:
        dialect = dialect_of(connection)
        if dialect.has_transactional_ddl:
            return
        latest = select(runs.c.id, runs.c.kind, runs.c.status).where(runs.c.source == source)
        last = connection.execute(latest.order_by(runs.c.id.desc()).limit(1)).first()
        if not last or (last.kind, last.status) != (RECLEAN, "running"):
            return
        moves = []
        for table, shadow in shadows_of(source).items():
            if dialect.columns(connection, shadow):
                moves += [(table, _retired(shadow))] if dialect.columns(connection, table) else []
                moves.append((shadow, table))
        if moves:
            bulk.execute(
                connection, f"RENAME TABLE {', '.join(f'{quoted(a)} TO {quoted(b)}' for a, b in moves)}"
            )
        forget_summaries(connection, source)
        drop_shadows(connection, source)
        connection.execute(
            runs.update().where(runs.c.id == last.id).values(status="complete", finished_at=utc_now())
        )


def drop_shadows(connection: Connection, source: str) -> None:
    for shadow in shadows_of(source).values():
        bulk.execute(connection, f"DROP TABLE IF EXISTS {quoted(shadow)}, {quoted(_retired(shadow))}")


def _retired(shadow: str) -> str:
    return shadow.replace("_new", "_was", 1)

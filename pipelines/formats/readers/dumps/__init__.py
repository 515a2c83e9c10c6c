"""Dumps of databases, as SQL text and in the binary forms of PostgreSQL and Oracle. Nothing is ever run."""

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.dumps.signatures import ORACLE_EXP, ORACLE_PUMP, PG_ARCHIVE, is_script
from pipelines.formats.readers.model import Table


def tables(content: Content) -> list[Table] | None:
    """Every file is tried here, so a reader is loaded only for its own kind."""
    first = content.first_bytes
    if first.startswith(PG_ARCHIVE) and first[5:6] < b"\t":
        from pipelines.formats.readers.dumps.pg_archive import PgArchive

        return PgArchive(content).tables()
    if ORACLE_EXP.match(first):
        from pipelines.formats.readers.dumps.oracle.exp import exp_tables

        return exp_tables(content)
    if pump := ORACLE_PUMP.match(first):
        from pipelines.formats.readers.dumps.oracle.pump import pump_tables

        return pump_tables(content, pump["job"])
    if is_script(content):
        from pipelines.formats.readers.dumps.scripts import script_tables

        return script_tables(content)
    return None

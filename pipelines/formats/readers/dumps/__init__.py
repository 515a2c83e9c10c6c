"""Dumps of databases, as SQL text and in the binary forms of PostgreSQL and Oracle. Nothing is ever run."""

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.dumps import pg_archive, scripts
from pipelines.formats.readers.dumps.oracle import exp, pump
from pipelines.formats.readers.model import Table


def tables(content: Content) -> list[Table] | None:
    first = content.first_bytes
    if first.startswith(pg_archive.MAGIC) and first[5:6] < b"\t":
        return pg_archive.PgArchive(content).tables()
    if exp.SIGNATURE.match(first):
        return exp.exp_tables(content)
    if signed := pump.SIGNATURE.match(first):
        return pump.pump_tables(content, signed["job"])
    return scripts.script_tables(content) if scripts.is_script(content) else None

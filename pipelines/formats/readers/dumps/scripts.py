"""The tables of SQL text, and whether it is all there."""

import re

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.dumps.batches import tables_of
from pipelines.formats.readers.dumps.catalog import Catalog
from pipelines.formats.readers.dumps.charsets import searchable
from pipelines.formats.readers.dumps.mapping import Bytes, count_lines, search
from pipelines.formats.readers.dumps.syntax.dialects import dialect_of, for_bytes
from pipelines.formats.readers.dumps.syntax.statements import Statement
from pipelines.formats.readers.model import BadFile, Remarks, Table, Unfit

# What a dump program writes first, and what it or the end of its data then has to bring.
_ENDINGS = {
    r"-- PostgreSQL database (cluster )?dump\s": r"dump complete",
    r"SET @OLD_\w+ ?= ?@@": r"= ?@OLD_|Dump completed",
    r"\A\W*PRAGMA foreign_keys=OFF;\s+BEGIN TRANSACTION;": r"\b(COMMIT|ROLLBACK)\b",
}
_AFTER_ROWS = (b"CREATE INDEX", b"ADD CONSTRAINT", b"pg_catalog.setval")


def script_tables(content: Content) -> list[Table]:
    dialect, remarks = dialect_of(content.first_text), Remarks()
    data, coding = searchable(content, dialect.maker, remarks)
    catalog = Catalog(coding)
    catalog.general.remarks = remarks
    catalog.follow(data, dialect)
    if catalog.last:
        _check_end(content, data, catalog, catalog.last)
    if dialect.maker == "unknown" and (at := search(rb"\\", data, 0)):
        note = "Nothing says that this is MySQL, so a backslash is taken for itself."
        catalog.general.remarks.add("note", count_lines(data, 0, at) + 1, note)
    return list(tables_of(catalog).values())


def _check_end(content: Content, data: Bytes, catalog: Catalog, last: Statement) -> None:
    tail = data[max(len(data) - 2**12, 0) :]
    ending = next(
        (end for start, end in _ENDINGS.items() if re.search(start, content.first_text[:2000])), None
    )
    if not last.closed:
        whole = for_bytes(r"(\)|\b(COMMIT|END|OFF|EXIT))\s*\Z").search(tail)
        if ending or not (whole or for_bytes(r"SELECT\s").match(data, last.start)):
            problem = f"the file is cut off in the statement that begins on line {last.line}."
            raise BadFile(problem, count_lines(data, 0, len(data) - 1) + 1)
        note = "The last statement has no semicolon. The file may be cut off."
        if last.dialect.maker != "sqlserver":
            catalog.general.remarks.add("note", last.line, note)
    elif ending and not for_bytes(ending).search(tail) and not any(sign in tail for sign in _AFTER_ROWS):
        line = count_lines(data, 0, len(data) - 1) + 1
        reason = "the file seems to be cut off here, as the closing lines of the dump are missing"
        catalog.general.unfit.append(Unfit(line, line, reason, ""))

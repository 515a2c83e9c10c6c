"""The lengths that a schema allows its columns."""

import re
from dataclasses import dataclass
from typing import Literal

from pipelines.formats.readers.dumps.schema.columns import DeclaredColumn
from pipelines.formats.readers.dumps.schema.tables import Schema, table_names
from pipelines.formats.readers.dumps.syntax.dialects import Maker, dialect_of
from pipelines.formats.readers.dumps.syntax.statements import Script
from pipelines.formats.readers.dumps.syntax.tokens import tokenize
from pipelines.formats.readers.model import BadFile

_TEXT = re.compile(r"(NATIONAL |VARYING |NATIVE )?(N?(VAR)?CHAR(ACTER|2)?|BPCHAR)( VARYING| VARCHAR)?")
_ONE_CHARACTER = re.compile(r"(NATIONAL )?N?CHAR(ACTER)?")
_MYSQL_BITS = {"TINY": 8, "": 16, "MEDIUM": 24, "LONG": 32}


@dataclass(frozen=True)
class Length:
    most: int
    unit: Literal["characters", "bytes"]


def declared_lengths(text: str) -> dict[str, dict[str, Length | None]]:
    """Return each table's columns in order, with None for those that have no limit on text."""
    schema, dialect = Schema(), dialect_of(text[: 2**20].lstrip("\ufeff"))
    script = Script(text.encode(errors="replace"), dialect)
    for statement in script:
        if statement.kind == "other" or script.data[statement.start] == ord("\\"):
            written = script.data[statement.start : statement.end].decode(errors="replace")
            try:
                schema.apply(tokenize(written, statement.dialect))
            except BadFile as error:
                raise BadFile(str(error), statement.line) from None
    if not (tables := [table for table in schema.tables if table.columns and not table.dropped]):
        raise BadFile("it holds no CREATE TABLE with columns.")
    return {
        name: {column.name or "": _length(column, dialect.maker) for column in table.columns}
        for name, table in zip(table_names(tables), tables, strict=True)
    }


def _length(column: DeclaredColumn, maker: Maker) -> Length | None:
    most = int(column.size[0]) if column.size and re.fullmatch("[0-9]{1,18}", column.size[0]) else None
    if maker == "mysql" and (large := re.fullmatch("(TINY|MEDIUM|LONG|)(TEXT|BLOB)", column.type)):
        return Length(2 ** _MYSQL_BITS[large[1]] - 1, "bytes")
    if column.type in ("BINARY", "VARBINARY") and most is not None:
        return Length(most, "bytes")
    if not column.size and maker != "sqlite" and _ONE_CHARACTER.fullmatch(column.type):
        most = 1
    if most is None or not _TEXT.fullmatch(column.type):
        return None
    # Oracle counts bytes unless it is told otherwise.
    by_default = maker == "oracle" and not column.type.startswith("N") and "CHAR" not in column.size
    return Length(most, "bytes" if by_default or "BYTE" in column.size else "characters")

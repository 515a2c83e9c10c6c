"""Oracle's exp: lines of SQL, with each table's rows after its INSERT."""

import re
from collections.abc import Generator
from functools import partial
from struct import unpack

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.dumps.cursor import ByteCursor, cut_off
from pipelines.formats.readers.dumps.mapping import Bytes, mapped, release
from pipelines.formats.readers.dumps.oracle.values import (
    TEXT_TYPES,
    OracleTable,
    Row,
    codec_of,
    decoder,
    oracle_tables,
)
from pipelines.formats.readers.model import BadFile, Table

_RECORD = re.compile(
    rb'\n(?:CONNECT (?P<owner>\S+)(?=\n)|TABLE "(?P<created>[^"\n]+)"\nCREATE TABLE '
    rb'|(?P<parted>(?:SUB)?PARTITION ")'
    rb'|INSERT INTO "(?P<filled>[^"\n]+)" \((?P<columns>"[^\n]+")\) VALUES \([^\n]*:1\b[^\n]*\n)'
)
_NULL, _END = 0xFFFE, 0xFFFF


def exp_tables(content: Content) -> list[Table]:
    data, encoding, owner, at = mapped(content), content.hints.encoding, "", 0
    codec = codec_of(int.from_bytes(data[1:3]), encoding)
    found: list[OracleTable] = []
    unfilled = BadFile("the dump holds no rows for this table: it was made with ROWS=N, or is damaged.")
    while record := _RECORD.search(data, at):
        at, name = record.end(), (record["created"] or record["filled"] or b"").decode(codec, "replace")
        if record["owner"]:
            owner = record["owner"].decode(codec, "replace")
        elif record["created"]:
            found.append(OracleTable(owner, name, problem=unfilled))
        elif record["parted"] or (
            found and found[-1].name == name and found[-1].header and found[-1].owner == owner
        ):
            for table in found[-1:]:
                table.problem = BadFile("the table has partitions, which are not read.")
        else:
            if not found or (found[-1].owner, found[-1].name) != (owner, name):
                found.append(OracleTable(owner, name, problem=unfilled))
            table = found[-1]
            table.header = re.findall(r'"([^"]+)"', record["columns"].decode(codec, "replace"))
            try:
                if table.problem is unfilled:
                    table.problem, at = None, _locate(table, ByteCursor(data, at), encoding)
            except BadFile as problem:
                table.problem = problem
    whole = b"\nEXIT\nEXIT\n" in data[max(at - 1, len(data) - 2**17) :]
    return oracle_tables(found, None if whole else "the dump is cut off, so tables may be missing")


def _locate(table: OracleTable, file: ByteCursor, encoding: str | None) -> int:
    """Read how the columns are stored, and return where the rows end."""
    if unpack("<H", file.take(2))[0] != len(table.header) or not table.header:
        raise _damaged()
    decoders = []
    for name in table.header:
        kind, _ = unpack("<HH", file.take(4))
        charset = unpack("<HH", file.take(4))[0] if kind in TEXT_TYPES else 0
        decoders.append(decoder(name, kind, charset, encoding))
    if any(file.take(4)):
        raise _damaged()
    table.decoders, table.rows = decoders, partial(_rows, file.data, file.at, len(decoders))
    rows = _rows(file.data, file.at, len(decoders))
    try:
        while True:
            next(rows)
    except StopIteration as end:
        return int(end.value)


def _rows(data: Bytes, at: int, width: int) -> Generator[Row, None, int]:
    try:
        while (data[at] | data[at + 1] << 8) != _END:
            start = at
            row: Row = []
            for _ in range(width):
                size, at = data[at] | data[at + 1] << 8, at + 2
                if not 0 < size < 0x8000 and size != _NULL:
                    raise _damaged()
                row.append(None if size == _NULL else data[at : (at := at + size)])
            if data[at] or data[at + 1]:
                raise _damaged()
            release(data, start, at := at + 2)
            yield row
        if data[at + 2] != ord("\n"):
            raise _damaged()
    except IndexError:
        raise cut_off() from None
    return at + 2


def _damaged() -> BadFile:
    return BadFile("this table's rows are damaged, or in a form that is not known, such as a direct export.")

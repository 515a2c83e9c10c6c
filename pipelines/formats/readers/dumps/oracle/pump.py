"""Oracle's Data Pump: blocks, in which each table is an XML description followed by its rows."""

import re
from collections.abc import Iterator
from functools import partial
from html import unescape
from struct import unpack_from

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.dumps.cursor import cut_off
from pipelines.formats.readers.dumps.mapping import WINDOW, Bytes, mapped, release
from pipelines.formats.readers.dumps.oracle.values import OracleTable, Row, codec_of, decoder, oracle_tables
from pipelines.formats.readers.model import BadFile, Table

_BLOCK = 4096
# The block before a table begins with this, and gives the lengths of its description and its rows.
_ANNOUNCEMENT = b"\xff\xff$$"
_DESCRIPTION = re.compile(rb"..<\?xml[^>]{0,99}>\s*<ROWSET>\s*<ROW>\s*<STRMTABLE_T>", re.S)
_ROW, _NULL, _LONGEST, _PARTITIONED = 0x3C, 0xFF, 250, 32
_UNREADABLE = "compressed, encrypted or damaged. Export it with COMPRESSION=NONE and ENCRYPTION=NONE"


def pump_tables(content: Content, job: bytes) -> list[Table]:
    data, whole = mapped(content), False
    found: dict[object, OracleTable] = {}
    for at in range(_BLOCK, len(data), _BLOCK):
        release(data, at - _BLOCK, at)
        announced = data[at - _BLOCK : at - _BLOCK + 4] == _ANNOUNCEMENT
        if not _DESCRIPTION.match(data, at):
            if announced:
                found[at] = OracleTable(
                    "", f"table at byte {at}", problem=BadFile(f"the table is {_UNREADABLE}.")
                )
            continue
        table = _table(data, at, content.hints.encoding, announced=announced)
        if table.name == job.decode(errors="replace"):
            # The job's own table is written last.
            whole = True
        elif (table.owner, table.name) in found:
            found[table.owner, table.name].problem = _in_parts()
        elif (table.owner, table.name) != ("SYS", "IMPDP_STATS"):
            found[table.owner, table.name] = table
    if not any(table.header for table in found.values()):
        raise BadFile(f"this Data Pump file shows no table. It holds only definitions, or is {_UNREADABLE}.")
    cut = "the dump is cut off or is one file of several, so rows or tables may be missing"
    return oracle_tables(list(found.values()), None if whole else cut)


def _table(data: Bytes, at: int, encoding: str | None, *, announced: bool) -> OracleTable:
    table = OracleTable("", f"table at byte {at}")
    try:
        if (end := data.find(b"</ROWSET>", at, at + WINDOW) + len(b"</ROWSET>")) < at:
            raise cut_off()
        text = data[at + 2 : end].decode(codec_of(int.from_bytes(data[at : at + 2]), encoding), "replace")
        about, *columns = map(_fields, text.split("<COL_LIST_ITEM>"))
        table.owner, table.name = about["OWNER_NAME"], about["NAME"]
        table.header = [column["NAME"] for column in columns]
        if int(about.get("PROPERTY", 0)) & _PARTITIONED:
            raise _in_parts()
        table.decoders = [
            decoder(column["NAME"], int(column["TYPE_NUM"]), int(column.get("CHARSETID", 0)), encoding)
            for column in columns
        ]
        places = [int(column.get("SEGCOL_NUM", place)) for place, column in enumerate(columns, 1)]
        if not columns or places != list(range(1, len(columns) + 1)):
            raise BadFile("the table has virtual, hidden or reordered columns, which are not read.")
        described, _, size = unpack_from(">QQQ", data[at - _BLOCK + 6 : at - _BLOCK + 30])
        known = size if announced and described == end - at else None
        table.rows = partial(_rows, data, end, len(columns), known)
    except BadFile as problem:
        table.problem = problem
    except (KeyError, ValueError):
        table.problem = BadFile("the description of this table is damaged.")
    return table


def _fields(xml: str) -> dict[str, str]:
    return {name: unescape(text) for name, text in reversed(re.findall(r"<(\w+)>([^<]*)</\1>", xml))}


def _rows(data: Bytes, at: int, width: int, size: int | None) -> Iterator[Row]:
    padded = data[at : at + _BLOCK - at % _BLOCK + 1]
    first = at = at + (len(padded) - len(rest) if (rest := padded.lstrip(b"\0"))[:1] == bytes([_ROW]) else 0)
    try:
        while data[at] == _ROW and at - first != size:
            start, count, at = at, data[at + 3], at + 4
            row: Row = [None] * width
            if count > width:
                raise _damaged()
            for place in range(count):
                length, at = data[at], at + 1
                if length <= _LONGEST:
                    row[place] = data[at : (at := at + length)]
                elif length != _NULL:
                    raise BadFile(f"the table has a value of more than {_LONGEST} bytes, which is not read.")
            if at > len(data):
                raise cut_off()
            if int.from_bytes(data[start + 1 : start + 3]) not in (at - start, (at - start) & 0xFF):
                raise _damaged()
            release(data, start, at)
            yield row
    except IndexError:
        raise cut_off() from None
    if (following := at + -at % _BLOCK) > len(data):
        raise cut_off()
    is_last = size is not None or data[following : following + 4] in (_ANNOUNCEMENT, b"")
    if (
        size not in (None, at - first)
        or any(data[at:following])
        or not (is_last or _DESCRIPTION.match(data, following))
    ):
        raise _damaged()


def _damaged() -> BadFile:
    return BadFile("this table's rows are damaged, compressed, encrypted or in a form that is not known.")


def _in_parts() -> BadFile:
    return BadFile("the table is stored in partitions or other pieces, which are not read.")

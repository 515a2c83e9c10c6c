"""Oracle's own forms of numbers, times and text, and the tables made of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from functools import lru_cache, partial

import polars as pl

from pipelines.formats.readers.dumps.mapping import WINDOW
from pipelines.formats.readers.dumps.schema.tables import DeclaredTable, table_names
from pipelines.formats.readers.model import BadFile, Batch, Table, Unfit
from pipelines.formats.readers.names import column_names

Decoder = Callable[[bytes], str]
Row = list[bytes | None]

TEXT_TYPES = (1, 96)
_REFUSED = {8: "LONG", 24: "LONG RAW", 58: "XMLTYPE", 69: "ROWID", 112: "CLOB", 113: "BLOB", 114: "BFILE"}
_REFUSED |= {100: "BINARY_FLOAT", 101: "BINARY_DOUBLE", 121: "object", 123: "array", 208: "UROWID"}
_REFUSED |= {181: "TIMESTAMP WITH TIME ZONE", 231: "TIMESTAMP WITH LOCAL TIME ZONE"}
_REFUSED |= {182: "INTERVAL", 183: "INTERVAL"}
# By Oracle's number for the character set.
_CODECS = {1: "ascii", 46: "iso8859-15", 830: "euc_jp", 832: "shift_jis", 838: "cp932", 840: "euc_kr"}
_CODECS |= {846: "cp949", 850: "gb2312", 852: "gbk", 854: "gb18030", 865: "big5", 867: "cp950"}
_CODECS |= {41: "cp874", 45: "cp1258", 170: "cp1250", 171: "cp1251", 174: "cp1253", 175: "cp1255"}
_CODECS |= {177: "cp1254", 178: "cp1252", 179: "cp1257", 560: "cp1256", 196: "koi8_r"}
_CODECS |= {871: "utf-8", 873: "utf-8", 2000: "utf-16-be"}
_CODECS |= {30 + part: f"iso8859-{part}" for part in range(1, 11)}


@dataclass
class OracleTable:
    """A table in an Oracle dump."""

    owner: str
    name: str
    header: Sequence[str] = ()
    decoders: Sequence[Decoder] = ()
    rows: Callable[[], Iterator[Row]] | None = None
    problem: BadFile | None = None


def codec_of(charset: int, given: str | None) -> str:
    if codec := (given if given and charset != 2000 else _CODECS.get(charset)):
        return codec
    raise BadFile(f"Oracle's character set number {charset} is not known. Give its --encoding.")


def decoder(column: str, kind: int, charset: int, encoding: str | None) -> Decoder:
    if kind in TEXT_TYPES:
        return partial(bytes.decode, encoding=codec_of(charset, encoding))
    known: dict[int, Decoder] = {2: number, 12: moment, 180: moment, 23: _raw}
    if kind in known:
        return known[kind]
    raise BadFile(f'the column "{column}" is of the type {_REFUSED.get(kind, kind)}, which is not read.')


@lru_cache(2**14)
def number(stored: bytes) -> str:
    if stored == b"\x80":
        return "0"
    negative = stored[0] < 0x80
    power = 62 - stored[0] if negative else stored[0] - 193
    digits = (
        [101 - byte for byte in stored[1:].removesuffix(b"f")] if negative else [b - 1 for b in stored[1:]]
    )
    if not 0 < len(digits) <= 21 or not all(0 <= digit < 100 for digit in digits):
        raise ValueError
    written = "".join(f"{digit:02}" for digit in digits)
    text = f"{Decimal(f'{written}e{2 * (power - len(digits) + 1)}'):f}"
    return "-" * negative + (text.rstrip("0").rstrip(".") if "." in text else text)


def moment(stored: bytes) -> str:
    century, year, month, day, hour, minute, second = stored[:7]
    if len(stored) not in (7, 11) or (nanoseconds := int.from_bytes(stored[7:])) >= 10**9:
        raise ValueError
    text = f"{date((century - 100) * 100 + year - 100, month, day)} {time(hour - 1, minute - 1, second - 1)}"
    return text + f".{nanoseconds:09}".rstrip("0").rstrip(".")


def _raw(stored: bytes) -> str:
    return stored.hex().upper()


def oracle_tables(found: list[OracleTable], cut: str | None) -> list[Table]:
    """`cut` says why more tables may be missing."""
    if cut and not found:
        raise BadFile(f"{cut}.")
    names = table_names([DeclaredTable(("", stored.owner), stored.name) for stored in found])
    return [
        Table(name, list(stored.header), column_names(stored.header), partial(_batches, stored, cut))
        for name, stored in zip(names, found, strict=True)
    ]


def _batches(stored: OracleTable, cut: str | None) -> Iterator[Batch]:
    if stored.problem:
        raise stored.problem
    schema = dict.fromkeys(column_names(stored.header), pl.String)
    rows: list[list[str | None]] = []
    count = size = 0

    def batch(unfit: list[Unfit]) -> Batch:
        lines = pl.int_range(count - len(rows) + 1, count + 1, eager=True)
        return Batch(pl.DataFrame(rows, schema, orient="row"), lines, unfit=unfit)

    for count, row in enumerate(stored.rows() if stored.rows else (), 1):
        cells: list[str | None] = []
        for name, decode, value in zip(stored.header, stored.decoders, row, strict=True):
            try:
                cells.append(decode(value) if value else None)
            except ValueError:
                raise BadFile(
                    f'the value of "{name}" is damaged, or in a form that is not known.', count
                ) from None
            size += len(value or b"") + 8
        rows.append(cells)
        if size > WINDOW:
            yield batch([])
            rows, size = [], 0
    if rows or cut:
        yield batch([Unfit(count + 1, count + 1, cut, "")] if cut else [])

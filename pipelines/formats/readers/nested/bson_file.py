"""BSON as mongodump writes it: one document after another."""

from collections.abc import Callable, Iterator
from math import isfinite
from typing import IO, Any

from pipelines.formats.base import excerpt
from pipelines.formats.json_text import Number
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.libraries import library
from pipelines.formats.readers.model import BadFile, Table, Unfit
from pipelines.formats.readers.nested.extended_json import date_of
from pipelines.formats.readers.nested.records import TOO_DEEP, GatheredRecords, Repeated, put, repeat_remark

LARGEST_DOCUMENT = 64 * 2**20
_EMPTY_DOCUMENT = b"\x05\0\0\0\0"
_ARCHIVE = b"\x6d\xe2\x99\x81"
_TYPES = {*range(1, 20), 0x7F, 0xFF}


class _Document(dict[str, Any]):
    __setitem__ = put


def is_bson(first_bytes: bytes, length: int, *, is_named: bool = False) -> bool:
    size = int.from_bytes(first_bytes[:4], "little")
    if length < 5 or not 5 <= size <= (LARGEST_DOCUMENT if is_named else min(length, LARGEST_DOCUMENT)):
        return False
    # In UTF-16 and UTF-32, a line break or a tab can stand where BSON has its first type.
    if first_bytes.startswith((b"\xff\xfe", b"\xfe\xff")) and not is_named:
        return False
    is_typed = first_bytes[4] in _TYPES and (first_bytes[5:6] != b"\0" or is_named)
    return first_bytes.startswith(_EMPTY_DOCUMENT) or (is_typed and first_bytes[size - 1 : size] in b"\0")


def tables(content: Content) -> list[Table] | None:
    if content.first_bytes.startswith(_ARCHIVE):
        raise BadFile("this is an archive of mongodump. Dump without --archive, and give the .bson files.")
    if not is_bson(content.first_bytes, content.size, is_named=content.name.lower().endswith(".bson")):
        return None
    records, repeats = GatheredRecords(content, content.name), list[str]()
    with content.open() as file:
        for number, size, document in documents(file, repeats):
            if isinstance(document, Unfit):
                records.unfit.append(document)
            else:
                records.add(document, number, size)
            while repeats:
                records.remarks.add("mended", number, repeat_remark(repeats.pop()))
    return [records.table()]


def documents(file: IO[bytes], repeats: list[str]) -> Iterator[tuple[int, int, Any]]:
    """Yield each one's number, size, and value or Unfit. `repeats` gains the keys that it has twice."""
    bson, plain = library("bson", "Reading BSON"), _converter(repeats)
    options = bson.CodecOptions(_Document, datetime_conversion=bson.DatetimeConversion.DATETIME_MS)
    for number, start in enumerate(iter(lambda: file.read(4), b""), 1):
        size = int.from_bytes(start, "little")
        if not 5 <= size <= LARGEST_DOCUMENT and len(start) == 4:
            raise BadFile(f"the BSON is damaged: document {number:,} claims {size:,} bytes.")
        document = start + file.read(max(0, size - 4))
        try:
            value = plain(bson.decode(document, options))
        except RecursionError:
            raise BadFile(TOO_DEEP, number) from None
        except bson.errors.BSONError as error:
            if "recursion" in str(error):
                raise BadFile(TOO_DEEP, number) from None
            cause = "is cut off" if len(document) < max(5, size) else f"is damaged ({excerpt(str(error))})"
            value = Unfit(number, number, f"the document {cause}", document.hex())
        yield number, size, value


def _converter(repeats: list[str]) -> Callable[[Any], Any]:
    """Return what turns decoded values into those of relaxed extended JSON."""
    bson, json_util = library("bson", "Reading BSON"), library("bson.json_util", "Reading BSON")

    def plain(value: Any) -> Any:
        kind = type(value)
        if value is None or kind is str or kind is bool:
            return value
        if isinstance(value, dict):
            repeats.extend(key for key, item in value.items() if type(item) is Repeated)
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        if kind is float and isfinite(value):
            return Number(repr(value))
        if isinstance(value, int):
            return Number(int(value))
        if kind is bson.DatetimeMS:
            return date_of(int(value))
        return plain(json_util.default(value, json_util.RELAXED_JSON_OPTIONS))

    return plain

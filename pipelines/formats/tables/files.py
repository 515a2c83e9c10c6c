"""Reads and writes a table in the format that the file's name gives."""

from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path, PurePath
from typing import BinaryIO

import polars as pl
from w3lib.encoding import html_to_unicode

from pipelines.errors import GleaneryError
from pipelines.formats.tables import delimited, json_records, parquet, text_lines
from pipelines.formats.tables.packing import PACKINGS, inner_name, packed, unpacked
from pipelines.formats.tables.table import BadTable, Table

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".txt": "txt",
}
_TEXT_FORMATS = {
    "csv": delimited,
    "tsv": delimited,
    "jsonl": json_records,
    "json": json_records,
    "txt": text_lines,
}


def format_of(path: Path, name: str | None = None) -> str:
    """`name` is that of the file inside an archive."""
    suffix = PurePath(name or inner_name(path)).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise GleaneryError(f"{path}: workbooks are not read or written. Use CSV, which spreadsheets do too.")
    if suffix not in FORMATS:
        raise GleaneryError(
            f"{path}: the name gives no table format. End it in one of {', '.join(FORMATS)}, "
            f"perhaps followed by one of {', '.join(PACKINGS)}."
        )
    return FORMATS[suffix]


def read_table(path: Path, encoding: str | None = None) -> Table:
    if path.suffix.lower() != ".zip":
        format_of(path)
    try:
        name, data = unpacked(path, path.read_bytes())
        if (format := format_of(path, name)) == "parquet":
            return parquet.read(data)
        mark, (text, notes) = "\ufeff" * data.startswith(BOM_UTF8), _text_of(data, encoding)
        del data
        table: Table = _TEXT_FORMATS[format].read(text, format)
    except OSError as error:
        raise GleaneryError(f"{path} cannot be read: {error.strerror or error}.") from None
    except BadTable as error:
        raise GleaneryError(f"{path}{f':{error.line}' if error.line else ''}: {error}") from None
    # Excel needs the mark to know UTF-8.
    return replace(table, head=mark + table.head, notes=notes + table.notes)


def _text_of(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Return the text, and a note if its encoding was a guess."""
    try:
        used, text = (encoding, data.decode(encoding)) if encoding else html_to_unicode(None, data)
    except LookupError:
        raise GleaneryError(f'--encoding: there is no "{encoding}". Try utf-8, cp1252 or gb18030.') from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise BadTable(f"this is not {encoding} text. Give another --encoding.", line) from None
    # Bytes that could not be read must not come back as other characters.
    is_binary = text.count("\0", 0, 4096) > min(len(text), 4096) / 20
    is_misread = "\ufffd" in text and text.count("\ufffd") > data.count("\ufffd".encode())
    if (is_binary or is_misread) and not encoding:
        at = text.find("\0" if is_binary else "\ufffd")
        raise BadTable(
            "this cannot be read as text. If it is, give its --encoding.", text.count("\n", 0, at) + 1
        )
    if not (text := text.lstrip("\ufeff")) or text.isspace():
        raise BadTable("the file is empty.")
    is_sure = encoding or used.startswith("utf") or text.isascii()
    return text, [] if is_sure else [f"Its encoding is taken to be {used}. If it is not, give --encoding."]


def format_to_write(path: Path) -> str:
    if (format := format_of(path)) == "parquet" and path.suffix.lower() in PACKINGS:
        raise GleaneryError(f"{path}: Parquet is compressed already. Leave out {path.suffix}.")
    return format


def write_table(table: Table, path: Path, file: BinaryIO) -> None:
    """Write to `file` what belongs in `path`. Text is UTF-8."""
    format = format_to_write(path)
    try:
        with packed(path, file) as target:
            _TEXT_FORMATS.get(format, parquet).write(table, format, target)
    except (BadTable, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise GleaneryError(f"{path} cannot be written: {error}") from None

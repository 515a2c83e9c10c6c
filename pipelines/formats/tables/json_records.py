"""JSON Lines and JSON arrays. A nested object becomes columns with dotted names, and a list stays JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

import polars as pl

from pipelines.formats.json_text import Number, dumps
from pipelines.formats.tables.cell_text import text_of
from pipelines.formats.tables.table import BadTable, Table, in_chunks, named, usable_names
from pipelines.text import storable

_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number)
_SPACE = re.compile(r"[ \t\r\n]*")
_ROWS_AT_ONCE = 20_000

# A value, its text, and where that starts.
Item = tuple[Any, str, int]
Cells = dict[tuple[str, ...], str | None]


def read(text: str, format: str) -> Table:
    is_array = format == "json" or re.match(r"\s*\[\s*\{", text)
    items = _array_items(text) if is_array else _line_items(text)
    paths: dict[tuple[str, ...], str] = {}
    frames, written = [], pl.Series(dtype=pl.String)
    try:
        while batch := list(islice(items, _ROWS_AT_ONCE)):
            rows = [_row(value, text, at) for value, _, at in batch]
            written.append(pl.Series([item[1] for item in batch]))
            frames.append(_frame(rows, paths))
    except json.JSONDecodeError as error:
        raise BadTable(f"this is not JSON at character {error.colno}: {error.msg}.", error.lineno) from None
    except RecursionError:
        raise BadTable("the JSON is nested too deeply.") from None
    if len(written) and not paths:
        raise BadTable("its rows have no fields.")
    header = [storable(".".join(path)) for path in paths]
    cells = pl.concat(frames, how="diagonal", rechunk=True) if frames else pl.DataFrame()
    rows_read = named([cells[name] for name in paths.values()], usable_names(header))
    return Table(header, rows_read, format, written=written)


def _line_items(text: str) -> Iterator[Item]:
    at = _skip(text, 0)
    while at < len(text):
        value, end = _DECODER.raw_decode(text, at)
        yield value, text[at:end], at
        at = _skip(text, end)


def _array_items(text: str) -> Iterator[Item]:
    at = _skip(text, 0)
    if text[at] != "[":
        raise BadTable(f"a .json table is one array of rows{_instead(text, at)}")
    at = _skip(text, at + 1)
    is_last = text.startswith("]", at)
    while not is_last:
        value, end = _DECODER.raw_decode(text, at)
        yield value, text[at:end], at
        at = _skip(text, end)
        if not (is_last := text.startswith("]", at)):
            if not text.startswith(",", at):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
            at = _skip(text, at + 1)
    if (end := _skip(text, at + 1)) < len(text):
        raise json.JSONDecodeError("More follows the array", text, end)


def _instead(text: str, at: int) -> str:
    value, end = _DECODER.raw_decode(text, at)
    if _skip(text, end) < len(text):
        return ". With an object on each line, name it .jsonl."
    fields = value.items() if isinstance(value, dict) else ()
    lists = {name: len(rows) for name, rows in fields if isinstance(rows, list)}
    if not lists:
        return ", and this starts with no [."
    longest = storable(max(lists, key=lists.__getitem__))
    return f', not an object. If the rows are under "{longest}", save them alone.'


def _skip(text: str, at: int) -> int:
    return match.end() if (match := _SPACE.match(text, at)) else at


def _row(value: Any, text: str, at: int) -> Cells:
    if isinstance(value, list):
        raise BadTable("a row is an object or a text, not an array.", text.count("\n", 0, at) + 1)
    return dict(_cells(value if isinstance(value, dict) else {"text": value}, ()))


def _cells(fields: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str | None]]:
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            yield from _cells(value, (*path, name))
        else:
            yield (
                (*path, name),
                None if value is None else storable(value if isinstance(value, str) else dumps(value)),
            )


def _frame(rows: list[Cells], paths: dict[tuple[str, ...], str]) -> pl.DataFrame:
    """`paths` gains a column name for each field that is new."""
    for row in rows:
        for path in row:
            if path not in paths:
                paths[path] = str(len(paths))
    columns = [pl.Series(name, [row.get(path) for row in rows], pl.String) for path, name in paths.items()]
    return pl.DataFrame([pl.int_range(len(rows), eager=True).alias("row"), *columns])


def write(table: Table, format: str, file: BinaryIO) -> None:
    if format == "jsonl":
        for part in _objects(table):
            # A line break in JSON is always between values.
            file.writelines(in_chunks(part.str.replace_all(r"[ \t]*[\r\n]\s*", " ") + "\n"))
        return
    file.write(b"[")
    for number, chunk in enumerate(chunk for part in _objects(table) for chunk in in_chunks(",\n" + part)):
        file.write(chunk if number else chunk[1:])
    file.write(b"\n]\n")


def _objects(table: Table) -> Iterable[pl.Series]:
    if table.format in ("json", "jsonl") and table.written is not None:
        return [table.written]
    columns = [text_of(column) if column.dtype == pl.Binary else column for column in table.rows]
    rows = named(columns, table.names_to_write)
    return (pl.Series(part.write_ndjson().split("\n")[:-1]) for part in rows.iter_slices(_ROWS_AT_ONCE))

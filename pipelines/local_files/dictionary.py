"""Codes and their labels, from a table in any format or from a map in YAML or JSON."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pipelines.errors import GleaneryError, suggest
from pipelines.formats.readers.free_text import open_text
from pipelines.formats.readers.model import BadFile, Hints, Table
from pipelines.formats.readers.names import loose
from pipelines.formats.readers.opening import open_file
from pipelines.formats.readers.typed_cells import as_text
from pipelines.source.yaml_file import YamlFile, is_null

_ROLES = {
    "column": ("column", "field", "variable", "column_name", "字段"),
    "code": ("code", "from", "key", "代码"),
    "label": ("label", "to", "meaning", "含义"),
}
_FORMS = "Give it the columns column, code and label, or name the last two with --code and --label."
# The column that it is for, if it says so; the code; the label; the line.
Entry = tuple[str | None, str, str, int]


class Dictionary:
    def __init__(self) -> None:
        self.by_column: dict[str, dict[str, str]] = {}
        # Labels that name no column, and the heading of their codes.
        self.common: dict[str, str] = {}
        self.heading: str | None = None

    def labels_for(self, column: str) -> Mapping[str, str] | None:
        alike = [labels for name, labels in self.by_column.items() if loose(name) == loose(column)]
        together = {code: label for labels in alike for code, label in labels.items()}
        # Spellings that have a code in common are those of different columns.
        if len(together) < sum(map(len, alike)):
            return self.by_column.get(column, alike[0])
        return together or self.common or None


def load_dictionary(path: Path, code: str | None = None, label: str | None = None) -> Dictionary:
    """`code` and `label` name those two columns in a wider table."""
    dictionary, lines = Dictionary(), dict[tuple[str | None, str], int]()
    try:
        entries = _of_map(path) if _is_map(path) else _of_tables(path, dictionary, code, label)
        for column, its_code, its_label, line in entries:
            labels = dictionary.common if column is None else dictionary.by_column.setdefault(column, {})
            first_line = lines.setdefault((column, its_code), line)
            if (first := labels.setdefault(its_code, its_label)) != its_label:
                raise BadFile(
                    f'"{its_code}" is "{its_label}" here, and "{first}" on line {first_line}.', line
                )
        if not lines:
            raise BadFile("it holds no codes.")
    except BadFile as error:
        raise GleaneryError(error.at(path)) from None
    return dictionary


def _is_map(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return path.suffix.lower() in (".yml", ".yaml")
    with path.open("rb") as file:
        return bool(re.match(rb"[^\[{]*\{", file.read(256)))


def _of_map(path: Path) -> Iterator[Entry]:
    file = None if path.suffix.lower() == ".json" else YamlFile(path, str(path))
    if not isinstance(data := file.data if file else _json_in(path), dict):
        raise BadFile("write `code: label`, or such lines under the name of each column.")
    for name, value in data.items():
        column, pairs = (name, value) if isinstance(value, dict) else (None, {name: value})
        for code, label in pairs.items():
            line = file.line((code,) if column is None else (column, code)) if file else 0
            yield _entry(column, code, None if is_null(label) else label, line)


def _json_in(path: Path) -> Any:
    def as_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        for key in (key for key, value in pairs if found[key] != value):
            raise BadFile(f'"{key}" is there twice.')
        return found

    try:
        with open_text(path, Hints()) as text:
            return json.load(text, object_pairs_hook=as_map, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise BadFile(f"this is not JSON: {error.msg}.", error.lineno) from None
    except RecursionError:
        raise BadFile("it is nested too deeply.") from None


def _entry(column: str | None, code: str, label: Any, line: int) -> Entry:
    if not isinstance(label, str) or not label.strip():
        raise BadFile(f'"{code}" needs one text as its label.', line)
    return column, code.strip(), label.strip(), line


def _of_tables(path: Path, dictionary: Dictionary, code: str | None, label: str | None) -> Iterator[Entry]:
    with open_file(path, Hints()) as tables:
        for table in tables:
            places = _places(table.columns, code, label)
            if len(tables) == 1:
                dictionary.heading = table.header[places[1]]
            # Each sheet of several is for the column that it is named after.
            yield from _of_table(table, places, table.name if len(tables) > 1 else None)


def _places(names: Sequence[str], code: str | None, label: str | None) -> tuple[int | None, int, int]:
    def place(role: str, given: str | None) -> int | None:
        spellings = (loose(given),) if given else _ROLES[role]
        found = [at for at, name in enumerate(names) if loose(name) in spellings]
        if given and not found:
            raise BadFile(f'it has no column "{given}". {suggest(given, names)}')
        return found[0] if found else None

    found = [place("column", None), place("code", code), place("label", label)]
    if (found[1] is None or found[2] is None) and len(names) in (2, 3) and not (code or label):
        rest = (at for at in range(len(names)) if at not in found[3 - len(names) :])
        found = [None] * (3 - len(names)) + [next(rest) if at is None else at for at in found[-len(names) :]]
    if found[1] is None or found[2] is None:
        raise BadFile(f"it is not clear which columns hold the codes and labels. {_FORMS}")
    return found[0], found[1], found[2]


def _of_table(table: Table, places: tuple[int | None, int, int], column: str | None) -> Iterator[Entry]:
    column_at, code_at, label_at = places
    for batch in table.batches():
        for unfit in batch.unfit:
            raise BadFile(unfit.reason, unfit.line)
        for line, row in zip(batch.lines, as_text(batch).cells.iter_rows(), strict=True):
            # People write a column's name once, beside its first code.
            column = column if column_at is None else (row[column_at] or "").strip() or column
            if row[code_at]:
                yield _entry(column, row[code_at], row[label_at], line)
    code, label = table.header[code_at], table.header[label_at]
    is_named = set(map(loose, table.columns)) & {*_ROLES["code"], *_ROLES["label"]}
    if code and label and not is_named and len(table.columns) == 2 + (column_at is not None):
        # Among codes of letters, nothing shows whether the first line is a header. As a code it does no harm.
        yield _entry(column if column_at is None else table.columns[column_at], code, label, 1)

"""The type of each field that is no time, with its fixes and markers."""

from collections.abc import Mapping, Sequence

import polars as pl

from cleaning.cells import clean_column
from pipelines.drafting import looks
from pipelines.drafting.candidates.model import SAMPLE_CELLS, Field, Keys
from pipelines.drafting.cells import IS_NO_VALUE, Cells, filled
from pipelines.drafting.columns.markers import markers_in, shared_markers, written
from pipelines.drafting.columns.numbers import Numbers
from pipelines.drafting.questions import Answers
from pipelines.source.column import Column

# Below this share of numbers, a column is text. Above it, the other cells are flagged.
_LEAST_NUMBERS = 0.75
_COUNT_WORDS = looks.word_set("cnt counter seq sequence record number index year entry")
_LEAST_FOR_CLASSES = 50


def typed(fields: Sequence[Field], cells: Cells, answers: Answers) -> dict[str, Keys]:
    """Return each field's keys, by its path."""
    numbers = {field.path: found for field in fields if (found := _numbers(field, cells.of(field)))}
    marks = [each.proven_mark for each in numbers.values()]
    columns: dict[str, Keys] = {}
    for field in fields:
        text = cells.of(field)
        if field.path in numbers:
            found = numbers[field.path]
            keys = {"type": _number_type(field, found), "fix": found.fixes(marks, answers)}
            keys |= {"missing": _word_markers(text), "unit": found.unit or field.unit}
        elif field.is_nested:
            keys = {"type": "json"}
        elif (words := filled(text)).len() and words.str.contains("^(?i)(?:true|false)$").all():
            keys = {"type": "bool", "missing": _word_markers(text)}
        else:
            keys = {"fix": ["trim"] if _is_padded(field, text) else []}
        columns[field.path] = {key: value for key, value in keys.items() if value}
    _add_number_markers([field for field in fields if field.path in numbers], cells, columns)
    return columns


def _is_padded(field: Field, text: pl.Series) -> bool:
    padded = (text != text.str.strip_chars()).sum()
    return padded > (0 if looks.names_id(field.label) else text.count() / 2)


def _numbers(field: Field, text: pl.Series) -> Numbers | None:
    said = filled(text)
    if field.is_nested or (said.is_empty() and not text.str.contains(r"^\s*(?:MM|(?i:nan|n/?a))\s*$").any()):
        return None
    numbers = Numbers.among(field.label, said)
    if said.is_empty():
        return numbers
    has_fractions = numbers.cells.str.contains(r"[.,]\d").any()
    # As numbers, 00417 and 417 would be one station, and a long serial number would be rounded.
    is_name = (
        looks.names_id(field.labels[-1]) or numbers.cells.str.contains(r"^(?:0\d|\d{16}|\d+E\d+$)").any()
    )
    is_name = is_name and not (has_fractions or numbers.unit or numbers.cells.str.starts_with("-").any())
    return numbers if numbers.share >= _LEAST_NUMBERS and not is_name else None


def mixes_numbers_and_words(field: Field, cells: Cells) -> bool:
    said = filled(cells.of(field)).head(SAMPLE_CELLS)
    has_numbers = sum(map(looks.is_number, said)) > (1 - _LEAST_NUMBERS) * len(said)
    is_mixed = has_numbers and Numbers.among(field.label, said).share < _LEAST_NUMBERS
    return is_mixed and not looks.names_id(field.label)


def _number_type(field: Field, numbers: Numbers) -> str:
    """A reading that is whole in the sample may have a fraction tomorrow, so few columns are `int`."""
    cells = numbers.cells
    is_whole = len(cells) > 0 and cells.str.contains(r"^-?\d+$").all() and not numbers.unit
    is_class = len(cells) >= _LEAST_FOR_CLASSES and set(cells.unique()) == {"0", "1"}
    is_count = not _COUNT_WORDS.isdisjoint(looks.words(field.labels[-1])[-1:])
    return "int" if is_whole and (is_class or is_count) else "float"


def _word_markers(text: pl.Series) -> list[str]:
    words = text.drop_nulls().str.strip_chars().unique(maintain_order=True)
    return words.filter(words.str.contains(IS_NO_VALUE)).head(10).to_list()


def _add_number_markers(fields: Sequence[Field], cells: Cells, columns: Mapping[str, Keys]) -> None:
    readings = [f for f in fields if columns[f.path]["type"] == "float"]
    values = {f.path: _values(cells.of(f), columns[f.path]) for f in readings}
    own = {field.path: markers_in(values[field.path], f"{field.label} {field.unit}") for field in readings}
    anywhere = {marker for markers in own.values() for marker in markers}
    for path, markers in own.items():
        keys = columns[path]
        if found := dict.fromkeys([*markers, *shared_markers(anywhere, values[path])]):
            keys["missing"] = [*keys.get("missing", []), *map(written, found)]


def _values(text: pl.Series, keys: Keys) -> pl.Series:
    return clean_column(text, Column.model_validate(keys).spec("value", [])).values

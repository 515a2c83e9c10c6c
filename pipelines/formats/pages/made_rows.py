"""Rows that a format's reader puts together itself, each a map of fields."""

from collections.abc import Sequence
from typing import Any

from pipelines.formats.base import ABSENT, Rows, matching_name
from pipelines.formats.json_text import dumps
from pipelines.formats.pages.json_paths import lookup


class MadeRows(Rows):
    def __init__(self) -> None:
        self.places: list[int] = []
        self.rejected = {}
        self._rows: list[dict[str, Any]] = []
        self._raw: list[Any] = []

    def add(self, row: dict[str, Any], raw: Any, place: int) -> None:
        self._rows.append(row)
        self._raw.append(raw)
        self.places.append(place)

    def reject(self, raw: Any, place: int, cause: str) -> None:
        self.rejected[len(self.places)] = cause
        self.add({}, raw, place)

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        names = self.field_names()
        if name := field if field in names else matching_name(field, names):
            values = [row.get(name, ABSENT) for row in self._rows]
        else:
            values = [lookup(row, "" if field == "." else field) for row in self._rows]
        # Many rows share one map of tags.
        distinct = {id(value): value for value in values}
        cells = {identity: _cell(value, as_json) for identity, value in distinct.items()}
        return [cells[id(value)] for value in values]

    def raw(self, index: int) -> str:
        return dumps(self._raw[index])

    def field_names(self) -> list[str]:
        shapes = dict.fromkeys(map(tuple, self._rows))
        return list(dict.fromkeys(name for shape in shapes for name in shape))


def _cell(value: Any, as_json: bool) -> Any:
    is_text = isinstance(value, str) and not as_json
    return value if value is ABSENT or value is None or is_text else dumps(value)

"""A source file in the making, and its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pipelines.drafting.candidates.model import Field, Keys
from pipelines.drafting.cells import Cells, read
from pipelines.drafting.columns.names import ColumnNames
from pipelines.drafting.columns.times import Times, is_settled, time_keys
from pipelines.drafting.columns.types import mixes_numbers_and_words, typed
from pipelines.drafting.questions import Answers
from pipelines.pages.page import Page
from pipelines.source.model import Source

_APART_FROM_READING = ("key", "next", "expect")


@dataclass
class Draft:
    # All but the columns.
    keys: Keys
    columns: dict[str, Keys | None] = field(default_factory=dict)
    # What was assumed.
    notes: list[str] = field(default_factory=list)
    # By column, what the sample calls it.
    labels: dict[str, str] = field(default_factory=dict)
    # The page that was read first, the keys that it was last read with, and the outcome.
    _kept: tuple[Page, Keys, Page] | None = None

    @property
    def data(self) -> Keys:
        before = {name: value for name, value in self.keys.items() if name != "key"}
        columns = {"columns": self.columns} if self.columns else {}
        return before | columns | ({"key": self.keys["key"]} if "key" in self.keys else {})

    def read(self, source: Source, page: Page) -> Page:
        """Trying a key or adding paging changes no cell, so the first page is not parsed again for that."""
        keys = {
            name: getattr(source, name) for name in Source.model_fields if name not in _APART_FROM_READING
        }
        if self._kept and self._kept[0] is not page:
            return read(source, page)
        if not self._kept or self._kept[1] != keys:
            self._kept = page, keys, read(source, page)
        return replace(self._kept[2], notes=[*self._kept[2].notes])

    def add_time(self, name: str, times: Times, zone: str | None, answers: Answers) -> None:
        keys, notes = time_keys(times, zone, answers)
        self.columns[name] = _from([field.path for field in times.fields], name) | keys
        self.notes += notes

    def add_columns(
        self,
        fields: Sequence[Field],
        times: Sequence[Times],
        cells: Cells,
        names: ColumnNames,
        zone: str | None,
        answers: Answers,
        given: Keys | None = None,
    ) -> None:
        """`given` is what a preset says of all further columns, and need not be said again."""
        # A further time that would need a question of its own stays text, which loses nothing.
        settled = {each.fields[0].path: each for each in times if is_settled(each, zone, answers)}
        parts = {field.path for each in settled.values() for field in each.fields}
        types = typed([field for field in fields if field.path not in parts], cells, answers)
        for each in fields:
            if each.path in parts and each.path not in settled:
                continue
            name = names.of(each, fields)
            if each.path in settled:
                keys = time_keys(settled[each.path], zone, answers)[0]
                paths = [part.path for part in settled[each.path].fields]
            else:
                keys, paths = types[each.path], [each.path]
            optional = {"optional": "true"} if cells.sometimes_absent.intersection(paths) else {}
            keys = _without(keys | optional, given or {})
            self.columns[name] = _from(paths, name) | keys
            self.labels |= {} if each.is_nested else {name: each.label}
            if not keys.get("type") and mixes_numbers_and_words(each, cells):
                self.notes.append(f"{name} mixes numbers with words or several units, so it is text.")
        if lists := [name for name, keys in self.columns.items() if keys and keys.get("type") == "json"]:
            self.notes.append(f"Lists are kept whole, as JSON, in {_some(lists)}.")
        self._note_numbers()

    def _note_numbers(self) -> None:
        by_markers: dict[str, list[str]] = {}
        for name, keys in self.columns.items():
            if keys and keys.get("missing"):
                by_markers.setdefault(", ".join(keys["missing"]), []).append(name)
        fixes = {name: str((keys or {}).get("fix")) for name, keys in self.columns.items()}
        if signed := [name for name, written in fixes.items() if "'-$1'" in written]:
            self.notes.append(f"Brackets, or a minus at the end, mean a negative number in {_some(signed)}.")
        self.notes += [
            f"Taken for missing in {_some(names)}: {markers}" for markers, names in by_markers.items()
        ]
        for fix, meaning in (
            ("decimal_comma", "Commas are decimal marks"),
            ("thousands", "Digits are grouped"),
        ):
            if names := [name for name, keys in self.columns.items() if keys and fix in keys.get("fix", ())]:
                self.notes.append(f"{meaning} in {_some(names)}.")


def _without(keys: Keys, given: Keys) -> Keys:
    markers = [marker for marker in keys.get("missing", ()) if marker not in given.get("missing", ())]
    rest = keys | {"missing": markers} | ({"optional": None} if given.get("optional") else {})
    return {key: value for key, value in rest.items() if value}


def _from(paths: list[str], name: str) -> Keys:
    return {} if paths == [name] else {"from": paths if paths[1:] else paths[0]}


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) < 5 else f"{', '.join(names[:3])} and {len(names) - 3} more columns"

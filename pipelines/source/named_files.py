"""Reads the layouts and dictionaries that a source file names into it, so that they count as its text."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.errors import GleaneryError
from pipelines.source.values import listed
from pipelines.source.yaml_file import Mistake, Place, is_null

if TYPE_CHECKING:
    from pipelines.local_files.dictionary import Dictionary


def with_named_files(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    return dict(_Reading(folder).source(data, ()))


def with_dictionaries(fixes: dict[str, Any], folder: Path, place: Place) -> dict[str, Any]:
    """The same for the `fix` of a rule, which has steps for each column."""
    reading = _Reading(folder)
    return {name: reading.column(name, {"fix": steps}, place)["fix"] for name, steps in fixes.items()}


def layout_in(path: Path) -> dict[str, str]:
    """Return a layout file as `layout` is written in place."""
    from pipelines.formats.readers.model import BadFile
    from pipelines.formats.readers.names import column_names
    from pipelines.formats.readers.text.aligned.layout import read_layout

    try:
        layout = read_layout(path)
    except BadFile as error:
        raise GleaneryError(str(error).removeprefix("its layout cannot be used. ")) from None
    spans = (f"{start + 1}-{end}" for start, end in layout.spans)
    return dict(zip(column_names(layout.names), spans, strict=True))


def _is_path(value: Any) -> bool:
    return isinstance(value, str) and not is_null(value)


class _Reading:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._dictionaries: dict[str, Dictionary] = {}

    def source(self, data: Any, place: Place) -> Any:
        if not isinstance(data, dict):
            return data
        data = dict(data)
        if _is_path(data.get("layout")):
            try:
                data["layout"] = layout_in(self._folder / data["layout"])
            except GleaneryError as error:
                raise Mistake((*place, "layout"), str(error)) from None
        if isinstance(columns := data.get("columns"), dict):
            data["columns"] = {n: self.column(n, keys, (*place, "columns", n)) for n, keys in columns.items()}
        if isinstance(parts := data.get("parts"), list) and not place:
            data["parts"] = [self.source(part, ("parts", at)) for at, part in enumerate(parts)]
        return data

    def column(self, name: str, keys: Any, place: Place) -> Any:
        steps = listed(keys.get("fix")) if isinstance(keys, dict) else []
        if not any(named := [isinstance(step, dict) and _is_path(step.get("translate")) for step in steps]):
            return keys
        names = [name, *(field for field in listed(keys.get("from")) if isinstance(field, str))]
        try:
            fixes = [
                step | {"translate": self._labels(step["translate"], names)} if is_named else step
                for step, is_named in zip(steps, named, strict=True)
            ]
        except GleaneryError as error:
            raise Mistake((*place, "fix"), re.sub(r", or name [^.]*--label", "", str(error))) from None
        return keys | {"fix": fixes}

    def _labels(self, file: str, names: list[str]) -> dict[str, str]:
        from pipelines.local_files.dictionary import load_dictionary  # slow to import

        if file not in self._dictionaries:
            self._dictionaries[file] = load_dictionary(self._folder / file)
        dictionary = self._dictionaries[file]
        found = filter(None, map(dictionary.labels_for, names))
        if not (labels := min(found, key=lambda labels: labels is dictionary.common, default=None)):
            raise GleaneryError(
                f'{file} has no codes for "{names[0]}", only for {", ".join(dictionary.by_column)}.'
            )
        return dict(labels)

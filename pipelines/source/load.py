"""From a path to a checked source, or to every mistake with its file, line and key."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pipelines.errors import GleaneryError, SourceError, suggest
from pipelines.source.checks import mistakes_in, mistakes_in_table
from pipelines.source.model import Source
from pipelines.source.named_files import with_named_files
from pipelines.source.parts import joined, part_files, place_in_file
from pipelines.source.search import graph_mistakes
from pipelines.source.secrets import Secrets
from pipelines.source.templates import secrets_in
from pipelines.source.values import LISTED, SHORT
from pipelines.source.yaml_file import Mistake, Place, YamlFile

if TYPE_CHECKING:
    from pipelines.store.address import Address

_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "dict": "a map of keys and values",
    "model": "a map of keys and values",
    "list": "a list, like [a, b]",
    "string": "text",
    "greater": "a positive number",
}


@dataclass(frozen=True)
class SourceFile:
    name: str
    source: Source
    # Where `files` are looked for.
    folder: Path
    yaml: YamlFile
    # The file's data with its preset laid under it, if it has one.
    laid: dict[str, Any] | None = None

    def mistake(self, place: Place, message: str) -> SourceError:
        return SourceError(self.yaml.locate(place, message))

    def require_origin(self) -> None:
        """Only a file that describes the items of a hand-written spider can do without one."""
        if not self.source.has_origin:
            raise self.mistake((), f'needs `url` or `files`, or a spider called "{self.name}" to feed it.')

    def with_rules(self, database: "Address") -> "SourceFile":
        """Read its rules and their look-up tables, and prove them sound. Only cleaning needs this."""
        if not self.source.rules or self.source.rulebook:
            return self
        from pipelines.rules.binding import bound  # slow to import

        return bound(self, database)

    def with_params(self, params: Mapping[str, str]) -> Source:
        """Return the source with these values in place of its own."""
        source = self.source
        every = [values for part in source.each_part for choices in part.params for values in choices]
        known = sorted({name for values in every for name in values})
        for name in params.keys() - known:
            hint = suggest(name, known, lead="It has") or "It has none."
            raise GleaneryError(f'{self.yaml.label} has no "{name}" in `params`. {hint}')
        if not params:
            return source
        parts = [
            part.model_copy(update={"params": [_narrowed(choices, params) for choices in part.params]})
            for part in source.each_part
        ]
        return source.model_copy(update={"parts": parts}) if source.parts else parts[0]

    def secrets(self) -> Secrets:
        """Read the secrets that the file names from the environment."""
        values: dict[str, str] = {}
        for key, value in (self.laid or self.yaml.data or {}).items():
            for name in sorted(secrets_in(value)):
                values[name] = os.environ.get(name, "").strip("\r\n")
                if not values[name]:
                    raise self.mistake((key,), f"the environment variable {name} is not set.")
        return Secrets(values)


def _narrowed(choices: list[dict[str, str]], params: Mapping[str, str]) -> list[dict[str, str]]:
    """Values that are kept together stay together: naming one of them picks its map."""
    given = {name: value for name, value in params.items() if any(name in values for values in choices)}
    if matching := [values for values in choices if given.items() <= values.items()]:
        return matching
    if len({tuple((values | given).items()) for values in choices}) > 1:
        raise GleaneryError(
            f"No map in `params` has this {min(given)}. Give all of: {', '.join(choices[0])}."
        )
    return [choices[0] | given]


def load_source(path: Path, folder: Path) -> SourceFile:
    yaml = YamlFile(path, f"{path.parent.name}/{path.name}")
    if not isinstance(yaml.data, dict):
        raise SourceError(yaml.locate((), "a source file needs the keys `url` (or `files`) and `columns`."))
    laid = None
    try:
        if "preset" in yaml.data:
            from pipelines.presets.overlay import complete_file

            laid = complete_file(yaml.data)
        source, mistakes = checked(with_named_files(laid or yaml.data, folder))
    except Mistake as mistake:
        source, mistakes = None, [(mistake.place, str(mistake))]
    mistakes += graph_mistakes(source.search, path, folder) if source and source.search else []
    if mistakes or not source:
        raise SourceError("\n".join(dict.fromkeys(yaml.locate(*mistake) for mistake in mistakes)))
    if source.merge and not source.parts:
        # Parts are laid over each other cell by cell, and so are the rows of one.
        source = joined([source])
    return SourceFile(path.stem, source, folder, yaml, laid)


def checked(data: dict[str, Any]) -> tuple[Source | None, list[tuple[Place, str]]]:
    """Return the source that a file's data describes, and what is wrong with it."""
    try:
        source, mistakes = _with_parts(data) if "parts" in data else _validated(data)
    except Mistake as mistake:
        return None, [(mistake.place, str(mistake))]
    return source, [*mistakes, *(mistakes_in_table(source) if source else ())]


def _validated(data: dict[str, Any]) -> tuple[Source | None, list[tuple[Place, str]]]:
    if "recheck" in data and "since" not in data:
        return None, [(("recheck",), "needs `since`. Without it, each run fetches everything anyway.")]
    if "recheck" in data and isinstance(data.get("since"), dict):
        data = {**data, "since": {"recheck": data["recheck"], **data["since"]}}
        del data["recheck"]
    try:
        source = Source.model_validate(data)
    except ValidationError as error:
        return None, [explain(details) for details in error.errors()]
    return source, list(mistakes_in(source))


def _with_parts(data: dict[str, Any]) -> tuple[Source | None, list[tuple[Place, str]]]:
    parts, mistakes = [], []
    for at, whole in enumerate(part_files(data)):
        part, found = _validated(whole)
        parts += [part] if part else []
        mistakes += [(place_in_file(data, at, place), message) for place, message in found]
    return (None if mistakes else joined(parts)), mistakes


def explain(details: ErrorDetails) -> tuple[Place, str]:
    context: dict[str, Any] = details.get("ctx", {})
    place = tuple(
        step for step in (*details["loc"], *context.get("place", ())) if step not in (SHORT, LISTED)
    )
    kind, given = details["type"], details["input"]
    if kind in ("source", "value_error"):
        return place, str(context.get("message") or context["error"])
    if kind == "missing":
        return place, "is missing."
    message = f"must be {_EXPECTED.get(kind.partition('_')[0], 'something else')}."
    if kind == "string_type" and given is None:
        return place, "has no value. If the value starts with #, put it in single quotes."
    if kind == "string_type" and not isinstance(given, str):
        message += " If it starts with { or [, put it in single quotes."
    if kind == "model_type" and place[:1] == ("columns",):
        message = "must be a map, like {type: float} or {from: FIELD}."
    return place, message

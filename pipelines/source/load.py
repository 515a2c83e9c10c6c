"""From a path to a checked source, or to every mistake with its file, line and key."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pipelines.errors import GleaneryError, SourceError, suggest
from pipelines.source.checks import mistakes_in
from pipelines.source.model import Source
from pipelines.source.secrets import Secrets
from pipelines.source.templates import secrets_in
from pipelines.source.values import SHORT
from pipelines.source.yaml_file import Place, YamlFile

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

    def mistake(self, place: Place, message: str) -> SourceError:
        return SourceError(self.yaml.locate(place, message))

    def require_origin(self) -> None:
        """Only a file that describes the items of a hand-written spider can do without one."""
        if not (self.source.url or self.source.files):
            raise self.mistake((), f'needs `url` or `files`, or a spider called "{self.name}" to feed it.')

    def with_params(self, params: Mapping[str, str]) -> Source:
        """Return the source with these values in place of its own."""
        source = self.source
        known = sorted({name for choices in source.params for values in choices for name in values})
        for name in params.keys() - known:
            hint = suggest(name, known, lead="It has") or "It has none."
            raise GleaneryError(f'{self.yaml.label} has no "{name}" in `params`. {hint}')
        lists = [_narrowed(choices, params) for choices in source.params]
        return source.model_copy(update={"params": lists}) if params else source

    def secrets(self) -> Secrets:
        """Read the secrets that the file names from the environment."""
        values: dict[str, str] = {}
        for key, value in (self.yaml.data or {}).items():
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
    try:
        source = Source.model_validate(yaml.data)
        mistakes = list(mistakes_in(source))
    except ValidationError as error:
        mistakes = [_explain(details) for details in error.errors()]
    if mistakes:
        raise SourceError("\n".join(dict.fromkeys(yaml.locate(*mistake) for mistake in mistakes)))
    return SourceFile(path.stem, source, folder, yaml)


def _explain(details: ErrorDetails) -> tuple[Place, str]:
    context: dict[str, Any] = details.get("ctx", {})
    place = tuple(step for step in (*details["loc"], *context.get("place", ())) if step != SHORT)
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

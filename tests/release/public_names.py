"""Lists the public names that the code has today, one to a line.

At each release, write what `PYTHONPATH=tests python -m release.public_names` prints to public_names.txt.
A line with `needs` says what a caller must give. Every other says what a caller may use.
"""

import inspect
import tomllib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import typer.main
import yaml

import gleanery
from cleaning.columns import Flag
from cleaning.fixes import NAMED_FIXES
from cleaning.rules.running.execution import RuleFlag
from cleaning.time_formats import NAMED_FORMATS
from gleanery.cli import app
from pipelines.health.model import SourceHealth
from pipelines.presets.catalogue import preset_named, preset_names
from pipelines.rules.file_model import RuleFile
from pipelines.rules.use import PACKS, pack_names
from pipelines.source.model import Source
from pipelines.source.settings import OWN_DEFAULTS, SHORT_NAMES
from pipelines.source.values import LISTED, SHORT, Section
from pipelines.store import schema

INTERNAL_TABLES = {
    f"gleanery_{name}"
    for name in ("alembic_version", "sources", "models", "positions", "known_pages", "picture_keys")
}
_INTERNAL_COLUMNS = {
    "gleanery_pictures": ("sketch", "fingerprint"),
    "gleanery_queries": ("answer",),
    "gleanery_rollups": ("layout", "recipe"),
    "gleanery_searches": ("recipe",),
    "gleanery_summaries": ("scope", "body"),
}


def public_names():
    return sorted(
        {
            *_commands(typer.main.get_command(app), "gleanery"),
            *(line for name in gleanery.__all__ for line in export(name, getattr(gleanery, name))),
            *_keys(Source, "source"),
            *_keys(RuleFile, "rule file"),
            *_fields(SourceHealth, "status --json", "sources."),
            *_words(),
            *_shipped(),
            *_tables(),
        }
    )


def broken(released, current):
    """Return what has gone, and what is now needed by something that was released without it."""
    # A key that is needed inside a new one harms nobody.
    owners = {line.partition(": ")[0] for line in released}
    needs = {line for line in {*current} - {*released} if ": needs " in line}
    gone = {line for line in {*released} - {*current} if ": needs " not in line}
    return sorted(gone | {line for line in needs if line.partition(": ")[0] in owners})


def export(name, value):
    owner = f"gleanery.{name}"
    yield f"{owner}: exists"
    if inspect.isfunction(value):
        for place, one in enumerate(inspect.signature(value).parameters.values(), 1):
            if one.kind is one.VAR_POSITIONAL:
                yield f"{owner}: any number of arguments from place {place}"
                continue
            if one.kind is not one.KEYWORD_ONLY:
                yield f"{owner}: argument {one.name} in place {place}"
            if one.kind is not one.POSITIONAL_ONLY:
                yield f"{owner}: keyword {one.name}"
            is_needed = one.default is one.empty
            yield (
                f"{owner}: needs {one.name}" if is_needed else f"{owner}: default {one.name}={one.default!r}"
            )
    elif is_dataclass(value):
        names = {*(field.name for field in fields(value)), *dir(value)}
        yield from (f"{owner}: attribute {name}" for name in names if not name.startswith("_"))
    elif issubclass(value, Exception):
        yield f"{owner}: exit_code {value.exit_code}"
        yield from (f"{owner}: subclass of {base.__name__}" for base in value.__mro__[1:-2])


def _commands(command, owner):
    yield f"{owner}: exists"
    arguments = [one for one in command.params if not one.opts[0].startswith("-")]
    for one in command.params:
        is_many = one.multiple or one.nargs < 0
        spellings = [f"argument {arguments.index(one) + 1}"] if one in arguments else one.opts
        for spelling in spellings:
            takes_value = one not in arguments and one.default is not False
            yield f"{owner}: {spelling}{' VALUE' * takes_value}"
            yield from [f"{owner}: several of {spelling}"] * is_many
        yield from [f"{owner}: needs {spellings[0]}"] * one.required
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{owner} {name}")


def _keys(section, owner):
    for name, field in section.model_fields.items():
        if (key := field.alias or name) in (SHORT, LISTED):
            yield f"{owner}: {'one word' if key == SHORT else 'a list'}"
            continue
        yield f"{owner}: key {key}"
        yield from [f"{owner}: needs {key}"] * field.is_required()
        for kind in _kinds_in(field.annotation):
            if get_origin(kind) is Literal:
                yield from (f"{owner}: value {key}={word}" for word in get_args(kind))
            elif inspect.isclass(kind) and issubclass(kind, Section) and kind is not section:
                yield from _keys(kind, f"{owner}.{key}")


def _fields(kind, owner, lead):
    for name, hint in get_type_hints(kind).items():
        yield f"{owner}: field {lead}{name}"
        for inner in _kinds_in(hint):
            if get_origin(inner) is Literal:
                yield from (f"{owner}: value {lead}{name}={word}" for word in get_args(inner))
            elif is_dataclass(inner):
                yield from _fields(inner, owner, f"{lead}{name}.")


def _kinds_in(hint):
    yield hint
    for inner in get_args(hint):
        yield from _kinds_in(inner)


def _words():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    kinds = {
        "extra": set(project["optional-dependencies"]) - {"dev"},
        "fix": NAMED_FIXES,
        "flag": [*Flag, *RuleFlag],
        "setting": [*OWN_DEFAULTS, *SHORT_NAMES],
        "time format": NAMED_FORMATS,
    }
    return (f"{kind}: {word}" for kind, words in kinds.items() for word in words)


def _shipped():
    for name in preset_names():
        preset = preset_named(name)
        yield f"preset {name}: exists"
        yield from (f"preset {name}: param {param}" for param in preset.takes)
        yield from (f"preset {name}: column {column}" for column in preset.source.get("columns", ()))
    for name in pack_names():
        pack = yaml.load((PACKS / f"{name}.yml").read_text(), yaml.BaseLoader)
        yield from (f"pack {name}: column {column}" for column in pack.get("columns", ()))
        yield from (f"pack {name}: rule {rule['id']}" for rule in pack["rules"])


def _tables():
    for name in schema.bookkeeping.tables.keys() - INTERNAL_TABLES:
        columns = schema.bookkeeping.tables[name].columns.keys()
        yield from (f"table {name}: column {c}" for c in columns if c not in _INTERNAL_COLUMNS.get(name, ()))


if __name__ == "__main__":
    print(*public_names(), sep="\n")

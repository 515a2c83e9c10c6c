"""A preset's columns, given its params and the columns that the user adds."""

import re
from collections.abc import Set
from fnmatch import fnmatchcase
from typing import Any

from cleaning.spelling import nearest
from pipelines.errors import suggest
from pipelines.presets.catalogue import Open, Preset
from pipelines.presets.params import Params
from pipelines.source.templates import params_in
from pipelines.source.values import listed
from pipelines.source.yaml_file import Mistake, is_null

Columns = dict[str, Any]


def asked_columns(preset: Preset, params: Params, known: Set[str], taken: Set[str]) -> Columns:
    """Return a column for each field that a param names, but for the `taken` ones."""
    columns: Columns = {}
    is_optional = preset.open and preset.open.optional
    for name, param in preset.takes.items():
        names = ",".join(params.values(name)) if param.columns and name in known else ""
        for field in filter(None, map(str.strip, names.split(","))):
            keys = next(keys for pattern, keys in param.columns.items() if fnmatchcase(field, pattern))
            if field not in taken:
                column = re.sub(r"^(?=\d)", "n", re.sub(r"\W+", "_", field))
                columns[column] = {"from": field, **keys, **({"optional": "true"} if is_optional else {})}
    return columns


def fields_read(columns: Columns) -> set[str]:
    return {
        field
        for name, keys in columns.items()
        if isinstance(keys, dict) and "value" not in keys
        for field in listed(keys.get("from", name))
        if isinstance(field, str)
    }


def without_unknown(
    source: dict[str, Any], preset: Preset, known: Set[str], *, is_one: bool
) -> dict[str, Any]:
    """A column that would only repeat a param goes without it, unless it tells several places apart."""
    columns, key = dict(source["columns"]), listed(source.get("key", []))
    for name, keys in source["columns"].items():
        for param in params_in(keys.get("value")) & (preset.takes.keys() - known):
            if field := preset.takes[param].otherwise:
                columns[name] = {k: v for k, v in keys.items() if k != "value"} | {"from": field}
            elif is_one or name not in key:
                del columns[name]
    return source | {"columns": columns, "key": [name for name in key if name in columns]}


def with_open_fields(base: Columns, own: Columns, data: Open, *, has_asked: bool) -> Columns:
    """Return the preset's columns, with what it knows about those that the user adds."""
    added = {name: keys for name, keys in own.items() if name not in base and fields_read({name: keys})}
    columns = dict(base)
    if data.column and data.column not in own and (added or has_asked):
        del columns[data.column]
    return columns | {name: {"optional": "true"} if data.optional else {} for name in added}


def with_markers(columns: Columns, fixed: Set[str], own: Columns, data: Open) -> Columns:
    """A marker such as 7999 must not touch a record number, so it goes to the added numbers alone."""
    marked = dict(columns)
    for name in columns.keys() - fixed if data.missing else ():
        keys = columns[name]
        if isinstance(keys, dict) and keys.get("type") in ("int", "float"):
            markers = (
                [] if is_null(own[name].get("missing")) else listed(keys.get("missing", [])) + data.missing
            )
            marked[name] = keys | {"missing": markers}
    return marked


def check_own(base: Columns, own: Columns, key: list[str]) -> None:
    """`key` is the preset's, if the file keeps it."""
    for name, keys in own.items():
        if is_null(keys) and name in key:
            raise Mistake(
                ("columns", name), f"is in the preset's key, [{', '.join(key)}]. Give another `key`."
            )
        if name in base:
            continue
        if is_null(keys):
            raise Mistake(
                ("columns", name), f"the preset has no such column. {suggest(name, base, lead='It has')}"
            )
        is_of_time = isinstance(keys, dict) and "type" not in keys and keys.keys() & {"zone", "format"}
        if is_of_time and (meant := nearest(name, base)):
            raise Mistake(("columns", name), f'the preset has no such column. Did you mean "{meant}"?')

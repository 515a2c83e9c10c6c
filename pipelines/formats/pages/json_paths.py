"""Paths into JSON: `a.b`, `a[0]`, `a["b.c"]`, `links[rel=next].href`, `Temp*`, and for rows `a[].b[]`."""

import re
from functools import cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from pipelines.formats.base import ABSENT, matching_name

_BRACKET = re.compile(r"""\[(?:(-?\d+)|"([^"]*)"|'([^']*)'|([^\]=]+)=["']?([^\]]*?)["']?)\]\.?""")


def lookup(value: Any, path: str) -> Any:
    """Return what is at `path`, or ABSENT. A key that is spelt like the path beats the path."""
    if not path or value is None:
        return value
    if isinstance(value, dict) and path in value:
        return value[path]
    if bracket := _BRACKET.match(path):
        return _descend(_select(value, bracket), path[bracket.end() :])
    if isinstance(value, list):
        index, rest = _splits(path)[-1]
        return _descend(_item(value, int(index)), rest) if index.isdecimal() else ABSENT
    if not isinstance(value, dict):
        return ABSENT
    for key, rest in _splits(path):
        name = key if key in value else matching_name(key, value)
        if name is not None and (found := lookup(value[name], rest)) is not ABSENT:
            return found
    return ABSENT


def lookup_in_all(objects: list[Any], path: str) -> list[Any]:
    """Do `lookup` in objects of one shape, a step at a time. Raises KeyError or TypeError for any others."""
    for key, rest in _splits(path):
        if any(map(dict.__contains__, objects, repeat(key))):
            found = list(map(itemgetter(key), objects))
            return lookup_in_all(found, rest) if rest else found
        if "*" in key:
            break
    raise KeyError(path)


def last_known(value: Any, path: str) -> tuple[str, list[str]]:
    """Return the step at which `path` fails, and the keys that are there instead."""
    steps = path.split(".")
    for depth in range(len(steps) - 1, -1, -1):
        if (parent := lookup(value, ".".join(steps[:depth]))) is not ABSENT:
            return steps[depth], list(parent) if isinstance(parent, dict) else []
    return path, []


def leaf_paths(value: Any, depth: int = 3) -> list[str]:
    if not isinstance(value, dict) or not depth:
        return []
    return [
        path
        for key, item in value.items()
        for path in [f"{key}.{rest}" for rest in leaf_paths(item, depth - 1)] or [key]
    ]


@cache
def _splits(path: str) -> list[tuple[str, str]]:
    """Return each way to cut a path into a first key and the rest, the longest key first."""
    cuts = [match.start() for match in re.finditer(r"[.\[]", path)]
    return [(path, ""), *((path[:cut], path[cut:].removeprefix(".")) for cut in reversed(cuts))]


def _descend(value: Any, path: str) -> Any:
    return value if value is ABSENT else lookup(value, path)


def _select(value: Any, bracket: re.Match[str]) -> Any:
    index, double_quoted, single_quoted, field, wanted = bracket.groups()
    if index is not None:
        return _item(value, int(index)) if isinstance(value, list) else ABSENT
    if field is None:
        return value.get(double_quoted or single_quoted or "", ABSENT) if isinstance(value, dict) else ABSENT
    items = value if isinstance(value, list) else []
    return next((item for item in items if lookup(item, field) == wanted), ABSENT)


def _item(items: list[Any], index: int) -> Any:
    return items[index] if -len(items) <= index < len(items) else ABSENT

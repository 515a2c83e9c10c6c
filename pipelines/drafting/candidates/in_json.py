"""Each place in a JSON document at which there may be rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pipelines.drafting import looks
from pipelines.drafting.candidates.model import MAX_FIELDS, SAMPLE_CELLS, Candidate, Field
from pipelines.formats.json_text import dumps

_DEEPEST = 8
_MOST_PLACES = 200
_NAME_LISTS = ("fields", "columns", "names", "headers", "header", "cols", "components", "keys")


@dataclass(frozen=True)
class _Place:
    path: str = ""
    # The path to the items of what is here.
    label: str = ""
    # What rows found at or below here can inherit.
    above: tuple[Field, ...] = ()
    depth: int = 0


def json_candidates(documents: list[Any], page_format: str) -> list[Candidate]:
    objects = [document for document in documents if isinstance(document, dict)]
    is_lines = page_format == "jsonl"
    of_page = tuple(
        replace(field, path=f"/{field.path}", height=_DEEPEST, is_of_page=not is_lines)
        for field in leaves(objects)
        if not field.is_nested
    )
    found = [Candidate({}, leaves(objects), len(objects))] if objects and not _is_map(objects) else []
    if is_lines and not objects:
        found += _of_arrays(documents, [], _Place())
    found += islice(_within(documents, [], _Place(above=of_page)), _MOST_PLACES)
    return [replace(candidate, keys={"format": page_format, **candidate.keys}) for candidate in found]


def leaves(objects: Sequence[Any], path: str = "", labels: tuple[str, ...] = ()) -> list[Field]:
    """Return the fields that any of the objects has, at any depth."""
    fields: list[Field] = []
    for key, values in _by_key(objects).items():
        here, named = _step(path, key), (*labels, key)
        present = [value for value in values if value is not None]
        is_branch = present and all(isinstance(value, dict) for value in present) and any(present)
        if is_branch and len(labels) < 4 and not _is_map(present):
            fields += leaves(present, here, named)
        else:
            fields.append(_field(here, named, present))
    return fields[: MAX_FIELDS + 1]


def _field(path: str, labels: tuple[str, ...], values: Sequence[Any]) -> Field:
    is_nested = not {dict, list}.isdisjoint(map(type, values))
    texts = (v if isinstance(v, str) else dumps(v) for v in values[:SAMPLE_CELLS] if v is not None)
    return Field(path, labels, () if is_nested else list(texts), is_nested=is_nested)


def _by_key(objects: Sequence[Any]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for item in objects:
        for key, value in item.items() if isinstance(item, dict) else ():
            values.setdefault(key, []).append(value)
    return values


def _step(path: str, key: str) -> str:
    if re.search(r"[\[\]*]|^[./$]|^$", key):
        return f"{path}['{key}']" if '"' in key else f'{path}["{key}"]'
    return f"{path}.{key}" if path else key


def _is_by_time(item: Any) -> bool:
    keys = list(islice(item, SAMPLE_CELLS)) if isinstance(item, dict) else []
    return bool(keys) and all(looks.is_date(key) or looks.is_epoch(key) for key in keys)


def _holds_series(item: Any) -> bool:
    """It is a map of times, or has one, or each of its values has one."""
    values = list(islice(item.values(), SAMPLE_CELLS)) if isinstance(item, dict) else []
    has_one = [isinstance(value, dict) and any(map(_is_by_time, value.values())) for value in values]
    return _is_by_time(item) or any(map(_is_by_time, values)) or (bool(values) and all(has_one))


def _is_map(objects: Sequence[dict[str, Any]]) -> bool:
    """Tell an object whose keys are data, such as times or devices, from one whose keys are field names."""
    first = max(objects[:SAMPLE_CELLS], key=len)
    keys, values = list(first)[:SAMPLE_CELLS], list(first.values())[:SAMPLE_CELLS]
    if _is_by_time(first) or (len(keys) > 1 and all(map(_holds_series, values))):
        return True
    items = [value[0] if isinstance(value, list) and value else value for value in values if value != []]
    is_listed = all(isinstance(value, list) for value in values)
    if len(keys) < 2 or not items or not all(isinstance(item, dict | list) and item for item in items):
        return False
    if all(isinstance(item, list) for item in items):
        return is_listed and len({len(item) for item in items}) == 1
    shapes = [set(item) if isinstance(item, dict) else set() for item in items]
    if len(set.intersection(*shapes)) <= len(set.union(*shapes)) / 2:
        return False
    # {temp: {value, unit}, wind: {value, unit}} is part of a row, unless each has a time of its own.
    is_timed = any(field.holds_times for field in leaves(items))
    return is_timed or is_listed or all(re.search(r"\d", key) for key in keys)


def _within(nodes: list[Any], holders: list[Any], place: _Place) -> Iterator[Candidate]:
    """`nodes` are all the values at one path, and `holders` the objects that have them."""
    if place.depth > _DEEPEST:
        return
    objects = [node for node in nodes if isinstance(node, dict)]
    if items := [item for node in nodes if isinstance(node, list) for item in node]:
        yield from _of_list(items, holders, place)
    elif objects and _is_map(objects):
        yield from _of_map(objects, place)
    elif objects:
        yield from _zipped(objects, place)
        for key, values in _by_key(objects).items():
            if any(isinstance(value, dict | list) for value in values[:1000]):
                below = _Place(_step(place.path, key), key, place.above, place.depth + 1)
                yield from _within(values, objects, below)


def _candidate(place: _Place, rows: Any, own: list[Field], count: int, **keys: Any) -> Candidate:
    return Candidate({**({"rows": rows} if rows else {}), **keys}, [*own, *place.above], count)


def _under(place: _Place, path: str, fields: Sequence[Field]) -> _Place:
    """Return the place inside each item, from which the item's own fields are inherited."""
    further = [f if f.path.startswith("/") else _raised(f) for f in place.above]
    named = [replace(f, labels=(place.label, *f.labels)) if place.label else f for f in fields]
    return _Place(path, "", (*(_raised(f) for f in named if not f.is_nested), *further), place.depth + 1)


def _raised(field: Field) -> Field:
    return replace(field, path=f"../{field.path}", height=field.height + 1)


def _of_list(items: list[Any], holders: list[Any], place: _Place) -> Iterator[Candidate]:
    if objects := [item for item in items if isinstance(item, dict)]:
        own = leaves(objects)
        # In `rows`, a last [] alone does not open a list of lists.
        yield _candidate(place, place.path + "[]" * place.path.endswith("[]"), own, len(items))
        yield from _within(objects, [], _under(place, f"{place.path}[]", own))
    elif arrays := [item for item in items if isinstance(item, list)]:
        if all(isinstance(cell, dict) for cell in next(filter(None, arrays), ())):
            yield from _within(arrays, [], _under(place, f"{place.path}[]", []))
        else:
            yield from _of_arrays(arrays, holders, place)


def _of_arrays(arrays: list[Any], holders: list[Any], place: _Place) -> Iterator[Candidate]:
    arrays = [array for array in arrays if isinstance(array, list)]
    width = max(map(len, arrays), default=0)
    if not 0 < width <= MAX_FIELDS:
        return
    where, names = _names_beside(holders, width)
    first = arrays[0]
    is_worded = all(isinstance(cell, str) and not looks.is_value(cell) for cell in first)
    if not names and is_worded and len(set(first)) == width and any(map(_is_value, arrays[-1])):
        where, names, arrays = first, first, arrays[1:]
    fields = []
    for at in range(width):
        values = [array[at] for array in arrays if at < len(array)]
        if names:
            fields.append(_field(_step("", names[at]), (names[at],), values))
        else:
            label = "value" if (width, at) == (2, 1) else f"column_{at + 1}"
            fields.append(replace(_field(f"[{at}]", (label,), values), is_unnamed=True))
    # In JSON Lines, only `names` tells that a line is one row.
    if not names and not place.path:
        where = [field.label for field in fields]
        fields = [replace(field, path=field.label) for field in fields]
    yield _candidate(place, place.path, fields, len(arrays), **({"names": where} if where else {}))


def _is_value(cell: Any) -> bool:
    return isinstance(cell, str) and looks.is_value(cell)


def _names_beside(holders: list[Any], width: int) -> tuple[Any, list[str]]:
    """Return the path of the list that names the cells of each array, and the names."""
    lists = {key: values[0] for key, values in _by_key(holders).items() if isinstance(values[0], list)}
    for key in sorted(lists, key=lambda key: key.lower() not in _NAME_LISTS):
        for inner in ("", "name", "id", "text", "label"):
            names: list[Any] = [
                item.get(inner) if inner and isinstance(item, dict) else item for item in lists[key]
            ]
            if all(type(name) is str for name in names) and len(set(names)) == len(names) == width:
                return f"{key}[].{inner}" if inner else key, names
    return None, []


def _of_map(maps: list[dict[str, Any]], place: _Place) -> Iterator[Candidate]:
    keys, values = [key for item in maps for key in item], [v for item in maps for v in item.values()]
    path = f"{place.path}.*" if place.path else "*"
    is_timed = looks.is_date(keys[0]) or looks.is_epoch(keys[0])
    objects = [value for value in values if isinstance(value, dict)]
    has_own_id = any(looks.names_id(field.label) for field in leaves(objects[:1]))
    name = _field("$key", ("time" if is_timed else "id" if has_own_id else "series",), keys)
    if objects:
        own = [name]
        if not _is_map(objects):
            own += leaves(objects)
            yield _candidate(place, path, own, len(values))
        yield from _within(objects, [], _under(replace(place, label=""), path, own))
    elif any(isinstance(value, list) for value in values):
        items = [item for value in values if isinstance(value, list) for item in value]
        for candidate in _of_list(items, [], _under(replace(place, label=""), path, [name])):
            yield (
                replace(candidate, keys=candidate.keys | {"rows": f"{path}[]"})
                if candidate.place == path
                else candidate
            )
    else:
        yield _candidate(
            place,
            path,
            [
                name,
                _field(
                    "$value",
                    (place.label if place.label not in ("", "list", "data", "values") else "value",),
                    values,
                ),
            ],
            len(values),
        )


def _zipped(objects: list[dict[str, Any]], place: _Place) -> Iterator[Candidate]:
    arrays = {
        path: values
        for path, values in _arrays_in(objects[0]).items()
        if values and not any(isinstance(value, dict | list) for value in values)
    }
    fields = {path: _field(_joined(path), path, values) for path, values in arrays.items()}
    timed = [path for path, field in fields.items() if field.holds_times and len(path) == 1]
    length = len(arrays[timed[0]]) if timed else max(map(len, arrays.values()), default=0)
    own = [field for path, field in fields.items() if len(arrays[path]) == length]
    if len(own) > 1 and (timed or length > 3) and any(len(field.labels) == 1 for field in own):
        yield _candidate(place, {"zip": place.path or "."}, own, length * len(objects))


def _arrays_in(item: dict[str, Any], above: tuple[str, ...] = ()) -> dict[tuple[str, ...], list[Any]]:
    found: dict[tuple[str, ...], list[Any]] = {}
    for key, value in item.items():
        if isinstance(value, list):
            found[*above, key] = value
        elif isinstance(value, dict) and not above:
            found |= _arrays_in(value, (key,))
    return found


def _joined(keys: tuple[str, ...]) -> str:
    return _step(_joined(keys[:-1]) if keys[1:] else "", keys[-1])

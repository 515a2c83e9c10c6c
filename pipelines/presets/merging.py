"""One source file's keys laid over another's."""

from typing import Any

from pipelines.source.parts import EITHER
from pipelines.source.yaml_file import Plain, is_null

NULL = Plain("null")
_MERGED = (
    "query",
    "since",
    "settings",
    "expect",
    "csv",
    "capture",
    "absent",
    "reject",
    "complaints",
    "params",
)


def merged(base: dict[str, Any], changes: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """Maps are merged down to this depth, and null removes a key."""
    result = dict(base)
    for key, value in changes.items():
        if is_null(value):
            result.pop(key, None)
        elif depth > 1 and isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = merged(base[key], value, depth - 1)
        else:
            result[key] = value
    return result


def laid_over(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    result = _overridden(base, changes)
    for key, value in changes.items():
        under = base.get(key, {})
        if key == "columns":
            value = as_columns(value)
        if not (isinstance(value, dict) and isinstance(under, dict)):
            continue
        if key == "columns":
            result[key] = _columns(under, value)
        elif key == "headers":
            replaced = {name.lower() for name in value}
            result[key] = merged({k: v for k, v in under.items() if k.lower() not in replaced}, value)
        elif key in _MERGED or (key == "next" and _only_adjusts(under, value)):
            result[key] = merged(under, value)
    return {key: value for key, value in result.items() if value != {} or key not in (*_MERGED, "headers")}


def as_columns(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: {} for name in value}
    if isinstance(value, dict):
        return {name: {} if keys is None else keys for name, keys in value.items()}
    return value


def as_written(value: Any) -> Any:
    """Return Python's values as a YAML file's would be read: text, with None as null."""
    if isinstance(value, dict):
        return {str(key): as_written(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_written(item) for item in value]
    if value is None or isinstance(value, bool):
        return NULL if value is None else Plain(str(value).lower())
    return value if isinstance(value, str) else Plain(value)


def as_plain(value: Any) -> Any:
    """The reverse of `as_written`, except that text stays text."""
    if isinstance(value, dict):
        return {key: as_plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_plain(item) for item in value]
    return None if value is None or is_null(value) else "".join(value)


def _overridden(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    given = {key for key, value in changes.items() if not is_null(value)}
    return merged({key: value for key, value in base.items() if EITHER.get(key) not in given}, changes)


def _columns(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    columns = merged(base, changes)
    for name in base.keys() & changes.keys():
        if isinstance(changes[name], dict):
            columns[name] = _overridden(base[name], changes[name])
    return columns


def _only_adjusts(paging: dict[str, Any], changes: dict[str, Any]) -> bool:
    """`{back: 100}` changes a figure of the paging, and `{param: offset, step: rows}` is another way."""
    return changes.keys() <= paging.keys()

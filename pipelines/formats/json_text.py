"""JSON text to values and back, with every number kept as the digits that were sent."""

import json
from functools import lru_cache
from typing import Any


class Number(str):
    __slots__ = ()


# Sensors repeat their values, and looking one up is quicker than making it.
_number = lru_cache(maxsize=2**14)(Number)
# Control characters in strings are against the standard, but they are what some devices send.
DECODER = json.JSONDecoder(parse_int=_number, parse_float=_number, parse_constant=Number, strict=False)
_NOT_JSON = ("NaN", "Infinity", "-Infinity")


def dumps(value: Any) -> str:
    """Write a value compactly, with sorted keys, so that equal values give equal text."""
    if isinstance(value, Number):
        return "null" if value in _NOT_JSON else str(value)
    if isinstance(value, list):
        return f"[{','.join(map(dumps, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{dumps(str(key))}:{dumps(value[key])}' for key in sorted(value))}}}"
    return json.dumps(value, ensure_ascii=False)

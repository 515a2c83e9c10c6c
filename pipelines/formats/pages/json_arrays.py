"""A long JSON array whose objects are all written alike, as a program writes them.

One pattern, made from the first object, proves that they are and cuts their values out as text. That
spares a dict for each row. Any other array is left to the decoder.
"""

import json
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from pipelines.formats.json_text import DECODER, number
from pipelines.formats.pages.json_paths import lookup_in_all

# Fewer rows, or longer ones, would not repay the making of a pattern.
LEAST_ROWS = 100
_LONGEST_ROW = 3_000

_GAP = r"[ \t\r\n]*+"
_UNESCAPED = r'[^"]*+'
_ESCAPED = r'[^"\\]*+(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\]*+)*+'
_BARE = r"-?+(?:[1-9][0-9]*+|0)(?:\.[0-9]++|)(?:[eE][-+]?+[0-9]++|)|true|false"
_VALUE_OR_KEY = re.compile(rf'"{_ESCAPED}"(?P<key>{_GAP}:)?|{_BARE}|null')
_COMMA = re.compile(rf"{_GAP},{_GAP}")
_END = re.compile(rf"{_GAP}\]")


class _Shape:
    """How a row is written: the fixed text around its values, and whether each is a text, bare, or either."""

    def __init__(self, fixed: tuple[str, ...], kinds: str, comma: str, has_escapes: bool) -> None:
        text = _ESCAPED if has_escapes else _UNESCAPED
        values = {
            '"': rf'(?:"({text})"|null)',
            "0": rf"(?:({_BARE})|null)",
            "?": rf'(?:null|"?+((?<="){text}(?=")|(?<!")(?:{_BARE})(?!"))"?+)',
        }
        pieces = (re.escape(before) + values[kind] for before, kind in zip(fixed, kinds, strict=False))
        row = "".join(pieces) + re.escape(fixed[-1])
        self.pattern = re.compile(rf"({row})(?:{re.escape(comma)}(?=\{{)|(?={_GAP}\]))")
        # What `split` gives for a row: the text before it, the row, and each value.
        self.stride = 2 + len(kinds)
        numbered = "".join(f"{before}{at}" for at, before in enumerate(fixed[:-1], 2)) + fixed[-1]
        self._numbered = json.loads(numbered, strict=False)

    def position_of(self, field: str) -> int | None:
        try:
            found = lookup_in_all([self._numbered], field)[0]
        except (KeyError, TypeError):
            return None
        return found if isinstance(found, int) else None


_shape_of = lru_cache(maxsize=32)(_Shape)


class RegularArray(list[Any]):
    """To a path it is the list of its objects, which are decoded only if they are asked for."""

    def __init__(self, shape: _Shape, pieces: list[Any], has_escapes: bool) -> None:
        self._shape, self._pieces, self._has_escapes = shape, pieces, has_escapes
        self._rows: list[str] = pieces[1 :: shape.stride]

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._decoded)

    def __eq__(self, other: object) -> bool:
        return self._decoded == other

    def __getitem__(self, index: Any) -> Any:
        written = self._rows[index]
        return DECODER.decode(written if isinstance(written, str) else f"[{','.join(written)}]")

    @cached_property
    def _decoded(self) -> list[Any]:
        return list(self[:])

    def texts(self, field: str) -> list[str | None] | None:
        """Return the text of the field in each row, if it is a plain value."""
        if (position := self._shape.position_of(field)) is None:
            return None
        cells = self._pieces[position :: self._shape.stride]
        if not self._has_escapes:
            return cells
        plain = {cell: DECODER.decode(f'"{cell}"') for cell in set(cells) if cell and "\\" in cell}
        return list(map(plain.get, cells, cells)) if plain else cells


def decode_around(text: str, key: str) -> Any:
    """Decode as `DECODER` does, but make a `RegularArray` of the list under this key, if it is regular.

    The key "" stands for the whole document.
    """
    lead = rf'"{re.escape(key)}"{_GAP}:{_GAP}' if key else rf"\A{_GAP}"
    if (opening := re.search(rf"{lead}(\[){_GAP}(?=\{{)", text)) and (found := _regular(text, opening.end())):
        array, after = found
        # With the array as its only constant, the decoder checks the rest and puts the array in its place.
        before, placed = text[: opening.start(1)], []

        def place(constant: str) -> RegularArray:
            placed.append(constant)
            return array

        decoder = json.JSONDecoder(parse_int=number, parse_float=number, parse_constant=place, strict=False)
        try:
            document = decoder.decode(f"{before}NaN{after}")
        except json.JSONDecodeError:
            placed.clear()
        if placed == ["NaN"] and "NaN" not in before and "NaN" not in after:
            return document
    return DECODER.decode(text)


def _regular(text: str, start: int) -> tuple[RegularArray, str] | None:
    """Return the array whose first object starts here, and the text that follows it."""
    try:
        length = DECODER.raw_decode(text[start : start + _LONGEST_ROW])[1]
    except json.JSONDecodeError:
        return None
    if len(text) - start < LEAST_ROWS * length or not (comma := _COMMA.match(text, start + length)):
        return None
    first, has_escapes = text[start : start + length], "\\" in text
    if "NaN" in first or "Infinity" in first:
        return None
    values = [found for found in _VALUE_OR_KEY.finditer(first) if not found["key"]]
    edges = [0, *(edge for value in values for edge in value.span()), length]
    fixed = tuple(first[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    kinds = "".join({'"': '"', "n": "?"}.get(value[0][0], "0") for value in values)
    shape = _shape_of(fixed, kinds, comma[0], has_escapes)
    # Rows that differ mostly do so early.
    if any(shape.pattern.split(text[start : start + 20 * length])[: -1 : shape.stride]):
        return None
    pieces = shape.pattern.split(text[start:])
    rest = pieces.pop()
    if any(pieces[:: shape.stride]) or not pieces or not (closing := _END.match(rest)):
        return None
    return RegularArray(shape, pieces, has_escapes), rest[closing.end() :]

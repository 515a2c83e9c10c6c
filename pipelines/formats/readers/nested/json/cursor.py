"""Walks through JSON text of any length, holding only the value at hand."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from pipelines.formats.json_text import Number, number
from pipelines.formats.readers.model import BadFile
from pipelines.formats.readers.nested.extended_json import relaxed
from pipelines.formats.readers.nested.records import TOO_DEEP, put

LONGEST_VALUE = 64 * 2**20
_STEP = 2**18
# With the marks that are left when files are joined or padded.
_SPACE = re.compile(r"[ \t\r\n\ufeff\x1e\x1a\0]*")
_LINE_END = re.compile(r"\r\n?|\n")


class NotJson(BadFile):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(f"this is not valid JSON: {cause}.", line)
        self.cause = cause


class Item(NamedTuple):
    value: Any
    line: int
    text: str
    # The keys that an object in it has more than once.
    repeats: tuple[str, ...] = ()


class JsonCursor:
    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces = iter(pieces)
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0
        self._line_end = ""
        self._repeats: list[str] = []
        self._decode = json.JSONDecoder(
            parse_int=number,
            parse_float=number,
            parse_constant=Number,
            object_pairs_hook=self._object,
            strict=False,
        ).raw_decode

    def _object(self, pairs: list[tuple[str, Any]]) -> Any:
        if len(pairs) == 1:
            return relaxed(*pairs[0])
        if len(fields := dict(pairs)) < len(pairs):
            fields = {}
            for key, value in pairs:
                self._repeats += [key] * (key in fields)
                put(fields, key, value)
        return fields

    @property
    def line(self) -> int:
        self._line += self._text.count(self._line_end or "\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _read_on(self) -> bool:
        """Drop what lies behind, and at least double what lies ahead."""
        ahead = len(self._text) - self._at
        if ahead > LONGEST_VALUE:
            raise BadFile(f"one record is longer than {LONGEST_VALUE:,} characters.", self.line)
        pieces, size = [], 0
        while size < max(_STEP, ahead) and (piece := next(self._pieces, None)) is not None:
            pieces.append(piece)
            size += len(piece)
        if size:
            self._line = self.line
            self._text, self._at, self._counted = "".join([self._text[self._at :], *pieces]), 0, 0
            if not self._line_end and (first := _LINE_END.search(self._text[:-1])):
                self._line_end = self._text[first.start() : first.start() + 2]
                self._line_end = "\n" if self._line_end == "\r\n" else self._line_end[0]
        return bool(size)

    def peek(self) -> str:
        """Go to the next character that is no space, and return it. At the end it is empty."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def take(self, allowed: str) -> str:
        if not (found := self.peek()):
            raise NotJson("it is cut off", self.line)
        if found not in allowed:
            raise NotJson(f"expecting {' or '.join(map(repr, allowed))}, not {found!r}", self.line)
        self._at += 1
        return found

    def take_match(self, pattern: re.Pattern[str]) -> str:
        """Pass what matches here, if anything does, and return it."""
        if len(self._text) - self._at < _STEP // 2:
            self._read_on()
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def item(self, followed_by: re.Pattern[str] | None = None) -> Item:
        """Read a whole value. If it is not JSON, the cursor stays at its start."""
        self.peek()
        while True:
            self._repeats.clear()
            try:
                value, end = self._decode(self._text, self._at)
            except RecursionError:
                raise BadFile(TOO_DEEP, self.line) from None
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated")
                if (is_open or error.pos > len(self._text) - 16) and self._read_on():
                    continue
                is_cut = is_open or _SPACE.fullmatch(self._text, error.pos)
                cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
                line = self.line + self._text.count(self._line_end or "\n", self._at, error.pos)
                raise NotJson("it is cut off" if is_cut else cause, line) from None
            # A number may go on in the next piece.
            if end > len(self._text) - 16 and self._read_on():
                continue
            if followed_by and not followed_by.match(self._text, end):
                raise NotJson("more follows the value", self.line)
            found = Item(value, self.line, self._text[self._at : end], tuple(self._repeats))
            self._at = end
            return found

    def entries(self) -> Iterator[str]:
        """Stop before each value of an object or an array, and give its key. The caller reads the value."""
        closer = "}" if self.take("[{") == "{" else "]"
        while self.peek() != closer:
            key = ""
            if closer == "}":
                if self.peek() != '"':
                    self.take('"')
                key = self.item().value
                self.take(":")
            yield key
            if self.take(f",{closer}") == closer:
                return
        self._at += 1

    def preview(self, most: int) -> list[tuple[str, Any]]:
        """Return the first entries of an object or an array, as far as they are near, without moving."""
        if len(self._text) - self._at < _STEP // 2:
            self._read_on()
        ahead = JsonCursor(())
        ahead._text, ahead._at, ahead._counted = self._text, self._at, self._at
        found = []
        with suppress(NotJson):
            for key in islice(ahead.entries(), most):
                found.append((key, ahead.item().value))
        return found

    def first_inside(self) -> str:
        """Return the first character within the array at hand."""
        inside = _SPACE.match(self._text, self._at + 1).end()  # type: ignore[union-attr]
        return self._text[inside : inside + 1]

    def skip_to(self, pattern: re.Pattern[str]) -> str:
        """Go to the next match or to the end, and return what was passed."""
        while not (found := pattern.search(self._text, self._at)) and self._read_on():
            pass
        start, self._at = self._at, found.start() if found else len(self._text)
        return self._text[start : self._at]

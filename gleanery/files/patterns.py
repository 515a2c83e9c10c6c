"""Finds the matches of a user's pattern in a text of any size, and what lies between them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

import regex

from pipelines.errors import GleaneryError, suggest
from pipelines.formats.readers.model import BadFile

LONGEST_RECORD = 1_000_000
MOST_SECONDS = 10
_PIECE = 4 * LONGEST_RECORD
# What a look-behind can see at the start of a piece.
_CONTEXT = 1_000
_WORD = regex.compile(r"[\p{L}\p{N}]")


class Piece(NamedTuple):
    line: int
    # The groups of a match by name, or the text of a line that no match took.
    what: dict[str, str | None] | str


class RecordPattern:
    def __init__(self, pattern: str) -> None:
        try:
            self._pattern = regex.compile(pattern, regex.MULTILINE)
        except (regex.error, RecursionError, OverflowError) as error:
            raise GleaneryError(f"--pattern is not a regular expression: {error}.") from None
        self._groups = dict(sorted(self._pattern.groupindex.items(), key=lambda pair: pair[1]))
        if not self._groups:
            self._groups = {f"column_{number}": number for number in range(1, self._pattern.groups + 1)}
        if not self._groups:
            raise GleaneryError("--pattern has no group. Put each column in one: (?P<id>\\d+).")
        self.names = list(self._groups)

    def columns(self, asked: Sequence[str]) -> list[str]:
        """Return the groups that were asked for, by name or by their place from 1, or else all."""
        places = {str(place): name for place, name in enumerate(self.names, 1)}
        columns = [places.get(name, name) for name in asked]
        for name in columns:
            if name not in self._groups:
                raise GleaneryError(f'The pattern has no group "{name}". {suggest(name, self.names)}')
            if columns.count(name) > 1:
                raise GleaneryError(f'--columns names "{name}" twice.')
        return columns or self.names

    def search(self, file: TextIO) -> Iterator[Piece]:
        text, at, line, is_last = "", 0, 1, False
        while not is_last:
            piece = file.read(_PIECE)
            kept_from = max(0, at - _CONTEXT)
            text, at, is_last = text[kept_from:] + piece, at - kept_from, len(piece) < _PIECE
            # A record that starts after this could reach into the text that is still to come.
            settled = len(text) if is_last else len(text) - LONGEST_RECORD
            while (match := self._next(text, at, line)) and match.start() < settled:
                yield from _unmatched(text[at : match.start()], line)
                line += text.count("\n", at, match.start())
                if len(match[0]) >= LONGEST_RECORD:
                    raise BadFile(f"a match is longer than {LONGEST_RECORD:,} characters.", line)
                yield Piece(line, {name: match[group] for name, group in self._groups.items()})
                at, line = match.end(), line + match[0].count("\n")
            end = max(at, settled if is_last else text.rfind("\n", 0, settled) + 1 or settled)
            yield from _unmatched(text[at:end], line)
            at, line = end, line + text.count("\n", at, end)

    def _next(self, text: str, at: int, line: int) -> regex.Match[str] | None:
        try:
            return next((m for m in self._pattern.finditer(text, at, timeout=MOST_SECONDS) if m[0]), None)
        except (TimeoutError, MemoryError):
            raise BadFile(
                f"from here the pattern took over {MOST_SECONDS} s. Avoid a repeated repeat, as in (a+)+.",
                line,
            ) from None


def _unmatched(text: str, first_line: int) -> Iterator[Piece]:
    """Spaces and punctuation only set records apart."""
    if _WORD.search(text):
        for line, piece in enumerate(text.split("\n"), first_line):
            if _WORD.search(piece):
                yield Piece(line, piece)

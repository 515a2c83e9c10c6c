"""Cuts lines of delimited text into records and cells. A stray quote spoils no line but its own."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

MISPLACED_QUOTE = "a quote is misplaced or never closed"
# How far a closing quote is looked for, in characters.
_LONGEST_OPEN = 2**27
_FEW_LINES = 50

Cells = list[str | None]


@dataclass(frozen=True)
class Dialect:
    # A space stands for any run of spaces and tabs. With none, a line is one cell.
    sep: str
    quote: str = '"'
    backslash: bool = False
    # Whether spaces around a cell only set it apart.
    padded: bool = False
    # Whether lines that are each a whole row stay so, though quotes in two of them pair up.
    wary: bool = False

    def spell(self, cells: Sequence[str | None]) -> str:
        """Return the cells as a record without its line end."""
        return (self.sep + " " * (self.padded and self.sep != " ")).join(map(self._spell_cell, cells))

    def _spell_cell(self, cell: str | None) -> str:
        quote = self.quote or '"'
        if cell is None:
            return ""
        cell = cell.replace("\\", "\\\\") if self.backslash else cell
        is_plain = cell and not any(
            mark in cell for mark in (self.sep or "\n", self.quote or "\n", "\r", "\n")
        )
        if is_plain and not (self.padded and cell != cell.strip(" ")):
            return cell
        return quote + cell.replace(quote, ("\\" if self.backslash else quote) + quote) + quote


@dataclass(slots=True)
class Record:
    line: int
    # With its line end.
    raw: str
    # An empty cell is None unless it was quoted.
    cells: Cells
    # "stray": a quote had to be taken as text. "open": it may as well start a cell that was cut off.
    quote: Literal["stray", "open"] | None = None

    @property
    def last_line(self) -> int:
        text = self.raw.rstrip("\r\n")
        return self.line + text.count("\n") + text.count("\r") - text.count("\r\n")

    @property
    def line_end(self) -> str:
        return self.raw[len(self.raw.rstrip("\r\n")) :]


class Lines:
    """Lines that can be looked at before they are taken. `more` gives the next ones, and none at the end."""

    def __init__(
        self, lines: Iterable[str], first: int = 1, more: Callable[[], Sequence[str]] = tuple
    ) -> None:
        self.ahead, self.number, self.more = deque(lines), first, more
        # A quote that is open before this line is known not to close well.
        self.unclosed_before = 0

    def has_more(self) -> bool:
        if not self.ahead:
            self.ahead.extend(self.more())
        return bool(self.ahead)


class Cutter:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        quote = dialect.quote or '"'
        sep = r"[ \t]++" if dialect.sep == " " else re.escape(dialect.sep) or "(?!)"
        slash, escaped = (r"\\", r"|\\.?") if dialect.backslash else ("", "")
        stops = r" \t" if dialect.sep == " " else re.escape(dialect.sep)
        bare = f"(?:[^{stops}{slash}]++{escaped})*+" if len(dialect.sep) == 1 else f"(?:(?!{sep}).)*+"
        before, after = (" *+" if dialect.padded else ""), ("" if dialect.sep == " " else " *+")
        opened = f"{before}{quote}(?:[^{quote}{slash}]++|{quote * 2}{escaped})*+"
        end = rf"(?={sep}|\Z)"
        quoted, unquoted = f"{opened}{quote}{after}{end}", f"(?!{before}{quote}){bare}"
        cell, start = f"(?:{quoted}|{unquoted})", sep if dialect.sep else r"\A"
        # Both patterns that find cells are run on a separator and the text, and give (quoted, bare).
        self._strict = re.compile(f"(?s){cell}(?:{sep}{cell})*+")
        self._open = re.compile(f"(?s)(?:{cell}{sep})*+{opened}")
        self._cells = re.compile(f"(?s){start}(?:({quoted})|({bare}))")
        # Quotes inside a quoted cell that were not doubled.
        loose = f"{before}{quote}(?:(?!{sep}{before}{quote}).){{0,2000}}?{quote}{end}"
        self._loose_cells = re.compile(f"(?s){start}(?:({quoted}|{loose})|({bare}))")
        self._escape = re.compile(rf"\\([\\{quote}{stops}])|{quote}({quote})")
        self._bare_escape = re.compile(rf"\\([\\{quote}{stops}])")

    def records(self, lines: Lines, length: int = 0) -> Iterator[Record]:
        while lines.has_more():
            yield self.take(lines, length)

    def take(self, lines: Lines, length: int = 0) -> Record:
        """Cut the next record. `length`, the usual number of cells, decides between readings of a quote."""
        number, raw, dialect = lines.number, lines.ahead.popleft(), self.dialect
        lines.number += 1
        text = self._text(raw)
        if not dialect.quote or dialect.quote not in text:
            return Record(number, raw, self._split(text))
        if self._strict.fullmatch(text):
            return Record(number, raw, self._found(self._cells, text))
        is_open = self._open.fullmatch(text)
        literal = self._found(self._cells, text)
        if is_open and (rest := self._until_closed(lines)):
            whole = raw + "".join(rest)
            cells = self._found(self._cells, self._text(whole))
            if not (len(literal) == length > 1 and self._swallows(rest, cells, length)):
                lines.number += len(rest)
                return Record(number, whole, cells)
            lines.ahead.extendleft(reversed(rest))
            if len(rest) > _FEW_LINES:
                lines.unclosed_before = lines.number + len(rest) - 1
        loose = self._found(self._loose_cells, text)
        cells = literal if len(literal) == length != len(loose) else loose
        last = cells[-1] or ""
        is_cut_off = is_open and last.startswith(dialect.quote) and dialect.sep != "\t"
        return Record(number, raw, cells, "open" if is_cut_off else "stray")

    def _text(self, raw: str) -> str:
        return raw.strip(" \t\r\n") if self.dialect.sep == " " else raw.rstrip("\r\n")

    def _swallows(self, rest: list[str], cells: Cells, length: int) -> bool:
        if len(cells) != length:
            return True
        sep, is_numbered = self.dialect.sep, (cells[0] or "").isdigit()
        return self.dialect.wary and all(
            line.count(sep) == length - 1 and not (is_numbered and line[0].isalpha()) for line in rest
        )

    def _until_closed(self, lines: Lines) -> list[str]:
        """Take the lines up to the end of a record whose quote is open, or none if it does not end well."""
        quote, rest, size = self.dialect.quote, list[str](), 0
        if lines.number < lines.unclosed_before:
            return []
        while size < _LONGEST_OPEN and lines.has_more():
            rest.append(line := lines.ahead.popleft())
            size += len(line) + 50
            if quote in line:
                if self._strict.fullmatch(text := self._text(quote + line)):
                    return rest
                if not self._open.fullmatch(text):
                    break
        lines.ahead.extendleft(reversed(rest))
        lines.unclosed_before = lines.number + len(rest)
        return []

    def _split(self, text: str) -> Cells:
        dialect = self.dialect
        if not dialect.sep:
            return [text or None]
        if dialect.sep == " " or (dialect.backslash and "\\" in text):
            if dialect.quote:
                return self._found(self._cells, text)
            return [cell or None for cell in re.split(r"[ \t]+", text)]
        if dialect.padded:
            return [cell.strip(" ") or None for cell in text.split(dialect.sep)]
        return [cell or None for cell in text.split(dialect.sep)]

    def _found(self, pattern: re.Pattern[str], text: str) -> Cells:
        dialect = self.dialect
        pairs, pad, quote = pattern.findall(dialect.sep + text), " " * dialect.padded, dialect.quote
        if dialect.backslash:
            return [
                self._escape.sub(r"\1\2", quoted.strip(" ")[1:-1])
                if quoted
                else self._bare_escape.sub(r"\1", bare.strip(pad)) or None
                for quoted, bare in pairs
            ]
        return [
            quoted.strip(" ")[1:-1].replace(quote * 2, quote) if quoted else bare.strip(pad) or None
            for quoted, bare in pairs
        ]


cutter_of = lru_cache(maxsize=64)(Cutter)

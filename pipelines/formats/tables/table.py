"""A table that was read from a file, and what is needed to write it back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

_ROWS_AT_ONCE = 50_000
_CHARACTERS_AT_ONCE = 1 << 20


class BadTable(Exception):
    """What is wrong with a file, without the file's name."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class Table:
    # The names as written, which may be blank or repeated. Those of `rows` come from `usable_names`.
    header: list[str]
    rows: pl.DataFrame
    # For a format of text: its name, what stood above the rows, and each row as it was written.
    format: str = ""
    head: str = ""
    written: pl.Series | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def names_to_write(self) -> list[str]:
        """The names for a format in which no two may be the same."""
        return self.header if len(set(self.header)) == len(self.header) else self.rows.columns

    def filter(self, keep: pl.Series) -> Self:
        written = None if self.written is None else self.written.filter(keep)
        return replace(self, rows=self.rows.filter(keep), written=written)


def usable_names(header: Sequence[str], reserved: Sequence[str] = ()) -> list[str]:
    """Return distinct names that polars takes for no pattern. Blanks and repeats are named as in pandas."""
    names: dict[str, None] = {}
    taken = {*header, *reserved}
    for at, written in enumerate(header):
        name = base = written.strip() or f"Unnamed: {at}"
        if name == "*" or (name.startswith("^") and name.endswith("$")) or name in reserved:
            name = base = f"[{name}]"
        count = 0
        while name in names or (name != written and name in taken):
            name = f"{base}.{(count := count + 1)}"
        names[name] = None
    return list(names)


def named(columns: Sequence[pl.Series], names: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def in_chunks(texts: pl.Series) -> Iterator[bytes]:
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        yield texts.slice(start, _ROWS_AT_ONCE).str.join("").item().encode()


def lines_of(text: str) -> pl.Series:
    """Cut after each line feed. The last line gets the ending of the others, since it may not stay last."""
    lines = pl.concat(pl.Series([part]).str.split("\n", inclusive=True).explode() for part in _parts(text))
    if lines[-1].endswith("\n"):
        return lines
    ending = "\r\n" if lines[0].endswith("\r\n") and not lines[-1].endswith("\r") else "\n"
    return lines[:-1].append(lines[-1:] + ending)


def _parts(text: str) -> Iterator[str]:
    """Yield whole lines, a few at a time: polars needs several times the size of a text to cut it."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHARACTERS_AT_ONCE) + 1 or len(text)
        yield text[start:end]
        start = end

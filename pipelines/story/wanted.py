"""Which row somebody means, from the words that they typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from cleaning.cells import clean_column
from pipelines.errors import GleaneryError
from pipelines.source.model import Source
from pipelines.source.typed_words import cell_of, required_cell
from pipelines.store.rows.rows_table import ROW_DIGEST
from pipelines.store.rows.stored_table import Choice, StoredTable


@dataclass(frozen=True)
class Wanted:
    words: dict[str, str]
    # By column: the word as the table would have it, and as the source file would read it in a page.
    as_stored: dict[str, Any]
    as_in_page: dict[str, Any]

    def choices(self) -> list[Choice]:
        """Return the readings of the words, the literal one first."""
        either = {c: [self.as_stored[c], self.as_in_page[c]] for c in self.words}
        literal = {c: cells[:1] if cells[0] is not None else cells[1:] for c, cells in either.items()}
        loose = {c: [cell for cell in cells if cell is not None] for c, cells in either.items()}
        return [Choice(literal), Choice(loose)] if all(loose.values()) else []

    def means(self, column: str, text: str | None, cell: Any) -> bool:
        """Whether a cell of a page, before and after cleaning, is the one asked for."""
        is_same_text = (text or "").strip() == self.words[column].strip()
        return is_same_text or (
            cell is not None and cell in (self.as_stored[column], self.as_in_page[column])
        )

    def check_types(self, table: StoredTable) -> None:
        for column, word in self.words.items():
            if column in table.types and self.as_in_page[column] is None:
                required_cell(word, table.types[column], column)


def wanted_row(table: StoredTable, source: Source | None, typed: Sequence[str]) -> Wanted:
    key = list(source.key if source and set(source.key) == set(table.layout.key) else table.layout.key)
    words = _by_column(table, key or [ROW_DIGEST], _with_whole_times(typed))
    as_stored = {column: cell_of(word, table.types.get(column, "text")) for column, word in words.items()}
    return Wanted(
        words, as_stored, {column: _cleaned(source, column, word) for column, word in words.items()}
    )


def _by_column(table: StoredTable, key: list[str], typed: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    bare = []
    for word in typed:
        if pair := table.split_pair(word):
            if named.setdefault(*pair) != pair[1]:
                raise GleaneryError(f'"{pair[0]}" is given twice.')
        elif re.match(r"--[a-z]", word):
            raise GleaneryError(f"explain has no option {word}. A value like it is written COLUMN={word}.")
        else:
            bare.append(word)
    rest = [column for column in key if column not in named]
    if named and not bare:
        return named
    if len(bare) == len(rest):
        return dict(zip(rest, bare, strict=True)) | named
    for word in (word for word in bare if "=" in word):
        table.require_column(word.partition("=")[0])
    if not table.layout.key:
        raise GleaneryError(f"{table.name} has no key. Name the row with COLUMN=VALUE, as often as needed.")
    usage = " ".join(column.upper() for column in key)
    raise GleaneryError(f"Give a value for each column of the key: gleanery explain {table.name} {usage}")


def _with_whole_times(typed: Sequence[str]) -> list[str]:
    """Join a date and the time of day after it, which the shell has split."""
    words: list[str] = []
    for word in typed:
        follows_date = words and re.search(r"(^|=)\d{4}[-/.]\d\d?[-/.]\d\d?$", words[-1])
        follows_time = words and re.search(r"\d:\d\d(\.\d+)?$", words[-1])
        if (follows_date and re.match(r"\d\d?:\d\d", word)) or (
            follows_time and re.fullmatch(r"UTC|Z|[+-]\d\d:\d\d", word)
        ):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


def _cleaned(source: Source | None, column: str, word: str) -> Any:
    if not source or column not in source.columns:
        return None
    text = pl.Series([cell_of(word, "text")], dtype=pl.String)
    return clean_column(text, source.specs[column], source.columns[column].fixed_zone).values[0]

"""Plain text: delimited, aligned, or one column of lines."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pipelines.formats.pages.csv_cutting import Dialect
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile, Batch, Table
from pipelines.formats.readers.text import aligned
from pipelines.formats.readers.text.delimited.one_column import (
    dialect_of_one_column,
    dialect_within_quotes,
    has_decimal_commas,
)
from pipelines.formats.readers.text.delimited.sniffing import dialect_with, sniff
from pipelines.formats.readers.text.delimited.table import delimited_table
from pipelines.formats.readers.text.lines import Text


def tables(content: Content) -> list[Table] | None:
    text, hints = Text(content), content.hints
    if layout := aligned.layout_of(content):
        return [_remarked(aligned.fixed_table(content, layout, text.lines), text)]
    lines = text.first_lines[max((hints.header or 1) - 1, bool(text.told_sep)) :]
    if sep := hints.sep or text.told_sep:
        if re.search(r'["\r\n]', sep):
            raise BadFile("--sep: a quote or a line end cannot separate cells.")
        if sep.strip(" ") or not (table := aligned.aligned_table(content, text.lines, surely=True)):
            return [delimited_table(text, dialect_with(lines, sep.strip(" ") or " "))]
        return [_remarked(table, text)]
    if hints.header != 0 and has_decimal_commas(lines):
        text.remarks.add(
            "note", None, "There is one heading, so the commas are taken as part of the numbers."
        )
        return [delimited_table(text, Dialect(";"), lone=True)]
    if dialect := dialect_within_quotes(lines):
        text.unquote()
        text.remarks.add("note", None, "Each line is in quotes as a whole. The cells within them are read.")
        return [delimited_table(text, dialect)]
    guess = sniff(lines)
    may_be_aligned = not guess or guess.is_doubtful or aligned.is_boxed(content.first_text)
    if may_be_aligned and (table := aligned.aligned_table(content, text.lines)):
        return [_remarked(table, text)]
    if guess:
        return [delimited_table(text, guess.dialect)]
    return [delimited_table(text, dialect_of_one_column(content.name, lines), lone=True)]


def _remarked(table: Table, text: Text) -> Table:
    """Tell of a guessed encoding, which is known only once all is read."""

    def batches() -> Iterator[Batch]:
        yield from table.batches()
        for _, note in text.remarks.examples.get("note", [])[:1]:
            table.remarks.add("note", None, note)

    return replace(table, batches=batches)

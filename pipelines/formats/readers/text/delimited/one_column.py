"""Text that looks as if it had one column and has more, or the other way round."""

import re
from collections.abc import Sequence

from pipelines.formats.pages.csv_cutting import Dialect, Lines, cutter_of
from pipelines.formats.readers.text.delimited.looks import kind_of
from pipelines.formats.readers.text.delimited.sniffing import dialect_with, sniff
from pipelines.formats.readers.text.lines import unquoted

_QUOTED_LINE = re.compile(r'"(?:[^"]|"")*+"\s*')
_DECIMAL = re.compile(r"\s*[-+]?(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d+)?\s*")
_SEPARATOR = re.compile(r"[,;\t|]")


def dialect_of_one_column(name: str, lines: Sequence[str]) -> Dialect:
    """In a file that calls itself CSV, a comma outside quotes is a cell too many. In any other it is text."""
    sep = {"csv": ",", "tsv": "\t"}.get(name.lower().rpartition(".")[2], "")
    bare = [line for line in lines if not line.isspace() and not _QUOTED_LINE.fullmatch(line)]
    if sep and 2 * sum(sep in line for line in bare) <= len(bare):
        return dialect_with(lines, sep)
    is_quoted = sum(line.startswith('"') for line in bare) < sum(line.startswith('"') for line in lines) / 2
    return Dialect("", '"' * is_quoted)


def has_decimal_commas(lines: Sequence[str]) -> bool:
    """Tell whether one heading stands right above numbers, some of them with a comma."""
    if len(lines) < 2 or _SEPARATOR.search(lines[0]) or kind_of(lines[0]) != "text":
        return False
    if lines[0].startswith("#") or lines[1].isspace():
        return False
    filled = [line for line in lines[1:] if not line.isspace()]
    others = [line for line in filled if not _DECIMAL.fullmatch(line)]
    return (
        2 * len(others) < len(filled)
        and not any(map(_SEPARATOR.search, others))
        and any("," in line for line in filled)
    )


def dialect_within_quotes(lines: Sequence[str]) -> Dialect | None:
    """A spreadsheet that took each line of a CSV file for one cell saves each in quotes."""
    if not all(line.isspace() or _QUOTED_LINE.fullmatch(line) for line in lines):
        return None
    inner = [unquoted(line.encode()).decode() for line in lines if not line.isspace()]
    if len(inner) < 2 or not (guess := sniff(inner)) or guess.dialect.padded or guess.evenness < 0.9:
        return None
    header = cutter_of(guess.dialect).take(Lines(inner)).cells
    return guess.dialect if header[1:] and all(kind_of(cell) != "reading" for cell in header) else None

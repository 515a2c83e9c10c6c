"""Finds the dialect of delimited text from its first lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pipelines.formats.pages.csv_cutting import Cells, Dialect, Lines, Record, cutter_of
from pipelines.formats.readers.text.delimited.lengths import covered, usual_length
from pipelines.formats.readers.text.delimited.looks import kind_of

# Of two that fit as well, the earlier is taken: a comma may be a decimal mark.
_SEPARATORS = "\t;|,\x1f\x01^~¦"
_RARE = "^~¦"
_LINES, _JUDGED_ROWS = 400, 20
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)*")
_HAS_SEPARATOR = re.compile(r"[\t;|,]|\d +[-+]?\d+$|^\d+ +[-+]?\d|\S {2,}\S")


@dataclass(frozen=True)
class Guess:
    dialect: Dialect
    # The share of lines that make rows of the usual length.
    evenness: float
    # The share of cells that show no sign of another separator.
    purity: float

    @property
    def is_doubtful(self) -> bool:
        """Text in columns may have a comma in every line, as a decimal mark or in a name."""
        return self.dialect.sep != "\t" and (self.evenness < 0.75 or self.purity <= 0.5)

    @property
    def merit(self) -> float:
        return self.evenness * (2 + self.purity) / 3 * (0.8 if self.dialect.sep in _RARE else 1)


def sniff(lines: Sequence[str]) -> Guess | None:
    """Return None if no separator cuts the lines into columns."""
    lines = lines[:_LINES]
    text = "".join(lines)
    guesses = [guess for sep in _SEPARATORS if sep in text and (guess := _guess(lines, text, sep))]
    return max(guesses, key=lambda guess: guess.merit, default=None)


def dialect_with(lines: Sequence[str], sep: str) -> Dialect:
    return _dialect(lines[:_LINES], "".join(lines[:_LINES]), sep)[0]


def _guess(lines: Sequence[str], text: str, sep: str) -> Guess | None:
    if 20 * text.count(sep) < len(lines) and sep not in lines[0] and '"' not in text:
        return None
    dialect, records = _dialect(lines, text, sep)
    filled = [record.cells for record in records if not record.raw.isspace()]
    rows = [row for row in filled if not (row[0] or "").startswith("#")] or filled
    length = usual_length(rows)
    # A mark that only starts lines separates nothing.
    if length == 1 or (length == 2 and not any(row[0] for row in rows if row[1:])):
        return None
    whole, evenness = [row for row in rows if len(row) == length], _evenness(rows, length, dialect)
    if evenness < 0.45 or _is_prose(rows, dialect, len(whole)):
        return None
    judged = [cell.replace(sep, "x") for row in (whole or rows)[-_JUDGED_ROWS:] for cell in row[:50] if cell]
    pure = sum(not _HAS_SEPARATOR.search(cell) or bool(_NUMBER.fullmatch(cell)) for cell in judged)
    return Guess(dialect, evenness, pure / max(len(judged), 1))


def _evenness(rows: Sequence[Cells], length: int, dialect: Dialect) -> float:
    lengths = [len(row) for row in rows]
    wide = [at for at, cells in enumerate(lengths) if cells > 1]
    inner = wide[-1] - wide[0] + 1
    # Titles and notes say little against a table that stands between them.
    weight = inner + (len(rows) - inner) * (0.3 if len(wide) > 2 or length > 2 else 1)
    fitting = covered([lengths[at] for at in wide], length)
    # Under a header, lone cells may all be the further lines of broken ones.
    is_headed = (
        lengths[0] == length and all(kind_of(cell) == "text" for cell in rows[0]) and not dialect.padded
    )
    least = 0.75 * fitting / len(wide) if is_headed and fitting > 1 else 0
    return max(covered(lengths, length) / weight, 0.7 * len(wide) / weight, least)


def _is_prose(rows: Sequence[Cells], dialect: Dialect, whole: int) -> bool:
    """Tell whether the separator is punctuation: a space follows it, and words stand around it."""
    if dialect.sep not in ",;" or whole == len(rows) > 3:
        return False
    later = [cell or "" for row in rows for cell in row[1:]]
    if not dialect.padded and sum(cell.startswith(" ") for cell in later) < 0.8 * len(later):
        return False
    cells = [cell for row in rows for cell in row if cell]
    if sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells) > 0.15 * len(cells):
        return False
    words = sum(len(cell.split()) for cell in cells) / max(len(cells), 1)
    return (words > 2.5 and whole < 0.9 * len(rows)) or (len(rows[0]) == 1 and max(map(len, rows)) == 2)


def _dialect(lines: Sequence[str], text: str, sep: str) -> tuple[Dialect, list[Record]]:
    plain = Dialect(sep, padded=_is_padded(text, sep), wary='"' not in text)
    rivals = [plain]
    if "\\" in text and ('\\"' in text or f"\\{sep}" in text):
        rivals.append(replace(plain, backslash=True))
    if "'" in text and _count_quoted(text, sep, "'") > max(_count_quoted(text, sep, '"'), len(lines) // 2):
        rivals.insert(0, replace(plain, quote="'", wary=False))
    if '"' in text and sep != " " and _has_bare_quotes(text, sep):
        rivals.insert(0, replace(plain, quote="") if sep == "\t" else replace(plain, wary=True))
    cut = [(dialect, list(cutter_of(dialect).records(Lines(lines)))) for dialect in rivals]
    return min(cut, key=lambda pair: _faults(pair[1])) if cut[1:] else cut[0]


def _faults(records: list[Record]) -> int:
    length = usual_length([record.cells for record in records])
    return sum((len(record.cells) != length) + bool(record.quote) for record in records)


def _count_quoted(text: str, sep: str, quote: str) -> int:
    edge = rf"{re.escape(sep)}\r\n"
    return len(
        re.findall(rf"(?<![^{edge}]) ?{quote}(?:[^{quote}\r\n]|{quote * 2})*+{quote}(?![^{edge}])", text)
    )


def _has_bare_quotes(text: str, sep: str) -> bool:
    """Many programs write tabs without quoting, so that a quote is a character like any other."""
    quoted = _count_quoted(text, sep, '"')
    if 4 * quoted > text.count('"'):
        return False
    edge = rf'{re.escape(sep)}\r\n"'
    return bool(re.search(rf'[^{edge}]"[^{edge}]', text))


def _is_padded(text: str, sep: str) -> bool:
    """Tell spaces that follow every separator from those in a cell's text."""
    if f"{sep} " not in text or sep in " \t":
        return False
    bare = re.sub(r'"[^"]*"', "x", text)
    spaced = bare.count(f"{sep} ")
    return spaced > 0.9 * (bare.count(sep) - bare.count(f"{sep}\n") - bare.count(f"{sep}\r"))

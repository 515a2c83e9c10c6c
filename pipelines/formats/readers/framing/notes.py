"""The notes under a table."""

import re
from collections.abc import Sequence

from pipelines.formats.readers.framing.columns import TEXT, SampledRows, filled, is_value, kind_of

_NOTE = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|n\.?b\.?|key|legend|quellen?|hinweise?|anmerkung(?:en)?|stand"
    r"|fuentes?|fonte|notas?|bron|källa|kilde|источник|примечание|(?:数据|资料|資料)?[来來]源|[备備]?[注註]|出典)"
    r"(?: ?\d\d?)? ?[:：]"
    r"|(?:foot)?notes$|©|copyright\b|\(?\d+ (?:rows?|records?|row\(s\))(?: \w+)*[.)]*$|end of \w+"
    r"|(?:report |file |data |last )?(?:generated|printed|exported|created|updated|downloaded|extracted)"
    r"(?: ?:| (?:on|at|by|from)\b| \d)",
    re.IGNORECASE,
)
_MARK = re.compile(r"[*†‡#¹²³]|//|[(\[]\w[)\]] |[-=_`]{3,}$")
_TOTAL = re.compile(r"(?:grand |sub-?)?total|sum|[合总總][计計]", re.IGNORECASE)


def count_notes(rows: Sequence[list[str]], body: SampledRows, width: int) -> int:
    """`rows` are the last of the file, and `body` holds none that may be a note."""
    start = len(rows)
    while start and may_be_note(rows[start - 1], width):
        start -= 1
    is_spaced = sum(not any(row) for row in rows[:start]) > max(1, start // 4)
    follows_gap = False
    for at in range(start, len(rows)):
        if not any(rows[at]):
            follows_gap = not is_spaced
        elif _opens_notes(rows[at], body, width, follows_gap=follows_gap) or _is_scattered(rows[at:], body):
            return len(rows) - at
    return 0


def may_be_note(row: list[str], width: int) -> bool:
    cells = [cell for cell in row if cell]
    if not cells or _NOTE.match(cells[0]):
        return True
    if len(cells) == 1:
        return kind_of(cells[0]) != "number"
    if len(row) != width and len(cells[0].split()) > 3 and not any(map(is_value, cells)):
        # A sentence that was cut at its commas.
        return all(" " in cell for cell in cells)
    if len(cells) == 2 < width and kind_of(cells[1]) == TEXT and len(cells[1].split()) > 2:
        return len(cells[0]) < 4 or not is_value(cells[0])
    return 3 * len(cells) <= width and not any(map(is_value, cells)) and not _TOTAL.match(cells[0])


def _opens_notes(row: list[str], body: SampledRows, width: int, *, follows_gap: bool) -> bool:
    at, text = next((at, cell) for at, cell in enumerate(row) if cell)
    column = body.columns[at] if at < len(body.columns) else None
    cells = column.cells if column else []
    if text in cells or not body.rows or (filled(row) == 1 and kind_of(text) != TEXT):
        return False
    is_misfit = column is not None and column.holds_values and not column.words and not is_value(text)
    is_sparse = 2 * filled(row) <= body.fill or len(row) < width
    if _NOTE.match(text) and not any(map(_NOTE.match, cells)):
        return is_sparse or follows_gap or is_misfit
    if _MARK.match(text) and not any(map(_MARK.match, cells)):
        return (is_sparse or is_misfit) and (follows_gap or filled(row) == 1)
    words = len(" ".join(row).split())
    if follows_gap and filled(row) == 1 and is_sparse:
        return is_misfit or words > 3 or text.endswith((":", "."))
    if follows_gap:
        return words > 5 and (is_misfit or (is_sparse and _is_longer(text, cells)))
    if filled(row) > 1 or at or not is_sparse or text[0].islower():
        return False
    # A long name has capitals, and a sentence few.
    is_sentence = words > 5 and 3 * sum(word.islower() for word in text.split()) >= 2 * words
    return (is_misfit and not text[0].isdecimal()) or (is_sentence and _is_longer(text, cells))


def _is_longer(text: str, cells: list[str]) -> bool:
    return len(text) > 1.5 * max(map(len, cells), default=0)


def _is_scattered(rows: Sequence[list[str]], body: SampledRows) -> bool:
    """Words typed here and there under a table whose own rows are full."""
    rows = [row for row in rows if any(row)]
    starts = {next(at for at, cell in enumerate(row) if cell) for row in rows}
    return (
        len(starts) > 2
        and any(map(body.misfits, rows))
        and not any(_NOTE.match("".join(row)) for row in rows)
        and 2 * max(map(filled, rows)) < min(map(filled, body.rows))
    )

"""Whether lines that add up to a record show that they are one, in a file not known to be broken."""

from collections.abc import Sequence

from pipelines.formats.pages.csv_cutting import Record
from pipelines.formats.readers.text.delimited.looks import CLEARLY, Looks, kind_of, style_of
from pipelines.formats.readers.text.delimited.rejoining.joins import OFTEN, Joined


def evidence_for(joined: Joined, pieces: Sequence[Record], looks: Looks, *, follows_blank: bool) -> int:
    """Count the signs of a break, less the signs of short rows."""
    filled = [piece for piece in pieces if not piece.raw.isspace()]
    may_be_header = _may_be_header(pieces[0], looks)
    if (
        (may_be_header and follows_blank)
        or _is_id_alone(joined, filled, looks)
        or _are_of_another_table(filled, looks)
    ):
        return -1
    signs = int(sum(looks.of_row(piece.cells) for piece in filled) - joined.oddness >= CLEARLY)
    shift = len(filled[0].cells) - 1 if filled else 0
    for piece in filled[1:]:
        signs += looks.is_stranger(0, piece.cells[0])
        signs += sum(_leaning(cell, at, at + shift, looks) for at, cell in enumerate(piece.cells) if at)
        shift += len(piece.cells) - 1
    if signs > 0 and len(filled) < len(pieces):
        signs -= 1
    return min(signs, 0) if may_be_header else signs


def may_go_on(above: Record, below: Record, looks: Looks) -> bool:
    """A line that is no whole row, and does not start like one, may be the rest of the row above."""
    if above.last_line + 1 != below.line or not (last := above.cells[-1]):
        return False
    column = looks.columns[min(len(above.cells), len(looks.columns)) - 1]
    if column.holds_readings or column.times_seen(last) >= OFTEN:
        return False
    return is_lone_words(below) or (
        looks.is_stranger(0, below.cells[0]) and not looks.is_stranger(0, above.cells[0])
    )


def is_lone_words(record: Record) -> bool:
    return len(record.cells) == 1 and style_of(record.cells[0]) in ("small", "capital")


def _leaning(cell: str | None, alone: int, joined: int, looks: Looks) -> int:
    """Return 1 if the cell is more at home in the column that a join gives it, and -1 if less."""
    if by_style := looks.is_stranger(alone, cell) - looks.is_stranger(joined, cell):
        return by_style
    if kind_of(cell) != "text":
        return 0
    return bool(looks.columns[joined].times_seen(cell)) - bool(looks.columns[alone].times_seen(cell))


def _is_id_alone(joined: Joined, pieces: Sequence[Record], looks: Looks) -> bool:
    """Tell whether a line is an id such as `S3`, which would spoil the cell of a whole row."""
    cells, first = joined.record.cells, looks.columns[0]
    if len(pieces) != 2 or sorted(len(piece.cells) for piece in pieces) != [1, len(cells)]:
        return False
    lone, at = (pieces[0].cells[0], 0) if len(pieces[0].cells) == 1 else (pieces[1].cells[0], -1)
    unbroken = "".join((cells[at] or "").splitlines())
    return style_of(lone) == "code" and first.has_shape(lone) and not looks.columns[at].has_shape(unbroken)


def _are_of_another_table(pieces: Sequence[Record], looks: Looks) -> bool:
    """Lines that are like each other, and start like no row, are no parts of one."""
    styles = {tuple(map(style_of, piece.cells)) for piece in pieces}
    return len(styles) == 1 and looks.is_stranger(0, pieces[0].cells[0])


def _may_be_header(piece: Record, looks: Looks) -> bool:
    return all(kind_of(cell) == "text" for cell in piece.cells) and any(
        styles == {"reading"} for styles in looks.styles[: len(piece.cells) - 1]
    )

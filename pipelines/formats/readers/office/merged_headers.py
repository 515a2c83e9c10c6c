"""A sheet's header of two rows, in which a merged cell names a group of columns."""

from collections.abc import Sequence

from pipelines.formats.readers.framing.columns import SampledRows, filled, is_value, tidy
from pipelines.formats.readers.framing.start import SAMPLE_ROWS

# First row, first column, last row, last column.
Area = tuple[int, int, int, int]


def stacked(rows: list[list[str]], merged: Sequence[Area], header_at: int) -> tuple[int, list[str]] | None:
    """Return the lower row and the joined headings, so that "min" under "Temp" is "Temp min"."""
    for at in (header_at, header_at - 1):
        if at < 0 or at + 1 >= len(rows):
            continue
        upper, lower = tidy(rows[at]), tidy(rows[at + 1])
        areas = [area for area in merged if area[0] == at and any(upper[area[1] : area[1] + 1])]
        groups = [(left, right) for _, left, low, right in areas if low == at and left < right]
        if not groups or not all(filled(lower[left : right + 1]) > 1 for left, right in groups):
            continue
        if at == header_at:
            body = SampledRows([tidy(row) for row in rows[at + 2 :][:SAMPLE_ROWS]])
            is_tall = any(low == at + 1 for _, _, low, _ in areas)
            if not is_tall and (any(map(is_value, lower)) or not body.misfits(lower)):
                continue
        elif (filled(upper) == 1 and not any(lower[: groups[0][0]])) or (at and filled(rows[at - 1]) > 1):
            # A title, or the last of several rows of notes.
            continue
        for left, right in groups:
            upper[left : right + 1] = [upper[left]] * len(upper[left : right + 1])
        return at + 1, [" ".join(filter(None, pair)) for pair in zip(upper, lower, strict=True)]
    return None

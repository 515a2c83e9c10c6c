"""Rejoins the broken records of a page, in which short rows and further headers are usual too."""

import csv
import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import count, pairwise, repeat

from pipelines.formats.pages.csv_records import Record, records, rejoined_records
from pipelines.formats.pages.grid import names_found


def mended_records(
    lines: Sequence[str],
    start: int,
    separator: str,
    header: list[str],
    fields: Sequence[str],
    *,
    padded: bool,
) -> tuple[list[Record], bool]:
    """Return the records from `start` on, and whether any was put together from several lines."""
    plain = _of_single_lines(lines, start, separator, padded) or list(
        records(lines, start, separator, padded=padded)
    )
    is_whole = separator == " " or not any(0 < len(cells) < len(header) for _, cells, _ in plain)
    if is_whole or not any(_may_go_on(above, below, header) for above, below in pairwise(plain)):
        return plain, False
    # The rows under a narrower header further down are whole.
    heads, names = [(start, header)], set(header)
    for line, cells, _ in plain:
        if len(cells) != len(heads[-1][1]) and not names.isdisjoint(cells) and names_found(cells, fields) > 1:
            heads.append((line - 1, cells))
    body: list[Record] = []
    for (first, heading), (end, _) in pairwise([*heads, (len(lines), header)]):
        block, _ = rejoined_records(lines[first:end], 0, separator, heading, padded=padded)
        body += [(first + line, cells, problem) for line, cells, problem in block]
    starts = [line for line, _, _ in plain]
    places = [*(bisect_left(starts, line) for line, _, _ in body), len(plain)]
    found, is_mended = list[Record](), False
    for record, (at, stop) in zip(body, pairwise(places), strict=True):
        pieces = [piece for piece in plain[at:stop] if piece[1]]
        is_apart = bool(pieces[1:]) and all(_begin_alike(a[1], b[1]) for a, b in pairwise(pieces))
        found += pieces if is_apart else [record]
        is_mended = is_mended or (bool(pieces[1:]) and not is_apart and not record[2])
    return found, is_mended


def _of_single_lines(lines: Sequence[str], start: int, separator: str, padded: bool) -> list[Record] | None:
    """Most pages have a well-formed record on each line, and the csv module cuts those twice as fast."""
    rest = lines[start:]
    if separator == " ":
        rest = [line.replace("\t", " ").strip(" \r\n") for line in rest]
    try:
        rows = list(csv.reader(rest, delimiter=separator, skipinitialspace=padded, strict=True))
    except csv.Error:
        return None
    if padded:
        rows = [[cell.strip(" ") for cell in cells] for cells in rows]
    return list(zip(count(start + 1), rows, repeat(None))) if len(rows) == len(rest) else None


def _may_go_on(above: Record, below: Record, header: list[str]) -> bool:
    shorter = min(len(above[1]) or len(header), len(below[1]) or len(header))
    return shorter < len(header) and not _begin_alike(above[1], below[1])


def _begin_alike(first: list[str], second: list[str]) -> bool:
    """Two lines that each start with a time, a number or an id of one form are two readings."""
    if len(first) < 2 or len(second) < 2:
        return False
    form, other = (re.sub(r"\d+", "9", cells[0].strip(" -")) for cells in (first, second))
    return "9" in form and form == other

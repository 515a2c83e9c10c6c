"""How many cells a whole record has, even where most records are broken."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pipelines.formats.pages.csv_cutting import Cells
from pipelines.formats.readers.text.delimited.looks import UNKNOWN, kind_of

_ENOUGH_ROWS = 200


def runs(lengths: Sequence[int], length: int) -> Iterator[range]:
    """Yield the runs of lines that add up to a record, taking each as soon as it does."""
    start, seps = 0, 0
    for at, cells in enumerate(lengths):
        seps += cells - 1
        while start <= at and (seps >= length or (lengths[start] == 1 < length)):
            seps -= lengths[start] - 1
            start += 1
        if seps == length - 1 and start <= at:
            yield range(start, at + 1)
            start, seps = at + 1, 0


def covered(lengths: Sequence[int], length: int) -> int:
    return sum(map(len, runs(lengths, length)))


def are_broken_at_random(lengths: Sequence[int], length: int) -> bool:
    """Short rows of many lengths do not, by chance, nearly all add up to records."""
    pieces = [cells for cells in lengths if 1 < cells < length]
    return len(pieces) >= 16 and len(set(pieces)) > 2 and covered(pieces, length) > 0.9 * len(pieces)


def usual_length(rows: Sequence[Cells]) -> int:
    """`rows` are not blank. Lone cells count only if there is nothing else."""
    rows = [row for row in rows if len(row) > 1]
    lengths = [len(row) for row in rows]
    if len(counts := Counter(reversed(lengths))) < 2:
        return max(counts, default=1)
    usual = counts.most_common(1)[0][0]
    sums = Counter(a + b - 1 for a, b in pairwise(lengths))
    # A length that no line has is believed only if the lines are of many lengths.
    rivals = [length for length, _ in sums.most_common(3) if length in counts or len(counts) > 3]
    rivals += [length for length, _ in counts.most_common(4)] + [max(counts)]
    best, most = usual, covered(lengths, usual)
    for length in sorted({length for length in rivals if length > usual}):
        found = list(runs(lengths, length))
        count = sum(map(len, found))
        if count > most and count >= 0.8 * len(rows) and _are_pieces(rows, found):
            best, most = length, count
    return best


def _are_pieces(rows: Sequence[Cells], found: list[range]) -> bool:
    """Short rows begin alike, and the pieces of a record do not."""
    pairs = [(rows[run[0]], rows[run[1]]) for run in found if len(run) > 1][:100]
    unlike = sum(
        len(first) != len(second)
        or any(a and b and kind_of(a) != kind_of(b) for a, b in zip(first, second, strict=True))
        for first, second in pairs
    )
    return 2 * unlike > len(pairs)


def glued(pieces: Sequence[Cells], junction: str | None) -> Cells:
    """Join pieces, with `junction` in place of each cell that was broken."""
    cells = list(pieces[0])
    for piece in pieces[1:]:
        cells[-1:] = [junction, *piece[1:]]
    return cells


def sample_of(rows: Sequence[Cells], length: int) -> Sequence[Cells]:
    """Return rows to learn the columns from, less the cells that may not be whole. `rows` are not blank."""
    lengths = [len(row) for row in rows]
    if (whole := lengths.count(length)) == len(rows):
        return rows
    are_broken, sample = are_broken_at_random(lengths, length), []
    for run in runs(lengths, length):
        first, *others = pieces = rows[run.start : run.stop]
        if others and (whole > _ENOUGH_ROWS or (begin_alike(first, others[-1]) and not are_broken)):
            continue
        cells = glued(pieces, UNKNOWN)
        for edge, beside in ((0, run.start - 1), (-1, run.stop)):
            lone = rows[beside] if 0 <= beside < len(rows) else []
            if len(lone) == 1 and (kind_of(cells[edge]), kind_of(lone[0])) != ("reading", "text"):
                cells[edge] = UNKNOWN
        sample.append(cells)
    if len(sample) > 2:
        return sample
    # With few whole rows, short rows of readings show how a row begins.
    short = [row for row in rows if len(row) < length and begin_alike(rows[0], row)]
    return sample + [
        [*row, *[UNKNOWN] * (length - len(row))] for row in short if kind_of(row[-1]) == "reading"
    ]


def begin_alike(first: Cells, second: Cells) -> bool:
    return len(second) > 1 and all(
        kind_of(a) == kind_of(b) for a, b in zip(first, second, strict=False) if a and b
    )

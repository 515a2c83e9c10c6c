"""Fixed-width text, cut as a layout file says."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from pipelines.formats.readers.model import BadFile, Hints, unreadable

_HEADINGS = {
    "name": ("name", "column", "field", "variable", "columnname", "fieldname", "variablename"),
    "start": ("start", "from", "begin", "position", "pos", "offset", "startposition", "startpos"),
    "length": ("length", "width", "size", "len", "fieldlength"),
    "end": ("end", "to", "stop", "endposition", "endpos"),
}
# A Chinese or Japanese character takes two bytes in each of the older encodings.
_BYTE_CODECS = ("utf-8", "gb18030")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    # From 0, and without the end.
    spans: list[tuple[int, int]]
    # How the file's numbers were understood.
    reading: str


def read_layout(path: Path) -> Layout:
    try:
        return _layout(_columns(path))
    except BadFile as error:
        raise BadFile(f"its layout cannot be used. {error.at(path)}") from None


def _columns(path: Path) -> dict[str, list[tuple[int, str]]]:
    """Return the line and the text of each cell, by what its column means."""
    # A layout is a table like any other, and the way in imports this module.
    from pipelines.formats.readers.opening import open_file

    try:
        data = path.read_bytes()
    except OSError as error:
        raise unreadable(error) from None
    with open_file(data, Hints(), path.name) as (table, *_):
        spelt = {re.sub(r"[\W_]", "", name.lower()): name for name in table.columns}
        chosen = {
            key: next((spelt[one] for one in names if one in spelt), "") for key, names in _HEADINGS.items()
        }
        if not chosen["name"] or not (chosen["length"] or (chosen["start"] and chosen["end"])):
            raise BadFile("it needs the columns name, start, and length or end.")
        found: dict[str, list[tuple[int, str]]] = {key: [] for key, name in chosen.items() if name}
        for batch in table.batches():
            if batch.unfit:
                raise BadFile(f"{batch.unfit[0].reason}.", batch.unfit[0].line)
            for key, cells in found.items():
                cells += zip(
                    batch.lines, (str(cell or "").strip() for cell in batch.cells[chosen[key]]), strict=True
                )
    if not found["name"]:
        raise BadFile("it names no column.")
    return found


def _layout(columns: dict[str, list[tuple[int, str]]]) -> Layout:
    names = columns.pop("name")
    for key, cells in columns.items():
        for line, cell in cells:
            if not (cell.isdecimal() and len(cell) < 8):
                raise BadFile(f'the {key} "{cell[:20]}" is not a whole number below ten million.', line)
    numbers = {key: [int(cell) for _, cell in cells] for key, cells in columns.items()}
    starts = numbers.get("start") or [0, *accumulate(numbers["length"])][:-1]
    if (base := min(starts)) > 1:
        raise BadFile(f"its first start is {base}, which may count from 0 or from 1. Add a column at 0 or 1.")
    reading = f"counting from {base}"
    if not (lengths := numbers.get("length")):
        is_included = set(numbers["end"]).isdisjoint(starts) or any(map(int.__eq__, starts, numbers["end"]))
        lengths = [end - start + is_included for start, end in zip(starts, numbers["end"], strict=True)]
        reading += f", with each end {'included' if is_included else 'left out'}"
    for (line, name), length in zip(names, lengths, strict=True):
        if length < 1:
            raise BadFile(f'the column "{name}" has no length.', line)
    spans = [(start - base, start - base + length) for start, length in zip(starts, lengths, strict=True)]
    return Layout([name for _, name in names], spans, reading)


class FixedCutter:
    def __init__(self, layout: Layout, sample: list[str]) -> None:
        self._places = [slice(*span) for span in layout.spans]
        lines = [line for line in sample if line.strip()]
        self._length, times = Counter(map(len, lines)).most_common(1)[0] if lines else (0, 0)
        self._codec = None
        for codec in _BYTE_CODECS if times < len(lines) else ():
            length, equal = Counter(len(line.encode(codec)) for line in lines).most_common(1)[0]
            if equal > times and 10 * equal >= 9 * len(lines):
                self._codec, self._length, times = codec, length, equal
        # Where lines are padded to one length, one of another has lost or gained something.
        self._is_even = len(lines) > 4 and 10 * times >= 8 * len(lines)
        self._last_start = max(start for start, _ in layout.spans)
        ordered = sorted(layout.spans)
        reached = list(accumulate((end for _, end in ordered), max))
        gaps = [
            slice(end, start) for end, (start, _) in zip(reached, ordered[1:], strict=False) if end < start
        ]
        gaps.append(slice(reached[-1], None))
        # What the layout leaves out of many lines, it is meant to leave out.
        self.left_out = [
            gap
            for gap in gaps
            if 5 * sum(bool(self._measured(line)[gap].strip()) for line in lines)
            > max(len(lines), 5 * (len(lines) > 1))
        ]
        self._blank = [gap for gap in gaps if gap not in self.left_out]

    def _measured(self, line: str) -> str | bytes:
        return line.encode(self._codec) if self._codec and not line.isascii() else line

    def __call__(self, line: str) -> list[str] | None:
        text = self._measured(line)
        if any(text[gap].strip() for gap in self._blank):
            return None
        if (
            self._is_even
            and len(text) < self._length
            and (len(text) <= self._last_start or not line.isascii())
            and self._length > self._last_start
        ):
            return None
        if isinstance(text, str):
            return [text[place].strip() for place in self._places]
        try:
            return [text[place].decode(self._codec or "").strip() for place in self._places]
        except UnicodeDecodeError:
            return None

"""The files in which a person judges pairs of rows: doubtful pairs go out, and pins come back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path

import polars as pl

from pipelines.errors import GleaneryError, suggest
from pipelines.formats.pages.csv_records import records, split
from pipelines.formats.spreadsheets import restored, write_for_spreadsheet
from pipelines.local_files.outputs import Writer, write_whole
from pipelines.text import decode

_PIN_COLUMNS = ("a", "b", "pin")
_FIRST_COLUMNS = (*_PIN_COLUMNS, "chance", "merged")
_VERDICTS = ("same", "different")


@dataclass(frozen=True)
class Pin:
    a: str
    b: str
    same: bool
    # Where it was given, such as pins.csv:4.
    place: str


def read_pins(path: Path) -> list[Pin]:
    """Return the pinned pairs of a CSV with the columns `a`, `b` and `pin`. Blank pins are passed over."""
    pins = []
    for number, line in _lines_of(path).items():
        place, verdict = f"{path}:{number}", line["pin"].lower()
        if verdict and verdict not in _VERDICTS:
            raise GleaneryError(f'{place}: "{line["pin"]}" is not a pin. {suggest(verdict, _VERDICTS)}')
        if verdict and not (line["a"] and line["b"]):
            raise GleaneryError(f"{place}: a pin needs a row in both a and b.")
        if verdict:
            pins.append(Pin(line["a"], line["b"], verdict == "same", place))
    check_pins(pins)
    return pins


def check_pins(pins: Sequence[Pin]) -> None:
    """Raise if two rows are pinned as different and also, directly or through others, as the same."""
    joined: dict[str, list[tuple[str, Pin]]] = defaultdict(list)
    for pin in pins:
        if pin.same:
            joined[pin.a].append((pin.b, pin))
            joined[pin.b].append((pin.a, pin))
    groups: dict[str, dict[str, tuple[str, Pin] | None]] = {}
    for pin in pins:
        if pin.same:
            continue
        if pin.a == pin.b:
            raise GleaneryError(f"{pin.place}: {pin.a} cannot be different from itself.")
        if pin.a not in groups:
            group = _reached(pin.a, joined)
            groups |= dict.fromkeys(group, group)
        if pin.b in groups[pin.a]:
            steps, row, places = _reached(pin.b, joined), pin.a, []
            while step := steps[row]:
                row = step[0]
                places.append(step[1].place)
            raise GleaneryError(
                f"{pin.place}: {pin.a} and {pin.b} are pinned as different, "
                f"but are the same by {', '.join(places)}. Change one of these pins."
            )


def _reached(start: str, joined: dict[str, list[tuple[str, Pin]]]) -> dict[str, tuple[str, Pin] | None]:
    """Return each row that is the same as `start`, with the row and pin by which it was reached."""
    steps: dict[str, tuple[str, Pin] | None] = {start: None}
    rows = [start]
    for row in rows:
        for other, pin in joined[row]:
            if other not in steps:
                steps[other] = row, pin
                rows.append(other)
    return steps


def side_by_side(doubtful: pl.DataFrame, a: pl.DataFrame, b: pl.DataFrame) -> pl.DataFrame:
    """Return `doubtful` with COLUMN.a, COLUMN.b and COLUMN.score for `scores`. `a` and `b` are its rows."""
    scores = {column.name: column for column in doubtful["scores"].struct.unnest()}
    shown = []
    for left, right in zip(a, b, strict=True):
        shown += [left.alias(f"{left.name}.a"), right.alias(f"{left.name}.b")]
        shown += [scores[left.name].alias(f"{left.name}.score")] if left.name in scores else []
    return doubtful.drop("scores").hstack(shown)


def write_review(path: Path, pairs: pl.DataFrame, *, keep_unpinned: bool) -> None:
    """Write `pairs`, which has `a`, `b`, `chance` and `merged`, then what else to show (see `side_by_side`).

    The pinned lines of the existing file stay, or with `keep_unpinned` all its lines. No pair is repeated.
    """
    write_whole({path: review_writer(path, pairs, keep_unpinned=keep_unpinned)})


def review_writer(path: Path, pairs: pl.DataFrame, *, keep_unpinned: bool) -> Writer:
    """As `write_review`, for writing along with other files."""
    lines = _lines_of(path).values() if path.exists() else ()
    old = [line for line in lines if keep_unpinned or line["pin"]]
    listed = {frozenset((line["a"], line["b"])) for line in old}
    new = pl.DataFrame([column.cast(pl.String) for column in pairs])
    is_new = [frozenset(pair) not in listed for pair in zip(new["a"], new["b"], strict=True)]
    new = new.filter(pl.Series(is_new, dtype=pl.Boolean))
    # A column that the user added, for notes, stays with its lines.
    filled = (name for line in old for name, cell in line.items() if cell)
    columns = []
    for name in dict.fromkeys([*_FIRST_COLUMNS, *new.columns, *filled]):
        above = pl.Series(name, [line.get(name) or None for line in old], pl.String)
        columns.append(above.append(new[name]) if name in new else above.extend_constant(None, new.height))
    return partial(write_for_spreadsheet, pl.DataFrame(columns))


def _lines_of(path: Path) -> dict[int, dict[str, str]]:
    """Return the cells of each line, by its number."""
    try:
        lines = StringIO(decode(path.read_bytes()), newline="").readlines()
    except OSError as error:
        raise GleaneryError(f"{path} cannot be read: {error.strerror}.") from None
    if not any(line.strip() for line in lines):
        return {}
    start, separator = _header_of(path, lines)
    header, found = _names(lines[start], separator), {}
    for number, cells, problem in records(lines, start + 1, separator):
        if problem:
            raise GleaneryError(f"{path}:{number}: {problem}.")
        # Tables that were pasted together repeat their header.
        if any(cell.strip() for cell in cells) and _names(lines[number - 1], separator) != header:
            found[number] = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    for name in _PIN_COLUMNS:
        cells_read = restored(pl.Series([line[name].strip() for line in found.values()], dtype=pl.String))
        for line, cell in zip(found.values(), cells_read, strict=True):
            line[name] = cell
    return found


def _header_of(path: Path, lines: Sequence[str]) -> tuple[int, str]:
    for start, line in enumerate(lines[:20]):
        for separator in ",;\t|":
            header = _names(line, separator)
            if all(name in header for name in _PIN_COLUMNS):
                if twice := [name for name in _PIN_COLUMNS if header.count(name) > 1]:
                    raise GleaneryError(f'{path}:{start + 1}: there are two columns "{twice[0]}".')
                return start, separator
    raise GleaneryError(f"{path}:1: a file of pins needs a header with the columns a, b and pin.")


def _names(line: str, separator: str) -> list[str]:
    cells = [cell.strip() for cell in split(line, separator)]
    names = [cell.lower() if cell.lower() in _FIRST_COLUMNS else cell for cell in cells]
    return [name.removeprefix("'") or f"column {at}" for at, name in enumerate(names, 1)]

"""Whether a table holds readings, which fuzzy matching must not touch, and which columns only number rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import polars as pl

from cleaning.dedup.column_kinds import Kind, kind_of, name_words
from cleaning.dedup.records.distinct import as_text

_SAMPLE_ROWS = 3_000
_ID_NAME = r"(?:(?:row|rec|record|unique|entry) ?)?(?:id|uid|uuid|guid)|pk"
_PLACE_NAME = (
    r"|(?:row|line|rec|record)(?: ?(?:no|nr|num|number|index))?"
    r"|index|idx|no|nr|unnamed \d+|(?:index )?level 0|序号"
)
_NAMED_NUMBER = r"\w=-?\d+\.\d"
_ROW_ID = (
    r"(?i)^(?:\d+(?:\.0)?|[a-z]{1,2}[-_ ]?\d+|(?:row|rec|record|line|entry)[-_ ]?\d+(?:[-_][a-z\d]+)*"
    r"|[\da-f]{16,}|\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?)$"
)


def looks_like_readings(rows: pl.DataFrame) -> str | None:
    """Return why the rows look like readings, or None if they look like records or text."""
    named: dict[Kind | None, list[str]] = defaultdict(list)
    sample = list(_sample(rows))
    if len(sample) == 1 and _are_lines_of_numbers(sample[0][1]):
        return "lines of numbers"
    for name, cells in sample:
        is_row_id = _has_row_id_name(name) and _are_row_ids(cells)
        named["counter" if is_row_id else kind_of(name, cells, rows.height)].append(name)

    def count(*kinds: Kind) -> int:
        return sum(len(named[kind]) for kind in kinds)

    measured, prose, times = count("quantity", "number"), count("prose"), named["time"] + named["date"]
    if times:
        if prose:
            is_series = count("quantity") >= prose or measured >= 4 * prose
        else:
            # Where nothing names each row, prices, places and states that change with time are readings too.
            changing = count("attribute") or (count("time") and count("label"))
            is_series = bool(measured or (changing and not count("code")))
        what = "measurements" if measured or count("attribute") else "states"
        return f'a time in "{times[0]}", with {what}' if is_series else None
    if prose or not measured or measured + count("counter") <= count("label", "code"):
        return None
    return (
        f'a counter in "{named["counter"][0]}", with measurements'
        if named["counter"]
        else "mostly measurements"
    )


def row_id_columns(rows: pl.DataFrame) -> list[str]:
    """Return the columns that plainly only number the rows. `sensor_id` and `sensor-0001` name things."""
    named = [column for column in rows if _has_row_id_name(column.name)]
    return [column.name for column in named if len(column) and _are_row_ids(_text_of(column))]


def is_lasting_id(name: str) -> bool:
    """Tell a row id that stays with its row from one that gives its place, which the next export changes."""
    return bool(re.fullmatch(_ID_NAME, name_words(name)))


def is_time_column(column: pl.Series) -> bool:
    return any(kind_of(*sample, len(column)) in ("time", "date") for sample in _sample(column.to_frame()))


def _are_lines_of_numbers(cells: pl.Series) -> bool:
    """Tell a logger's file that was read as one text on each line."""
    lines = cells.drop_nulls()
    numbers, words = lines.str.count_matches(r"\d+(?:\.\d+)?"), lines.str.count_matches(r"\p{Han}|[\p{L}_]+")
    is_numbers = ((numbers >= 2) & (numbers > words)) | lines.str.contains(_NAMED_NUMBER)
    return is_numbers.sum() > 0.8 * len(lines)


def _has_row_id_name(name: str) -> bool:
    return is_lasting_id(name) or bool(re.fullmatch(_PLACE_NAME, name_words(name)))


def _are_row_ids(cells: pl.Series) -> bool:
    ids = cells.str.strip_chars()
    ids = ids.filter(ids.str.contains(_ROW_ID))
    # A line of units or totals, or a header that came again, does not change what the column is.
    strays = min(len(cells) / 5, 3 + len(cells) / 100)
    return len(cells) - len(ids) <= strays and ids.n_unique() == len(ids)


def _text_of(column: pl.Series) -> pl.Series:
    return as_text(column.alias("cells").to_frame()).to_series()


def _sample(rows: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
    """Yield each column as text. The sample is drawn by content, so that the order of rows does not enter."""
    columns = list(_flat(rows))
    plain = {str(at): cells for at, (_, cells) in enumerate(columns) if cells.dtype != pl.Object}
    chosen = pl.int_range(min(rows.height, _SAMPLE_ROWS), eager=True)
    if plain and rows.height > _SAMPLE_ROWS:
        hashes = pl.DataFrame(plain).hash_rows().to_frame("hash").with_row_index()
        chosen = hashes.bottom_k(_SAMPLE_ROWS, by="hash")["index"]
    for name, cells in columns:
        yield name, _text_of(cells.gather(chosen))


def _flat(columns: Iterable[pl.Series]) -> Iterator[tuple[str, pl.Series]]:
    for column in columns:
        cells = column.alias("cells")
        if cells.dtype == pl.Struct:
            yield from _flat(cells.struct.unnest())
        else:
            yield column.name, cells

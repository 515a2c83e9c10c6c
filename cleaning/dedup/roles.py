"""Whether a table holds readings, which fuzzy matching must not touch, and which columns only number rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from cleaning.dedup.column_kinds import Kind, is_bookkeeping, is_moment, kind_of, name_words
from cleaning.dedup.records.distinct import as_text

_SAMPLE_ROWS = 3_000
_COLUMNS_AT_EACH_END = 60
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
    columns = list(_flat(rows))
    # The names and times of a very wide table are at its ends.
    del columns[_COLUMNS_AT_EACH_END:-_COLUMNS_AT_EACH_END]
    sample = _without_stray_lines(_sample([cells for _, cells in columns]))
    if len(sample) == 1 and _are_lines_of_numbers(sample[0]):
        return "lines of numbers"
    kinds = _Kinds()
    for (name, column), cells in zip(columns, sample, strict=True):
        is_row_id = _has_row_id_name(name) and _are_row_ids(cells)
        kinds.columns["counter" if is_row_id else kind_of(name, cells, rows.height)].append(
            column.alias(name)
        )
    if times := kinds.of("time", "date"):
        what = "measurements" if kinds.of("quantity", "number", "attribute") else "states"
        return f'a time in "{times[0].name}", with {what}' if _is_time_series(kinds) else None
    if not _are_measurements(kinds):
        return None
    counters = kinds.of("counter")
    return f'a counter in "{counters[0].name}", with measurements' if counters else "mostly measurements"


class _Kinds:
    def __init__(self) -> None:
        self.columns: dict[Kind | None, list[pl.Series]] = defaultdict(list)

    def of(self, *kinds: Kind) -> list[pl.Series]:
        return [column for kind in kinds for column in self.columns[kind]]

    def count(self, *kinds: Kind) -> int:
        return len(self.of(*kinds))


def _is_time_series(kinds: _Kinds) -> bool:
    count, times = kinds.count, kinds.of("time", "date")
    texts, codes = kinds.of("title", "prose"), kinds.of("code")
    measured, numbers = count("quantity", "number"), count("quantity", "number", "attribute")
    has_clock = not all(is_bookkeeping(time.name) for time in kinds.of("time"))
    has_axis = not all(is_bookkeeping(time.name) for time in times)

    def recur(names: list[pl.Series]) -> bool:
        """A name that comes back at many times is that of a series. Copies of a record differ in name."""
        least = 2 if count("quantity") else 5 if measured else 20
        is_timed = has_axis or count("time")
        return bool(numbers and is_timed) and _different(names + times) >= least * _different(names)

    if texts:
        if count("title"):
            # A song has an energy and a release date, and a lamp has a power and was created at some time.
            return (has_clock and count("quantity") >= len(texts)) or recur(texts)
        return count("quantity") >= len(texts) or measured >= 4 * len(texts) or recur(texts)
    # Where nothing names each row, prices, places and states that change with time are readings too.
    changing = numbers or (count("time") and count("label", "counter"))
    if not codes or has_clock:
        return bool(changing)
    return bool(count("quantity") or (measured and has_axis)) or recur(codes)


def _are_measurements(kinds: _Kinds) -> bool:
    count = kinds.count
    if count("title", "prose"):
        return False
    measured, names = count("quantity", "number"), count("label", "code")
    if measured and measured + count("counter") + bool(count("quantity")) > names:
        return True
    # With no name or code, rows that are close are no more than close.
    return not count("code") and measured + count("attribute") > names


def _different(columns: Sequence[pl.Series]) -> int:
    return (
        pl.DataFrame({str(at): _hashable(cells) for at, cells in enumerate(columns)}).hash_rows().n_unique()
    )


def row_id_columns(rows: pl.DataFrame) -> list[str]:
    """Return the columns that plainly only number the rows. `sensor_id` and `sensor-0001` name things."""
    named = [column for column in rows if _has_row_id_name(column.name)]
    return [column.name for column in named if len(column) and _are_row_ids(_text_of(column))]


def is_lasting_id(name: str) -> bool:
    """Tell a row id that stays with its row from one that gives its place, which the next export changes."""
    return bool(re.fullmatch(_ID_NAME, name_words(name)))


def is_time_column(column: pl.Series) -> bool:
    kinds = (kind_of(name, _sample([cells])[0], len(cells)) for name, cells in _flat([column]))
    return any(kind in ("time", "date") for kind in kinds)


def _are_lines_of_numbers(cells: pl.Series) -> bool:
    """Tell a logger's file that was read as one text on each line."""
    lines = cells.drop_nulls()
    numbers, words = lines.str.count_matches(r"\d+(?:\.\d+)?"), lines.str.count_matches(r"\p{Han}|[\p{L}_]+")
    is_row = (numbers >= 2) & (numbers > words) & lines.str.contains(r"[\s,;|]")
    is_numbers = is_row | lines.str.contains(_NAMED_NUMBER)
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


def _hashable(column: pl.Series) -> pl.Series:
    return _text_of(column) if column.dtype == pl.Object else column


def _sample(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Return some rows as text. They are drawn by content, so that the order of rows does not enter."""
    rows = pl.DataFrame({str(at): _hashable(cells) for at, cells in enumerate(columns)})
    if rows.height > _SAMPLE_ROWS:
        # Each once, or a row that comes thousands of times could be the whole sample.
        hashes = rows.hash_rows().to_frame("hash").with_row_index().bottom_k(20 * _SAMPLE_ROWS, by="hash")
        rows = rows[hashes.unique("hash").bottom_k(_SAMPLE_ROWS, by="hash")["index"]]
    return as_text(rows).get_columns()


def _without_stray_lines(sample: list[pl.Series]) -> list[pl.Series]:
    """Leave out blank rows, and those with words for a time: units, totals, or the header once more."""
    if not sample:
        return sample
    is_stray = pl.DataFrame(sample).select(pl.all_horizontal(pl.all().is_null())).to_series()
    for cells in sample:
        if 2 * (moments := is_moment(cells)).sum() >= len(cells):
            is_stray |= ~moments.fill_null(True)
            break
    return [cells.filter(~is_stray) for cells in sample]


def _flat(columns: Iterable[pl.Series]) -> Iterator[tuple[str, pl.Series]]:
    for column in columns:
        cells = column.alias("cells")
        if cells.dtype == pl.Struct:
            yield from _flat(cells.struct.unnest())
        else:
            yield column.name, cells

"""The formats that a column of times may have, worked out from the shape of its cells."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from cleaning.cells import clean_column
from cleaning.columns import ColumnSpec
from cleaning.fixes import fix_chain, regex_fix
from cleaning.time_formats import DAY_NUMBER_OF_1970, check_format, read_wall_times
from pipelines.drafting.looks import MONTH, names_time, words

_CLOCK = re.compile(
    r"(?i)(?<![\d.:+-])\d\d?(?P<mark>[:h]|(?<=[ T_]\d)\.|(?<=[ T_]\d\d)\.)\d\d"
    r"(?P<seconds>[:.]\d\d(?P<fraction>[.,:]\d+)?)?(?P<half> ?[ap]m\b)?"
)
_ZONE = re.compile(
    r"(?<=[MSfp])(?P<gap> ?)(?P<zone>(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|\(?(?!%)[A-Z]{1,5}\b\)?)"
)
# Other ways to write AM and PM. Passed over as mere text, they would put the afternoon into the morning.
_HALF_DAYS = (
    (r"(?i)(:\d\d) ?([ap])(?:\.|\.m\.?)?$", "$1 ${2}m"),
    (r"(?:上午|午前|오전) ?(.+)$", "$1 AM"),
    (r"(?:下午|午後|오후) ?(.+)$", "$1 PM"),
)
_MERE_TEXT = re.compile(r"%.|\b(?:at|de|um|Uhr|hrs?)\b|[TZh年月日년월일]")
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_EPOCH_UNITS = {"epoch_s": 1.0, "epoch_ms": 1e3, "epoch_us": 1e6, "epoch_ns": 1e9}
# 1990. Smaller numbers are far more often durations and counts.
_EARLIEST_EPOCH = 631_152_000
_YEAR_SECONDS = 31_557_600


@dataclass(frozen=True)
class TimePattern:
    format: str
    # dmy, mdy or ymd, if the same text could have another order.
    order: str | None = None
    # Regexes and their replacements, for cells that leave a part out.
    repairs: tuple[tuple[str, str], ...] = ()

    def read(self, cells: pl.Series) -> pl.DataFrame:
        spec = ColumnSpec("", fixes=fix_chain([regex_fix(*repair) for repair in self.repairs]))
        return read_wall_times(clean_column(cells, spec).values, self.format)


def patterns_for(cells: pl.Series, *, may_be_number: bool) -> list[TimePattern]:
    """`cells` are trimmed and distinct. The patterns are not yet tried."""
    if cells.str.contains(r"^\d+(?:\.\d*)?(?:[eE]\+?\d+)?$").sum() > len(cells) / 2:
        return _of_numbers(cells) if may_be_number else []
    found = [TimePattern("iso")]
    halves = tuple(repair for repair in _HALF_DAYS if cells.str.contains(repair[0]).any())
    for repair in halves:
        cells = regex_fix(*repair).apply(cells)
    if cells.str.contains(r"^\d{4}-.*/\d{4}-").any():
        found.append(TimePattern("interval_start"))
    spread = cells.gather_every(max(len(cells) // 200, 1))
    shapes = Counter(shape for cell in spread if len(cell) < 70 and (shape := _shape(cell)))
    for shape in sorted((shape for shape, _ in shapes.most_common(4)), key=len, reverse=True):
        repairs = (*halves, *_repairs(shape, set(shapes)))
        found += [TimePattern(text, order, repairs) for order, text in _orders(shape) if _is_valid(text)]
    return found


def day_numbers(cells: pl.Series, label: str) -> list[TimePattern]:
    """Seconds since midnight can be as large, but are not called a date and have no long fractions."""
    seconds = (cells.cast(pl.Float64, strict=False) - DAY_NUMBER_OF_1970) * 86_400
    fits = seconds.is_between(_EARLIEST_EPOCH, _latest_epoch()).sum() > len(cells) / 2
    has_fractions = names_time(label) and cells.str.contains(r"\.\d{8}").any()
    is_date = not {"date", "datetime", "datum"}.isdisjoint(words(label)) or has_fractions
    return [TimePattern("excel")] if fits and is_date else []


def _latest_epoch() -> float:
    return datetime.now(UTC).timestamp() + 2 * _YEAR_SECONDS


def _of_numbers(cells: pl.Series) -> list[TimePattern]:
    digits = cells.str.len_chars().mode()[0]
    if digits in _COMPACT and cells.str.contains(r"^(?:19|20)\d+$").sum() > len(cells) / 2:
        compact = TimePattern(_COMPACT[digits])
        if compact.read(cells)["wall"].count() > len(cells) * 0.9:
            return [compact]
    numbers, latest = cells.cast(pl.Float64, strict=False), _latest_epoch()
    counts = {
        u: (numbers / size).is_between(_EARLIEST_EPOCH, latest).sum() for u, size in _EPOCH_UNITS.items()
    }
    units = [unit for unit, count in counts.items() if count]
    return [TimePattern("epoch" if units[1:] else units[0])] if sum(counts.values()) > len(cells) / 2 else []


def _shape(cell: str) -> str | None:
    """Return a pattern with # for each number of the date that is not a year of four digits."""
    shape = cell.replace("%", "%%")
    if clocks := list(_CLOCK.finditer(shape)):
        clock = next((clock for clock in clocks if ":" in clock[0]), clocks[-1])
        shape = shape[: clock.start()] + _clock_pattern(clock) + shape[clock.end() :]
        shape = _ZONE.sub(
            lambda zone: zone["gap"] + ("%Z" if zone["zone"][-1] > "9" else "%z"), shape, count=1
        )
    shape = re.sub(rf"(?i)(?<![a-z%]){_WEEKDAY}", lambda name: "%a" if len(name[0]) == 3 else "%A", shape)
    shape = re.sub(rf"(?i)(?<![a-z%]){MONTH}", "%B", shape)
    shape = re.sub(r"(?<!\d)(?:19|20)\d{6}(?!\d)", "%Y%m%d", shape)
    shape = re.sub(r"(?<=%d[ T_-])(?:\d{6}|\d{4})$", lambda c: "%H%M%S"[: len(c[0])], shape)
    shape = re.sub(r"(?<!\d)\d\d?(?!\d)", "#", re.sub(r"(?<!\d)[12]\d{3}(?!\d)", "%Y", shape))
    return None if re.search(r"[^\W_]", _MERE_TEXT.sub("", shape)) else " ".join(shape.split())


def _clock_pattern(clock: re.Match[str]) -> str:
    seconds = f"{clock['seconds'][0]}%S" if clock["seconds"] else ""
    fraction = f"{clock['fraction'][0]}%f" if clock["fraction"] else ""
    half = clock["half"][:-2] + "%p" if clock["half"] else ""
    return f"{'%I' if half else '%H'}{clock['mark']}%M{seconds}{fraction}{half}"


def _orders(shape: str) -> list[tuple[str | None, str]]:
    has_year, has_month = "%Y" in shape, "%B" in shape
    ways: dict[str | None, str]
    if has_year and (has_month or shape.find("%Y") < shape.find("#")):
        ways = {None: "d" if has_month else "md"}
    elif has_year:
        ways = {"dmy": "dm", "mdy": "md"} if "#" in shape else {None: ""}
    else:
        ways = {"dmy": "dy", "ymd": "yd"} if has_month else {"dmy": "dmy", "mdy": "mdy", "ymd": "ymd"}
    between = shape.split("#")
    return [
        (order, between[0] + "".join(f"%{part}{text}" for part, text in zip(parts, between[1:], strict=True)))
        for order, parts in ways.items()
        if len(parts) == len(between) - 1
    ]


def _repairs(shape: str, shapes: set[str]) -> tuple[tuple[str, str], ...]:
    """Spreadsheets leave out seconds that are 0, and the whole clock at midnight."""
    repairs = []
    date, _, clock = shape.partition(" %H")
    if clock in (":%M", ":%M:%S") and date in shapes:
        repairs.append(("^([^:]+)$", "$1 00:00" + ":00" * ("%S" in clock)))
    if ":%S" in shape and shape.replace(":%S", "") in shapes:
        repairs.append((r"^([^:]+:\d\d)([^:]*)$", "$1:00$2"))
    return tuple(repairs)


def _is_valid(time_format: str) -> bool:
    try:
        check_format(time_format)
    except ValueError:
        return False
    return True

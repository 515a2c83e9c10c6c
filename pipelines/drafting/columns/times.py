"""Which fields hold times, in which format, and in which zone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import polars as pl

from cleaning.time_formats import EPOCH_FORMATS
from cleaning.zones import zone_in_data
from pipelines.drafting import looks
from pipelines.drafting.candidates.model import Field
from pipelines.drafting.cells import Cells, filled
from pipelines.drafting.columns.time_patterns import TimePattern, day_numbers, patterns_for
from pipelines.drafting.columns.zones import zone_named_in
from pipelines.drafting.questions import DATE_ORDERS, Answers, Question
from pipelines.errors import GleaneryError
from pipelines.formats.base import excerpt

_LEAST_SHARE = 0.6
_PARTS = {
    "%Y": "year yr yyyy yy jahr",
    "%m": "month mo mon mm monat",
    "%d": "day dy dd tag",
    "%j": "doy jday yday julian",
    "%H": "hour hr hh stunde",
    "%M": "minute min mn mi mm",
    "%S": "second sec ss",
}
# When something was done with a reading, and not when it was taken.
_OTHER_MOMENTS = looks.word_set(
    "received updated modified ingested inserted uploaded published generated server sunrise sunset "
    "expires installed end to until max min"
)


@dataclass(frozen=True)
class Times:
    fields: tuple[Field, ...]
    # Trimmed and distinct.
    cells: pl.Series
    # Those that the cells leave open. They differ in the order of day, month and year.
    patterns: list[TimePattern]

    @property
    def label(self) -> str:
        return " ".join(filter(None, (text for field in self.fields for text in (field.label, field.unit))))

    def rank(self, *, is_in_all_rows: bool) -> tuple[Any, ...]:
        read = self.patterns[0].read(self.cells.head(200))
        has_clock = (read["wall"].dt.truncate("1d") != read["wall"]).any()
        is_other = not _OTHER_MOMENTS.isdisjoint(looks.words(self.label))
        has_zone = read["zone"].count() > 0 or zone_named_in(self.label) is not None
        height = min(field.height for field in self.fields)
        # Rows that lack the time are rejected, which is still better than giving them their station's.
        is_own = not height and (has_clock or not is_other)
        return is_own, is_in_all_rows, not is_other, -height, has_clock, has_zone, len(self.cells)


def times_in(fields: Sequence[Field], cells: Cells) -> list[Times]:
    """Return them with the likeliest time axis first."""
    plain = [field for field in fields if not field.is_nested]
    single = [times for field in plain if (times := times_of((field,), cells.of(field)))]
    found = [*_from_parts(plain, cells), *_with_clocks(single, plain, cells)]
    taken = {field.path for times in found for field in times.fields}
    found += [times for times in single if times.fields[0].path not in taken]
    counts = {id(times): len(filled(cells.joined(times.fields))) for times in found}
    most = max(counts.values(), default=0)
    return sorted(
        found, key=lambda times: times.rank(is_in_all_rows=counts[id(times)] >= 0.9 * most), reverse=True
    )


def times_of(
    fields: tuple[Field, ...], text: pl.Series, patterns: Sequence[TimePattern] = ()
) -> Times | None:
    cells, field = filled(text).unique(maintain_order=True), fields[0]
    may_be_number = looks.names_time(field.label) or (field.is_unnamed and _rises_or_falls(cells))
    if cells.is_empty() or not cells.head(200).str.contains(r"\d{5}|\d\D+\d+\D+\d|\d\D+\d{4}").any():
        return None
    patterns = patterns or patterns_for(cells, may_be_number=may_be_number) or day_numbers(cells, field.label)
    walls = {pattern: pattern.read(cells)["wall"] for pattern in patterns}
    most = max((wall.count() for wall in walls.values()), default=0)
    if most < _LEAST_SHARE * len(cells):
        return None
    best = next(pattern for pattern, wall in walls.items() if wall.count() == most)
    by_order = {best.order: best}
    for pattern, wall in walls.items() if best.order else ():
        # An order that reads a cell which the best cannot read is not disproved by failing at others.
        is_rival = wall.count() == most or (wall.is_not_null() & walls[best].is_null()).any()
        if pattern.order and is_rival and len(pattern.format) == len(best.format):
            by_order.setdefault(pattern.order, pattern)
    return Times(fields, cells, _plausible(list(by_order.values()), walls))


def _rises_or_falls(cells: pl.Series) -> bool:
    steps = cells.cast(pl.Float64, strict=False).diff().drop_nulls()
    return max((steps > 0).sum(), (steps < 0).sum()) >= 0.6 * len(steps)


def _plausible(patterns: list[TimePattern], walls: dict[TimePattern, pl.Series]) -> list[TimePattern]:
    """With years of two digits, leave out an order in which the year changes as days do, or lies ahead."""
    years = {pattern: walls[pattern].dt.year().drop_nulls().unique() for pattern in patterns}
    past = [p for p in patterns if (years[p] <= datetime.now(UTC).year + 1).all()] or patterns
    fewest = min(len(years[pattern]) for pattern in past)
    return [pattern for pattern in past if len(years[pattern]) == fewest]


def _with_clocks(dates: list[Times], fields: Sequence[Field], cells: Cells) -> Iterator[Times]:
    clocks = [field for field in fields if _clock_kind(field, cells)]
    for date in dates:
        if not clocks or date.cells.str.contains(r":\d\d|^\d{9}").any() or date.patterns[0].format == "excel":
            continue
        at = fields.index(date.fields[0])
        clock = min(clocks, key=lambda field: abs(fields.index(field) - at - 0.6))
        both, kind = (date.fields[0], clock), _clock_kind(clock, cells)
        patterns = [
            replace(p, format=f"{'%Y-%m-%d' if p.format == 'iso' else p.format} {kind}")
            for p in date.patterns
        ]
        if times := times_of(both, cells.joined(both), () if kind == "as written" else patterns):
            clocks.remove(clock)
            yield times


def _clock_kind(field: Field, cells: Cells) -> str | None:
    text, said = filled(cells.of(field)), looks.words(field.label)
    is_named = not {"time", "hour", "hr", "hhmm", "zeit", "uhrzeit", "hora", "heure"}.isdisjoint(said)
    clock = r"^\d\d?[:.h]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?" if is_named else r"^\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
    if text.str.contains(clock + r"(?: ?[A-Za-z.]{1,5}| ?[+-][\d:]+)*$").sum() > len(text) / 2:
        return "as written"
    if not is_named or text.is_empty() or not text.str.contains(r"^\d{1,6}$").all():
        return None
    is_hour = said[0] in ("hour", "hr") and (text.cast(pl.Int64) <= 24).all()
    return "%H" if is_hour else "%H%M%S" if (text.str.len_chars() > 4).any() else "%H%M"


def _from_parts(fields: Sequence[Field], cells: Cells) -> Iterator[Times]:
    parts: dict[str, Field] = {}
    for field in fields:
        name = "".join(looks.words(field.labels[-1])[:1]) if len(field.labels[-1]) < 14 else ""
        name = "doy" if looks.words(field.labels[-1]) == ["day", "of", "year"] else name
        fitting = (part for part, names in _PARTS.items() if name in names.split() and part not in parts)
        if (part := next(fitting, None)) and filled(cells.of(field)).str.contains(r"^\d{1,4}$").all():
            parts[part] = field
    order = ["%Y", "%m", "%d"] if parts.keys() >= {"%m", "%d"} else ["%Y", "%j"]
    if not parts.keys() >= set(order):
        return
    for part in ("%H", "%M", "%S"):
        if part not in parts:
            break
        order.append(part)
    used, text = [parts[part] for part in order], " ".join(order)
    clocks = (field for field in fields if field not in used and _clock_kind(field, cells))
    if "%H" not in order and (clock := next(clocks, None)):
        kind = _clock_kind(clock, cells)
        used, text = [*used, clock], f"{text} {'%H:%M' if kind == 'as written' else kind}"
    ways = [text, text.replace("%Y", "%y"), text.replace("%H", "%H%M"), text.replace("%H:%M", "%H:%M:%S")]
    is_short = filled(cells.of(used[0])).str.len_chars().max() == 2
    ways = [way for way in ways if way.count("%M") < 2]
    if times := times_of(tuple(used), cells.joined(used), [TimePattern(way) for way in ways[is_short:]]):
        yield times


def is_settled(times: Times, zone: str | None, answers: Answers) -> bool:
    """Tell whether it can be read without a further question."""
    has_order = len(times.patterns) == 1 or answers.given.get("--date-order") in {
        p.order for p in times.patterns
    }
    if not has_order or zone or zone_named_in(times.label) or "--zone" in answers.given:
        return has_order
    return all(name and zone_in_data(name, {}) is not None for name in _zones_in(times, times.patterns[0]))


def _zones_in(times: Times, pattern: TimePattern) -> set[str | None]:
    return set(pattern.read(times.cells).drop_nulls("wall")["zone"].unique())


def time_keys(times: Times, zone: str | None, answers: Answers) -> tuple[dict[str, Any], list[str]]:
    """Return a time column's keys, and what they assume. The sample names `zone` elsewhere."""
    pattern, example = _one_pattern(times, answers), f'"{excerpt(times.cells[0], 40)}"'
    keys: dict[str, Any] = {"type": "time"} | ({} if pattern.format == "iso" else {"format": pattern.format})
    notes = []
    if pattern.order:
        cause = "as you said" if times.patterns[1:] else "as only that order fits all rows"
        notes.append(f"Dates like {example} are {DATE_ORDERS[pattern.order]}, {cause}.")
    if pattern.repairs:
        keys["fix"] = [{"pattern": old, "to": new} for old, new in pattern.repairs]
    if pattern.format in EPOCH_FORMATS:
        # A device without a clock counts from 0, which would be 1970.
        keys["range"] = ["1990-01-01", None]
        notes.append(f"By their size, numbers like {example} are times since 1970 ({pattern.format}).")
    if pattern.format == "excel":
        notes.append(f"Numbers like {example} are a spreadsheet's days since 1900.")
    zones = _zones_in(times, pattern)
    if None in zones:
        named = zone_named_in(times.label) or zone
        keys["zone"] = named or answers.to(Question("--zone", f"Times like {example} name no zone."))
        cause = "as the data says" if named else "as you said"
        notes.append(f"Times like {example} are in the zone {keys['zone']}, {cause}.")
    if unknown := sorted(name for name in zones if name and zone_in_data(name, {}) is None):
        meant = answers.to(
            Question("--zone", f'The zone "{unknown[0]}" has several meanings, or is unknown.')
        )
        keys["zones"] = dict.fromkeys(unknown, meant)
    return keys, notes


def _one_pattern(times: Times, answers: Answers) -> TimePattern:
    by_order = {pattern.order: pattern for pattern in times.patterns if pattern.order}
    said, example = answers.given.get("--date-order"), excerpt(times.cells[0], 40)
    if said and by_order and said not in by_order:
        fitting = " or ".join(by_order)
        raise GleaneryError(f'--date-order {said} does not fit the dates in "{times.label}". {fitting} does.')
    if len(by_order) < 2:
        answers.used |= {"--date-order"} if by_order else set()
        return times.patterns[0]
    written = re.search(r"(?i)(dd|mm|yy)(?:yy)?\W(dd|mm)\W(dd|yy)", times.label)
    if written and not said and (order := "".join(part[0] for part in written.groups()).lower()) in by_order:
        return by_order[order]
    ways = " or ".join(DATE_ORDERS[order] for order in by_order)
    return by_order[
        answers.to(Question("--date-order", f'Dates like "{example}" may be {ways}.', (*by_order,)))
    ]

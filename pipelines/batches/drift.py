"""Drift: a page that no longer fits its source file. Its rows must not overwrite good ones."""

from collections.abc import Mapping, Set

import polars as pl

from cleaning.cells import CleanColumn
from cleaning.columns import Flag
from cleaning.fixes import may_be_grouped
from cleaning.time_formats import formats_that_fit, read_wall_times
from pipelines.batches.stack import Stack
from pipelines.errors import suggest
from pipelines.formats.base import excerpt
from pipelines.pages.page import TextRows
from pipelines.source.model import Source
from pipelines.source.templates import params_in

UNREAD = (Flag.UNREADABLE.value, Flag.NO_ZONE.value, Flag.UNKNOWN_ZONE.value)
# Below these sizes, bad rows can be chance.
_LEAST_FOR_ALL = 3
_LEAST_FOR_MOST = 5


def drift_of(
    source: Source, stack: Stack, columns: Mapping[str, CleanColumn], known_fields: set[str]
) -> dict[int, str]:
    """Return the cause by page. The first page that has every column fills `known_fields`."""
    drift: dict[int, str] = {}
    for page, rows in stack.filled.items():
        if cause := shape_drift(rows, source, known_fields):
            drift[page] = cause
        elif not known_fields and all(source.columns[name].optional for name in rows.absent):
            known_fields.update(rows.origin.field_names())
    for name, column in columns.items():
        if column.flags.null_count() == len(column.flags):
            continue
        unread = column.flags.is_in(UNREAD).arg_true()
        for page in sorted(set(map(stack.page_of, unread)) - drift.keys()):
            span = stack.span(page)
            sound = [i for i in span if i - span.start not in stack.filled[page].origin.rejected]
            if cause := value_drift(source, name, stack.text[name][sound], column.flags[sound]):
                drift[page] = cause
    return drift


def _is_most(bad: int, rows: int) -> bool:
    return bad == rows >= _LEAST_FOR_ALL or (rows >= _LEAST_FOR_MOST and bad > rows / 2)


def shape_drift(rows: TextRows, source: Source, known_fields: Set[str]) -> str | None:
    """Say which field has gone. `known_fields` are those of the run's earlier pages that had every column."""
    malformed = rows.origin.rejected
    sound = len(rows) - len(malformed)
    if not sound and len(rows) >= _LEAST_FOR_ALL:
        return f"no row can be read: {next(iter(malformed.values()))}."
    lacking = {name: len(set(indexes) - malformed.keys()) for name, indexes in rows.absent.items()}
    gone = {name for name, count in lacking.items() if count == sound > 0}
    is_other_page = all(name in gone for name in source.columns if source.fields_of(name))
    for name, count in lacking.items():
        if source.columns[name].optional and not is_other_page:
            continue
        if _is_most(count, sound) or (name in gone and (is_other_page or _is_no_chance(rows, known_fields))):
            return _absence(rows, source, name, count)
    return None


def _is_no_chance(rows: TextRows, known_fields: Set[str]) -> bool:
    """In a tiny page, a field is taken to be left out only if it was seen before and none is new."""
    return rows.origin.has_header or not (known_fields and set(rows.origin.field_names()) <= known_fields)


def _absence(rows: TextRows, source: Source, name: str, count: int) -> str:
    fields = source.fields_of(name)
    names = [excerpt(found, 60) for found in rows.origin.field_names()]
    field = next((field for field in fields if field not in names), fields[0])
    used = {field for other in source.columns for field in source.fields_of(other)}
    hint = "" if field in names else suggest(field, [n for n in names if n not in used], lead="Unused fields")
    remedy = "" if name in source.key else "If it may be absent, add `optional: true`."
    return f'column {name}: "{field}" is absent from {count} of {len(rows)} rows. {hint} {remedy}'.replace(
        "  ", " "
    ).strip()


def value_drift(source: Source, name: str, text: pl.Series, flags: pl.Series) -> str | None:
    """Say why a page's cells of one column cannot be read, if that is more than a few bad rows."""
    column = source.columns[name]
    unread = flags.is_in(UNREAD).fill_null(False)
    bad = text.filter(unread).drop_nulls().str.strip_chars()
    if bad.is_empty():
        return None
    example, cause = f'"{excerpt(bad[0], 60)}"', flags.filter(unread)[0]
    is_all = len(bad) == text.count()
    if cause == Flag.NO_ZONE and (is_all or _is_most(len(bad), len(text))):
        where = f'"{column.zone}" names no zone' if column.zone else "add `zone`, like UTC or Europe/Berlin"
        if params_in(column.zone):
            where = f"the page names no {column.zone} either. Set `zone`, like UTC or +01:00"
        return f"column {name}: {example} has no offset: {where}."
    if cause == Flag.UNKNOWN_ZONE and (is_all or _is_most(len(bad), len(text))):
        return f"column {name}: the zone of {example} is unknown. Give its offset in `zones`."
    if column.type == "time" and (other_order := _with_day_and_month_swapped(text, column.format)):
        return f"column {name}: {example} does not fit `format`, and the whole page fits '{other_order}'."
    formats = (
        formats_that_fit(bad.unique(maintain_order=True).head(2000))
        if is_all and column.type == "time"
        else []
    )
    if not formats and (column.optional or not _is_most(len(bad), len(text))):
        return None
    hint = "Check its `type`, `fix` and `missing`."
    if column.type == "time":
        choices = " or ".join(f"'{choice}'" for choice in formats[:3])
        hint = f"Say which `format` it has: {choices}." if choices else "Check its `format`."
    elif column.type in ("int", "float"):
        hint = _number_hint(bad, column.type) or hint
    share = f"{len(bad)} of {len(text)}"
    return f"column {name}: {share} cells are not of type {column.type}, like {example}. {hint}"


def _with_day_and_month_swapped(text: pl.Series, time_format: str | None) -> str | None:
    if not time_format or "%d" not in time_format or "%m" not in time_format or time_format.startswith("%Y"):
        return None
    swapped = time_format.replace("%d", "\0").replace("%m", "%d").replace("\0", "%m")
    cells = text.drop_nulls().str.strip_chars().unique()
    return None if read_wall_times(cells, swapped)["wall"].has_nulls() else swapped


def _number_hint(bad: pl.Series, column_type: str) -> str | None:
    if column_type == "int" and bad.str.contains(r"^[+-]?\d*\.\d+$").all():
        return "Use `type: float`."
    if bad.str.contains(r"^[+-]?[\d.]*,[\d,.]+$").all():
        return "Add `fix: decimal_comma` or `fix: thousands`, whichever the comma means."
    if may_be_grouped(bad).all():
        return "Add `thousands` to `fix` if the point groups digits, or else drop `decimal_comma`."
    return None

"""Cleans a group of pages as one frame: fixes, types, drift, the repeated hour, rules and rejected rows."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate

import polars as pl

from cleaning.cells import CHANGES, CleanColumn, clean_column
from cleaning.columns import TIME, Flag
from cleaning.repeated_hour import settle
from cleaning.zones import DISPUTED_ABBREVIATION
from pipelines.batches.drift import UNREAD, shape_drift, value_drift
from pipelines.batches.key_faults import key_faults, key_faults_after
from pipelines.formats.base import excerpt
from pipelines.pages.page import Page, TextRows, typed_column, zone_column
from pipelines.pages.reader import reject_column
from pipelines.rules.applying import absent_after, apply_rules
from pipelines.rules.rulebook import Rulebook
from pipelines.runs.report import plural
from pipelines.source.model import Source
from pipelines.text import storable

REJECTED = pl.Schema({"_page": pl.Int64, "_place": pl.Int64, "raw": pl.String, "detail": pl.String})

_SHOWN_CODES = 10


@dataclass
class Batch:
    pages: Sequence[Page]
    # The table's columns, `_flags`, `_index` (in the batch), `_page` (in `pages`) and `_place`.
    rows: pl.DataFrame | None = None
    # `_index`, `column`, `before`, `after` and `rule`.
    changes: pl.DataFrame = field(default_factory=pl.DataFrame)
    rejected: pl.DataFrame = field(default_factory=REJECTED.to_frame)
    drift: dict[int, str] = field(default_factory=dict)
    # What would be drift in a page that was no batch of messages.
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By column, the cells of good rows that became NULL because they could not be read.
    unread: dict[str, int] = field(default_factory=dict)
    # By column, the codes of good rows that `translate` has no label for.
    unknown_codes: dict[str, set[str]] = field(default_factory=dict)
    flagged_by_rules: int = 0
    # By column, the `_index` of the rows that lack its field.
    absent: dict[str, list[int]] = field(default_factory=dict)
    # By page, its newest reading that is not dated in the future.
    newest: dict[int, datetime] = field(default_factory=dict)
    # The pages with a time in the repeated hour, and the neighbours without which they cannot be read.
    in_repeated_hour: set[int] = field(default_factory=set)

    @property
    def seen(self) -> int:
        return sum(page.seen for page in self.pages)


class _Layout:
    """Where each page's rows lie in the batch."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self.filled: dict[int, TextRows] = {at: page.rows for at, page in enumerate(pages) if page.rows}
        self.starts = [0, *accumulate(page.row_count for page in pages)]

    def page_of(self, index: int) -> int:
        return bisect_right(self.starts, index) - 1

    def span(self, page: int) -> range:
        return range(self.starts[page], self.starts[page + 1])

    def absent(self, name: str) -> list[int]:
        return [self.starts[p] + at for p, rows in self.filled.items() for at in rows.absent.get(name, ())]

    def positions(self) -> pl.DataFrame:
        index = pl.int_range(self.starts[-1], eager=True)
        page = (pl.Series(self.starts).search_sorted(index, side="right") - 1).cast(pl.Int64)
        places = pl.concat(pl.Series(rows.origin.places, dtype=pl.Int64) for rows in self.filled.values())
        return pl.DataFrame({"_index": index, "_page": page, "_place": places})


class Cleaner:
    """Takes a run's pages in order, a group at a time."""

    def __init__(self, source: Source, rulebook: Rulebook | None = None) -> None:
        self._source, self._rulebook = source, rulebook
        # By column that rules write, those that it depends on.
        self._written = rulebook.inputs if rulebook else {}
        self._known_fields: set[str] = set()
        self._hour_context: pl.DataFrame | None = None

    def clean(self, pages: Sequence[Page], *, may_wait: bool = False) -> Batch | None:
        """With `may_wait`, return None if the pages end inside a repeated hour that more could settle."""
        batch, layout = Batch(pages), _Layout(pages)
        rejected = [(at, *end) for at, page in enumerate(pages) for end in page.dead_ends]
        batch.newest = {at: p.known.newest for at, p in enumerate(pages) if p.known and p.known.newest}
        if layout.filled:
            text = pl.concat([rows.cells for rows in layout.filled.values()], rechunk=True)
            columns = {name: self._clean_column(text, name) for name in self._source.columns}
            for name in {name for page in pages for name in page.files}:
                columns[name] = _with_links(columns[name], name, pages, layout)
            batch.drift = self._drift(layout, text, columns)
            # A message is good or bad by itself, whatever came with it.
            batch.doubts = [batch.drift.pop(at) for at in list(batch.drift) if pages[at].kind == "messages"]
            causes = self._causes(layout, text, columns, batch.drift)
            rows = layout.positions().with_columns(column.values for column in columns.values())
            flags = {name: self._flags(layout, name, column) for name, column in columns.items()}
            is_good = pl.repeat(True, text.height, eager=True).scatter(list(causes), False)
            if (times := self._settle_hour(pages, text, rows, is_good, columns, flags, may_wait)) is None:
                return None
            rows = rows.with_columns(times)
            batch.changes = _changes(columns)
            batch.absent = {name: lacking for name in columns if (lacking := layout.absent(name))}
            ruled = apply_rules(self._rulebook, rows) if self._rulebook else None
            # The position is the server's, whatever the rules make of its times and rows.
            self._survey_times(batch, ruled.filling(rows) if ruled else rows, is_good, columns)
            if ruled and self._rulebook:
                causes = key_faults_after(ruled, self._source.key, text, columns) | ruled.causes | causes
                is_good = is_good.clone().scatter(list(causes), False)
                rows, flags = rows.with_columns(ruled.cells), ruled.with_flags(flags)
                batch.changes = pl.concat([batch.changes, ruled.changes])
                batch.flagged_by_rules = ruled.count_flagged(is_good)
                if self._rulebook.declared.parts:
                    batch.absent |= absent_after(self._rulebook, ruled.cells, list(columns), batch.absent)
            batch.rows = rows.with_columns(_flags=_flag_text(flags)).filter(is_good)
            batch.notes = self._notes(columns)
            batch.unread = {
                name: int((column.flags.is_in(UNREAD) & is_good).sum())
                for name, column in columns.items()
                if column.flags.count()
            }
            batch.unknown_codes = {
                name: set(column.unknown_codes.filter(is_good).drop_nulls().unique())
                for name, column in columns.items()
                if column.unknown_codes is not None
            }
            for index, cause in sorted(causes.items()):
                page = layout.page_of(index)
                origin, at = layout.filled[page].origin, index - layout.starts[page]
                rejected.append((page, origin.places[at], origin.raw(at), cause))
        records = [(page, place, storable(raw), storable(cause)) for page, place, raw, cause in rejected]
        batch.rejected = pl.DataFrame(records, schema=REJECTED, orient="row")
        return batch

    def _clean_column(self, text: pl.DataFrame, name: str) -> CleanColumn:
        zones = text.get_column(zone_column(name), default=None)
        zone = self._source.columns[name].fixed_zone if zones is None else zones
        typed = text.get_column(typed_column(name), default=None)
        return clean_column(text[name], self._source.specs[name], zone, typed)

    def _drift(self, layout: _Layout, text: pl.DataFrame, columns: dict[str, CleanColumn]) -> dict[int, str]:
        drift: dict[int, str] = {}
        for page, rows in layout.filled.items():
            if cause := shape_drift(rows, self._source, self._known_fields):
                drift[page] = cause
            elif not self._known_fields and all(self._source.columns[name].optional for name in rows.absent):
                self._known_fields = set(rows.origin.field_names())
        for name, column in columns.items():
            if column.flags.null_count() == len(column.flags):
                continue
            unread = column.flags.is_in(UNREAD).arg_true()
            for page in sorted(set(map(layout.page_of, unread)) - drift.keys()):
                span = layout.span(page)
                sound = [i for i in span if i - span.start not in layout.filled[page].origin.rejected]
                if cause := value_drift(self._source, name, text[name][sound], column.flags[sound]):
                    drift[page] = cause
        return drift

    def _causes(
        self, layout: _Layout, text: pl.DataFrame, columns: dict[str, CleanColumn], drift: dict[int, str]
    ) -> dict[int, str]:
        """Return why each rejected row is, by its index."""
        causes: dict[int, str] = {}
        for name in self._source.reject:
            unwanted = self._clean_column(text.with_columns(text[reject_column(name)].alias(name)), name)
            for index in (columns[name].values == unwanted.values).arg_true():
                causes[index] = f'column {name}: `reject` rules out "{excerpt(text[name][index], 60)}"'
        for name in reversed(self._source.key):
            if name not in self._written:
                causes |= key_faults(columns[name].values, text[name], columns[name].flags)
        for page, rows in layout.filled.items():
            causes |= {layout.starts[page] + at: cause for at, cause in rows.origin.rejected.items()}
        for page, cause in drift.items():
            causes |= dict.fromkeys(layout.span(page), f"drift: {cause}")
        return causes

    def _flags(self, layout: _Layout, name: str, column: CleanColumn) -> pl.Series:
        flags = column.flags
        if not self._source.columns[name].optional:
            absent = layout.absent(name)
            flags = flags.clone().scatter(absent, Flag.ABSENT.value) if absent else flags
        if column.times is not None and name != self._source.time_axis:
            twofold = (
                column.values.is_not_null() & (column.times["later"] != column.times["time"])
            ).arg_true()
            flags = flags.clone().scatter(twofold, Flag.REPEATED_HOUR.value)
        return flags

    def _settle_hour(
        self,
        pages: Sequence[Page],
        text: pl.DataFrame,
        rows: pl.DataFrame,
        is_good: pl.Series,
        columns: dict[str, CleanColumn],
        flags: dict[str, pl.Series],
        may_wait: bool,
    ) -> list[pl.Series] | None:
        """Return the time axis if the autumn hour changes it, and flag the rows that stay in doubt."""
        axis = self._source.time_axis
        if axis is None or (times := columns[axis].times) is None:
            return []
        if not isinstance(self._source.columns[axis].fixed_zone, str) and zone_column(axis) not in text:
            return []
        series = [pl.col(name) for name in self._source.series]
        # Where a rule has yet to name the series, what it goes by stands in.
        series += [
            pl.when(pl.col(name).is_null()).then(other).alias(f"_{name}\0{other}")
            for name in self._source.series
            for other in self._written.get(name, ())
            if other != axis and other in rows
        ]
        ordered = rows.select(
            index="_index",
            series=pl.struct(series).hash() if series else pl.lit(0, pl.UInt64),
            wall=times["wall"],
            time=pl.col(axis),
            later=times["later"],
            content=text.hash_rows(),
            fetched=pl.Series([page.fetched for page in pages], dtype=TIME).gather(rows["_page"]),
        ).filter(is_good & pl.col("time").is_not_null())
        settled = settle(ordered, self._hour_context)
        if settled.is_open and may_wait:
            return None
        self._hour_context = settled.context
        flags[axis] = flags[axis].clone().scatter(settled.unsure, Flag.REPEATED_HOUR.value)
        is_later = pl.col("_index").is_in(settled.later)
        return [rows.select(pl.when(is_later).then(times["later"]).otherwise(axis).alias(axis)).to_series()]

    def _survey_times(
        self, batch: Batch, rows: pl.DataFrame, is_good: pl.Series, columns: dict[str, CleanColumn]
    ) -> None:
        axis = self._source.time_axis
        if axis is None or (times := columns[axis].times) is None:
            return
        twofold = rows["_page"].filter(times["later"] != times["time"]).unique()
        batch.in_repeated_hour = {page + step for page in twofold for step in (-1, 0, 1)}
        fetched = pl.Series([page.fetched for page in batch.pages], dtype=TIME)[rows["_page"]]
        past = rows.select("_page", _time=pl.when(is_good, pl.col(axis) <= fetched).then(axis))
        batch.newest |= dict(past.group_by("_page").max().drop_nulls().rows())

    def _notes(self, columns: dict[str, CleanColumn]) -> list[str]:
        return [
            f"{name}: {DISPUTED_ABBREVIATION} was read as US Central time (-06:00); `zones` can change that"
            for name, column in columns.items()
            if column.times is not None
            and DISPUTED_ABBREVIATION not in self._source.columns[name].zones
            and (column.times["zone"] == DISPUTED_ABBREVIATION).any()
        ]


def notes_on_codes(unknown: Mapping[str, set[str]]) -> Iterator[str]:
    for name, codes in unknown.items():
        if codes:
            shown = ", ".join(excerpt(code, 30) for code in sorted(codes)[:_SHOWN_CODES])
            more = ", ..." * (len(codes) > _SHOWN_CODES)
            yield f"{name}: {plural(len(codes), 'unknown code')} left untranslated ({shown}{more})"


def _with_links(column: CleanColumn, name: str, pages: Sequence[Page], layout: _Layout) -> CleanColumn:
    """Make a `type: file` column's links absolute, and flag those whose file is not there."""
    cells = column.values.to_list()
    files = [pages[at].files.get(name, {}).get(cells[i]) for at in layout.filled for i in layout.span(at)]
    links = pl.Series(name, [file and file.link for file in files], pl.String)
    flags = pl.Series([file and file.flag and file.flag.value for file in files], dtype=pl.String)
    return replace(column, values=links.fill_null(column.values), flags=flags)


def _flag_text(flags: dict[str, pl.Series]) -> pl.Expr:
    named = [pl.lit(f"{name}:") + pl.lit(column) for name, column in flags.items() if column.count()]
    if not named:
        return pl.lit(None, pl.String)
    return pl.concat_str(named, separator=", ", ignore_nulls=True).replace("", None)


def _changes(columns: dict[str, CleanColumn]) -> pl.DataFrame:
    frames = [CHANGES.to_frame().with_columns(column=pl.lit(""))]
    frames += [c.changes.with_columns(column=pl.lit(name)) for name, c in columns.items() if c.changes.height]
    return pl.concat(frames).select(
        "column", "before", "after", "rule", _index=pl.col("index").cast(pl.Int64)
    )

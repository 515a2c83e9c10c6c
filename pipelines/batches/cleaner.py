"""The order of the steps that clean a group of pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from cleaning.cells import CleanColumn
from cleaning.columns import Flag
from cleaning.repeated_hour import settle
from pipelines.batches.batch import Batch
from pipelines.batches.columns import changes_of, clean_columns, flag_text, flags_of
from pipelines.batches.drift import UNREAD, drift_of
from pipelines.batches.notes import notes_on_zones
from pipelines.batches.rejections import causes_of, key_faults_after, rejected_rows
from pipelines.batches.stack import Stack
from pipelines.batches.time_axis import TimeAxis
from pipelines.pages.page import Page
from pipelines.rules.applying import absent_after, apply_rules
from pipelines.rules.rulebook import Rulebook
from pipelines.source.model import Source


@dataclass(frozen=True)
class Carryover:
    """What a group of pages leaves in mind for the next."""

    known_fields: set[str]
    # Its times as `settle` takes them, and what that made of them.
    times: pl.DataFrame | None = None
    later: list[int] = field(default_factory=list)
    unsure: list[int] = field(default_factory=list)


class Cleaner:
    """Takes a run's pages in order, a group at a time."""

    def __init__(self, source: Source, rulebook: Rulebook | None = None) -> None:
        self._source, self._rulebook = source, rulebook
        # By column that rules write, those that it depends on.
        self._written = rulebook.inputs if rulebook else {}
        self._known_fields: set[str] = set()
        self._axis = TimeAxis(source, source.time_axis, self._written) if source.time_axis else None
        self._hour_context: pl.DataFrame | None = None
        self.carryover = Carryover(self._known_fields)

    def take_over(self, carryover: Carryover) -> bool:
        """Go on after a group that a fresh cleaner has cleaned, unless its times would differ here."""
        if carryover.times is not None:
            hour = settle(carryover.times, self._hour_context)
            if (set(hour.later), set(hour.unsure)) != (set(carryover.later), set(carryover.unsure)):
                return False
            self._hour_context = hour.context
        self._known_fields = self._known_fields or set(carryover.known_fields)
        return True

    def clean(self, pages: Sequence[Page], *, may_wait: bool = False) -> Batch | None:
        """With `may_wait`, return None if the pages end inside a repeated hour that more could settle."""
        source, batch, stack = self._source, Batch(pages), Stack(pages)
        batch.newest = {at: p.known.newest for at, p in enumerate(pages) if p.known and p.known.newest}
        self.carryover = Carryover(self._known_fields)
        if not stack.filled:
            batch.rejected = rejected_rows(stack, {})
            return batch

        columns = clean_columns(source, stack)
        batch.drift = drift_of(source, stack, columns, self._known_fields)
        # A message is good or bad by itself, whatever came with it.
        batch.doubts = [batch.drift.pop(at) for at in list(batch.drift) if pages[at].kind == "messages"]
        causes = causes_of(source, stack, columns, batch.drift, self._written)
        is_good = pl.repeat(True, stack.text.height, eager=True).scatter(list(causes), False)
        rows = stack.positions.with_columns(column.values for column in columns.values())
        flags = {name: flags_of(source, stack, name, column) for name, column in columns.items()}

        axis = self._axis
        times = columns[axis.name].times if axis else None
        if axis and times is not None and (ordered := axis.in_order(stack, rows, times, is_good)) is not None:
            hour = settle(ordered, self._hour_context)
            if hour.is_open and may_wait:
                return None
            self._hour_context = hour.context
            self.carryover = Carryover(self._known_fields, ordered, hour.later, hour.unsure)
            flags[axis.name] = flags[axis.name].clone().scatter(hour.unsure, Flag.REPEATED_HOUR.value)
            instant = pl.when(pl.col("_index").is_in(hour.later)).then(times["later"]).otherwise(axis.name)
            rows = rows.with_columns(instant.alias(axis.name))

        batch.changes = changes_of(columns)
        batch.absent = {name: lacking for name in columns if (lacking := stack.absent(name))}
        ruled = apply_rules(self._rulebook, rows) if self._rulebook else None
        if axis and times is not None:
            # The position is the server's, whatever the rules make of its times and rows.
            axis.survey(batch, stack, ruled.filling(rows) if ruled else rows, times, is_good)
        if ruled and self._rulebook:
            causes = key_faults_after(ruled, source.key, stack.text, columns) | ruled.causes | causes
            is_good = is_good.clone().scatter(list(causes), False)
            rows, flags = rows.with_columns(ruled.cells), ruled.with_flags(flags)
            batch.changes = pl.concat([batch.changes, ruled.changes])
            batch.flagged_by_rules = ruled.count_flagged(is_good)
            if self._rulebook.declared.parts:
                batch.absent |= absent_after(self._rulebook, ruled.cells, list(columns), batch.absent)

        batch.rows = rows.with_columns(_flags=flag_text(flags)).filter(is_good)
        batch.rejected = rejected_rows(stack, causes)
        batch.notes = notes_on_zones(source, columns)
        _count_oddities(batch, columns, is_good)
        return batch


def _count_oddities(batch: Batch, columns: Mapping[str, CleanColumn], is_good: pl.Series) -> None:
    for name, column in columns.items():
        if column.flags.count():
            batch.unread[name] = int((column.flags.is_in(UNREAD) & is_good).sum())
        if column.unknown_codes is not None:
            batch.unknown_codes[name] = set(column.unknown_codes.filter(is_good).drop_nulls().unique())

"""One run of rules over some rows: its stages, branches and loops, and the record of what they did."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import polars as pl

from cleaning.rules.expressions.compiler import Compiled
from cleaning.rules.expressions.values import Unread, Value, any_of, is_true
from cleaning.rules.running.workbench import Selection, Workbench, Written

# A loop that doubles a text in each round would fill the memory. It may add this many bytes to a cell.
MOST_GROWTH = 1000


class RuleFlag(StrEnum):
    FAILED = "failed"
    UNREADABLE = "unreadable"
    DOES_NOT_FIT = "does_not_fit"
    EMPTIED = "emptied"
    NOT_FOUND = "not_found"
    DISAGREES = "disagrees"
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Write:
    column: str
    rows: Selection
    value: Value
    # If not, a cell that loses its value is flagged.
    may_empty: bool = True


@dataclass(frozen=True)
class Mark:
    column: str | None
    rows: Selection
    flag: RuleFlag


@dataclass(frozen=True)
class Removal:
    rows: Selection


@dataclass(frozen=True)
class Loop:
    rows: Selection
    stages: "Stages"
    condition: Compiled | None
    at_most: int
    writes: frozenset[str]


Effect = Write | Mark | Removal | Loop
Action = Callable[[Selection], Iterable[Effect]]


@dataclass(frozen=True)
class Step:
    """A rule that is ready to run."""

    rule: str
    action: Action
    when: Compiled | None = None
    yields_to: tuple[str, ...] = ()
    is_yielded_to: bool = False
    writes: bool = False


Stages = Sequence[Sequence[Step]]
Mapper = Callable[..., Iterable[Any]]


def marks_of_unread(rows: Selection, unread: Unread) -> Iterator[Mark]:
    for column, which in unread:
        yield Mark(column, rows.where(which), RuleFlag.UNREADABLE)


def without_unread(rows: Selection, unread: Unread) -> Selection:
    doubtful = any_of(which for _, which in unread)
    return rows if doubtful is None else rows.where(~doubtful)


def all_or_none(writes: Sequence[Write]) -> Iterator[Effect]:
    """A row gets none of these values if one of them does not fit its column."""
    misfits = [(one.column, one.rows.unfit(one.column, one.value)) for one in writes] if writes[1:] else []
    marks = [Mark(name, rows, RuleFlag.DOES_NOT_FIT) for name, rows in misfits if rows and rows.count]
    yield from marks
    barred = any_of(mark.rows.as_mask() for mark in marks)
    for one in writes:
        yield one if barred is None else replace(one, rows=one.rows.where(~one.rows.pick(barred)))


class Execution:
    def __init__(self, table: Workbench, each: Mapper = map) -> None:
        """With a pool's `map` for `each`, the rules of a stage work side by side."""
        self.table, self._each = table, each
        self.changes: list[tuple[str, str, Written]] = []
        self.flags: list[tuple[str, str | None, RuleFlag, pl.Series]] = []
        self.rejected: list[tuple[str, pl.Series]] = []
        self._live: pl.Series | None = None
        self._taken: dict[str, pl.Series] = {}

    def stages(self, stages: Stages, rows: Selection | None = None) -> None:
        for stage in stages:
            seen = self._living(rows or Selection(self.table))
            # Nothing is written until all the rules of the stage have looked.
            looked = self._each(_effects, [(step, *self._rows_of(step, seen)) for step in stage])
            effects = [(step.rule, effect) for step, own in zip(stage, looked, strict=True) for effect in own]
            # A loop has yet to look, so it goes first.
            for rule, effect in effects:
                if isinstance(effect, Loop):
                    self._repeat(rule, effect)
            self._write([(rule, effect) for rule, effect in effects if isinstance(effect, Write)])
            for rule, effect in effects:
                if isinstance(effect, Mark):
                    self._mark(rule, effect)
                elif isinstance(effect, Removal):
                    self._remove(rule, self._living(effect.rows))

    def _living(self, rows: Selection) -> Selection:
        rows = rows.afresh()
        return rows if self._live is None else rows.where(rows.pick(self._live))

    def _rows_of(self, step: Step, rows: Selection) -> tuple[Selection, list[Mark]]:
        marks = []
        if (taken := any_of(self._taken.get(rule) for rule in step.yields_to)) is not None:
            rows = rows.where(~rows.pick(taken))
        if step.when:
            condition = step.when(rows)
            marks = list(marks_of_unread(rows, condition.unread))
            rows = rows.where(condition.data)
            rows = without_unread(rows, condition.unread) if step.writes else rows
        if step.is_yielded_to:
            # A row that might have been this rule's does not fall to the next of the branch.
            claimed = any_of([self._taken.get(step.rule), *(mark.rows.as_mask() for mark in marks)])
            self._taken[step.rule] = rows.as_mask() if claimed is None else rows.as_mask() | claimed
        return rows, marks

    def _write(self, writes: list[tuple[str, Write]]) -> None:
        by_column: dict[str, list[Write]] = {}
        for _, write in writes:
            by_column.setdefault(write.column, []).append(write)
        results = dict(zip(by_column, self._each(_written, by_column.values()), strict=True))
        for rule, write in writes:
            written, unfit = results[write.column].pop(0)
            if written:
                self.changes.append((rule, write.column, written))
                if not write.may_empty and written.after.has_nulls() and len(lost := written.emptied()):
                    self.flags.append((rule, write.column, RuleFlag.EMPTIED, lost))
            if unfit is not None:
                self.flags.append((rule, write.column, RuleFlag.DOES_NOT_FIT, unfit))

    def _mark(self, rule: str, mark: Mark) -> None:
        if mark.rows.count:
            self.flags.append((rule, mark.column, mark.flag, mark.rows.positions()))

    def _remove(self, rule: str, rows: Selection) -> None:
        if rows.count:
            self.rejected.append((rule, rows.positions()))
            self._live = ~rows.as_mask() if self._live is None else self._live & ~rows.as_mask()

    def _repeat(self, rule: str, loop: Loop) -> None:
        rows, body = loop.rows, [step.rule for stage in loop.stages for step in stage]
        taken: list[tuple[str, pl.Series]] = []
        first = dict(self.table.columns)
        for rounds in range(loop.at_most + 1):
            rows = self._living(rows)
            if loop.condition:
                condition = loop.condition(rows)
                for mark in marks_of_unread(rows, condition.unread):
                    self._mark(rule, mark)
                rows = without_unread(rows.where(condition.data), condition.unread)
            if not rows.count:
                break
            rows = rows.compact()
            if rounds and (is_swollen := _swollen(rows, first, self.table, loop.writes)) is not None:
                self._mark(rule, Mark(None, rows.where(is_swollen), RuleFlag.UNFINISHED))
                rows = rows.where(~is_swollen)
            # A row may take another branch in each round.
            taken += [(one, self._taken.pop(one)) for one in body if one in self._taken]
            if rounds < loop.at_most:
                before = dict(self.table.columns)
                self.stages(loop.stages, rows)
                rows = rows if loop.condition else _changed(rows, before, self.table, loop.writes)
            else:
                rows = rows if loop.condition else self._would_change(rows, loop)
                self._mark(rule, Mark(None, rows, RuleFlag.UNFINISHED))
        for one, mask in taken:
            self._taken[one] = self._taken[one] | mask if one in self._taken else mask

    def _would_change(self, rows: Selection, loop: Loop) -> Selection:
        trial = Execution(Workbench(self.table.columns, self.table.height))
        trial._taken = dict(self._taken)
        trial.stages(loop.stages, Selection(trial.table, rows.index, rows.mask))
        return _changed(rows, self.table.columns, trial.table, loop.writes)


def _effects(task: tuple[Step, Selection, list[Mark]]) -> list[Effect]:
    step, rows, marks = task
    return [*marks, *(step.action(rows.compact()) if rows.count else ())]


def _written(writes: list[Write]) -> list[tuple[Written | None, pl.Series | None]]:
    return [one.rows.write(one.column, one.value) if one.rows.count else (None, None) for one in writes]


def _swollen(
    rows: Selection, first: dict[str, pl.Series], table: Workbench, columns: frozenset[str]
) -> pl.Series | None:
    def length(cells: pl.Series) -> pl.Series:
        return rows.pick(cells).str.len_bytes().fill_null(0)

    texts = (name for name in columns if first[name].dtype == pl.String)
    return any_of(length(table.columns[name]) > length(first[name]) + MOST_GROWTH for name in texts)


def _changed(
    rows: Selection, before: dict[str, pl.Series], table: Workbench, columns: frozenset[str]
) -> Selection:
    differences = any_of(
        rows.pick(before[name]).ne_missing(rows.pick(table.columns[name])) for name in columns
    )
    return rows.where(pl.Series([False]) if differences is None else is_true(differences))

"""What a rule that checks, sets, fixes or rejects does to its rows."""

from collections.abc import Iterator, Mapping

import polars as pl

from cleaning.fixes import Fix
from cleaning.rules.expressions.compiler import Compiled, compiled
from cleaning.rules.expressions.expression import Call, Constant, Expression, columns_in, parts_of
from cleaning.rules.expressions.kinds import Kind, column_kind, typed
from cleaning.rules.expressions.values import Value, merged, nulls
from cleaning.rules.model import Check, Mend, Reject, Rule, Set
from cleaning.rules.running.execution import (
    Action,
    Effect,
    Mark,
    Removal,
    RuleFlag,
    Step,
    Write,
    all_or_none,
    marks_of_unread,
    without_unread,
)
from cleaning.rules.running.workbench import Selection

Kinds = Mapping[str, Kind | None]

_SAMPLE = 10_000


def condition_of(expression: Expression, kinds: Kinds) -> Compiled:
    return compiled(typed(expression, kinds, "bool"))


def step_of(rule: Rule, kinds: Kinds, action: Action | None = None) -> Step:
    """The action of a look-up or a loop must be given."""
    when = condition_of(rule.when, kinds) if rule.when else None
    return Step(rule.id, action or _action_of(rule.action, kinds), when, writes=bool(rule.writes))


def _action_of(action: object, kinds: Kinds) -> Action:
    match action:
        case Check():
            return _check(action, kinds)
        case Set():
            return _set(action, kinds)
        case Mend():
            return _mend(action, kinds)
        case Reject():
            return _reject(action, kinds)
    raise TypeError(action)


def _check(check: Check, kinds: Kinds) -> Action:
    condition, read = condition_of(check.condition, kinds), columns_in(check.condition)
    for column in check.empties:
        column_kind(column, kinds)
    blamed = check.empties or (tuple(read) if len(read) == 1 else (None,))
    empty = Value(nulls(pl.String))

    def act(rows: Selection) -> Iterator[Effect]:
        holds = condition(rows)
        yield from marks_of_unread(rows, holds.unread)
        if not holds.data.all():
            failed = rows.where(~holds.data)
            yield from (Mark(column, failed, RuleFlag.FAILED) for column in blamed)
            yield from (Write(column, failed, empty) for column in check.empties)

    return act


def _set(assignment: Set, kinds: Kinds) -> Action:
    values = {}
    for column, expression in assignment.values.items():
        # A text column is given the number itself, to tell whether the cell already holds it.
        kind = column_kind(column, kinds)
        term = typed(expression, kinds, None if kind == "text" else kind)
        values[column] = compiled(term, keeps_spelling=kind == "text")
    may_empty = {column: _asks_for_null(expression) for column, expression in assignment.values.items()}

    def act(rows: Selection) -> Iterator[Effect]:
        results = {column: evaluate(rows) for column, evaluate in values.items()}
        unread = merged(*(value.unread for value in results.values()))
        yield from marks_of_unread(rows, unread)
        sure = without_unread(rows, unread)
        yield from all_or_none([Write(name, sure, value, may_empty[name]) for name, value in results.items()])

    return act


def _asks_for_null(expression: Expression) -> bool:
    """A `case` without `else` ends in a null too."""
    return any(
        part == Constant(None) or (isinstance(part, Call) and part.function in ("nullif", "try"))
        for part in parts_of(expression)
    )


def _mend(mend: Mend, kinds: Kinds) -> Action:
    for column in mend.fixes:
        column_kind(column, kinds)

    def act(rows: Selection) -> Iterator[Effect]:
        for column, fixes in mend.fixes.items():
            before = rows.read(column, "text").data
            text = _fixed(before, fixes)
            # The text of a typed cell may not lead back to exactly that cell.
            is_text = rows.table.columns[column].dtype == pl.String
            if text is not before:
                yield Write(column, rows if is_text else rows.where(text != before), Value(text))

    return act


def _fixed(text: pl.Series, fixes: tuple[Fix, ...]) -> pl.Series:
    """Where cells repeat, as readings and labels do, several fixes are quicker on the distinct ones."""
    cells, places = text, None
    if len(fixes) > 1 and len(text) > _SAMPLE and text.head(_SAMPLE).n_unique() < _SAMPLE / 4:
        cells = text.drop_nulls().unique()
        places = text.cast(pl.Enum(cells)).to_physical()
    for fix in fixes:
        cells = fix.apply(cells)
    return cells if places is None else cells.gather(places)


def _reject(reject: Reject, kinds: Kinds) -> Action:
    condition = condition_of(reject.condition, kinds)

    def act(rows: Selection) -> Iterator[Effect]:
        holds = condition(rows)
        yield from marks_of_unread(rows, holds.unread)
        yield Removal(rows.where(holds.data))

    return act

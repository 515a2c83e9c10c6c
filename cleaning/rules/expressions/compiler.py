"""A typed expression to a function that works it out on polars columns, with SQL's logic of NULL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import polars as pl

from cleaning.columns import ColumnSpec
from cleaning.fixes import regex_fix
from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.arithmetic import COMPARISONS, calculate, finite, rounded, settled
from cleaning.rules.expressions.conversions import DTYPES, constant, convert
from cleaning.rules.expressions.expression import Call, Column, Constant, Expression, columns_in
from cleaning.rules.expressions.functions import formula, whole_constant
from cleaning.rules.expressions.kinds import KIND_NAMES, Term, passed_on
from cleaning.rules.expressions.logic import LOGIC, Operation, comparison, in_list
from cleaning.rules.expressions.signatures import SIGNATURES, Kind
from cleaning.rules.expressions.values import Value, any_of, choose, height_of, merged
from cleaning.time_formats import NAMED_FORMATS, check_format
from cleaning.times import read_times


class Readable(Protocol):
    def read(self, name: str, kind: Kind) -> Value: ...


Compiled = Callable[[Readable], Value]

_KEEP_WHOLES = ("floor", "ceil", "trunc", "cast_int", "abs", "neg", "sign")
_INEXACT = "sqrt exp ln log10 sin cos tan asin acos atan atan2 radians degrees power date_diff"


def compiled(term: Term, *, keeps_spelling: bool = False) -> Compiled:
    """Raises RuleError for a wrong constant, such as a pattern that is not valid."""
    made = _compile(term, keeps_spelling=keeps_spelling)
    return (lambda _: made) if isinstance(made, Value) else made


def _compile(term: Term, *, keeps_spelling: bool = False) -> Compiled | Value:
    """What reads no column is worked out at once. A value `keeps_spelling` if it may become text again."""
    expression, kind = term.expression, term.kind
    if keeps_spelling and term.gives == "text" != kind:
        return _with_spelling(term)
    if isinstance(expression, Column):
        return lambda rows: rows.read(expression.name, kind)
    if isinstance(expression, Constant):
        return _fixed(constant(expression.value), term)
    spelt = set(passed_on(term) if keeps_spelling or kind == "text" else ())
    parts = [_compile(operand, keeps_spelling=operand in spelt) for operand in term.operands]
    operation = _operation(expression, term, parts)
    if all(isinstance(part, Value) for part in parts):
        return _fixed(operation(*parts), term)
    column = _only_column(expression) if term.gives != kind else None

    def evaluate(rows: Readable) -> Value:
        return operation(*[part if isinstance(part, Value) else part(rows) for part in parts])

    is_ordering = expression.function in ("<", "<=", ">", ">=")
    if is_ordering and all((one.gives, one.kind) == ("text", "number") for one in term.operands):
        as_times = [compiled(replace(operand, kind="time")) for operand in term.operands]
        evaluate = partial(_numbers_or_times, operation, list(map(compiled, term.operands)), as_times)
    return evaluate if term.gives == kind else lambda rows: convert(evaluate(rows), kind, column)


def _with_spelling(term: Term) -> Compiled | Value:
    expression, text = term.expression, _compile(replace(term, kind="text"))
    if isinstance(text, Value):
        return replace(_fixed(text, term), spelling=text.data)
    column = _only_column(expression)

    def evaluate(rows: Readable) -> Value:
        written = text(rows)
        is_cell = isinstance(expression, Column)
        value = rows.read(column, term.kind) if column and is_cell else convert(written, term.kind, column)
        return replace(value, spelling=written.data)

    return evaluate


def _only_column(expression: Expression) -> str | None:
    return next(iter(columns)) if len(columns := columns_in(expression)) == 1 else None


def _fixed(value: Value, term: Term) -> Value:
    converted = convert(value, term.kind)
    if converted.data.null_count() > value.data.null_count() or converted.unread:
        raise RuleError(f"'{value.data[0]}' is not {KIND_NAMES[term.kind]}.")
    return converted


def _operation(call: Call, term: Term, parts: Sequence[Compiled | Value]) -> Operation:
    name = call.function
    if name in COMPARISONS:
        return partial(comparison, name)
    if name in ("+", "-", "*", "/", "%"):
        return lambda a, b: replace(calculate(name, a, b), unread=merged(a.unread, b.unread))
    if name == "in" and all(isinstance(part, Value) for part in parts[1:]):
        return in_list([part for part in parts[1:] if isinstance(part, Value)])
    if name in LOGIC:
        return LOGIC[name]
    fixed = [_constant_of(term.operands[at], name) for at in SIGNATURES[name].constants if at < len(parts)]
    try:
        return _function(name, term, fixed)
    except ValueError as error:
        raise RuleError(str(error).rstrip(".") + ".") from None


def _constant_of(term: Term, function: str) -> Any:
    value = term.expression.value if isinstance(term.expression, Constant) else None
    if value is None:
        raise RuleError(f"{function} cannot take null there.")
    return str(value) if term.kind == "text" else value


def _function(name: str, term: Term, fixed: list[Any]) -> Operation:
    if name == "round":
        return partial(_round, whole_constant(fixed[0] if fixed else 0, name, -15, 15))
    if name == "regexp_replace":
        fix = regex_fix(*fixed)
        return lambda text, *_: replace(text, data=fix.apply(text.data))
    if name == "strptime":
        if fixed[0] not in NAMED_FORMATS:
            check_format(fixed[0])
        return partial(_strptime, ColumnSpec("", "time", time_format=fixed[0]), term)
    expression = formula(name, len(term.operands), fixed).cast(DTYPES[term.gives])
    places, is_inexact = SIGNATURES[name].constants, name in _INEXACT.split()

    def apply(*operands: Value) -> Value:
        inputs = [settled(operand) for at, operand in enumerate(operands) if at not in places]
        height = height_of(*(one.data for one in inputs))
        frame = pl.DataFrame({str(at): one.spread(height).data for at, one in enumerate(inputs)})
        data = frame.select(expression).to_series()
        data = finite(data) if term.gives == "number" else data
        long = inputs[0].long if name in _KEEP_WHOLES else None
        return Value(
            data,
            long if long is None else long.to_frame("0").select(formula(name, 1, ())).to_series(),
            data.abs() if is_inexact else None,
            any_of(one.zoned for one in inputs) if term.gives == "time" else None,
            merged(*(one.unread for one in inputs)),
        )

    return apply


def _round(places: int, number: Value, *_: Value) -> Value:
    long = number.long if places >= 0 else None
    return replace(rounded(settled(number), places), long=long, unread=number.unread)


def _strptime(spec: ColumnSpec, term: Term, text: Value, _: Value) -> Value:
    found = read_times(text.data.str.strip_chars().replace("", None), spec, "UTC")
    lost = found["text"].is_not_null() & found["time"].is_null()
    column = _only_column(term.expression) if isinstance(term.expression, Call) else None
    unread = merged(text.unread, ((column, lost),) if lost.any() else ())
    return Value(found["time"], zoned=found["zone"].is_not_null(), unread=unread)


def _numbers_or_times(
    ordering: Operation, as_numbers: list[Compiled], as_times: list[Compiled], rows: Readable
) -> Value:
    left, right = (side(rows) for side in as_numbers)
    result = ordering(left, right)
    if not result.unread or not (no_numbers := left.data.is_null() & right.data.is_null()).any():
        return result
    return choose(no_numbers, ordering(*(side(rows) for side in as_times)), result)

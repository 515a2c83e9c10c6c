"""Conditions and choices, with SQL's three-valued logic."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import or_

import polars as pl

from cleaning.rules.expressions.arithmetic import compare, settled
from cleaning.rules.expressions.values import Value, any_of, choose, is_true, merged, nulls, unread_within

Operation = Callable[..., Value]


def comparison(function: str, left: Value, right: Value) -> Value:
    return Value(compare(function, left, right), unread=merged(left.unread, right.unread))


def _connect(is_and: bool, *sides: Value) -> Value:
    data = reduce(lambda a, b: a & b if is_and else a | b, (side.data for side in sides))
    unread = merged(*(side.unread for side in sides))
    if unread:
        # Where a side that could be read decides alone, the other side's cells do not matter.
        deciding = []
        for side in sides:
            decides, doubt = is_true(~side.data if is_and else side.data), any_of(m for _, m in side.unread)
            deciding.append(decides if doubt is None else decides & ~doubt)
        unread = unread_within(unread, ~reduce(or_, deciding))
    return Value(data, unread=unread)


def _in(subject: Value, *choices: Value) -> Value:
    return reduce(partial(_connect, False), (comparison("=", subject, choice) for choice in choices))


def in_list(choices: list[Value]) -> Operation:
    listed = pl.concat([settled(choice).data for choice in choices])
    known = listed.drop_nulls().implode()
    has_long = any(choice.long is not None for choice in choices)

    def apply(subject: Value, *_: Value) -> Value:
        if has_long or subject.long is not None or subject.size is not None:
            return _in(subject, *choices)
        found = subject.data.is_in(known)
        return Value(found | nulls(pl.Boolean) if listed.has_nulls() else found, unread=subject.unread)

    return apply


def _is_distinct(left: Value, right: Value) -> Value:
    differs = comparison("<>", left, right)
    one_is_null = left.data.is_null() ^ right.data.is_null()
    return replace(differs, data=is_true(differs.data) | one_is_null)


def _case(*operands: Value) -> Value:
    result = operands[-1]
    for at in range(len(operands) - 3, -1, -2):
        condition = operands[at]
        result = choose(is_true(condition.data), operands[at + 1], result)
        result = replace(result, unread=merged(condition.unread, result.unread))
    return result


def _coalesce(*operands: Value) -> Value:
    result = operands[-1]
    for first in reversed(operands[:-1]):
        result = choose(first.data.is_not_null(), first, result)
        result = replace(result, unread=merged(first.unread, result.unread))
    return result


def _extreme(function: str, *operands: Value) -> Value:
    def better(best: Value, other: Value) -> Value:
        return choose(is_true(compare(function, best, other)) | other.data.is_null(), best, other)

    return replace(reduce(better, operands), unread=merged(*(operand.unread for operand in operands)))


def _nullif(value: Value, unwanted: Value) -> Value:
    result = choose(is_true(compare("=", value, unwanted)), Value(nulls(value.data.dtype)), value)
    return replace(result, unread=merged(value.unread, unwanted.unread))


LOGIC: dict[str, Operation] = {
    "and": partial(_connect, True),
    "or": partial(_connect, False),
    "not": lambda value: Value(~value.data, unread=value.unread),
    "is_null": lambda value: Value(value.data.is_null(), unread=value.unread),
    "is_distinct": _is_distinct,
    "in": _in,
    "case": _case,
    "coalesce": _coalesce,
    "nullif": _nullif,
    "least": partial(_extreme, "<="),
    "greatest": partial(_extreme, ">="),
    "try": lambda value: replace(value, unread=()),
    # Reading the operand as the kind is all that these do.
    **dict.fromkeys(("cast_float", "cast_text", "cast_time", "cast_bool"), lambda value: value),
}

"""The types of the columns that rules add."""

from collections.abc import Mapping
from contextlib import suppress

import polars as pl

from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.conversions import DTYPES
from cleaning.rules.expressions.expression import Call, Column, Constant
from cleaning.rules.expressions.kinds import Term, kinds_of, passed_on, typed
from cleaning.rules.expressions.signatures import TIME_PARTS
from cleaning.rules.model import Lookup, Rule, Set

_WHOLE = ("cast_int", "length", "instr", "sign", *TIME_PARTS)


def with_added_columns(
    rules: list[Rule], schema: pl.Schema, tables: Mapping[str, pl.DataFrame], *, is_typed: bool = False
) -> pl.Schema:
    """A new column has the type of what is written to it. A table of text stays text, unless `is_typed`.

    `rules` are in the order in which they run. What is wrong with one is left for the engine to name.
    """
    adding = [rule for rule in rules if isinstance(rule.action, Set | Lookup)]
    added = [name for rule in adding for name in _targets(rule) if name not in schema]
    result = pl.Schema({**schema, **dict.fromkeys(added, pl.String())})
    if not is_typed and all(dtype == pl.String for dtype in schema.values()):
        return result
    written: dict[str, set[pl.DataType]] = {name: set() for name in added}
    for rule in adding:
        for name in written.keys() & _targets(rule):
            with suppress(RuleError, KeyError):
                written[name] |= _written_type(rule, name, result, tables)
            result[name] = _widest(written[name])
    return result


def _targets(rule: Rule) -> list[str]:
    action = rule.action
    names = action.values if isinstance(action, Set) else action.columns if isinstance(action, Lookup) else {}
    return [name for name in names if name in rule.writes]


def _written_type(
    rule: Rule, name: str, schema: pl.Schema, tables: Mapping[str, pl.DataFrame]
) -> set[pl.DataType]:
    if isinstance(action := rule.action, Lookup):
        return {tables[action.table].schema[action.columns[name]]}
    assert isinstance(action, Set)
    if action.values[name] == Constant(None):
        return set()
    return {_type_of(typed(action.values[name], kinds_of(schema)), schema)}


def _type_of(term: Term, schema: pl.Schema) -> pl.DataType:
    match term.expression:
        case Column(name):
            return schema[name]
        case Call("try"):
            return _type_of(term.operands[0], schema)
        case Call(function) if function in _WHOLE:
            return pl.Int64()
    return pl.String() if _passes_text_on(term) else DTYPES[term.kind]


def _passes_text_on(term: Term) -> bool:
    """Only a column of text could hold the 007 that coalesce(id, 0) gives."""
    choices = (one for one in passed_on(term) if not isinstance(one.expression, Constant))
    return any(one.gives == "text" or _passes_text_on(one) for one in choices)


def _widest(types: set[pl.DataType]) -> pl.DataType:
    if len(types) == 1 and types != {pl.Null()}:
        return next(iter(types))
    return pl.Float64() if types and all(dtype.is_numeric() for dtype in types) else pl.String()

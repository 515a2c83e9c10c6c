"""The operators and functions that an expression may use, and the kinds that each takes and gives."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "text", "time", "bool"]
# Operands marked "alike" are all read as one kind, which follows from them and from where they stand.
Slot = Kind | Literal["alike"]

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
TIME_UNITS = (*SECONDS, "month", "quarter", "year")
TIME_PARTS = ("year", "quarter", "month", "week", "day", "dayofweek", "dayofyear", "hour", "minute", "second")


@dataclass(frozen=True)
class Signature:
    result: Slot
    operands: tuple[Slot, ...]
    # How many of the last operands may be left out.
    optional: int = 0
    # The last operand may be given any number of times.
    repeats: bool = False
    # The places of operands that must be written out, such as a pattern.
    constants: tuple[int, ...] = ()


def _each(names: str, signature: Signature) -> dict[str, Signature]:
    return dict.fromkeys(names.split(), signature)


# What is called by name.
FUNCTIONS = {
    **_each("coalesce least greatest", Signature("alike", ("alike", "alike"), repeats=True)),
    "nullif": Signature("alike", ("alike", "alike")),
    **_each("abs sign floor ceil trunc sqrt exp ln log10", Signature("number", ("number",))),
    **_each("sin cos tan asin acos atan radians degrees", Signature("number", ("number",))),
    **_each("power atan2", Signature("number", ("number", "number"))),
    "round": Signature("number", ("number", "number"), optional=1, constants=(1,)),
    "pi": Signature("number", ()),
    **_each("lower upper", Signature("text", ("text",))),
    **_each("trim ltrim rtrim", Signature("text", ("text", "text"), optional=1, constants=(1,))),
    "length": Signature("number", ("text",)),
    "substr": Signature("text", ("text", "number", "number"), optional=1),
    **_each("left right", Signature("text", ("text", "number"))),
    **_each("lpad rpad", Signature("text", ("text", "number", "text"), optional=1, constants=(1, 2))),
    "replace": Signature("text", ("text", "text", "text"), constants=(1, 2)),
    "split_part": Signature("text", ("text", "text", "number"), constants=(1, 2)),
    "concat": Signature("text", ("text",), repeats=True),
    "instr": Signature("number", ("text", "text"), constants=(1,)),
    **_each("contains starts_with ends_with", Signature("bool", ("text", "text"))),
    "regexp_like": Signature("bool", ("text", "text"), constants=(1,)),
    "regexp_extract": Signature("text", ("text", "text", "number"), optional=1, constants=(1, 2)),
    "regexp_replace": Signature("text", ("text", "text", "text"), constants=(1, 2)),
    **dict.fromkeys((*TIME_PARTS, "epoch"), Signature("number", ("time",))),
    "to_timestamp": Signature("time", ("number",)),
    "date_trunc": Signature("time", ("text", "time"), constants=(0,)),
    "date_diff": Signature("number", ("text", "time", "time"), constants=(0,)),
    "strftime": Signature("text", ("time", "text"), constants=(1,)),
    "strptime": Signature("time", ("text", "text"), constants=(1,)),
}

SIGNATURES = {
    **FUNCTIONS,
    **_each("and or", Signature("bool", ("bool", "bool"), repeats=True)),
    "not": Signature("bool", ("bool",)),
    **_each("= <> < <= > >= is_distinct", Signature("bool", ("alike", "alike"))),
    "in": Signature("bool", ("alike", "alike"), repeats=True),
    "is_null": Signature("bool", ("alike",)),
    # Its conditions are the exception: every other operand, from the first, short of the last.
    "case": Signature("alike", ("alike",), repeats=True),
    **_each("+ - * / %", Signature("number", ("number", "number"))),
    **_each("neg cast_int cast_float", Signature("number", ("number",))),
    "||": Signature("text", ("text", "text")),
    **_each("like ilike", Signature("bool", ("text", "text", "text"), optional=1, constants=(1, 2))),
    "cast_text": Signature("text", ("text",)),
    "cast_time": Signature("time", ("time",)),
    "cast_bool": Signature("bool", ("bool",)),
    # TRY_CAST: what its operand could not read is not flagged.
    "try": Signature("alike", ("alike",)),
    "add_seconds": Signature("time", ("time", "number")),
}

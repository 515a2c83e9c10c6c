"""SQL text to an expression. Only what is listed here gets through, so none can run code or read a file."""

from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

from sqlglot import exp

from cleaning.rules.errors import RuleError, suggestion, wide_sign_in
from cleaning.rules.expressions.expression import Call, Column, Constant, Expression
from cleaning.rules.expressions.signatures import FUNCTIONS, SECONDS, TIME_PARTS
from cleaning.rules.expressions.sql_syntax import MAX_LENGTH, TOO_DEEP, outside_quotes, syntax_tree

MAX_DEPTH = 64
MAX_TERMS = 20_000

_OPERATORS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.DPipe: "||",
    exp.NullSafeNEQ: "is_distinct",
    exp.Like: "like",
    exp.ILike: "ilike",
    exp.RegexpLike: "regexp_like",
}
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE)
_SYNONYMS = {
    "ceiling": "ceil",
    "char_length": "length",
    "ifnull": "coalesce",
    "len": "length",
    "pow": "power",
    "regexp_matches": "regexp_like",
    "strpos": "instr",
    "substring": "substr",
}
_REWRITTEN = {"if": 3, "iif": 3, "mod": 2, "date": 1}
_CASTS = {
    **dict.fromkeys(("INT", "BIGINT", "SMALLINT", "TINYINT"), "cast_int"),
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), "cast_float"),
    **dict.fromkeys(("TEXT", "VARCHAR", "CHAR"), "cast_text"),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMPTZ", "DATETIME", "DATE"), "cast_time"),
    "BOOLEAN": "cast_bool",
}
_CLOCKS = ("now", "current_date", "current_time", "current_timestamp", "random", "rand")


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    """Raises RuleError, with a message that does not say which rule the text is from."""
    try:
        expression = _lower(syntax_tree(text))
    except RecursionError:
        raise RuleError(TOO_DEEP) from None
    except RuleError:
        if len(text) <= MAX_LENGTH and (hint := wide_sign_in(outside_quotes(text))):
            raise RuleError(hint) from None
        raise
    # BETWEEN and CASE repeat their subject, so a short text can stand for a large tree.
    level, terms = [expression], 0
    for _ in range(MAX_DEPTH):
        level = [part for one in level if isinstance(one, Call) for part in one.arguments]
        if (terms := terms + len(level)) > MAX_TERMS:
            raise RuleError(f"the expression has more than {MAX_TERMS:,} terms.")
    if level:
        raise RuleError(TOO_DEEP)
    return expression


def _call(function: str, *arguments: Expression) -> Call:
    return Call(function, arguments)


def _lower(node: Any) -> Expression:
    lowered = _positive(node)
    return _call("not", lowered) if node.args.get("negate") else lowered


def _positive(node: Any) -> Expression:
    match node:
        case exp.Paren():
            return _lower(node.this)
        case exp.Column():
            return _column(node)
        case exp.Literal():
            return Constant(node.this if node.is_string else _number(node.this))
        case exp.Boolean():
            return Constant(bool(node.this))
        case exp.Null():
            return Constant(None)
        case exp.And() | exp.Or():
            return _balanced(node.key, [_lower(part) for part in node.flatten(unnest=False)])
        case exp.Not():
            return _call("not", _lower(node.this))
        case exp.Neg():
            match operand := _lower(node.this):
                case Constant(Decimal() as number):
                    return Constant(number.copy_negate())
            return _call("neg", operand)
        case exp.Add() | exp.Sub() if isinstance(node.expression, exp.Interval):
            seconds = _seconds(node.expression) * (1 if isinstance(node, exp.Add) else -1)
            return _call("add_seconds", _lower(node.this), Constant(seconds))
        case exp.Is(expression=exp.Null()):
            return _call("is_null", _lower(node.this))
        case exp.Is(expression=exp.Boolean()) | exp.NullSafeEQ():
            return _call("not", _call("is_distinct", _lower(node.this), _lower(node.expression)))
        case exp.Between() if not node.args.get("symmetric"):
            subject, low, high = (_lower(node.args[part]) for part in ("this", "low", "high"))
            return _call("and", _call(">=", subject, low), _call("<=", subject, high))
        case exp.In() if node.expressions:
            return _call("in", _lower(node.this), *map(_lower, node.expressions))
        case exp.Escape(this=exp.Like() | exp.ILike() as like):
            matches = _call(like.key, *map(_lower, (like.this, like.expression, node.expression)))
            return _call("not", matches) if like.args.get("negate") else matches
        case exp.Case():
            return _case(node)
        case exp.Cast():
            return _call("try", _cast(node)) if isinstance(node, exp.TryCast) else _cast(node)
        case exp.Extract():
            part = {"dow": "dayofweek", "doy": "dayofyear"}.get(node.name.lower(), node.name.lower())
            if part not in (*TIME_PARTS, "epoch"):
                raise RuleError(f'a time has no part "{node.name}".{suggestion(part, TIME_PARTS)}')
            return _call(part, _lower(node.expression))
        case exp.Anonymous():
            return _function(node.name.lower(), node.expressions)
        case exp.Interval():
            raise RuleError("an interval can only follow a time and + or -. To compare, use date_diff.")
        case exp.BitwiseXor():
            raise RuleError("^ is not an operator here. Write power(x, 2).")
    if type(node) not in _OPERATORS:
        raise RuleError(f"an expression cannot hold this: {node.sql()[:60]}")
    if isinstance(node, _ORDERINGS) and isinstance(node.this, _ORDERINGS):
        raise RuleError("comparisons cannot be chained. Write a < b and b < c, or use between.")
    return _call(_OPERATORS[type(node)], _lower(node.this), _lower(node.expression))


def _column(node: exp.Column) -> Column:
    if node.table or not isinstance(node.this, exp.Identifier):
        name = ".".join(part.name for part in node.parts)
        raise RuleError(f'a name with a point in it needs double quotes: "{name}".')
    if not node.this.quoted and node.name.lower().startswith("current_"):
        _refuse_clock(node.name.lower())
    return Column(node.name)


def _refuse_clock(name: str) -> None:
    if name in _CLOCKS:
        raise RuleError(f"{name} is not allowed, as a rule must give the same result in every run.")


def _number(text: str) -> Decimal:
    try:
        number = Decimal(text)
    except InvalidOperation:
        raise RuleError(f'"{text[:60]}" is not a number.') from None
    if not number.is_finite() or abs(number.adjusted()) > 300:
        raise RuleError(f"the number {text[:60]} is out of range.")
    return number


def _balanced(function: str, parts: list[Expression]) -> Expression:
    """A long row of `or` must not count as deep nesting."""
    if len(parts) == 1:
        return parts[0]
    half = (len(parts) + 1) // 2
    return _call(function, _balanced(function, parts[:half]), _balanced(function, parts[half:]))


def _seconds(interval: exp.Interval) -> Decimal:
    unit = interval.text("unit").lower().removesuffix("s")
    if unit not in SECONDS or not isinstance(interval.this, exp.Literal):
        raise RuleError(f"an interval is a number and a unit, as in interval 2 hour: {', '.join(SECONDS)}.")
    return _number(interval.this.name) * SECONDS[unit]


def _case(node: exp.Case) -> Call:
    subject = _lower(node.this) if node.this else None
    arguments = []
    for branch in node.args["ifs"]:
        test = _lower(branch.this)
        arguments += [_call("=", subject, test) if subject else test, _lower(branch.args["true"])]
    otherwise = node.args.get("default")
    return _call("case", *arguments, _lower(otherwise) if otherwise else Constant(None))


def _cast(node: exp.Cast) -> Call:
    name = getattr(node.to.this, "name", "")
    if name not in _CASTS or node.to.expressions or node.args.get("format") or node.args.get("default"):
        raise RuleError("a cast is to one of: int, double, text, timestamp, date, boolean.")
    value = _call(_CASTS[name], _lower(node.this))
    return _call("date_trunc", Constant("day"), value) if name == "DATE" else value


def _function(written: str, nodes: list[Any]) -> Expression:
    _refuse_clock(written)
    name = _SYNONYMS.get(written, written)
    if name in _REWRITTEN:
        least = most = _REWRITTEN[name]
    elif signature := FUNCTIONS.get(name):
        least = len(signature.operands) - signature.optional
        most = MAX_TERMS if signature.repeats else len(signature.operands)
    else:
        meant = {"min": "least", "max": "greatest", "log": "log10"}.get(name, name)
        raise RuleError(f'there is no function "{written}".{suggestion(meant, [*FUNCTIONS, *_REWRITTEN])}')
    if not least <= len(nodes) <= most:
        count = f"{least} or {'more' if most == MAX_TERMS else most}" if least < most else str(least)
        raise RuleError(f"{written} takes {count} argument{'s' * (count != '1')}, not {len(nodes)}.")
    arguments = [_lower(node) for node in nodes]
    if name == "date":
        return _call("date_trunc", Constant("day"), *arguments)
    return _call({"if": "case", "iif": "case", "mod": "%"}.get(name, name), *arguments)

"""A rule in a few words."""

import re
from collections.abc import Iterator
from decimal import Decimal
from unicodedata import east_asian_width

from cleaning.rules.chains.findings import listed
from cleaning.rules.expressions.expression import Call, Column, Constant, Expression
from cleaning.rules.model import Chain, Check, Lookup, Mend, Reject, Repeat, Rule, Set

_TIGHTNESS = {"or": 1, "and": 2, "+": 5, "-": 5, "||": 5, "*": 6, "/": 6, "%": 6}
_TIGHTNESS |= dict.fromkeys(("=", "<>", "<", "<=", ">", ">=", "like", "ilike"), 4)
_VERBS = {Check: "check", Set: "set", Mend: "fix", Reject: "reject", Lookup: "lookup", Repeat: "repeat"}


def printable(text: str) -> str:
    """Neither a terminal nor XML can take control characters."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def width_of(text: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def clipped(text: str, width: int) -> str:
    text = printable(text[: width + 1])
    if width_of(text) <= width:
        return text
    while width_of(text) >= width:
        text = text[:-1]
    return text + "…"


def verb_of(rule: Rule) -> str:
    return _VERBS[type(rule.action)]


def what_it_does(rule: Rule) -> str:
    match action := rule.action:
        case Check():
            return as_sql(action.condition) + (
                f", else empty {listed(action.empties)}" if action.empties else ""
            )
        case Set():
            return ", ".join(f"{name} = {as_sql(value)}" for name, value in action.values.items())
        case Mend():
            return "; ".join(
                f"{name}: {', '.join(fix.name for fix in fixes)}" for name, fixes in action.fixes.items()
            )
        case Reject():
            return as_sql(action.condition)
        case Lookup():
            what = f"{action.how} {', '.join(action.columns)}".strip()
            return f"{what} by {', '.join(action.on)} in {action.table}"
        case Repeat():
            how_long = f"while {as_sql(action.condition)}" if action.condition else "until nothing changes"
            return f"{how_long}, at most {action.at_most} times"


def when_it_applies(rule: Rule, chain: Chain) -> str:
    when = f"when {as_sql(rule.when)}" if rule.when else ""
    return f"else {when}".strip() if chain.yields_to.get(rule.id) else when


def skips(chain: Chain) -> Iterator[str]:
    yield from (f"{name} is skipped: {other} does its work." for name, other in chain.skipped.items())
    for body in chain.loops.values():
        yield from skips(body)


def as_sql(expression: Expression, around: int = 0) -> str:
    text, tightness = _written(expression)
    return f"({text})" if tightness < around else text


def _written(expression: Expression) -> tuple[str, int]:
    match expression:
        case Column(name):
            return name if re.fullmatch(r"[^\W\d]\w*", name) else f'"{name}"', 9
        case Constant(str(text)):
            return "'" + text.replace("'", "''") + "'", 9
        case Constant(Decimal() as number):
            return str(number), 9
        case Constant(value):
            return "null" if value is None else str(value).lower(), 9
        case Call("and", (Call(">=", (subject, low)), Call("<=", (again, high)))) if subject == again:
            return f"{as_sql(subject, 5)} between {as_sql(low, 5)} and {as_sql(high, 5)}", 3
        case Call("not", (Call("is_null", (subject,)),)):
            return f"{as_sql(subject, 5)} is not null", 4
        case Call("not", (operand,)):
            return f"not {as_sql(operand, 9)}", 3
        case Call("neg", (operand,)):
            return f"-{as_sql(operand, 9)}", 7
        case Call("is_null", (subject,)):
            return f"{as_sql(subject, 5)} is null", 4
        case Call("in", (subject, *choices)):
            return f"{as_sql(subject, 5)} in ({', '.join(map(as_sql, choices))})", 4
        case Call(function, (left, right)) if tightness := _TIGHTNESS.get(function):
            return (
                f"{as_sql(left, tightness)} {function} {as_sql(right, tightness + (tightness > 2))}",
                tightness,
            )
        case Call(function, arguments):
            return f"{function}({', '.join(map(as_sql, arguments))})", 9
    raise AssertionError(expression)

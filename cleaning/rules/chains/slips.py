"""What a rule may well say, but its writer is unlikely to have meant."""

import re
from collections.abc import Collection, Iterable, Iterator

from rapidfuzz.distance import OSA

from cleaning.rules.chains.findings import Finding, named
from cleaning.rules.expressions.expression import Call, Constant, Expression, columns_in, parts_of
from cleaning.rules.expressions.signatures import SIGNATURES
from cleaning.rules.model import Check, Reject, Repeat, Rule, Set

# Shorter words, such as the c and f of temp_c and temp_f, are one letter apart on purpose.
_SHORTEST_MISSPELT = 4


def slips(rules: Iterable[Rule], columns: Collection[str]) -> Iterator[Finding]:
    """Yield warnings. `columns` are those of the data, if it is known."""
    added: dict[str, Rule] = {}
    for rule in sorted(rules, key=lambda rule: rule.id):
        added |= {name: rule for name in sorted(rule.writes) if name not in columns and name not in added}
        if (constant := _constant_condition(rule)) is not None:
            message = f"{named(rule)} has a condition that reads no column, so it is the same for all rows."
            yield Finding("constant", False, (rule,), message + _hint(constant))
    words = {column: _words(column) for column in columns}
    for name, rule in added.items():
        own = _words(name)
        if near := next((column for column in columns if _are_near(own, words[column])), None):
            message = f'{named(rule)} adds the column "{name}". Did you mean "{near}", which exists?'
            yield Finding("spelling", False, (rule,), message)


def _constant_condition(rule: Rule) -> Expression | None:
    """A plain true or false is meant as it stands."""
    action = rule.action
    conditions = (rule.when, action.condition if isinstance(action, Check | Reject | Repeat) else None)
    for part in parts_of(*conditions, *(action.values.values() if isinstance(action, Set) else ())):
        if isinstance(part, Call) and SIGNATURES[part.function].result == "bool" and not columns_in(part):
            return part
    return None


def _hint(condition: Expression) -> str:
    texts = [
        one.value for one in parts_of(condition) if isinstance(one, Constant) and isinstance(one.value, str)
    ]
    return f""" '{texts[-1]}' is text; a column goes in double quotes: "{texts[-1]}".""" if texts else ""


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def _are_near(one: list[str], other: list[str]) -> bool:
    if len(one) != len(other) or one == other:
        return bool(one) and "".join(one) == "".join(other)
    (a, b), *more = (pair for pair in zip(one, other, strict=True) if pair[0] != pair[1])
    is_long = max(len(a), len(b)) >= _SHORTEST_MISSPELT
    return not more and is_long and not a.isdigit() and OSA.distance(a, b) == 1

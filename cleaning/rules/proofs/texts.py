"""What is known about the texts in a formula: how they read as other kinds, sort, and fit patterns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

from cleaning.rules.expressions.kinds import Kind
from cleaning.rules.proofs.formula import Fact, Formula, Like, Literal, Reading, negation, numeral
from cleaning.rules.proofs.like import clash, fits

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?")


def read_as(text: str, kind: Kind) -> str | None:
    """The term for a text that is plainly of this kind. About other spellings, nothing is assumed."""
    if kind == "number" and _NUMBER.fullmatch(text):
        return numeral(Decimal(text))
    if kind == "time" and _TIME.fullmatch(text):
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            return None
        since = time.replace(tzinfo=time.tzinfo or UTC) - EPOCH
        return numeral(Fraction(since // timedelta(microseconds=1), 10**6))
    return {"true": "true", "1": "true", "false": "false", "0": "false"}.get(text) if kind == "bool" else None


def facts_about(formula: Formula) -> Iterator[str]:
    yield from (fact.term for fact in formula.each(Fact))
    literals, readings, likes = formula.each(Literal), formula.each(Reading), formula.each(Like)
    if literals[1:]:
        yield f"(distinct {' '.join(literal.term for literal in literals)})"
    kinds = {reading.kind for reading in readings}
    for subject in dict.fromkeys(reading.subject for reading in readings if reading.kind == "time"):
        yield f"(not (and (is_number {subject}) (is_time {subject})))"
    for at, literal in enumerate(literals if kinds else ()):
        if "text" in kinds:
            yield f"(= (rank {literal.term}) {at}.0)"
        if kinds != {"text"}:
            yield from _readings(literal)
    for function, pattern in {like.function: like.pattern for like in likes}.items():
        for literal in literals:
            holds = f"({function} {literal.term})"
            yield holds if fits(pattern, literal.text) else negation(holds)
    by_subject = defaultdict(list)
    for like in likes:
        by_subject[like.subject].append(like)
    for subject, group in by_subject.items():
        for one, other in combinations(group, 2):
            if clash(one.pattern, other.pattern):
                yield f"(not (and ({one.function} {subject}) ({other.function} {subject})))"


def _readings(literal: Literal) -> Iterator[str]:
    term, text = literal.term, literal.text
    for kind, other in (("number", "time"), ("time", "number")):
        if amount := read_as(text, "number" if kind == "number" else "time"):
            yield f"(and (is_{kind} {term}) (not (is_{other} {term})) (= (amount {term}) {amount}))"
    if not re.search(r"\d", text) or re.match(r"[^\W\d]", text):
        yield f"(not (or (is_number {term}) (is_time {term})))"
    if truth := read_as(text, "bool"):
        yield f"(and (is_bool {term}) (= (truth {term}) {truth}))"

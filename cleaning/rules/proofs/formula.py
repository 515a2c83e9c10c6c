"""Formulas for z3, as SMT-LIB text. Building them from z3's Python objects takes many times as long.

No text of a user's gets into one: columns, patterns and written texts all become numbered names.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

from cleaning.rules.expressions.kinds import Kind
from cleaning.rules.proofs.like import Pattern

# A time is its seconds since 1970. Texts are only equal or not: z3's own strings are too slow.
SORTS: dict[Kind, str] = {"number": "Real", "time": "Real", "text": "Text", "bool": "Bool"}
PREAMBLE = """
(declare-sort Text 0)
(declare-fun is_number (Text) Bool) (declare-fun is_time (Text) Bool) (declare-fun amount (Text) Real)
(declare-fun is_bool (Text) Bool) (declare-fun truth (Text) Bool) (declare-fun rank (Text) Real)
(declare-fun code (Text) Real) (declare-const some_text Text)
"""


@dataclass(frozen=True, order=True)
class Cell:
    """A column's cell as some stages see it."""

    column: str
    term: str
    null: str
    kind: Kind


@dataclass(frozen=True, order=True)
class Literal:
    text: str
    term: str


@dataclass(frozen=True, order=True)
class Reading:
    """A text is read as another kind. Read as text, it is put in order."""

    subject: str
    kind: Kind


@dataclass(frozen=True, order=True)
class Like:
    subject: str
    function: str
    pattern: Pattern


@dataclass(frozen=True, order=True)
class Gap:
    """Holds where a value is NULL because one of these cells is empty or cannot be read."""

    term: str
    cells: tuple[Cell, ...]


@dataclass(frozen=True, order=True)
class Unknown:
    """A function of which little more is known than that equal arguments give equal values."""

    what: str


@dataclass(frozen=True, order=True)
class Fact:
    term: str


Part = Cell | Literal | Reading | Like | Gap | Unknown | Fact
_Part = TypeVar("_Part", Cell, Literal, Reading, Like, Gap, Unknown, Fact)


@dataclass(frozen=True)
class Formula:
    term: str
    parts: frozenset[Part] = frozenset()

    def __and__(self, other: "Formula") -> "Formula":
        return all_of([self, other])

    def __invert__(self) -> "Formula":
        return Formula(negation(self.term), self.parts)

    def each(self, role: type[_Part]) -> list[_Part]:
        return sorted(part for part in self.parts if isinstance(part, role))


@dataclass(frozen=True)
class Value:
    """What an expression gives. Where `null` holds, `term` means nothing."""

    kind: Kind
    term: str
    null: str = "false"
    parts: frozenset[Part] = frozenset()

    @property
    def is_true(self) -> Formula:
        return Formula(both(negation(self.null), self.term), self.parts)

    @property
    def is_false(self) -> Formula:
        return Formula(both(negation(self.null), negation(self.term)), self.parts)


TRUE = Formula("true")


def parts_of(things: Iterable[Formula | Value], *more: Part) -> frozenset[Part]:
    return frozenset(more).union(*(thing.parts for thing in things))


def all_of(formulas: Iterable[Formula]) -> Formula:
    formulas = list(formulas)
    return Formula(both(*(one.term for one in formulas)), parts_of(formulas))


def any_of(formulas: Iterable[Formula]) -> Formula:
    formulas = list(formulas)
    return Formula(either(*(one.term for one in formulas)), parts_of(formulas))


def both(*terms: str) -> str:
    return _joined("and", terms, "true", "false")


def either(*terms: str) -> str:
    return _joined("or", terms, "false", "true")


def _joined(operator: str, terms: Iterable[str], neutral: str, deciding: str) -> str:
    kept = [term for term in dict.fromkeys(terms) if term != neutral]
    if deciding in kept or not kept:
        return deciding if kept else neutral
    return f"({operator} {' '.join(kept)})" if kept[1:] else kept[0]


def negation(term: str) -> str:
    return {"true": "false", "false": "true"}.get(term) or f"(not {term})"


def numeral(number: Decimal | Fraction | int) -> str:
    above, below = number.as_integer_ratio()
    size = f"{abs(above)}.0" if below == 1 else f"(/ {abs(above)}.0 {below}.0)"
    return f"(- {size})" if above < 0 else size


def same(one: Value, other: Value) -> str:
    """Two NULLs are the same."""
    equal = f"(= {one.term} {other.term})" if one.kind == other.kind else "false"
    return either(both(one.null, other.null), both(negation(one.null), negation(other.null), equal))

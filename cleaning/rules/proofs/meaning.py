"""An expression as a formula, with SQL's NULL, and with text read as the engine reads it."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import reduce

from cleaning.rules.expressions.expression import Call, Column, Constant
from cleaning.rules.expressions.kinds import Kind, Term
from cleaning.rules.proofs import arithmetic
from cleaning.rules.proofs.formula import (
    SORTS,
    Cell,
    Fact,
    Gap,
    Like,
    Literal,
    Part,
    Reading,
    Unknown,
    Value,
    both,
    either,
    negation,
    numeral,
    parts_of,
    same,
)
from cleaning.rules.proofs.like import RUN, Pattern, pattern_of
from cleaning.rules.proofs.solver import Solver
from cleaning.rules.proofs.texts import read_as

_ORDERINGS = ("<", "<=", ">", ">=")
_AS_IT_IS = ("try", "cast_float", "cast_text", "cast_time", "cast_bool")
_ANY: dict[Kind, str] = {"number": "0.0", "time": "0.0", "text": "some_text", "bool": "false"}
_AROUND = {"starts_with": ((), (RUN,)), "ends_with": ((RUN,), ()), "contains": ((RUN,), (RUN,))}
_PLAIN_REGEX = re.compile(r"(\^?)([^\\.^$*+?()\[\]{}|]+)(\$?)")


class Meaning:
    """The values of expressions for one stage."""

    def __init__(self, solver: Solver, cell: Callable[[str], Cell]) -> None:
        self._solver, self._cell = solver, cell

    def of(self, term: Term) -> Value:
        value = self._read(self._given(term), term)
        short = self._solver.short
        return Value(value.kind, short(value.term, SORTS[value.kind]), short(value.null), value.parts)

    def _given(self, term: Term) -> Value:
        match term.expression:
            case Column(name):
                cell = self._cell(name)
                return Value(cell.kind, cell.term, cell.null, frozenset([cell, Gap(cell.null, (cell,))]))
            case Constant(None):
                return Value(term.kind, _ANY[term.kind], "true")
            case Constant(bool(truth)):
                return Value("bool", str(truth).lower())
            case Constant(Decimal() as number):
                return Value("number", numeral(number))
            case Constant(str(text)):
                known = read_as(text, term.kind)
                return Value(term.kind, known) if known else self.literal(text)
            case Call("is_null", (Column(name),)):
                return Value("bool", (cell := self._cell(name)).null, parts=frozenset([cell]))
            case Call(function):
                return self._call(function, term)
        raise AssertionError(term)

    def literal(self, text: str) -> Value:
        name = self._solver.symbol(("text", text), "Text")
        return Value("text", name, parts=frozenset([Literal(text, name)]))

    def _read(self, value: Value, term: Term) -> Value:
        if value.kind == (kind := term.kind):
            return value
        if (value.kind, kind) == ("bool", "number"):
            return replace(value, kind=kind, term=f"(ite {value.term} 1.0 0.0)")
        if value.kind != "text":
            return self.unknown(f"a {value.kind} as text", kind, [value])
        null = either(value.null, f"(not (is_{kind} {value.term}))")
        read = f"({'truth' if kind == 'bool' else 'amount'} {value.term})"
        return Value(
            kind, read, null, parts_of([value], Reading(value.term, kind), *self._gaps(null, [term]))
        )

    def _gaps(self, null: str, terms: Sequence[Term]) -> list[Part]:
        names = [term.expression.name for term in terms if isinstance(term.expression, Column)]
        return [Gap(null, tuple(map(self._cell, names)))] if len(names) == len(terms) else []

    def unknown(self, what: str, kind: Kind, operands: Sequence[Value], key: Hashable = None) -> Value:
        """Any value, or NULL, but the same for the same operands."""
        sorts = [sort for one in operands for sort in (SORTS[one.kind], "Bool")]
        arguments = " ".join(f"{one.term} {one.null}" for one in operands)
        term, null = (
            self._solver.symbol((what, key, role, sort, *sorts), sort, sorts)
            for role, sort in (("value", SORTS[kind]), ("null", "Bool"))
        )
        if operands:
            term, null = f"({term} {arguments})", f"({null} {arguments})"
        return Value(kind, term, null, parts_of(operands, Unknown(what)))

    def _call(self, function: str, term: Term) -> Value:
        if function in (*_ORDERINGS, "least", "greatest") and all(
            _is_text_as_number(one) for one in term.operands
        ):
            return self._by_amount(function, term)
        operands = [self.of(operand) for operand in term.operands]
        if function in _AS_IT_IS:
            return operands[0]
        parts = parts_of(operands, *(_codes(operands) if function in ("=", "<>", "in") else ()))
        if found := _null_aware(function, operands, self._solver.short):
            return Value(term.gives, *found, parts)
        null = either(*(one.null for one in operands))
        if function in _ORDERINGS and operands[0].kind == "text":
            one, other = (operand.term for operand in operands)
            apart = f"({function[0]} (rank {one}) (rank {other}))"
            holds = either(apart, f"(= {one} {other})" if "=" in function else "false")
            ranked = Fact(f"(=> (= (rank {one}) (rank {other})) (= {one} {other}))")
            return Value("bool", holds, null, parts | {Reading(one, "text"), Reading(other, "text"), ranked})
        if (pattern := _pattern(function, term.operands)) is not None:
            like = Like(operands[0].term, self._solver.symbol(("like", pattern), "Bool", ["Text"]), pattern)
            if all(len(step) == 1 for step in pattern):
                whole = self.literal("".join(pattern))
                return Value("bool", f"(= {like.subject} {whole.term})", null, parts | whole.parts)
            return Value("bool", f"({like.function} {like.subject})", null, parts_of(operands[:1], like))
        if exact := arithmetic.exactly(function, operands, term.operands):
            return Value(term.gives, exact[0], either(null, exact[1]), parts)
        if function == "*":
            operands.sort(key=lambda one: one.term)
        value = self.unknown(
            f"{function} of two columns" if function in "*/%" else function, term.gives, operands
        )
        if function not in ("concat", "least", "greatest"):
            value = replace(value, null=either(null, value.null))
        facts = arithmetic.bounds(function, value.term, operands)
        return replace(value, parts=value.parts | set(map(Fact, facts)))

    def _by_amount(self, function: str, term: Term) -> Value:
        """Two cells of text are put in order as numbers, or as times if both are times."""
        texts = [self.of(replace(operand, kind="text")) for operand in term.operands]
        readings = [Reading(text.term, kind) for text in texts for kind in ("number", "time")]
        if function not in _ORDERINGS:
            amounts = [self._read(text, one) for text, one in zip(texts, term.operands, strict=True)]
            found = _null_aware(function, amounts, self._solver.short)
            assert found
            return Value("number", *found, parts_of(amounts))
        one, other = texts
        alike = (f"(and (is_{kind} {one.term}) (is_{kind} {other.term}))" for kind in ("number", "time"))
        null = self._solver.short(either(one.null, other.null, negation(either(*alike))))
        holds = f"({function} (amount {one.term}) (amount {other.term}))"
        return Value("bool", holds, null, parts_of(texts, *readings, *self._gaps(null, term.operands)))


def _codes(operands: Sequence[Value]) -> Iterator[Fact]:
    """Only from bounds does z3 see at once that a text equal to one literal differs from the others."""
    subject, *others = sorted(operands, key=lambda one: not any(isinstance(part, Cell) for part in one.parts))
    for other in others:
        for part in other.parts:
            if isinstance(part, Literal) and part.term == other.term:
                code = f"{part.term[1:]}.0"
                yield Fact(f"(=> (= {subject.term} {part.term}) (<= {code} (code {subject.term}) {code}))")


def _is_text_as_number(term: Term) -> bool:
    return (term.gives, term.kind) == ("text", "number")


def _pattern(function: str, operands: Sequence[Term]) -> Pattern | None:
    if function not in ("like", "ilike", "regexp_like", *_AROUND):
        return None
    written = [one.expression.value if isinstance(one.expression, Constant) else None for one in operands[1:]]
    texts = [text for text in written if isinstance(text, str)]
    if len(texts) < len(written):
        return None
    if function == "regexp_like":
        if texts[1:] or not (plain := _PLAIN_REGEX.fullmatch(texts[0])):
            return None
        return (*(() if plain[1] else (RUN,)), *plain[2], *(() if plain[3] else (RUN,)))
    if function in _AROUND:
        return (*_AROUND[function][0], *texts[0], *_AROUND[function][1])
    return pattern_of(texts[0], texts[1] if texts[1:] else None, ignores_case=function == "ilike")


def _null_aware(
    function: str, operands: list[Value], short: Callable[[str, str], str]
) -> tuple[str, str] | None:
    """The term and where it is NULL, for the functions that may give a value although an operand is NULL."""
    if not operands:
        return None
    first, *rest = operands

    def pick(test: str, one: Value, other: Value) -> Value:
        term = short(f"(ite {test} {one.term} {other.term})", SORTS[one.kind])
        return Value(one.kind, term, short(f"(ite {test} {one.null} {other.null})", "Bool"))

    def extreme(one: Value, other: Value) -> Value:
        wins = f"({'<=' if function == 'least' else '>='} {one.term} {other.term})"
        return pick(either(other.null, both(negation(one.null), wins)), one, other)

    any_null = either(*(one.null for one in operands))
    match function:
        case "and" | "or":
            decided = either(*((one.is_false if function == "and" else one.is_true).term for one in operands))
            return negation(decided) if function == "and" else decided, both(any_null, negation(decided))
        case "in":
            # z3 rules out many numbers at once if they are bounds.
            equal = "(<= {1} {0} {1})" if SORTS[first.kind] == "Real" else "(= {0} {1})"
            hit = either(*(both(negation(one.null), equal.format(first.term, one.term)) for one in rest))
            hit = short(hit, "Bool")
            return hit, either(first.null, both(either(*(one.null for one in rest)), negation(hit)))
        case "is_null":
            return first.null, "false"
        case "is_distinct":
            return negation(same(*operands)), "false"
        case "nullif":
            return first.term, either(first.null, same(*operands))
        case "coalesce":
            value = reduce(lambda one, other: pick(one.null, other, one), operands)
        case "least" | "greatest" if SORTS[first.kind] == "Real":
            value = reduce(extreme, operands)
        case "case":
            value = operands[-1]
            for at in range(len(operands) - 3, -1, -2):
                value = pick(operands[at].is_true.term, operands[at + 1], value)
        case _:
            return None
    return value.term, value.null

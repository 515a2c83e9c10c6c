"""A row, as text, for which a formula holds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import polars as pl

from cleaning.rules.chains.findings import Row
from cleaning.rules.expressions.kinds import Kind
from cleaning.rules.proofs.formula import Cell, Formula, Gap, Like, Literal, Reading, Unknown, both, negation
from cleaning.rules.proofs.like import TooHardError, fits, text_for
from cleaning.rules.proofs.solver import Questions, Solver
from cleaning.rules.proofs.texts import EPOCH

_DAY = 86_400


class _NoSuchTextError(Exception):
    pass


def example_of(solver: Solver, formula: Formula, schema: Mapping[str, pl.DataType]) -> Row | None:
    """None where it would rest on a guess about an unknown function, or on a cell that changes in between."""
    cells = formula.each(Cell)
    subjects = {one.subject for one in [*formula.each(Like), *formula.each(Reading)]}  # type: ignore[attr-defined]
    known = {cell.term for cell in cells} | {literal.term for literal in formula.each(Literal)}
    if (
        formula.each(Unknown)
        or subjects - known
        or len({cell.term for cell in cells}) > len({cell.column for cell in cells})
    ):
        return None
    gave_up = solver.gave_up
    with solver.given(formula) as questions:
        for cell in cells:
            questions.demand(
                f"(= {cell.null} {next(one.null for one in cells if one.column == cell.column)})"
            )
        granted: list[str] = []
        for wish in _wishes(formula):
            if questions.can_hold(*granted, switch := questions.switch(wish)):
                granted.append(switch)
        try:
            return _Model(questions, formula, schema).row(cells) if questions.can_hold(*granted) else None
        except (_NoSuchTextError, TooHardError, OverflowError):
            return None
        finally:
            solver.gave_up = gave_up


def _wishes(formula: Formula) -> Iterator[str]:
    """What makes an example easy to read, most important first."""
    yield from (negation(gap.term) for gap in formula.each(Gap))
    readings = formula.each(Reading)
    for cell in formula.each(Cell):
        kinds = {one.kind for one in readings if one.subject == cell.term} | {cell.kind}
        amount = f"(amount {cell.term})" if cell.kind == "text" else cell.term
        if "number" in kinds and cell.kind == "text":
            yield f"(is_number {cell.term})"
        if kinds & {"number", "time"}:
            steps = (
                ("1.0", "0.1", "0.001", "0.000001") if "number" in kinds else (f"{_DAY}.0", "1.0", "0.000001")
            )
            yield from (f"(is_int (/ {amount} {step}))" for step in steps)
        if "bool" in kinds and len(kinds) > 2:
            yield both(f"(= {amount} (ite (truth {cell.term}) 1.0 0.0))", f"(is_bool {cell.term})")


class _Model:
    def __init__(self, questions: Questions, formula: Formula, schema: Mapping[str, pl.DataType]) -> None:
        self._questions, self._formula, self._schema = questions, formula, schema
        self._texts = {self._value(literal.term): literal.text for literal in formula.each(Literal)}

    def _value(self, term: str) -> str:
        return self._questions.values([term])[0]

    def _holds(self, term: str) -> bool:
        return self._value(term) == "true"

    def row(self, cells: Sequence[Cell]) -> Row:
        return {cell.column: None if self._holds(cell.null) else self._cell(cell) for cell in cells}

    def _cell(self, cell: Cell) -> str:
        value = self._value(cell.term)
        if cell.kind != "text":
            text = _written(value, cell.kind)
            if self._schema.get(cell.column) == pl.Date and "T" in text:
                raise _NoSuchTextError
            return text
        if value not in self._texts:
            self._texts[value] = self._new_text(cell.term, value)
        return self._texts[value]

    def _new_text(self, term: str, value: str) -> str:
        likes = [one for one in self._formula.each(Like) if self._value(one.subject) == value]
        demands = [(like.pattern, self._holds(f"({like.function} {term})")) for like in likes]
        kinds = {one.kind for one in self._formula.each(Reading) if self._value(one.subject) == value}
        read_as = [
            kind for kind in sorted(kinds - {"text"}, reverse=True) if self._holds(f"(is_{kind} {term})")
        ]
        taken = set(self._texts.values())
        if read_as:
            candidates = self._spellings(term, read_as, kinds)
        else:
            found = text_for(demands, {"", *taken})
            candidates = [] if found is None else [found]
            candidates += [f"{text}!" for text in sorted(taken)] + ["!"]
            # What is to be unreadable must not happen to be a number.
            candidates = [text for text in candidates if kinds <= {"text"} or not any(map(str.isdigit, text))]
        for text in candidates:
            is_in_order = "text" not in kinds or self._is_in_order(term, text)
            if text not in taken and is_in_order and all(fits(one, text) == holds for one, holds in demands):
                return text
        raise _NoSuchTextError

    def _spellings(self, term: str, read_as: Sequence[Kind], kinds: Collection[Kind]) -> list[str]:
        truth = self._value(f"(truth {term})")
        if read_as[0] == "bool":
            return [truth, truth.upper()]
        text = _written(self._value(f"(amount {term})"), read_as[0])
        if "bool" in kinds and {"1": "true", "0": "false"}.get(text) != (
            truth if "bool" in read_as else None
        ):
            return []
        if read_as[0] == "time":
            return [text, text + ("Z" if "T" in text else "T00:00:00")]
        return [text, *(text + "." * ("." not in text) + "0" * zeros for zeros in range(1, 5))]

    def _is_in_order(self, term: str, text: str) -> bool:
        ranked = {self._value(one.subject): one.subject for one in self._formula.each(Reading)}
        return all(
            (text < self._texts[value]) == self._holds(f"(< (rank {term}) (rank {other}))")
            for value, other in ranked.items()
            if value in self._texts
        )


def _written(value: str, kind: Kind) -> str:
    if kind == "bool":
        return value
    words = value.split()
    above, *below = (Fraction(word) for word in words if word[0].isdigit())
    number = above / (below[0] if below else 1) * (-1 if "-" in words else 1)
    if kind == "time":
        if (number * 10**6).denominator != 1:
            raise _NoSuchTextError
        time = (EPOCH + timedelta(microseconds=int(number * 10**6))).replace(tzinfo=None)
        return time.isoformat() if number % _DAY else time.date().isoformat()
    decimal = Decimal(number.numerator) / number.denominator
    if decimal != number:
        raise _NoSuchTextError
    return f"{decimal:f}"

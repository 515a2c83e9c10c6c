"""What each rule of an order sees, and which rows it applies to."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import partial

import polars as pl

from cleaning.rules.chains.findings import Row, named
from cleaning.rules.chains.ordering import Order
from cleaning.rules.expressions.expression import Call, Column, Constant, Expression, columns_in
from cleaning.rules.expressions.kinds import Kind, Term, kinds_of, typed
from cleaning.rules.model import Check, Reject, Repeat, Rule, Set
from cleaning.rules.proofs.examples import example_of
from cleaning.rules.proofs.formula import (
    SORTS,
    TRUE,
    Cell,
    Formula,
    Reading,
    Value,
    all_of,
    either,
    parts_of,
    same,
)
from cleaning.rules.proofs.meaning import Meaning
from cleaning.rules.proofs.solver import Solver

# These never round.
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "like", "abs", "neg")
PLAIN = (*COMPARISONS, "and", "or", "not", "in", "is_null")


class Prover:
    """What all the proofs about one rule set share."""

    def __init__(self, schema: Mapping[str, pl.DataType]) -> None:
        self.solver, self.schema = Solver(), schema
        self.kinds = kinds_of(schema)
        self.undecided: list[str] = []

    def typed(self, expression: Expression, wanted: Kind | None) -> Term:
        """A column that the schema lacks is text. The engine refuses those that no rule adds."""
        return typed(
            expression, {name: self.kinds.get(name, "text") for name in columns_in(expression)}, wanted
        )

    def cell(self, moment: Hashable, column: str) -> Cell:
        """A cell of which nothing is known, the same for the same moment."""
        kind = self.kinds.get(column) or "text"
        is_whole = column in self.schema and self.schema[column].is_integer()
        term = self.solver.symbol(("cell", moment, column), "Int" if is_whole else SORTS[kind])
        null = self.solver.symbol(("null", moment, column), "Bool")
        return Cell(column, f"(to_real {term})" if is_whole else term, null, kind)

    def holds(
        self, cell: Cell, expression: Expression, meaning: Meaning, may_keep_spelling: bool = False
    ) -> Formula:
        """That the cell has been set to this. One that held the number already keeps its spelling."""
        match expression:
            case Constant(Decimal() as number) if cell.kind == "text" and not may_keep_spelling:
                expression = Constant(f"{number.normalize():f}")
        value = meaning.of(self.typed(expression, None if cell.kind == "text" else cell.kind))
        if value.kind == cell.kind:
            return Formula(same(Value(cell.kind, cell.term, cell.null), value), value.parts)
        read = f"({'truth' if value.kind == 'bool' else 'amount'} {cell.term})"
        is_equal = f"(and (is_{value.kind} {cell.term}) (= {read} {value.term}))"
        return Formula(
            f"(and (= {cell.null} {value.null}) (or {cell.null} {is_equal}))",
            parts_of([value], Reading(cell.term, value.kind)),
        )

    def example(self, formula: Formula) -> Row | None:
        return example_of(self.solver, formula, self.schema) or None

    @contextmanager
    def asking(self, question: str, *rules: Rule) -> Iterator[None]:
        before = self.solver.gave_up
        yield
        if self.solver.gave_up > before:
            self.undecided.append(f"{named(*rules)}: too hard to decide {question}.")


class Flow:
    """After a stage that writes a cell, it is a new unknown. That never makes a proof false."""

    def __init__(self, prover: Prover, order: Order, loop: Rule | None = None) -> None:
        self.prover, self.solver, self.order, self.rules, self.loop = (
            prover,
            prover.solver,
            order,
            order.rules,
            loop,
        )
        self.stages = order.stages()
        self.stage_of = {name: at for at, stage in enumerate(self.stages) for name in stage}
        # By column, the stages that write it, and whether they can only empty it.
        self._written: dict[str, dict[int, bool]] = defaultdict(dict)
        for at, stage in enumerate(self.stages):
            for name in stage:
                for column in order.writes[name]:
                    only_empties = isinstance(self.rules[name].action, Check)
                    self._written[column][at] = only_empties and self._written[column].get(at, True)
        self.emptiers: dict[str, list[str]] = defaultdict(list)
        for name, rule in self.rules.items():
            for column in rule.action.empties if isinstance(rule.action, Check) else ():
                self.emptiers[column].append(name)
        # By column, the rules that set it in every row.
        self.setters: dict[str, list[str]] = defaultdict(list)
        for name, rule in self.rules.items():
            if isinstance(rule.action, Set) and not rule.when and not order.rivals[name]:
                for column in rule.writes:
                    self.setters[column].append(name)
        self._cells: dict[tuple[int, str], Cell] = {}
        # By id, the parts of the `when` that are joined by `and`.
        self.guards = {
            name: [self.value(name, part, "bool").is_true for part in conjuncts(rule.when)]
            for name, rule in self.rules.items()
        }
        self.when = {name: all_of(parts) for name, parts in self.guards.items()}
        self.condition = {
            name: self.value(name, rule.action.condition, "bool")
            for name, rule in self.rules.items()
            if isinstance(rule.action, Check | Reject | Repeat) and rule.action.condition is not None
        }
        # By id, the cells that its `when` wants to be one written text, as in a rule for one device.
        self.pins = {name: dict(self._pins(name)) for name in self.rules}
        self.yields_to: dict[str, tuple[str, ...]] = {}
        self.applies = dict(self.when)

    def _pins(self, name: str) -> Iterator[tuple[Cell, str]]:
        for part, guard in zip(conjuncts(self.rules[name].when), self.guards[name], strict=True):
            match part, guard.each(Cell):
                case Call("=", (Column(), Constant(str(text)))), [cell] if cell.kind == "text":
                    yield cell, text

    def meaning(self, name: str) -> Meaning:
        return Meaning(self.solver, partial(self.cell, self.stage_of[name]))

    def value(self, name: str, expression: Expression, wanted: Kind | None) -> Value:
        return self.meaning(name).of(self.prover.typed(expression, wanted))

    def cell(self, stage: int, column: str) -> Cell:
        if (stage, column) not in self._cells:
            earlier = [(at, empties) for at, empties in self._written[column].items() if at < stage]
            version = max((at for at, empties in earlier if not empties), default=-1)
            scope = self.loop and self.loop.id
            cell = self.prover.cell((scope, version), column)
            emptied = (self.prover.cell((scope, at), column).null for at, _ in earlier if at > version)
            self._cells[stage, column] = replace(cell, null=self.solver.short(either(cell.null, *emptied)))
        return self._cells[stage, column]

    def let_yield(self, name: str, firsts: tuple[str, ...]) -> None:
        self.yields_to[name] = firsts
        self.guards[name] = self.guards[name] + [~self.applies[first] for first in firsts]
        whole = all_of(self.guards[name])
        self.applies[name] = Formula(self.solver.short(whole.term), whole.parts)

    def acts(self, name: str) -> Formula:
        """Where a check fails, a row is rejected, a loop starts, or any other rule applies."""
        return self.applies[name] & self.trigger(name)

    def trigger(self, name: str) -> Formula:
        if name not in self.condition:
            return TRUE
        condition = self.condition[name]
        return condition.is_false if isinstance(self.rules[name].action, Check) else condition.is_true

    def rejects_before(self, name: str) -> list[str]:
        leads = self.order.reach.leads
        return [
            one for one in self.condition if isinstance(self.rules[one].action, Reject) and leads(one, name)
        ]

    def in_loop(self) -> Formula:
        """What holds as a round of the loop around these rules starts."""
        if self.loop is None:
            return TRUE
        assert isinstance(self.loop.action, Repeat)
        lasting = [
            part for part in conjuncts(self.loop.when) if not any(map(self._written.get, columns_in(part)))
        ]
        meaning = Meaning(self.solver, partial(self.cell, 0))
        parts = lasting + conjuncts(self.loop.action.condition)
        return all_of(meaning.of(self.prover.typed(part, "bool")).is_true for part in parts)


def expressions(rule: Rule) -> Iterator[tuple[Expression, Kind | None]]:
    condition = rule.action.condition if isinstance(rule.action, Check | Reject | Repeat) else None
    yield from ((one, "bool") for one in (rule.when, condition) if one is not None)
    if isinstance(rule.action, Set):
        yield from ((one, None) for one in rule.action.values.values())


def uses_only(expression: Expression | None, functions: Sequence[str]) -> bool:
    if isinstance(expression, Call):
        return expression.function in functions and all(
            uses_only(one, functions) for one in expression.arguments
        )
    return True


def conjuncts(expression: Expression | None) -> list[Expression]:
    if isinstance(expression, Call) and expression.function == "and":
        return [part for argument in expression.arguments for part in conjuncts(argument)]
    return [] if expression is None else [expression]

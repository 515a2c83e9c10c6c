"""What is known of a cell after a rule has set it to a constant in every row."""

from collections.abc import Iterator
from decimal import Decimal

from cleaning.rules.chains.findings import Finding, named
from cleaning.rules.expressions.expression import Constant
from cleaning.rules.model import Check, Set
from cleaning.rules.proofs.flow import Flow
from cleaning.rules.proofs.formula import Cell, Formula, all_of


def constants_in(flow: Flow, formula: Formula) -> dict[str, Formula]:
    """By the rule that set them, what holds of the cells that the formula uses."""
    known: dict[str, list[Formula]] = {}
    for cell in formula.each(Cell):
        for name in flow.setters.get(cell.column, ()):
            action, written = flow.rules[name].action, flow.cell(flow.stage_of[name] + 1, cell.column)
            assert isinstance(action, Set)
            value = action.values[cell.column]
            if written.term == cell.term and all(_fits(flow, *one) for one in action.values.items()):
                holds = flow.prover.holds(written, value, flow.meaning(name), may_keep_spelling=True)
                known.setdefault(name, []).append(holds)
    return {name: all_of(parts) for name, parts in known.items()}


def _fits(flow: Flow, column: str, value: object) -> bool:
    """Whether it is a constant that the column is sure to take."""
    if not isinstance(value, Constant) or value.value == "":
        return False
    kind = flow.prover.kinds.get(column, "text")
    if kind == "number" and isinstance(value.value, Decimal):
        return value.value == value.value.to_integral_value() or not flow.prover.schema[column].is_integer()
    return kind == "text" or value.value is None or (kind == "bool" and isinstance(value.value, bool))


def failed_by_constants(flow: Flow, dead: set[str]) -> Iterator[Finding]:
    for name, rule in flow.rules.items():
        if not isinstance(rule.action, Check) or name in dead:
            continue
        known = constants_in(flow, passes := flow.applies[name] & ~flow.condition[name].is_false)
        # With no rule to blame, the check fails by itself, which is reported as such.
        if known and (core := flow.solver.smallest_against(passes, list(known.values()))):
            setters = [flow.rules[list(known)[at]] for at in core]
            rows = "row that it applies to" if rule.when else "row"
            message = f"No {rows} can pass {named(rule)} with the values set by {named(*setters)}."
            yield Finding("contradiction", True, (*setters, rule), message)

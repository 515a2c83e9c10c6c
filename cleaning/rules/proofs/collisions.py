"""Two rules that can write different values to one cell, with no order between them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from cleaning.fixes import NAMED_FIXES
from cleaning.rules.chains.findings import Finding, named
from cleaning.rules.errors import RuleError
from cleaning.rules.expressions.expression import Column, Constant
from cleaning.rules.model import Check, Lookup, Mend, Set
from cleaning.rules.proofs.flow import Flow
from cleaning.rules.proofs.formula import (
    SORTS,
    TRUE,
    Cell,
    Formula,
    Unknown,
    Value,
    all_of,
    either,
    negation,
    parts_of,
    same,
)
from cleaning.rules.proofs.passing import filled


@dataclass(frozen=True)
class _Write:
    where: Formula
    value: Value

    def gives(self, value: Value) -> Formula:
        return Formula(same(self.value, value), parts_of([self.value, value]))


def collisions(flow: Flow) -> Iterator[Finding]:
    writers = defaultdict(list)
    for name, columns in flow.order.writes.items():
        for column in columns:
            writers[column].append(name)
    # Each rule is blamed once, or one wrong rule among 200 would fill the screen.
    blamed: set[str] = set()
    for column, names in sorted(writers.items()):
        unordered = {
            name: [one for one in names[:at] if _are_unordered(flow, one, name)]
            for at, name in enumerate(names)
        }
        unordered = _meeting(flow, unordered)
        involved = sorted({one for name, others in unordered.items() if others for one in (name, *others)})
        writes = {name: _write(flow, name, column) for name in involved}
        for one, other in _suspects(flow, writes, unordered) if writes else ():
            if not {one, other} & blamed and (finding := _collision(flow, column, one, other, writes)):
                blamed |= {one, other}
                yield finding


def _are_unordered(flow: Flow, one: str, other: str) -> bool:
    return other not in flow.order.rivals[one] and not flow.order.reach.relates(one, other)


def _meeting(flow: Flow, unordered: dict[str, list[str]]) -> dict[str, list[str]]:
    """Leave out the rules that share no row with those others. This is far quicker without the values."""
    if not any(unordered.values()):
        return {}
    acts = {name: flow.acts(name) for name in unordered}
    with flow.solver.given(TRUE, *acts.values()) as questions:
        holds = {name: questions.switch(formula.term) for name, formula in acts.items()}
        meeting = {}
        for name, others in unordered.items():
            asked = questions.switch(either(*(holds[one] for one in others)))
            if others and questions.can_hold(holds[name], asked) is not False:
                meeting[name] = others
            questions.demand(negation(asked))
    return meeting


def _write(flow: Flow, name: str, column: str) -> _Write:
    action, meaning = flow.rules[name].action, flow.meaning(name)
    kind = flow.prover.kinds.get(column) or "text"
    where = flow.acts(name)
    if isinstance(action, Check):
        return _Write(where, flow.value(name, Constant(None), kind))
    if isinstance(action, Set):
        expression = action.values[column]
        if kind == "text" and isinstance(expression, Constant) and isinstance(expression.value, Decimal):
            is_written = any(_sets_text(flow, other, column) for other in flow.order.rules)
            expression = Constant(f"{expression.value.normalize():f}") if is_written else expression
        try:
            return _Write(where, flow.value(name, expression, None if kind == "text" else kind))
        except RuleError:
            return _Write(where, flow.value(name, expression, None))
    old = flow.value(name, Column(column), None)
    if isinstance(action, Mend):
        # Two patterns or translations of one name may still differ.
        steps = tuple(
            fix.name if NAMED_FIXES.get(fix.name) is fix.apply else fix for fix in action.fixes[column]
        )
        return _Write(
            where & Formula(negation(old.null), old.parts), meaning.unknown("a fix", kind, [old], steps)
        )
    if isinstance(action, Lookup):
        keys = [
            flow.value(name, Column(key), None)
            for key in [*sorted(action.on), *([action.period.time] if action.period else [])]
        ]
        source = (action.table, tuple(sorted(action.on.items())), action.columns[column], action.period)
        return _Write(where, meaning.unknown("a look-up", kind, keys, source))
    return _Write(where, meaning.unknown("a loop", kind, [], (name, column)))


def _sets_text(flow: Flow, name: str, column: str) -> bool:
    action = flow.rules[name].action
    value = action.values.get(column) if isinstance(action, Set) else None
    return isinstance(value, Constant) and isinstance(value.value, str)


def _suspects(
    flow: Flow, writes: dict[str, _Write], unordered: dict[str, list[str]]
) -> list[tuple[str, str]]:
    """One question for each rule, not each pair: can it write a value that any earlier one does not?"""
    solver, pairs = flow.solver, []
    null, kinds = solver.symbol(None, "Bool"), sorted({write.value.kind for write in writes.values()})
    witness = {kind: Value(kind, solver.symbol(None, SORTS[kind]), null) for kind in kinds}
    chosen = solver.symbol(None, "Int")
    agrees = {}
    for name, write in writes.items():
        gives = write.gives(witness[write.value.kind])
        agrees[name] = gives & Formula(
            either(null, f"(= {chosen} {kinds.index(write.value.kind)})") if kinds[1:] else "true"
        )
    with solver.given(TRUE, *agrees.values(), *(write.where for write in writes.values())) as questions:
        differs = {
            name: questions.switch((write.where & ~agrees[name]).term) for name, write in writes.items()
        }
        for name, write in writes.items():
            if not (others := unordered.get(name)):
                continue
            asked = questions.switch(
                (write.where & agrees[name] & Formula(either(*(differs[one] for one in others)))).term
            )
            if (answer := questions.can_hold(asked)) is not False:
                # The pairs themselves are then asked about, the likeliest first.
                signs = questions.truths([differs[one] for one in others]) if answer else []
                likely = [one for one, holds in zip(others, signs, strict=False) if holds]
                pairs += [(one, name) for one in dict.fromkeys(likely + others)]
            questions.demand(negation(asked))
    return pairs


def _collision(flow: Flow, column: str, one: str, other: str, writes: dict[str, _Write]) -> Finding | None:
    first, second = writes[one], writes[other]
    clash = all_of([first.where, second.where, ~first.gives(second.value)])
    columns = {cell.column for cell in clash.each(Cell)}
    for name in sorted({*flow.rejects_before(one), *flow.rejects_before(other)}):
        if columns & flow.order.reads[name] and not flow.acts(name).each(Unknown):
            clash &= ~flow.acts(name)
    clash &= flow.in_loop()
    rules = (flow.rules[one], flow.rules[other])
    with flow.prover.asking(f"whether they write different values to {column}", *rules):
        if (answer := flow.solver.can_hold(clash)) is False:
            return None
    is_sure = answer and not clash.each(Unknown)
    message = (
        f"{named(*rules)} {'can' if is_sure else 'may'} write different values to {column}, and neither "
        "comes first. Order them with `after`, or make them a branch with `conflicts`."
    )
    # A rule writes nothing to a row with a cell that it cannot read.
    readable = filled(clash, {cell.column for cell in clash.each(Cell)})
    return Finding(
        "collision", True, rules, message, flow.prover.example(clash & readable) if is_sure else None
    )

"""Which rule of a branch gets a row, and the rules that no row gets to."""

from collections.abc import Iterator
from itertools import islice

from cleaning.rules.chains.findings import Finding, named
from cleaning.rules.chains.names import height
from cleaning.rules.model import Check, Rule
from cleaning.rules.proofs.constants import constants_in
from cleaning.rules.proofs.flow import Flow
from cleaning.rules.proofs.formula import TRUE, Cell, Formula, Unknown, either, negation

_FEW = 8


def settle_branches(flow: Flow) -> None:
    """Order each stage so that as many rules as possible get rows: the best chain has the most rules."""
    done: dict[str, int] = {}
    for stage in flow.stages:
        in_branch = [name for name in stage if flow.order.rivals[name]]
        stage[:] = [name for name in stage if name not in in_branch] + _by_priority(flow, in_branch)
        for name in stage:
            if firsts := flow.order.rivals[name] & done.keys():
                flow.let_yield(name, tuple(sorted(firsts, key=done.__getitem__)))
            done[name] = len(done)


def _by_priority(flow: Flow, names: list[str]) -> list[str]:
    """From the back: last is a rule that gets rows even after all its rivals, as a wider `when` does."""
    left = sorted(names, key=lambda name: (flow.rules[name].when is None, -height(flow.rules[name]), name))
    ranked: list[str] = []
    if not left:
        return left
    with flow.solver.given(flow.in_loop(), *(flow.when[name] for name in left)) as questions:
        holds = {name: questions.sign(flow.when[name].term) for name in left}
        name_of = {sign: name for name, sign in holds.items()}
        covered_by: dict[str, set[str]] = {}
        while left:
            for name in reversed(left):
                if name in covered_by and covered_by[name].isdisjoint(ranked):
                    continue
                rivals = [f"(not {holds[one]})" for one in left if one in flow.order.rivals[name]]
                if questions.can_hold(holds[name], *rivals) is not False:
                    break
                covered_by[name] = {
                    name_of[word] for one in questions.core() if (word := one.strip(")")) in name_of
                }
            else:
                name = left[-1]
            left.remove(name)
            ranked.append(name)
    return ranked[::-1]


def dead_rules(flow: Flow) -> Iterator[Finding]:
    in_loop = flow.in_loop()
    # A check that never fails has still been made.
    wanted = {
        name: flow.when[name] if isinstance(rule.action, Check) else flow.when[name] & flow.trigger(name)
        for name, rule in flow.rules.items()
    }
    takers = {
        name: {one: flow.acts(one) for one in flow.rejects_before(name)}
        | dict(_emptied(flow, name, wanted[name]))
        | {one: ~known for one, known in constants_in(flow, wanted[name]).items()}
        | {one: flow.applies[one] for one in flow.yields_to.get(name, ())}
        for name in flow.rules
    }
    crowded = {name: takers[name] for name in flow.rules if len(takers[name]) > _FEW}
    alive = _seem_alive(flow, wanted, crowded)
    for name, rule in flow.rules.items():
        asked = {} if name in alive else takers[name]
        blamed = [flow.rules[one] for one in asked] + ([flow.loop] if flow.loop else [])
        obstacles = [~taken for taken in asked.values()] + ([in_loop] if flow.loop else [])
        if wanted[name].term == "true" and not obstacles:
            continue
        with flow.prover.asking("whether any row gets to it", rule):
            core = flow.solver.smallest_against(wanted[name], obstacles)
        if core is not None:
            yield _dead(flow, rule, [blamed[at] for at in core])


def _emptied(flow: Flow, name: str, wanted: Formula) -> Iterator[tuple[str, Formula]]:
    """For each earlier check, what it has done away with: a cell that failed it, and is still there."""
    for cell in wanted.each(Cell):
        for one in flow.emptiers[cell.column]:
            is_same = flow.cell(flow.stage_of[one], cell.column).term == cell.term
            if is_same and flow.order.reach.leads(one, name):
                yield one, flow.acts(one) & Formula(negation(cell.null))


def _seem_alive(flow: Flow, wanted: dict[str, Formula], takers: dict[str, dict[str, Formula]]) -> set[str]:
    """Asks about many rules at once, so that z3 reads those before them only once."""
    taken = {formula.term: formula for formulas in takers.values() for formula in formulas.values()}
    if not taken:
        return set()
    with flow.solver.given(flow.in_loop(), *taken.values(), *(wanted[name] for name in takers)) as questions:
        spared = {term: questions.switch(negation(term)) for term in taken}
        return {
            name
            for name, formulas in takers.items()
            if questions.can_hold(
                questions.switch(wanted[name].term), *(spared[one.term] for one in formulas.values())
            )
        }


def _dead(flow: Flow, rule: Rule, others: list[Rule]) -> Finding:
    takers = [other for other in others if other is not flow.loop]
    causes = [f"the loop {named(flow.loop)} rules it out"] if flow.loop and len(takers) < len(others) else []
    if takers:
        causes.append(f"no row that it is for is left by {named(*takers)}")
    message = f"{named(rule)} can never apply: {', or '.join(causes) or 'its condition holds for no row'}."
    # A user's rule may well leave a shipped one with nothing to do.
    return Finding("dead", all(height(other) <= height(rule) for other in others), (rule, *others), message)


def overlaps(flow: Flow) -> Iterator[Finding]:
    """Where only their ids decide which of two rules in conflict gets a row."""
    plain = {
        name: when for name, when in flow.when.items() if flow.order.rivals[name] and not when.each(Unknown)
    }
    found = []
    with flow.solver.given(TRUE, *plain.values()) as questions:
        holds = {name: questions.sign(when.term) for name, when in plain.items()}
        for name, sign in holds.items():
            peers = [
                one
                for one in flow.yields_to.get(name, ())
                if one in holds
                and (flow.stage_of[one], flow.rules[one].layer)
                == (flow.stage_of[name], flow.rules[name].layer)
            ]

            def crosses(others: str, sign: str = sign) -> bool:
                return bool(questions.can_hold(others, sign) and questions.can_hold(others, negation(sign)))

            if peers and crosses(questions.switch(either(*(holds[one] for one in peers)))):
                found += [(one, name) for one in islice((one for one in peers if crosses(holds[one])), 1)]
    for one, name in found:
        if flow.solver.can_hold(shared := flow.applies[one] & flow.when[name]):
            rules = (flow.rules[one], flow.rules[name])
            message = (
                f"{named(*rules)} are in conflict, and the rows that meet both go to {one}. "
                "Narrow a `when` to choose."
            )
            yield Finding("overlap", False, rules, message, flow.prover.example(shared))

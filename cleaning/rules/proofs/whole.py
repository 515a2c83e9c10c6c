"""All the proofs about an order, and the chain that comes of them."""

from collections.abc import Iterable, Iterator

from cleaning.rules.chains.findings import Finding, listed, named
from cleaning.rules.chains.ordering import Order
from cleaning.rules.errors import RuleError
from cleaning.rules.model import Chain, Rule
from cleaning.rules.proofs.branches import dead_rules, overlaps, settle_branches
from cleaning.rules.proofs.collisions import collisions
from cleaning.rules.proofs.constants import failed_by_constants
from cleaning.rules.proofs.contradictions import contradictions
from cleaning.rules.proofs.flow import Flow, Prover, expressions
from cleaning.rules.proofs.formula import Unknown
from cleaning.rules.proofs.redundancy import redundancies


def wrong_expressions(prover: Prover, rules: Iterable[Rule]) -> Iterator[Finding]:
    for rule in rules:
        try:
            for expression, wanted in expressions(rule):
                prover.typed(expression, wanted)
        except RuleError as error:
            yield Finding("expression", True, (rule,), f"{named(rule)}: {error}")


def prove(prover: Prover, order: Order, loop: Rule | None = None) -> tuple[list[Finding], Chain]:
    flow = Flow(prover, order, loop)
    for name, rule in flow.rules.items():
        if unknown := flow.acts(name).each(Unknown):
            prover.undecided.append(
                f"{named(rule)}: cannot reason about {listed(one.what for one in unknown)}."
            )
    settle_branches(flow)
    findings = list(dead_rules(flow))
    dead = {finding.rules[0].id for finding in findings}
    findings += [*collisions(flow), *contradictions(flow, dead), *failed_by_constants(flow, dead)]
    skipped: dict[str, str] = {}
    if not any(finding.is_error for finding in findings):
        warnings = [*overlaps(flow), *redundancies(flow, skipped)]
        findings += [warning for warning in warnings if warning.rules[0].id not in dead]
    loops = {}
    for name, body in order.bodies.items():
        inner, loops[name] = prove(prover, body, order.rules[name])
        findings += [] if name in dead else inner
    stages = [[name for name in stage if name not in skipped] for stage in flow.stages]
    kept = [name for stage in stages for name in stage]
    follows: dict[str, tuple[str, ...]] = {}
    later = (
        (one, other) for at, one in enumerate(kept) for other in kept[at:] if order.reach.leads(one, other)
    )
    for first, second in order.reach.direct(later):
        follows[second] = (*follows.get(second, ()), first)
    for name in skipped:
        while skipped[name] in skipped:
            skipped[name] = skipped[skipped[name]]
    ruled = tuple(tuple(order.rules[name] for name in stage) for stage in stages if stage)
    return findings, Chain(ruled, flow.yields_to, loops, follows, skipped)

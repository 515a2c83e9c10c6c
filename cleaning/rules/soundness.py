"""Judges a set of rules before it touches a row, and orders it into a chain."""

from collections.abc import Collection, Iterable, Mapping

import polars as pl

from cleaning.rules.chains.findings import Finding, Verdict
from cleaning.rules.chains.names import height, naming_faults
from cleaning.rules.chains.ordering import Bearings, Order
from cleaning.rules.chains.structure import isolated, structural_faults
from cleaning.rules.model import Rule
from cleaning.rules.running.added_columns import with_added_columns

__all__ = ["Finding", "Verdict", "judge"]


def judge(
    rules: Iterable[Rule], schema: Mapping[str, pl.DataType] | None = None, off: Collection[str] = ()
) -> Verdict:
    """The order in which the rules are given never matters. Without a schema, all columns hold text."""
    ranked = sorted(rules, key=lambda rule: (height(rule), rule.id, rule.place))
    if faults := tuple(naming_faults(ranked, off)):
        return Verdict(faults, (), None)
    order = Order(every := {rule.id: rule for rule in ranked})
    # z3 is an extra, which a harvest without rules need not have.
    from cleaning.rules.proofs.feeding import bearings_in
    from cleaning.rules.proofs.flow import Prover
    from cleaning.rules.proofs.whole import prove, wrong_expressions

    prover = Prover(with_added_columns(order.in_turn(), pl.Schema(schema), {}) if schema else {})
    if faults := tuple(wrong_expressions(prover, ranked)):
        return Verdict(faults, (), None)
    if (bearings := bearings_in(prover, order)) != Bearings():
        order = Order(every, bearings)
    if faults := tuple(structural_faults(order)):
        return Verdict(faults, (), None)
    findings, chain = prove(prover, order)
    findings = sorted([*findings, *isolated(order)], key=lambda finding: not finding.is_error)
    is_sound = not any(finding.is_error for finding in findings)
    return Verdict(tuple(findings), tuple(prover.undecided), chain if is_sound else None)

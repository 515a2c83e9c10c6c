"""Fits the rules of a pack to a table's own names."""

from collections.abc import Mapping
from dataclasses import replace

from cleaning.rules.expressions.expression import Call, Column, Expression
from cleaning.rules.model import Check, Rule


def fitted(rule: Rule, pack: str, prefix: str, columns: Mapping[str, str]) -> Rule:
    def id_of(name: str) -> str:
        return prefix + name.removeprefix(pack)

    def renamed(expression: Expression) -> Expression:
        if isinstance(expression, Call):
            return replace(expression, arguments=tuple(map(renamed, expression.arguments)))
        return Column(columns[expression.name]) if isinstance(expression, Column) else expression

    assert isinstance(rule.action, Check) and not rule.writes, "a pack only flags"
    return replace(
        rule,
        id=id_of(rule.id),
        action=Check(renamed(rule.action.condition)),
        when=rule.when and renamed(rule.when),
        after=tuple(map(id_of, rule.after)),
        before=tuple(map(id_of, rule.before)),
        conflicts=tuple(map(id_of, rule.conflicts)),
    )

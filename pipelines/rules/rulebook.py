"""A source's rules, proved sound and ready to run on its rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cleaning.rules.model import Repeat, Rule

if TYPE_CHECKING:
    from cleaning.rules.running.engine import Engine
    from pipelines.source.model import Source


@dataclass(frozen=True)
class Rulebook:
    # The source as its file has it, without the columns that rules add.
    declared: "Source"
    rules: tuple[Rule, ...]
    engine: "Engine"
    # Of all rules with their look-up tables, and of those that bear on the key, which is empty if none does.
    digest: str
    key_digest: str
    notes: tuple[str, ...]

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        """For each column that rules write, the declared ones that its value may depend on."""
        written = {name for rule in self.rules for name in rule.writes}
        reads = {
            name: {read for rule in bearing_on([name], self.rules) for read in rule.reads}
            for name in self.engine.schema
            if name in written
        }
        return {name: [other for other in self.declared.columns if other in reads[name]] for name in reads}


def bearing_on(columns: Collection[str], rules: Sequence[Rule]) -> list[Rule]:
    """Return the rules that write these columns, or what those rules read, and their loops."""
    wanted, found = set(columns), dict[str, Rule]()

    def bears(rule: Rule) -> bool:
        body = rule.action.rules if isinstance(rule.action, Repeat) else ()
        return rule.id not in found and not (wanted.isdisjoint(rule.writes) and found.keys().isdisjoint(body))

    while further := [rule for rule in rules if bears(rule)]:
        found |= {rule.id: rule for rule in further}
        wanted.update(*(rule.reads for rule in further))
    return list(found.values())

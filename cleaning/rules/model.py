"""A rule, and a set of them in the order in which they run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from cleaning.fixes import Fix
from cleaning.rules.expressions.expression import Expression, columns_in

Layer = Literal["general", "field", "custom"]
LAYERS: tuple[Layer, ...] = ("general", "field", "custom")


@dataclass(frozen=True)
class Check:
    """A row is flagged where the condition is false. As in SQL's CHECK, NULL passes."""

    condition: Expression
    # The cells that a row which fails loses.
    empties: tuple[str, ...] = ()


@dataclass(frozen=True)
class Set:
    """All values are computed from the row as it was. A column that the table lacks is added."""

    values: Mapping[str, Expression]


@dataclass(frozen=True)
class Mend:
    """The `fix` of a rule: named fixes, patterns and translations, in order, on a cell's text."""

    fixes: Mapping[str, tuple[Fix, ...]]


@dataclass(frozen=True)
class Reject:
    """A row is removed where the condition is true. No later rule sees it."""

    condition: Expression


@dataclass(frozen=True)
class Period:
    """A row of the other table holds from `start` up to, but without, `end`, or else its next start."""

    time: str
    start: str
    end: str | None = None


@dataclass(frozen=True)
class Lookup:
    """The maps lead from our columns to those of the other table."""

    # Names the other table among those that the engine is given.
    table: str
    on: Mapping[str, str]
    # `exists` and `agrees` flag a row. `fill` writes empty cells, and `replace` any.
    how: Literal["exists", "agrees", "fill", "replace"]
    columns: Mapping[str, str] = field(default_factory=dict)
    period: Period | None = None


@dataclass(frozen=True)
class Repeat:
    """Runs these rules, which run nowhere else, on each row for as long as the condition holds there."""

    rules: tuple[str, ...]
    # Without one, until they change nothing. A row that would go on after `at_most` rounds is flagged.
    condition: Expression | None
    at_most: int


Action = Check | Set | Mend | Reject | Lookup | Repeat


@dataclass(frozen=True)
class Rule:
    id: str
    action: Action
    # It applies only to the rows where this is true.
    when: Expression | None = None
    after: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    # A row takes at most one of two rules of which either names the other here.
    conflicts: tuple[str, ...] = ()
    layer: Layer = "custom"
    # Such as rules.yml:12, for messages.
    place: str = ""

    @cached_property
    def reads(self) -> frozenset[str]:
        """For a loop, only what its conditions read."""
        match action := self.action:
            case Check() | Reject() | Repeat():
                return columns_in(self.when, action.condition)
            case Set():
                return columns_in(self.when, *action.values.values())
            case Mend():
                return columns_in(self.when) | frozenset(action.fixes)
            case Lookup():
                own = [*action.on, *(action.columns if action.how != "replace" else ())]
                return columns_in(self.when) | {*own, *([action.period.time] if action.period else ())}

    @cached_property
    def writes(self) -> frozenset[str]:
        match action := self.action:
            case Check():
                return frozenset(action.empties)
            case Set():
                return frozenset(action.values)
            case Mend():
                return frozenset(action.fixes)
            case Lookup(how="fill" | "replace"):
                return frozenset(action.columns)
        return frozenset()


@dataclass(frozen=True)
class Chain:
    # The rules of one stage all see the rows as the stage before left them, and share one pass.
    stages: tuple[tuple[Rule, ...], ...]
    # By id, the rules in conflict with it that come first. It leaves out the rows that they took.
    yields_to: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # By the id of each loop, its body.
    loops: Mapping[str, "Chain"] = field(default_factory=dict)
    # By id, the rules that it directly waits for. Only drawings need it.
    follows: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # By the id of each redundant rule that is left out, the rule that does its work.
    skipped: Mapping[str, str] = field(default_factory=dict)

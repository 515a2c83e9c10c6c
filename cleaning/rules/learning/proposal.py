"""A rule that the learner proposes, with the evidence for it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Pattern:
    pattern: str
    to: str


# A named fix, a pattern, or the right spelling of each wrong one with the commonest first.
Step = str | Pattern | Mapping[str, str]


@dataclass(frozen=True)
class Rewrite:
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Replace:
    """Each row holds the values of `on`, then the right value. Those that mend the most come first."""

    on: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    only_empty: bool = False


@dataclass(frozen=True)
class Forbid:
    """Flags the cells that hold one of these values."""

    values: tuple[str, ...]
    empties: bool = False


@dataclass(frozen=True)
class Conform:
    """Flags the cells that do not match."""

    pattern: str


Action = Rewrite | Replace | Forbid | Conform


@dataclass(frozen=True)
class Proposal:
    """Proposals hold in the order in which they were made: each saw the table as the last one left it."""

    id: str
    about: str
    column: str
    action: Action
    # The number of rows that bear it out.
    support: int
    examples: tuple[str, ...]

    @property
    def reads(self) -> tuple[str, ...]:
        return (*(self.action.on if isinstance(self.action, Replace) else ()), self.column)

    @property
    def writes(self) -> bool:
        if isinstance(self.action, Forbid):
            return self.action.empties
        return not isinstance(self.action, Conform)

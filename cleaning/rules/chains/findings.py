"""What the check of a rule set has to say."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from cleaning.rules.model import Chain, Rule

Kind = Literal[
    "duplicate",
    "unknown",
    "layers",
    "loop",
    "expression",
    "deadlock",
    "unreachable",
    "dead",
    "collision",
    "contradiction",
    "overlap",
    "redundant",
    "isolated",
    "spelling",
    "constant",
]
# Cells as text, as they are when the rules at fault see them. None is an empty cell.
Row = Mapping[str, str | None]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    is_error: bool
    # A smallest set of rules at fault.
    rules: tuple[Rule, ...]
    # Names the rules with their places, but does not hold the example.
    message: str
    example: Row | None = None

    def __str__(self) -> str:
        cells = (f"{name} = {_shown(text)}" for name, text in (self.example or {}).items())
        return f"{self.message} For example: {', '.join(cells)}." if self.example else self.message


@dataclass(frozen=True)
class Verdict:
    # Errors come first.
    findings: tuple[Finding, ...]
    # A sentence for each thing that could not be reasoned about.
    undecided: tuple[str, ...]
    # None if any finding is an error.
    chain: Chain | None


def named(*rules: Rule) -> str:
    return listed(f"{rule.id} ({rule.place})" if rule.place else rule.id for rule in rules)


def listed(words: Iterable[str], at_most: int = 12) -> str:
    *first, last = words
    if len(first) >= at_most:
        first, last = first[:at_most], f"{len(first) + 1 - at_most} more"
    return f"{', '.join(first)} and {last}" if first else last


def _shown(text: str | None) -> str:
    if text is None:
        return "NULL"
    return text if re.fullmatch(r"-?\d+(\.\d+)?", text) else repr(text)

"""Weighted rows, and what they say about the size of the whole."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from crawler.search.planning.transcript import Reply, Transcript

T = TypeVar("T")

# The share of the whole that an even sample may leave under-represented, to be of a useful size.
_SLACK = 0.03


@dataclass
class Tally:
    """Each row's weight is the number of rows that it stands for, so their sum estimates the size."""

    weights: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    variance: float = 0.0
    # Every row has been seen.
    is_exact: bool = False
    # Why there may be any number of further rows.
    unbounded: str = ""

    @property
    def size(self) -> float:
        return sum(self.weights.values())

    def add(self, weights: Mapping[int, float], factor: float = 1.0) -> None:
        for row, weight in weights.items():
            self.weights[row] += weight * factor

    def add_strays(self, rows: Iterable[int], weight: float) -> None:
        """Add rows that no walk can reach, from the top of an answer that overflowed."""
        fresh = [row for row in rows if row not in self.weights]
        self.add(dict.fromkeys(fresh, max(1.0, weight)))
        self.variance += len(fresh) * weight**2

    @classmethod
    def of(cls, rows: Iterable[int], *, is_exact: bool = False, unbounded: str = "") -> "Tally":
        return cls(defaultdict(float, dict.fromkeys(rows, 1.0)), 0.0, is_exact, unbounded)


def is_whole(reply: Reply, transcript: Transcript) -> bool:
    """Whether a reply holds all its matches, so that their order plays no part.

    The form may stop short of its declared limit, so it must have given a longer one.
    """
    return not (reply.more or reply.refused or reply.failed) and reply.size < transcript.cap


def systematic(chances: Mapping[T, float], random: Random) -> list[T]:
    """Take each item with its chance, and nearly the same number every time."""
    taken, position = [], random.random()
    for item, chance in chances.items():
        position += min(chance, 1.0)
        if position >= 1:
            position -= 1
            taken.append(item)
    return taken


def evened(weights: Mapping[T, float], random: Random) -> list[T]:
    """Reject rows in such a way that those left all stand for nearly the same number, and shuffle them."""
    ordered = sorted(weights.values(), reverse=True)
    allowed, above, ceiling = _SLACK * math.fsum(ordered), 0.0, 1.0
    for count, weight in enumerate(ordered):
        if above - count * weight > allowed:
            break
        above, ceiling = above + weight, weight
    rows = systematic({row: weight / max(ceiling, 1.0) for row, weight in weights.items()}, random)
    random.shuffle(rows)
    return rows

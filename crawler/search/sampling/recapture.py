"""How many rows an overflowing keyword hides.

Whole answers do not depend on the order of results. Of their rows that have the keyword, it shows about the
same share as of all its matches.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crawler.search.planning.transcript import Reply

_LEAST_CHANCE = 0.01
# A mark weighs a little less than the inverse of its chance, which would add much noise.
_POWER = -0.8
_USUAL_WEIGHT = 10.0


@dataclass(frozen=True)
class Expansion:
    # The matches for each row shown, and the relative error of that.
    factor: float
    error: float = 0.0
    # It shows no marked row, so it may hide any number.
    is_blind: bool = False


class Marks:
    def __init__(self) -> None:
        self._weights: dict[int, float] = {}
        self._by_term: dict[str, float] = defaultdict(float)

    def add(self, rows: Mapping[int, Sequence[str]], chance: float) -> None:
        """Take the rows of a whole answer with their keywords, and the chance with which it was drawn."""
        weight = max(chance, _LEAST_CHANCE) ** _POWER
        for row, terms in rows.items():
            if row not in self._weights:
                self._weights[row] = weight
                for term in terms:
                    self._by_term[term] += weight

    def expansion(self, term: str, reply: Reply) -> Expansion:
        if reply.total and reply.total > reply.size:
            return Expansion(reply.total / reply.size)
        caught = [self._weights[row] for row in reply.rows if row in self._weights]
        # One more on each side makes the ratio nearly unbiased (Chapman).
        usual = sum(caught) / len(caught) if caught else _USUAL_WEIGHT
        factor = max(1.0, (self._by_term[term] + usual) / (sum(caught) + usual))
        return Expansion(factor, math.sqrt((1 - 1 / factor) / (len(caught) + 1)), is_blind=not caught)

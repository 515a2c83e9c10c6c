"""Which names come after which in a graph of links."""

from collections import defaultdict
from collections.abc import Iterable

Pair = tuple[str, str]


class Reach:
    """Follows links through any number of other names."""

    def __init__(self, names: Iterable[str]) -> None:
        self._bit = {name: 1 << at for at, name in enumerate(names)}
        self._later = dict.fromkeys(self._bit, 0)

    def leads(self, first: str, second: str) -> bool:
        return bool(self._later[first] & self._bit[second])

    def relates(self, one: str, other: str) -> bool:
        return self.leads(one, other) or self.leads(other, one)

    def add(self, pairs: Iterable[Pair]) -> None:
        later = self._later
        for first, second in pairs:
            later[first] |= self._bit[second]
        for between, bit in self._bit.items():
            if onward := later[between]:
                for name, reached in later.items():
                    if reached & bit:
                        later[name] = reached | onward

    def join(self, kept: str, gone: str) -> None:
        """Let one name stand for two that are not related."""
        either, onward = self._bit[kept] | self._bit[gone], self._later[kept] | self._later[gone]
        for name, reached in self._later.items():
            if reached & either:
                self._later[name] = reached | onward | either
        self._later[kept] = onward

    def direct(self, pairs: Iterable[Pair]) -> list[Pair]:
        """The pairs that no others imply. There must be no cycle."""
        pairs = list(pairs)
        implied = dict.fromkeys(self._bit, 0)
        for first, second in pairs:
            implied[first] |= self._later[second]
        return [(first, second) for first, second in pairs if not implied[first] & self._bit[second]]


def levels(names: Iterable[str], pairs: Iterable[Pair]) -> dict[str, int]:
    level = dict.fromkeys(names, 0)
    waits, onward = dict(level), defaultdict(list)
    for first, second in pairs:
        waits[second] += 1
        onward[first].append(second)
    ready = [name for name, count in waits.items() if not count]
    for name in ready:
        for later in onward[name]:
            level[later] = max(level[later], level[name] + 1)
            waits[later] -= 1
            if not waits[later]:
                ready.append(later)
    return level

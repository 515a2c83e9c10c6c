"""Groups copies around their best one. Each is compared with that one itself, so nothing chains."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cleaning.dedup.media.compare import likeness
from cleaning.dedup.media.fingerprint import Fingerprint
from cleaning.dedup.media.neighbours import Neighbours
from cleaning.dedup.media.sketch import Sketch

_MOST_CHECKS = 4
# No further leader is tried after a score like this.
_SURE = 0.98
# A leader that is this much further off than the nearest is not the original.
_FURTHER, _CHANCE = 1.5, 40.0


@dataclass(frozen=True)
class Decision:
    file: int
    # The file that it is a copy of, and how alike they are, up to 1.
    original: int | None = None
    score: float = 1.0
    # It has no original, or is larger than a settled one and takes its place.
    leads: bool = True


def decide(
    sketches: Sequence[Sketch], fingerprint_of: Callable[[int], Fingerprint], settled: int = 0
) -> Iterator[Decision]:
    """Decide each file in turn. The first `settled` lead groups already, and the others come best first."""
    if len(sketches) == settled:
        return
    neighbours = Neighbours(sketches)
    leaders = np.full(len(sketches), -1)
    leaders[:settled] = np.arange(settled)
    for file in range(settled, len(sketches)):
        nearest = neighbours.nearest(file, leaders)[:_MOST_CHECKS]
        score, original = 0.0, file
        for leader, distance in nearest:
            if score >= _SURE or distance > nearest[0][1] * _FURTHER + _CHANCE:
                break
            if (found := likeness(fingerprint_of(leader), fingerprint_of(file))) > score:
                score, original = found, leader
        if not score:
            leaders[file] = file
            yield Decision(file)
        elif sketches[file].pixels > sketches[original].pixels:
            # A small copy may fit several pictures that a large one tells apart.
            leaders[leaders == original] = leaders[file] = file
            yield Decision(file, original, score)
        else:
            leaders[file] = original
            yield Decision(file, original, score, leads=False)

"""What may be claimed about the number of rows."""

import math
from dataclasses import dataclass
from typing import Literal

from crawler.search.planning.transcript import Transcript
from crawler.search.sampling.tally import Tally

Basis = Literal["counted", "stated", "estimated", "at least"]

# More than the normal 1.96, since a walk's errors have long tails.
_SPREAD = 2.3


@dataclass(frozen=True)
class Size:
    """`low` and `high` bound a 95% interval. `reason` says why many rows may be out of reach."""

    rows: int
    low: int
    high: int | None
    basis: Basis
    reason: str = ""
    # Every row that the fields can find was seen, and nothing speaks of others.
    is_exhausted: bool = False


def size_of(tally: Tally, transcript: Transcript, stated: int | None) -> Size:
    seen = transcript.rows
    rows = max(seen, round(tally.size))
    stretch = math.exp(min(_SPREAD * math.sqrt(tally.variance) / max(rows, 1), 5))
    low, high = max(seen, math.floor(rows / stretch)), math.ceil(rows * stretch)
    if tally.is_exact and (stated or seen) <= transcript.with_copies():
        if tally.unbounded and (stated or 0) < seen:
            return Size(seen, seen, None, "at least", tally.unbounded, is_exhausted=True)
        return Size(seen, seen, seen, "counted")
    # Some sites stop counting at a round number.
    if stated and stated >= seen and (stated % 100 or stated >= low):
        return Size(stated, stated, stated, "stated", tally.unbounded)
    if tally.unbounded:
        return Size(rows, seen, None, "at least" if rows == seen else "estimated", tally.unbounded)
    return Size(rows, low, high, "estimated")

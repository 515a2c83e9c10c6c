"""What a user may decide, where the data would otherwise."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

Comparison = Literal["exact", "number", "code", "name", "phrase", "text"]

# Sort keys that are not columns.
RARE_WORDS, SKETCH = "_rare_words", "_sketch"
WIDEST_WINDOW = 100


@dataclass(frozen=True)
class Options:
    match: Sequence[str] | None = None
    compare: Mapping[str, Comparison] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    sort_by: Sequence[str] | None = None
    # How many rows ahead a pass looks, at least and at most.
    window: tuple[int, int] = (3, 24)
    cut: float | None = None
    max_variance: float | None = None
    # For the benchmark to switch off.
    field_filtering: bool = True

    def columns(self) -> Iterator[tuple[str, str]]:
        """Yield each option with each column that it names."""
        for option in ("match", "compare", "weights", "sort_by"):
            names = getattr(self, option) or ()
            yield from ((option, n) for n in names if option != "sort_by" or n not in (RARE_WORDS, SKETCH))

    def mistakes(self) -> Iterator[tuple[str, str]]:
        """Yield each option that no table could obey, with the reason."""
        for option in ("match", "sort_by"):
            if getattr(self, option) is not None and not getattr(self, option):
                yield option, "name at least one column."
        for option, name in self.columns():
            if self.match and name not in self.match:
                yield option, f'"{name}" is not among the columns to match.'
        for name, how in self.compare.items():
            if how not in get_args(Comparison):
                yield (
                    "compare",
                    f'"{name}" cannot be "{how}". Choose one of: {", ".join(get_args(Comparison))}.',
                )
        for name, weight in self.weights.items():
            if not 0 < weight < math.inf:
                yield "weights", f'"{name}" needs a number above 0.'
        if not 1 <= self.window[0] <= self.window[1] <= WIDEST_WINDOW:
            yield "window", f"give the least and the most rows to look ahead, from 1 to {WIDEST_WINDOW}."
        if self.cut is not None and not 0 < self.cut <= 1:
            yield "cut", "is a chance, above 0 and at most 1."
        if self.max_variance is not None and not 0 <= self.max_variance <= 1:
            yield "max_variance", "is a number from 0 to 1."

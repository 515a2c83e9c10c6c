"""Estimate how many rows keywords have not reached."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crawler.search.planning.graph import Numbers, joined

_FEWEST_ANSWERS = 5
_FEWEST_REACHED = 20
# Below so many rows seen once for each term, the latest answers may exaggerate the rest without bound.
_THIN = 3


@dataclass(frozen=True)
class TermAnswer:
    """A term's answer. `once` rows with it had been seen just once; the rows `again` suggested it."""

    term: int
    rows: Sequence[int]
    whole: bool
    once: float
    again: Sequence[int]
    fresh: int


def hidden_rows(
    terms_of: Mapping[int, Numbers],
    sightings: Mapping[int, int],
    history: Sequence[TermAnswer],
    sample: Sequence[int],
    level: float,
    has_many_terms: bool,
) -> float | None:
    """The largest of several estimates, which fail in different ways.

    `sample` came with no keyword. `level` is the most rows seen once that an unasked term has. Unless a row
    `has_many_terms`, it may stay seen once just because none of them is left to ask.
    """
    if len(history) < _FEWEST_ANSWERS:
        return None
    by_cut = _by_cut_answers(terms_of, history, sample, level)
    if by_cut == math.inf:
        return None
    # Yields fall slowly, so at least as many rows remain as the last stretch brought.
    lately = sum(asked.fresh for asked in history[-(len(history) // 5) :])
    # A short stretch alone would end the harvest at its first run of bad luck.
    stretches = (history[-max(_FEWEST_ANSWERS, len(history) // part) :] for part in (10, 4))
    by_yield = max(_by_yield(sightings, stretch, wary=by_cut is None) for stretch in stretches)
    if by_cut is not None and level < _THIN and not has_many_terms:
        return max(by_cut, lately)
    return max(by_cut or 0, lately, by_yield)


def _by_yield(sightings: Mapping[int, int], recent: Sequence[TermAnswer], wary: bool) -> float:
    """Hidden rows are to rows seen once as they were in the latest answers."""
    # The row that suggested a term is bound to be in its answer.
    again = sum(max(0, len(asked.again) - wary) for asked in recent)
    once = sum(count == 1 for count in sightings.values())
    return once * sum(asked.fresh for asked in recent) / (again + 1)


def _by_cut_answers(
    terms_of: Mapping[int, Numbers], history: Sequence[TermAnswer], sample: Sequence[int], level: float
) -> float | None:
    """Answers that were cut off are samples, also of the rows that no whole answer would reach.

    Each such row stands for as many as its chance of being shown implies. That chance is measured on the
    rows which whole answers did reach; with too few of those, any number may be hidden.
    """
    whole = [asked for asked in history if asked.whole]
    cut = [asked for asked in history if not asked.whole]
    if not whole or not (cut or sample):
        return None
    reached: set[int] = set()
    for asked in whole:
        # A term that was asked only for the sake of a row would not have found that row.
        if asked.once > level:
            reached.update(asked.rows)
        else:
            reached.update(set(asked.rows).difference(asked.again))
    if len(reached) < min(_FEWEST_REACHED, len(terms_of) / 2):
        return math.inf
    size = max(int(joined(terms_of.values()).max(initial=0)), *(asked.term for asked in history)) + 1
    holding = np.bincount(joined(terms_of[row] for row in reached), minlength=size)
    chances = np.zeros(size)
    shown = dict.fromkeys(set(sample) - reached, 1)
    for asked in cut:
        chances[asked.term] = min(1, (len(reached.intersection(asked.rows)) + 1) / (holding[asked.term] + 1))
        for row in asked.rows:
            if row not in reached:
                shown[row] = shown.get(row, 0) + 1
    floor = (len(reached.intersection(sample)) + 1) / (len(reached) + 1)
    unreached = sum(count / (floor + chances[terms_of[row]].sum()) for row, count in shown.items())
    # A sample that happens to hold no such row does not show that there are none.
    return max(0.0, float(unreached) - len(shown)) + min(1 / floor - 1, len(terms_of) / 200)

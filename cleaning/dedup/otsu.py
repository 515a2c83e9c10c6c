"""Otsu's method, and the variance bound that `max_variance: auto` gets from it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Otsu always finds a cut. It is believed only where the two classes lie this far apart, both in their
# own standard deviations (one bell cut in half gives 2.7, a flat spread 3.5) and as a ratio of variances.
_LEAST_SEPARATION = 3.6
_LEAST_RATIO = 100


def otsu_cut(values: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> float | None:
    """Return the cut with the greatest between-class variance, or None if all values are equal."""
    order = np.argsort(values, kind="stable")
    ordered, counts = values[order], np.ones(len(values)) if weights is None else weights[order]
    if len(ordered) < 2 or ordered[0] == ordered[-1]:
        return None
    below, sums = np.cumsum(counts)[:-1], np.cumsum(ordered * counts)[:-1]
    above = counts.sum() - below
    between = below * above * (sums / below - ((ordered * counts).sum() - sums) / above) ** 2
    best = int(np.argmax(np.where(ordered[1:] > ordered[:-1], between, -1)))
    return float(ordered[best] + ordered[best + 1]) / 2


def fit_bound(inside: pl.Series, between: pl.Series) -> float:
    """Return the variance under which a group is one reading sent again, or 0 if no such class shows.

    `inside` has the variances of the candidate groups. Should they all be of one kind, `between`, the
    variances of successive real readings, shows which kind that is.
    """
    candidates, real = (np.log(s.filter((s > 0) & s.is_finite()).to_numpy()) for s in (inside, between))
    if not len(candidates):
        return 0.0
    # As many real steps as candidates, so that neither outweighs the other.
    reference = np.quantile(real, (np.arange(len(candidates)) + 0.5) / len(candidates)) if len(real) else real
    for sample in (candidates, np.concatenate([candidates, reference])):
        cut = otsu_cut(sample)
        if cut is None or not _is_bimodal(sample, cut):
            continue
        small = candidates[candidates < cut]
        # Groups that vary as much as real readings do are real readings, however large the other class is.
        if len(small) and not (len(real) and np.median(small) > np.median(real) - np.log(_LEAST_RATIO) / 2):
            return float(f"{np.exp(cut):.3g}")
    return 0.0


def _is_bimodal(logs: NDArray[np.float64], cut: float) -> bool:
    low, high = logs[logs < cut], logs[logs >= cut]
    distance = high.mean() - low.mean()
    spread = np.sqrt((low.var() + high.var()) / 2)
    return bool(distance >= np.log(_LEAST_RATIO) and distance >= _LEAST_SEPARATION * spread)

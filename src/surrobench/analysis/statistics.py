"""Tests of significance, effect sizes and intervals.

Samples are losses, lower being better, and may be infinite: a crashed run is the worst there is.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from surrobench.core.types import Array

LEVEL = 0.05
RESAMPLES = 2000
EXACT_UP_TO = 60  # pairs; past this the normal approximation is close, and far quicker


def holm(p_values: ArrayLike) -> Array:
    """Holm's adjustment of k p-values: p₍ᵢ₎ becomes min(1, max over j ≤ i of (k − j + 1) p₍ⱼ₎)."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def differences(x: Array, y: Array) -> Array:
    """x − y, and 0 where both are infinitely bad or they differ only by round-off."""
    same = np.isclose(x, y, rtol=1e-12, atol=0)
    return np.where(same, 0.0, x) - np.where(same, 0.0, y)


def signed_rank_test(d: Array) -> tuple[float, float]:
    """Wilcoxon's test of paired differences: (two-sided p, the sign of their shift).

    Zeros are dropped. The p is exact with ties too, where SciPy would enumerate every signing.
    """
    d = d[d != 0]
    sizes = np.sort(np.abs(d))
    ranks = np.searchsorted(sizes, np.abs(d)) + np.searchsorted(sizes, np.abs(d), "right") + 1
    above, below = ranks[d > 0].sum(), ranks[d < 0].sum()  # doubled, to keep mid-ranks whole
    if len(d) > EXACT_UP_TO:
        tail = stats.norm.sf(abs(above - below) / np.linalg.norm(ranks))
    else:
        tail = _signed_rank_cdf(tuple(sorted(ranks.tolist())))[min(above, below)]
    return min(2 * float(tail), 1.0), float(np.sign(above - below))


@lru_cache(maxsize=256)
def _signed_rank_cdf(ranks: tuple[int, ...]) -> Array:
    """The distribution of the sum of those ranks that a fair coin picks."""
    chance = np.zeros(sum(ranks) + 1)
    chance[0] = 1.0
    for rank in ranks:
        chance = (chance + np.roll(chance, rank)) / 2
    return np.cumsum(chance)


def rank_sum_test(x: Array, y: Array) -> tuple[float, float]:
    """Mann and Whitney's test of unpaired samples: (two-sided p, the sign of x − y)."""
    p = stats.mannwhitneyu(x, y).pvalue if len(np.unique(np.r_[x, y])) > 1 else 1.0
    # With ties SciPy approximates, and can go below what so few values could ever show.
    least = 2 / math.comb(len(x) + len(y), len(x))
    return max(float(p), least), float(np.sign(0.5 - a12(x, y)))


def corrected_t_test(d: Array, folds: int) -> tuple[float, float]:
    """Nadeau and Bengio's test of differences on the folds of (repeated) cross-validation.

    Returns the two-sided p, and the half-width of the mean's 95 % interval. Training sets
    overlap, so the mean's variance is s²(1/n + 1/(folds − 1)): repeats never take it to zero.
    """
    error = math.sqrt(d.var(ddof=1) * (1 / len(d) + 1 / (folds - 1)))
    if not error:
        return float(d.mean() == 0), 0.0
    p = 2 * stats.t.sf(abs(d.mean()) / error, len(d) - 1)
    return float(p), error * float(stats.t.isf(LEVEL / 2, len(d) - 1))


def a12(x: Array, y: Array) -> float:
    """Vargha and Delaney's effect size P(X < Y) + ½P(X = Y): the chance that X is better."""
    ordered = np.sort(y)
    beaten_by = np.searchsorted(ordered, x) + np.searchsorted(ordered, x, "right")
    return float(1 - beaten_by.mean() / (2 * len(y)))


def seeds_needed(comparisons: int) -> int:
    """The fewest pairs with which a clean sweep, p = 2¹⁻ⁿ, survives Holm's correction."""
    return math.floor(math.log2(comparisons / LEVEL)) + 2


def resamples(size: int, stream: int = 0) -> Array:
    """Bootstrap draws, (RESAMPLES, size). They are fixed, so that a report never changes."""
    return np.random.default_rng(stream).integers(size, size=(RESAMPLES, size))


def percentile_interval(values: Array) -> tuple[float, float]:
    """The middle 95 % of a bootstrap's values, which may be infinite."""
    low, high = np.quantile(values, [LEVEL / 2, 1 - LEVEL / 2], method="inverted_cdf")
    return float(low), float(high)


def sign_test(d: Array) -> tuple[float, float]:
    """The exact sign test of paired differences: (two-sided p, the sign that most have)."""
    above, below = int(np.sum(d > 0)), int(np.sum(d < 0))
    tail = sum(math.comb(above + below, k) for k in range(min(above, below) + 1))
    return min(2 * tail / 2 ** (above + below), 1.0), float(np.sign(above - below))

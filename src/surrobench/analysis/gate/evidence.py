"""The gate's tests, on losses: lower is better, and a crashed or infeasible run is infinite.

They are unpaired, since round-off can send a run with the same seed down another path.
"""

import math
from bisect import bisect_left

import numpy as np
from scipy import stats

from surrobench.core.types import Array

LEVEL = 0.01  # the chance of a false alarm that each family of tests allows


def p_worse(old: Array, new: Array) -> float:
    """One-sided Mann-Whitney test that `new` is worse than `old`."""
    ranks = stats.rankdata(np.r_[old, new])
    if np.ptp(ranks) == 0:
        return 1.0
    method = "exact" if len(ranks) <= 60 else "asymptotic"
    test = stats.mannwhitneyu(
        ranks[len(old) :], ranks[: len(old)], alternative="greater", method=method
    )
    return float(test.pvalue)


def bad_tail(old: Array, new: Array, margin: float) -> tuple[int, float]:
    """How many new runs are worse than every sound old one by `margin`, and Fisher's p for it.

    A median does not move when a third of the runs go wrong; this count does.
    """
    limit = old[np.isfinite(old)].max(initial=-math.inf) + margin
    before, after = int(np.sum(old > limit)), int(np.sum(new > limit))
    table = [[after, len(new) - after], [before, len(old) - before]]
    return after, float(stats.fisher_exact(table, alternative="greater").pvalue)


def seeds_needed(cells: int) -> int:
    """The fewest seeds with which a clean sweep, p = 1 / C(2n, n), passes Holm's correction."""
    return next(n for n in range(1, 100) if cells / math.comb(2 * n, n) <= LEVEL)


def smallest_caught(old: Array, margin: float, level: float) -> float:
    """The least loss that `p_worse` would find at `level`, were it added to every run."""
    finite = old[np.isfinite(old)]
    shifts = np.unique(np.abs(finite[:, None] - finite))
    nudge = 1e-9 * np.abs(finite).max(initial=1e-300) + 1e-300  # past the tie at each shift
    first = bisect_left(shifts, True, key=lambda s: p_worse(old, old + s + nudge) <= level)
    if first == len(shifts) or not math.isfinite(np.median(old)):
        return math.inf
    return max(float(shifts[first]), margin)

"""Which designs are far enough from the others to be worth a call of an exact simulator."""

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.history import History
from surrobench.core.types import Array

SAME = 1e-6  # a design this near to an earlier one counts as a repeat
# And so does one this near to a pending design, until that has been answered.
PENDING_RADIUS = 0.01


def is_unseen(X: Array, history: History) -> Array:
    """Which rows repeat no evaluated or pending design. With noise, all are worth a call."""
    if history.noisy:
        return np.ones(len(X), dtype=bool)
    return is_apart(X, history.X, SAME) & is_apart(X, history.pending, PENDING_RADIUS)


def is_apart(X: Array, others: Array, radius: float) -> Array:
    """Which rows differ from each of `others` by more than `radius` in some coordinate."""
    return np.asarray(cdist(X, others, "chebyshev").min(axis=1, initial=np.inf) > radius)

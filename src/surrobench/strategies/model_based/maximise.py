"""Find the best point of an acquisition: score many candidates, then polish the best few."""

from collections.abc import Callable

import moocore
import numpy as np
from scipy.optimize import fmin_l_bfgs_b
from scipy.spatial.distance import cdist

from surrobench.core.history import History
from surrobench.core.types import Array, Generator

Acquisition = Callable[[Array], Array]  # (points, dimension) -> (points,), higher is better

UNIFORM, LOCAL, POLISHED = 200, 200, 3
STEP = 1e-6  # of the finite differences
SAME = 1e-6  # an exact simulator has nothing new to say this near to an earlier design


def maximise(
    acquisition: Acquisition,
    history: History,
    rng: Generator,
    low: Array | float = 0.0,
    high: Array | float = 1.0,
) -> Array:
    """The best legal design between `low` and `high` that is not yet known, (1, dimension)."""
    space = history.space
    low, high = np.full(space.dimension, low), np.full(space.dimension, high)
    uniform = low + (high - low) * rng.random((UNIFORM, space.dimension))
    local = np.clip(_near(_leaders(history), rng), low, high)
    X = space.snap(np.vstack([uniform, local]))
    scores = np.nan_to_num(acquisition(X), nan=-np.inf)
    if space.continuous.any():
        starts = X[np.argsort(-scores)[:POLISHED]]
        polished = _polish(acquisition, starts, space.continuous, low, high)
        X, scores = np.vstack([X, polished]), np.r_[scores, acquisition(polished)]
    ranked = X[np.argsort(-scores)]
    for x in ranked[:, None]:
        if history.noisy or cdist(x, history.X, "chebyshev").min(initial=1) > SAME:
            return x
    return ranked[:1]


def _leaders(history: History) -> Array:
    """The feasible designs that no other dominates; without any, the least infeasible."""
    if not len(history):
        return np.full((1, history.space.dimension), 0.5)
    feasible = history.feasible
    if not feasible.any():
        return history.X[[history.violation.argmin()]]
    F = history.F[feasible]
    return history.X[feasible][moocore.is_nondominated(F) if F.shape[1] > 1 else [F.argmin()]]


def _near(centres: Array, rng: Generator) -> Array:
    """Steps of all sizes from the centres, each along a random subset of the coordinates."""
    shape = (LOCAL, centres.shape[1])
    size = 10 ** rng.uniform(-2.5, -0.2, (LOCAL, 1))
    draw = rng.random(shape)
    moved = draw <= np.maximum(rng.random((LOCAL, 1)), draw.min(axis=1, keepdims=True))
    return centres[rng.integers(len(centres), size=LOCAL)] + size * moved * rng.normal(size=shape)


def _polish(acquisition: Acquisition, starts: Array, free: Array, low: Array, high: Array) -> Array:
    """Climb from all starts in one L-BFGS-B search over their `free` coordinates.

    The gradients are finite differences, scored in one batch. That suits any surrogate, and a
    batch of this size costs little more than a single point.
    """
    count, dimension = starts.shape
    stencil = np.vstack([np.zeros(dimension), STEP * np.eye(dimension)[free]])
    X = starts.copy()

    def loss(flat: Array) -> tuple[float, Array]:
        X[:, free] = flat.reshape(count, -1)
        scores = acquisition((X[:, None] + stencil).reshape(-1, dimension)).reshape(count, -1)
        if not np.isfinite(scores).all():
            return np.inf, np.zeros_like(flat)
        return -scores[:, 0].sum(), ((scores[:, :1] - scores[:, 1:]) / STEP).ravel()

    bounds = list(zip(low[free], high[free], strict=True)) * count
    best, _, _ = fmin_l_bfgs_b(loss, starts[:, free].ravel(), bounds=bounds, factr=1e11, maxfun=15)
    X[:, free] = best.reshape(count, -1)
    return X

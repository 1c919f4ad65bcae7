"""Find the best point of an acquisition: score many candidates, then polish the best."""

from collections.abc import Callable

import moocore
import numpy as np
from scipy.optimize import fmin_l_bfgs_b
from scipy.spatial.distance import cdist

from surrobench.core.history import History
from surrobench.core.types import Array, Generator

Acquisition = Callable[[Array], Array]  # (points, dimension) -> (points,), higher is better

UNIFORM, LOCAL = 150, 250  # candidates
BEYOND = 0.1  # uniform ones are drawn this far past the bounds, so that some land on them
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
    uniform = low + (high - low) * rng.uniform(-BEYOND, 1 + BEYOND, (UNIFORM, space.dimension))
    X = space.snap(np.clip(np.vstack([uniform, _near(_leaders(history), rng)]), low, high))
    scores = np.nan_to_num(acquisition(X), nan=-np.inf)
    best = X[[scores.argmax()]]
    # Integers are first searched as reals. Then they are rounded, and the true reals adjust.
    ranges = np.array([not each.choices for each in space.variables])
    for free in [ranges, space.continuous] if (ranges != space.continuous).any() else [ranges]:
        if free.any():
            best = space.snap(_polish(acquisition, best, free, low, high))
    ranked = np.vstack([X, best])[np.argsort(-np.append(scores, acquisition(best)))]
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


def _polish(acquisition: Acquisition, start: Array, free: Array, low: Array, high: Array) -> Array:
    """Climb by L-BFGS-B along the `free` coordinates.

    The gradient is by finite differences, scored in one batch. That suits any surrogate and any
    acquisition, and a batch of this size costs little more than a single point.
    """
    stencil = np.vstack([np.zeros(len(free)), STEP * np.eye(len(free))[free]])
    x = start.copy()

    def loss(values: Array) -> tuple[float, Array]:
        x[0, free] = values
        scores = acquisition(x + stencil)
        if not np.isfinite(scores).all():
            return np.inf, np.zeros_like(values)
        return -scores[0], (scores[0] - scores[1:]) / STEP

    bounds = list(zip(low[free], high[free], strict=True))
    x[0, free], _, _ = fmin_l_bfgs_b(loss, start[0, free], bounds=bounds, factr=1e11, maxfun=40)
    return x

"""Local searches from one point of the unit cube, (1, dimension), along its `free` coordinates.

Gradients are by finite differences, scored in one batch. That suits any surrogate and any
acquisition, and a batch of this size costs little more than a single point.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.optimize import fmin_l_bfgs_b, minimize

from surrobench.core.space import Space
from surrobench.core.types import Array

Score = Callable[[Array], Array]  # (points, dimension) -> a row a point; higher is better
STEP = 1e-6


def is_range(space: Space) -> Array:
    """Which variables are reals or integers, and not choices."""
    return np.array([not each.choices for each in space.variables])


def stages(space: Space) -> list[Array]:
    """The `free` coordinates of each search in turn.

    Integers are first searched as reals. Then they are rounded, and the true reals adjust.
    """
    ranges, real = is_range(space), space.continuous
    return [free for free in ([ranges, real] if (ranges != real).any() else [ranges]) if free.any()]


def polish(score: Score, start: Array, free: Array, bounds: Array) -> Array:
    """By L-BFGS-B. `bounds` is (dimension, 2)."""
    evaluate, x = _with_gradient(score, start, free), start.copy()

    def loss(values: Array) -> tuple[Array | float, Array]:
        value, slope = evaluate(values)
        return (-value, -slope) if np.isfinite(slope).all() else (np.inf, np.zeros_like(values))

    x[0, free], _, _ = fmin_l_bfgs_b(loss, x[0, free], bounds=bounds[free], factr=1e11, maxfun=40)
    return x


def polish_constrained(scores: Score, start: Array, free: Array, bounds: Array) -> Array:
    """By SLSQP: raise the first column of `scores`, and keep the others at or above 0."""
    evaluate, x = _with_gradient(scores, start, free), start.copy()
    at = lru_cache(maxsize=1)(lambda *values: evaluate(np.array(values)))
    limits = {"type": "ineq", "fun": lambda v: at(*v)[0][1:], "jac": lambda v: at(*v)[1].T[1:]}
    found = minimize(
        lambda v: (-at(*v)[0][0], -at(*v)[1][:, 0]), x[0, free], jac=True, method="SLSQP",
        bounds=bounds[free], constraints=limits, options={"maxiter": 15, "ftol": 1e-7},
    )  # fmt: skip
    if np.isfinite(found.x).all():
        x[0, free] = found.x
        for bound in bounds.T:  # SLSQP stops a round-off short of them
            x = np.where(free & (np.abs(x - bound) < 1e-10), bound, x)
    return x


def _with_gradient(
    score: Score, start: Array, free: Array
) -> Callable[[Array], tuple[Array, Array]]:
    """For values of the free coordinates: the score, and a row of slopes for each of them."""
    stencil, x = np.vstack([np.zeros(len(free)), STEP * np.eye(len(free))[free]]), start.copy()

    def evaluate(values: Array) -> tuple[Array, Array]:
        x[0, free] = values
        scores = score(x + stencil)
        with np.errstate(invalid="ignore"):  # an acquisition may be −∞
            return scores[0], (scores[1:] - scores[0]) / STEP

    return evaluate

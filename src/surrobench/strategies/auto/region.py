"""A trust region, and the search for the best point in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from surrobench.core.types import Array, Generator

# (points, dimension) -> a row a point: the value to minimise, then margins to keep at or above 0.
Scores = Callable[[Array], Array]
STEP = 1e-4  # of central differences, as a share of the radius
ITERATIONS = 15


@dataclass(frozen=True, eq=False)
class Region:
    """The points x of the unit cube with |(x − centre) @ transform| ≤ 1: an ellipsoid."""

    centre: Array
    transform: Array  # (dimension, at least as many)

    def axes(self, free: Array) -> Array:
        """Semi-axes of the section along the `free` coordinates, a row each."""
        directions, inverse_lengths, _ = np.linalg.svd(self.transform[free], full_matrices=False)
        axes = np.zeros((len(directions), len(free)))
        axes[:, free] = (directions / inverse_lengths).T
        return axes

    def sample(self, count: int, free: Array, rng: Generator) -> Array:
        """Points at all distances from a thirtieth of the radius up."""
        U = rng.normal(size=(count, free.sum()))
        U *= (10 ** rng.uniform(-1.5, 0, count) / np.linalg.norm(U, axis=1))[:, None]
        return np.clip(self.centre + U @ self.axes(free), 0, 1)

    def polish(self, scores: Scores, start: Array, free: Array) -> Array:
        """Improve `start` along the `free` coordinates by SLSQP.

        It works in the ellipsoid's axes, where even a very narrow valley is well conditioned.
        """
        axes, origin = self.axes(free), np.where(free, self.centre, start)
        count = len(axes)
        stencil = STEP * np.vstack([np.zeros(count), np.eye(count), -np.eye(count)])
        bounds = np.vstack([axes.T[free], -axes.T[free]])
        room = np.r_[origin[free], 1 - origin[free]]

        @lru_cache(maxsize=1)
        def at(key: bytes) -> tuple[Array, Array]:
            values = scores(origin + (np.frombuffer(key) + stencil) @ axes)
            return values[0], (values[1 : count + 1] - values[count + 1 :]).T.copy() / (2 * STEP)

        def margins(u: Array) -> Array:
            return np.concatenate([at(u.tobytes())[0][1:], room + bounds @ u, [1 - u @ u]])

        def margin_slopes(u: Array) -> Array:
            return np.concatenate([at(u.tobytes())[1][1:], bounds, -2 * u[None]])

        found = minimize(
            lambda u: at(u.tobytes())[0][0], axes @ (start - origin) / (axes**2).sum(axis=1),
            jac=lambda u: at(u.tobytes())[1][0], method="SLSQP",
            constraints={"type": "ineq", "fun": margins, "jac": margin_slopes},
            options={"maxiter": ITERATIONS, "ftol": 1e-10},
        )  # fmt: skip
        if not np.isfinite(found.x).all():
            return start
        x = origin + found.x / max(np.linalg.norm(found.x), 1) @ axes
        return np.where(x < 1e-10, 0, np.where(x > 1 - 1e-10, 1, x))

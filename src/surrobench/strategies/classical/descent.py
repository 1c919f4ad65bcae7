"""Descent with a halving line search: steepest, along the constraints, and inside them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import linprog, nnls

from surrobench.core.types import Array
from surrobench.strategies.classical.smooth import GradientMethod, Smooth

Path = Callable[[float], Array | None]  # the point at a distance, if there is one


@dataclass(frozen=True, kw_only=True)
class GradientProjection(GradientMethod):
    """x - t∇f is projected onto the linearised constraints, then restored to the true ones.

    With active gradients N and a short step this is Rosen's d = -(I - N(NᵀN)⁻¹Nᵀ)∇f.
    """

    takes_constraints = True

    def descend(self, smooth: Smooth) -> None:
        x, length = _feasible_start(smooth), 0.25
        while x is not None and smooth.slopes(x)[0].any():
            x, length = _line_search(smooth, x, partial(_projected, smooth, x), length)


@dataclass(frozen=True, kw_only=True)
class SteepestDescent(GradientProjection):
    """x - t∇f, kept within the bounds: the projection with no other constraint to follow."""

    takes_constraints = False


@dataclass(frozen=True, kw_only=True)
class FeasibleDirections(GradientMethod):
    """Zoutendijk's method: the direction d that turns furthest both downhill and inwards.

    It maximises b with ∇fᵀd + b <= 0, ∇gᵀd + b <= 0 and |d| <= 1, for unit gradients and the
    constraints within a distance `near`, which shrinks whenever b falls below it.
    """

    takes_constraints = True

    def descend(self, smooth: Smooth) -> None:
        x, length, near = _feasible_start(smooth), 0.25, 0.1
        while x is not None and near > 1e-7 and smooth.slopes(x)[0].any():
            df, dG = smooth.slopes(x)
            active = smooth.values(x)[1] > -near * np.linalg.norm(dG, axis=1)
            normals = _unit(np.vstack([df, dG[active]]))
            room = np.column_stack([-x / near, (1 - x) / near]).clip(-1, 1)
            *d, b = linprog(
                np.append(np.zeros(len(x)), -1),
                A_ub=np.column_stack([normals, np.ones(len(normals))]),
                b_ub=np.zeros(len(normals)),
                bounds=[*room, (0, 1)],
            ).x
            if b < near:
                near /= 4
            else:
                x, length = _line_search(smooth, x, partial(_along, x, np.array(d)), length)


def _line_search(smooth: Smooth, x: Array, path: Path, length: float) -> tuple[Array | None, float]:
    """Halve `length` until the point is feasible and f falls by 1e-4 of what its slope promises.

    Returns that point, or None, and the length to try next.
    """
    f, df = smooth.values(x)[0], smooth.slopes(x)[0]
    while length > smooth.step / 10:
        y = path(length)
        if y is not None and smooth.feasible(y):
            if smooth.values(y)[0] < f + 1e-4 * min(df @ (y - x), 0):
                return y, min(2 * length, 1)
            if np.abs(y - x).max() < smooth.step / 10:
                break
        length /= 2
    return None, length


def _along(x: Array, direction: Array, length: float) -> Array:
    return (x + length * direction).clip(0, 1)


def _projected(smooth: Smooth, x: Array, length: float) -> Array | None:
    df, dG = smooth.slopes(x)
    y = _nearest(x - length * _unit(df[None])[0], x, smooth.values(x)[1], dG)
    for _ in range(4):  # Newton's steps back to the constraints, with the slopes at x
        if y is None or smooth.feasible(y) or smooth.outcome(y).failed[0]:
            break
        y = _nearest(y, y, smooth.values(y)[1], dG)
    return y


def _feasible_start(smooth: Smooth) -> Array | None:
    """Newton's steps from the start to the constraints; None if they do not get there."""
    x = smooth.x0
    for _ in range(20):
        if smooth.feasible(x):
            return x
        g, dG = smooth.values(x)[1], smooth.slopes(x)[1]
        # Far away, the linearised constraints may leave no room in the box: ask for less.
        tries = (_nearest(x, x, np.minimum(g, share * g), dG) for share in (1, 0.3, 0.1))
        if (y := next((y for y in tries if y is not None), None)) is None:
            break
        x = y
    return None


def _nearest(y: Array, x: Array, g: Array, dG: Array) -> Array | None:
    """The point z of the cube nearest to `y` with g + dG (z - x) <= 0, if there is one.

    A least-distance problem, which is dual to non-negative least squares (Lawson and Hanson).
    """
    if not len(g):
        return y.clip(0, 1)
    eye = np.eye(len(y))
    rows = np.column_stack([np.vstack([-dG, eye, -eye]), np.hstack([g + dG @ (y - x), -y, y - 1])])
    E, last = _unit(rows).T, np.append(np.zeros(len(y)), 1)
    r = E @ nnls(E, last, maxiter=100 * len(rows))[0] - last
    return (y - r[:-1] / r[-1]).clip(0, 1) if r[-1] < -1e-9 else None


def _unit(rows: Array) -> Array:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)

"""D-optimal designs by coordinate exchange (Meyer & Nachtsheim 1995).

With M = FᵀF and v(a, b) = aᵀM⁻¹b, replacing the row a of the model matrix F by b multiplies det M
by (1 − v(a, a))(1 + v(b, b)) + v(a, b)². No list of all 3^d candidates is needed.
"""

import math
from itertools import count
from typing import Literal

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.types import Array, Generator
from surrobench.designs.limits import check_dimension

MAX_POINTS = 2000
MAX_SWEEPS = 10


def d_optimal(
    size: int, dimension: int, rng: Generator, degree: Literal[1, 2] | None = None
) -> Array:
    """Distinct grid points that maximise det FᵀF of a quadratic if `size` allows, else a plane.

    There are `size` of them, and never fewer than the model has coefficients.
    """
    degree = degree or (2 if size >= math.comb(dimension + 2, 2) else 1)
    check_dimension("d-optimal", dimension, most=30 if degree == 2 else 200)
    if size > MAX_POINTS:
        raise InputError(f"design 'd-optimal' has at most {MAX_POINTS:,} points, not {size:,}")
    size = max(size, math.comb(dimension + degree, degree))
    # A deterministic simulator tells nothing new at a repeat, so the grid grows instead.
    grid = np.linspace(-1, 1, next(k for k in count(3, 2) if k**dimension >= size))
    found = [_exchange(size, dimension, grid, degree, rng) for _ in range(1 + 150 // size)]
    best = max(found, key=lambda X: np.linalg.slogdet(_information(X, degree))[1])
    return (best + 1) / 2


def _exchange(size: int, dimension: int, grid: Array, degree: int, rng: Generator) -> Array:
    taken: dict[bytes, Array] = {}
    while len(taken) < size:
        point = rng.choice(grid, dimension)
        taken[point.tobytes()] = point
    X = np.array(list(taken.values()))
    axis, level = np.repeat(np.arange(dimension), len(grid)), np.tile(grid, dimension)
    for _ in range(MAX_SWEEPS):
        inverse, before = np.linalg.inv(_information(X, degree)), X.copy()
        for point in X:
            moves = np.tile(point, (len(axis) + 1, 1))  # the last stays where it is
            moves[np.arange(len(axis)), axis] = level
            F = _terms(moves, degree)
            V = F @ inverse
            variance = np.einsum("ij,ij->i", V, F)
            gain = (1 - variance[-1]) * (1 + variance) + (V @ F[-1]) ** 2
            better = np.argsort(-gain)[: np.count_nonzero(gain > 1 + 1e-6)]
            best = next((k for k in better if moves[k].tobytes() not in taken), None)
            if best is None:
                continue
            for row, sign in ((F[best], 1), (F[-1], -1)):  # Sherman-Morrison
                u = inverse @ row
                inverse -= np.outer(u, u / (sign + u @ row))
            taken[moves[best].tobytes()] = taken.pop(point.tobytes())
            point[:] = moves[best]
        if np.array_equal(X, before):
            break
    return X


def _terms(X: Array, degree: int) -> Array:
    factors = np.column_stack([np.ones(len(X)), X])
    if degree == 1:
        return factors
    i, j = np.triu_indices(factors.shape[1])
    return factors[:, i] * factors[:, j]


def _information(X: Array, degree: int) -> Array:
    """FᵀF, with a ridge because a random start may be singular."""
    F = _terms(X, degree)
    return F.T @ F + 1e-5 * np.eye(F.shape[1])

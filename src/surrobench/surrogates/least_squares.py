"""Linear least squares, with its leave-one-out errors in closed form."""

from typing import Any

import numpy as np
from scipy.linalg import qr, solve_triangular

from surrobench.core.types import Array


def independent(A: Array) -> Array:
    """The columns of `A` that are not combinations of those before them."""
    R: Any = np.linalg.qr(A, mode="r")  # the same dependencies, in fewer rows
    tolerance = 1e-9 * np.linalg.norm(R, axis=0).max()
    if len(R) == A.shape[1] and (np.abs(R.diagonal()) > tolerance).all():
        return np.arange(len(R))
    basis, kept = np.empty((len(R), len(R))), list[int]()
    for j, column in enumerate(R.T):
        known = basis[: len(kept)]
        for _ in range(2):  # Gram-Schmidt is exact only if done twice
            column = column - (known @ column) @ known
        if (norm := np.linalg.norm(column)) > tolerance:
            basis[len(kept)] = column / norm
            kept.append(j)
    return np.array(kept)


def least_squares(A: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """b = argmin Σ w (y − A b)² for independent columns; the errors r / (1 − H_ii); and the
    triangle R with RᵀR = AᵀWA."""
    root = np.sqrt(weights)
    Q, R = qr(A * root[:, None], mode="economic", check_finite=False)
    b = solve_triangular(R, (y * root) @ Q, check_finite=False)
    free = 1 - np.einsum("ij,ij->i", Q, Q)
    return b, (y - A @ b) / np.where(free > 1e-10, free, np.nan), R

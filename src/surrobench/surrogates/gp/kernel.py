"""The correlation of two points: a blend of the Gaussian and the Matérn 5/2 function.

    k = (1 − ρ) exp(−r²/2) + ρ (1 + s + s²/3) exp(−s),   s = √5 r,

where r is their distance in length scales. The roughness ρ is tuned like any other parameter, so
one search covers smooth responses, rough ones, and smooth ones with a little roughness on top.

An oblique kernel adds (aᵀΔx)² to r², for one tuned direction a. The correlation can then be short
across a diagonal ridge and long along it, which length scales on the axes cannot express.

A line, a square and a cube of each input, E, add EEᵀ. They are a trend with random coefficients,
which carries what an input does in one place to all others, and fades where it is not needed.
"""

import math

import numpy as np
from scipy.linalg import blas
from scipy.spatial.distance import cdist

from surrobench.core.types import Array

MAX_SQUARED_DISTANCE = 400.0  # there k is below 1e-16, and subnormal numbers are very slow


def correlation(A: Array, B: Array, roughness: float) -> Array:
    """k between the rows of `A` and of `B`, both in length scales."""
    gaussian, matern, _ = _parts(A, B, np.empty((3, len(A), len(B))))
    matern -= gaussian
    matern *= roughness
    return gaussian + matern


def correlation_and_slopes(Z: Array, roughness: float, work: Array) -> tuple[Array, Array, Array]:
    """k among the rows of `Z`, −2 ∂k/∂r² and ∂k/∂ρ, written into `work`, (3, n, n)."""
    k, by_roughness, by_distance = _parts(Z, Z, work)
    by_roughness -= k
    by_distance *= 5 / 3 * roughness
    blas.daxpy(k.ravel(), by_distance.ravel(), a=1 - roughness)
    blas.daxpy(by_roughness.ravel(), k.ravel(), a=roughness)
    return k, by_distance, by_roughness


def with_effects(k: Array, A: Array, B: Array) -> Array:
    """k + ABᵀ, in place."""
    if not A.size:
        return k
    return blas.dgemm(1.0, B.T, A.T, 1.0, k.T, trans_a=True, overwrite_c=True).T


def _parts(A: Array, B: Array, work: Array) -> tuple[Array, Array, Array]:
    """The Gaussian, the Matérn and (1 + s) exp(−s).

    All in place: to allocate arrays of this size takes longer than the arithmetic.
    """
    squared, matern, s = work
    np.minimum(cdist(A, B, "sqeuclidean", out=squared), MAX_SQUARED_DISTANCE, out=squared)
    np.sqrt(squared, out=s)
    s *= -math.sqrt(5)
    decay = np.exp(s, out=matern)
    np.subtract(1, s, out=s)
    s *= decay
    matern *= squared
    matern *= 5 / 3
    matern += s
    squared *= -0.5
    return np.exp(squared, out=squared), matern, s

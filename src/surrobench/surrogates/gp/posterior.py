"""The process conditioned on data, with its parameters fixed."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from surrobench.core.types import Array
from surrobench.surrogates.gp.kernel import correlation

MIN_NUGGET = 1e-10


@dataclass(frozen=True, eq=False)
class Parameters:
    lengths: Array  # (d,)
    roughness: float  # see `kernel`
    nugget: float  # noise variance over signal variance
    bend: float  # see `warp`


@dataclass(frozen=True, eq=False)
class Solved:
    """Generalised least squares: w = Hβ + a residual with covariance σ²K."""

    L: Array
    basis: Array  # L⁻¹H
    trend_factor: Array  # the lower Cholesky factor of HᵀK⁻¹H
    beta: Array
    alpha: Array  # K⁻¹(w − Hβ)
    variance: float  # σ²


def solve(k: Array, nugget: float, H: Array, w: Array) -> Solved:
    """Factorise K = k + nugget·I, with a nugget that grows tenfold until that succeeds."""
    diagonal = k.reshape(-1)[:: len(k) + 1]
    while True:
        diagonal[:] = 1 + nugget
        L, failed = lapack.dpotrf(k.T, lower=True)
        if not failed:
            break
        if nugget > 1:
            raise np.linalg.LinAlgError("the correlations are not finite")
        nugget = 10 * max(nugget, MIN_NUGGET)
    basis, whitened = blas.dtrsm(1.0, L, H, lower=True), blas.dtrsv(L, w, lower=True)
    normal = basis.T @ basis
    normal.flat[:: len(normal) + 1] += 1e-12 * normal.trace()  # H may repeat a column
    trend_factor, beta, _ = lapack.dposv(normal, whitened @ basis, lower=True)
    whitened -= basis @ beta
    variance = max(whitened @ whitened / max(len(w) - len(beta), 1), 1e-20)
    alpha = blas.dtrsv(L, whitened, lower=True, trans=True)
    return Solved(L, basis, trend_factor, beta, alpha, variance)


def trend_basis(X: Array, linear: bool) -> Array:
    ones = np.ones((len(X), 1))
    return np.hstack([ones, X]) if linear else ones


class Posterior:
    """μ = hᵀβ + kᵀα and s² = σ²(1 − kᵀK⁻¹k + gᵀ(HᵀK⁻¹H)⁻¹g), with g = h − HᵀK⁻¹k."""

    def __init__(self, X: Array, w: Array, parameters: Parameters, linear: bool) -> None:
        self.w, self.parameters, self.linear = w, parameters, linear
        self.Z = X / parameters.lengths
        k = correlation(self.Z, self.Z, parameters.roughness)
        self.solved = solve(k, parameters.nugget, trend_basis(X, linear), w)
        self.noise = math.sqrt(parameters.nugget * self.solved.variance)

    def mean(self, X: Array) -> Array:
        return self._mean(X)[0]

    def mean_and_std(self, X: Array) -> tuple[Array, Array]:
        """Of the response itself, without the noise."""
        solved = self.solved
        mean, k, h = self._mean(X)
        v = blas.dtrsm(1.0, solved.L, k.T, lower=True, overwrite_b=True)
        g = blas.dtrsm(1.0, solved.trend_factor, h.T - solved.basis.T @ v, lower=True)
        share = 1 - np.einsum("ij,ij->j", v, v) + np.einsum("ij,ij->j", g, g)
        return mean, np.sqrt(solved.variance * np.maximum(share, 1e-14))

    def left_out(self) -> Array:
        """What the others predict at each point: wᵢ − αᵢ/Pᵢᵢ, where α = Pw (Dubrule 1983)."""
        solved = self.solved
        inverse, _ = lapack.dtrtri(solved.L, lower=True)
        g = blas.dtrsm(1.0, solved.trend_factor, solved.basis.T @ inverse, lower=True)
        return self.w - solved.alpha / np.maximum((inverse**2).sum(0) - (g**2).sum(0), 1e-300)

    def _mean(self, X: Array) -> tuple[Array, Array, Array]:
        k = correlation(X / self.parameters.lengths, self.Z, self.parameters.roughness)
        h = trend_basis(X, self.linear)
        return h @ self.solved.beta + k @ self.solved.alpha, k, h

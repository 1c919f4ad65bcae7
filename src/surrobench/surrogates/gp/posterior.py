"""The process conditioned on data, with its parameters fixed."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from surrobench.core.types import Array, Generator
from surrobench.surrogates.gp.kernel import correlation, with_effects
from surrobench.surrogates.gp.parameters import MIN_NUGGET, Parameters

Features = tuple[Array, Array]  # Z and E


@dataclass(frozen=True, eq=False)
class Solved:
    """Generalised least squares: w = Hβ + a residual with covariance σ²K."""

    L: Array
    basis: Array  # L⁻¹H
    trend_factor: Array  # the lower Cholesky factor of HᵀK⁻¹H
    beta: Array
    alpha: Array  # K⁻¹(w − Hβ)
    variance: float  # σ²


def solve(k: Array, nuggets: Array, H: Array, w: Array, work: Array) -> Solved:
    """Factorise K = k + diag(nuggets) into `work`. They grow tenfold until that succeeds."""
    while True:
        work[:] = k
        work.flat[:: len(k) + 1] += nuggets
        L, failed = lapack.dpotrf(work.T, lower=True, overwrite_a=True)
        if not failed:
            break
        if not nuggets.min() <= 1:
            raise np.linalg.LinAlgError("the correlations are not finite")
        nuggets = 10 * np.maximum(nuggets, MIN_NUGGET)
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
    """μ = hᵀβ + kᵀα and s² = σ²(1 + eᵀe − kᵀK⁻¹k + gᵀ(HᵀK⁻¹H)⁻¹g), with g = h − HᵀK⁻¹k."""

    def __init__(self, X: Array, w: Array, parameters: Parameters, linear: bool) -> None:
        self.w, self.parameters, self.linear = w, parameters, linear
        self.features = self._features(X)
        k = self._covariance(self.features, self.features)
        self.solved = solve(k, parameters.nuggets(w), self._basis(X), w, np.empty_like(k))

    def noise(self, w: Array) -> Array:
        """The standard deviation of readings whose warped values are `w`."""
        return np.sqrt(self.parameters.nuggets(w) * self.solved.variance)

    def mean(self, X: Array) -> Array:
        return self._mean(X, self._features(X))[0]

    def mean_and_std(self, X: Array) -> tuple[Array, Array]:
        """Of the response itself, without the noise."""
        _, E = features = self._features(X)
        mean, v, g = self._whitened(X, features)
        share = 1 + np.einsum("ij,ij->i", E, E) - np.einsum("ij,ij->j", v, v)
        share += np.einsum("ij,ij->j", g, g)
        return mean, np.sqrt(self.solved.variance * np.maximum(share, 1e-14))

    def draw(self, X: Array, rng: Generator) -> Array:
        """One joint sample. Pivoting copes with the singular covariance of close points."""
        features = self._features(X)
        mean, v, g = self._whitened(X, features)
        covariance = self._covariance(features, features) - v.T @ v + g.T @ g
        factor, order, rank, _ = lapack.dpstrf(covariance, lower=True, tol=1e-13)
        sample = np.tril(factor[:, :rank]) @ rng.normal(size=len(X))[:rank]
        return mean + math.sqrt(self.solved.variance) * sample[np.argsort(order)]

    def left_out(self) -> Array:
        """What the others predict at each point: wᵢ − αᵢ/Pᵢᵢ, where α = Pw (Dubrule 1983)."""
        solved = self.solved
        inverse, _ = lapack.dtrtri(solved.L, lower=True)
        g = blas.dtrsm(1.0, solved.trend_factor, solved.basis.T @ inverse, lower=True)
        return self.w - solved.alpha / np.maximum((inverse**2).sum(0) - (g**2).sum(0), 1e-300)

    def _basis(self, X: Array) -> Array:
        return trend_basis(X, self.linear)

    def _features(self, X: Array) -> Features:
        return self.parameters.features(self.parameters.inputs(X))

    def _covariance(self, a: Features, b: Features) -> Array:
        return with_effects(correlation(a[0], b[0], self.parameters.roughness), a[1], b[1])

    def _mean(self, X: Array, features: Features) -> tuple[Array, Array, Array]:
        k, h = self._covariance(features, self.features), self._basis(X)
        return h @ self.solved.beta + k @ self.solved.alpha, k, h

    def _whitened(self, X: Array, features: Features) -> tuple[Array, Array, Array]:
        """μ, and the whitened k and g, a column a point."""
        mean, k, h = self._mean(X, features)
        v = blas.dtrsm(1.0, self.solved.L, k.T, lower=True, overwrite_b=True)
        g = blas.dtrsm(1.0, self.solved.trend_factor, h.T - self.solved.basis.T @ v, lower=True)
        return mean, v, g

"""A polyharmonic spline of many outputs at once, read as intrinsic kriging.

ŷ(x) = Σ a_i k(‖s ∘ (x − x_i)‖) + a polynomial of degree q, with k(r) = ±(r^β − r^2q) / (β − 2q).
The polynomial absorbs r^2q, which makes k continuous in β: with a plane, β = 2 is the thin-plate
spline and β = 3 the cubic one. All outputs share the scales s, the power β and a nugget. So their
errors stay where they arise: fitted apart, the modes of a moving front spread them over the field.

With N an orthonormal basis of what is orthogonal to the polynomials (m columns), the settings
minimise the restricted deviance m ln Σ_outputs yᵀN (NᵀKN)⁻¹ Nᵀy + ln |NᵀKN|, plus a mild prior.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky, qr, solve_triangular, svd
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import exprel
from sklearn.preprocessing import PolynomialFeatures

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array
from surrobench.surrogates.scaled import varies
from surrobench.surrogates.tuning import subsample

MAX_POINTS = 3000
TUNING_ROWS = 300
BLOCK = 2048  # rows predicted at once
POWERS = {0: (0.5, 1.5, 1.9), 1: (0.5, 2.5, 3.9), 2: (2.1, 4.5, 5.9)}  # least, usual and most β
LOG_NUGGETS = (-27.0, -14.0, -7.0, 0.0, 7.0)


def best_spline(X: Array, Y: Array) -> "Spline":
    """The spline around a plane; or around a quadratic, if many points clearly prefer that."""
    plane = Spline(X, Y)
    if len(X) < 4 * math.comb(X.shape[1] + 2, 2):
        return plane
    curved = Spline(X, Y, degree=2)
    return curved if curved.error < 0.9 * plane.error else plane


class Spline:
    """Fitted on construction to `Y`, (points, outputs), whose columns count by their size.

    A run is `run` consecutive rows. `held_out` is y − ŷ of each run when it is left out, at fixed
    settings. It calibrates each output's variance, and `error` is the mean of its norm over runs.
    """

    def __init__(self, X: Array, Y: Array, degree: int = 1, run: int = 1) -> None:
        if len(X) > MAX_POINTS:
            raise Unsuitable(
                f"the spline takes at most {MAX_POINTS:,} points, not {len(X):,}; "
                "name another `regressor`"
            )
        span = np.ptp(X, axis=0)
        varying = varies(X)
        self.centre, self.span = X.min(axis=0) + span / 2, np.where(varying, span, np.inf)
        X = (X - self.centre) / self.span
        rows = subsample(X, np.arange(len(X)), TUNING_ROWS)[1]
        runs = min(len(X) // run, len(rows))
        while degree and math.comb(int(varying.sum()) + degree, degree) >= runs:
            degree -= 1
        self.points = points = _Points(X, degree)
        self.settings = _tune(points if len(rows) == len(X) else _Points(X[rows], degree), Y[rows])
        K = points.covariance(self.settings)
        self.whiten, self.K_trend = points.whitener(points.factor(K)), K @ points.trend
        self.weights = self.whiten.T @ (self.whiten @ Y)
        self.on_trend = points.trend.T @ (Y - K @ self.weights)

        by_run = self.whiten.T.reshape(len(X) // run, run, -1)
        precision = by_run @ by_run.mT
        precision += 1e-14 * precision.max() * np.eye(run)  # the trend may rest on one run alone
        covariance = np.linalg.inv(precision)
        self.held_out = (covariance @ self.weights.reshape(len(by_run), run, -1)).reshape(Y.shape)
        expected = np.diagonal(covariance, axis1=1, axis2=2).reshape(-1, 1)
        self.variances = np.mean(self.held_out**2 / expected, axis=0)
        self.error = np.linalg.norm(self.held_out.reshape(len(by_run), -1), axis=1).mean()

    def predict(self, X: Array, return_std: bool = False) -> Any:
        blocks = np.split((X - self.centre) / self.span, range(BLOCK, len(X), BLOCK))
        means, variances = zip(*(self._block(Z, return_std) for Z in blocks), strict=True)
        if not return_std:
            return np.vstack(means)
        return np.vstack(means), np.sqrt(np.outer(np.concatenate(variances), self.variances))

    def _block(self, Z: Array, with_variance: bool) -> tuple[Array, Any]:
        points, (scales, power, nugget) = self.points, _unpack(self.settings)
        k = _kernel(cdist(Z * scales, points.X * scales, "sqeuclidean"), power, points.degree)
        b = points.terms.transform(Z) @ points.to_trend
        mean = k @ self.weights + b @ self.on_trend
        if not with_variance:
            return mean, None
        # The error of the trend alone, less what the residuals tell of it.
        variance = np.sum(b * (b @ (points.trend.T @ self.K_trend) - 2 * k @ points.trend), axis=1)
        variance += _kernel(np.zeros(1), power, points.degree) + nugget
        variance -= np.sum(((k - b @ self.K_trend.T) @ self.whiten.T) ** 2, axis=1)
        return mean, np.maximum(variance, 0)


@dataclass
class _Points:
    """Training inputs, with orthonormal bases of the polynomials on them and of the rest."""

    X: Array
    degree: int

    def __post_init__(self) -> None:
        self.terms = PolynomialFeatures(self.degree)
        U, s, Vt = svd(self.terms.fit_transform(self.X))
        rank = int(np.sum(s > 1e-9 * s[0]))
        self.trend, self.rest, self.to_trend = U[:, :rank], U[:, rank:], Vt[:rank].T / s[:rank]

    def covariance(self, settings: Array) -> Array:
        scales, power, nugget = _unpack(settings)
        K = _kernel(cdist(self.X * scales, self.X * scales, "sqeuclidean"), power, self.degree)
        round_off = 1e-15 * len(K) * np.abs(K).max()
        return K + (nugget + round_off) * np.eye(len(K))

    def factor(self, K: Array) -> Array:
        return cholesky(self.rest.T @ K @ self.rest, lower=True, check_finite=False)

    def whitener(self, factor: Array) -> Array:
        """W with WᵀW = N (NᵀKN)⁻¹ Nᵀ."""
        return solve_triangular(factor, self.rest.T, lower=True, check_finite=False)


def _kernel(r2: Array, power: float, degree: int) -> Array:
    log_r = np.log(np.maximum(r2, 1e-100)) / 2
    return -((-r2) ** degree) * log_r * exprel((power - 2 * degree) * log_r)


def _unpack(settings: Array) -> tuple[Array, float, float]:
    return np.exp(settings[:-2]), settings[-2], math.exp(settings[-1])


def _tune(points: _Points, Y: Array) -> Array:
    """ln s, β and ln nugget: the usual ones, unless the data pay for others (Akaike's rule)."""
    X, degree, (m, d) = points.X, points.degree, (points.rest.shape[1], points.X.shape[1])
    least, power, most = POWERS[degree]
    usual = np.r_[np.zeros(d), power, LOG_NUGGETS[0]]
    free = d + 1
    C = points.rest.T @ Y
    if m <= free + 1 or np.linalg.norm(C) <= 1e-12 * np.linalg.norm(Y):
        return usual
    C = qr(C.T / np.abs(C).max(), mode="r")[0][:m].T  # the same CCᵀ in at most m columns
    prior_precision = np.r_[np.ones(d), 4, 0]

    def deviance(settings: Array) -> tuple[float, Array]:
        scales, power, nugget = _unpack(settings)
        L = points.factor(K := points.covariance(settings))
        W = points.whitener(L)
        a = cho_solve((L, True), C, check_finite=False)
        misfit, a = np.sum(a * C), points.rest @ a
        by_K = W.T @ W - m / misfit * a @ a.T
        A = X * scales
        r2 = cdist(A, A, "sqeuclidean")
        by_r2 = by_K * np.divide(power * K - (-r2) ** degree, r2, out=0 * r2, where=r2 > 0)
        by_scale = 2 * np.sum(A * (by_r2.sum(axis=1)[:, None] * A - by_r2 @ A), axis=0)
        by_power = (_kernel(r2, power + 1e-5, degree) - K) / 1e-5
        np.fill_diagonal(by_power, 0 if degree else -1 / power**2)
        gradient = np.r_[by_scale, np.sum(by_K * by_power), nugget * np.trace(by_K)]
        off = settings - usual
        value = m * math.log(misfit) + 2 * np.log(L.diagonal()).sum() + prior_precision @ off**2
        return value / m, (gradient + 2 * prior_precision * off) / m

    starts = [np.r_[usual[:-1], each] for each in LOG_NUGGETS]
    values = [deviance(each)[0] for each in starts]
    bounds = [(-4, 4)] * d + [(least, most), (LOG_NUGGETS[0], LOG_NUGGETS[-1])]
    options = {"ftol": 1e-4, "maxfun": 60}
    ends = (  # "it is all noise" is a local minimum, so exact data get a start of their own
        minimize(deviance, starts[i], jac=True, bounds=bounds, options=options)
        for i in sorted({0, int(np.argmin(values))})
    )
    found = min(ends, key=lambda each: each.fun)
    return found.x if values[0] - found.fun > 2 * free / (m - free - 1) else usual

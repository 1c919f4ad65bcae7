"""The restricted likelihood of the process in `kernel`, with its gradient and curvature.

The unknown constant is removed by taking differences from the first point, and the overall
variance σ² has a closed form. With m such differences w, their covariance σ²K, α = K⁻¹w and J the
log Jacobian of the output's warp, −ln likelihood is ½ m ln σ² + ½ ln det K − J.

With vᵢ = ∂ᵢK α the gradient is ½ tr(K⁻¹∂ᵢK) − ½ αᵀvᵢ/σ², and the curvature is close to the average
information ½ vᵢᵀK⁻¹vⱼ/σ² (Gilmour, Thompson & Cullis 1995).
"""

import math

import numpy as np
from scipy.linalg import blas, lapack

from surrobench.core.types import Array
from surrobench.strategies.auto.kernel import (
    ASYMMETRY,
    BEND,
    LENGTH,
    METRIC,
    NUGGET,
    SLOPE,
    WEIGHTS,
    Metric,
    covariance_terms,
    make_metric,
    metric_entries,
)
from surrobench.surrogates.gp.warp import Warp


class Fit:
    """The process with parameters θ, conditioned on outputs `u` in [0, 1] at `offsets`.

    Attributes
    ----------
    Z, squares : The points as z, and each |z|².
    terms, s : What `covariance_terms` gives for every pair of them.
    first, first_variance : What to take off a covariance to make it one of differences.
    L : The lower Cholesky factor of K.
    w, by_bend : The warped outputs, and their derivative in the warp's bend.
    whitened : L⁻¹ times the differences of `w`.
    variance, loss : σ², and −ln likelihood up to a constant.
    """

    def __init__(
        self, theta: Array, offsets: Array, u: Array, metric: Metric | None = None
    ) -> None:
        self.theta, self.u = theta, u
        self.metric = metric or make_metric(theta, offsets)
        self.weights, self.length = np.exp(theta[WEIGHTS]), math.exp(theta[LENGTH])
        self.warp = Warp(theta[BEND])
        self.Z = offsets @ self.metric.transform
        products = self.Z @ self.Z.T
        self.squares = products.diagonal()
        self.terms, self.s = covariance_terms(
            products, self.squares[:, None], self.squares, self.length
        )
        count = len(u)
        K = (self.weights[:NUGGET] @ self.terms.reshape(5, -1)).reshape(count, count)
        K.flat[:: count + 1] += self.weights[NUGGET]
        self.first, self.first_variance = K[0, 1:] - K[0, 0], K[0, 0]
        self.L = _cholesky(K[1:, 1:] - K[1:, :1] - self.first)
        self.w, self.by_bend = self.warp.with_slope(u)
        self.whitened = blas.dtrsv(self.L, self.w[1:] - self.w[0], lower=True)
        self.variance = max(self.whitened @ self.whitened / (count - 1), 1e-40)
        jacobian, self.jacobian_slope = self.warp.log_jacobian(self.w[1:], self.by_bend[1:])
        self.loss = (
            (count - 1) / 2 * math.log(self.variance) + np.log(self.L.diagonal()).sum() - jacobian
        )


def _cholesky(K: Array) -> Array:
    """The lower factor. The diagonal is raised by ever larger shares until there is one."""
    diagonal = K.diagonal().copy()
    for share in 10.0 ** np.arange(-13, 1):
        K.flat[:: len(K) + 1] = diagonal * (1 + share) + share * 1e-6 * diagonal.max()
        L, failed = lapack.dpotrf(K, lower=True)
        if not failed:
            return L
    raise np.linalg.LinAlgError("the covariances are not finite")


def whitening(fit: Fit) -> Array:
    """The matrix that takes outputs to their differences from the first, and those through L⁻¹."""
    inverse = lapack.dtrtri(fit.L, lower=True)[0]
    return np.column_stack([-inverse.sum(axis=1), inverse])


def derivatives(fit: Fit) -> tuple[Array, Array]:
    """The gradient and the curvature of `fit.loss` in θ."""
    count, v, terms, Z, s = len(fit.u), fit.weights, fit.terms, fit.Z, fit.s
    whiten = whitening(fit)
    precision, alpha = whiten.T @ whiten, fit.whitened @ whiten
    by_distance = -0.5 * v[3] * (terms[3] + 1) - 1.5 * v[4] * np.exp(-s)
    by_distance /= fit.length**2  # ∂k/∂|z − z'|²
    by_length = (-2 * fit.length**2 / 3) * by_distance * s * s

    V = np.empty((count + 1, len(fit.theta)))  # a column is vᵢ, then tr(K⁻¹∂ᵢK)
    V[:-1, :NUGGET] = (terms @ alpha).T
    V[-1, :NUGGET] = terms.reshape(5, -1) @ precision.ravel()
    V[:-1, NUGGET], V[-1, NUGGET] = alpha, precision.trace()
    V[:, WEIGHTS] *= v
    V[:-1, LENGTH], V[-1, LENGTH] = by_length @ alpha, np.vdot(by_length, precision)
    V[:-1, BEND], V[-1, BEND] = -2 * fit.by_bend, -2 * fit.jacobian_slope

    # If zᵢ·zⱼ grows by zᵢᵀGzⱼ, then Kᵢⱼ grows by aᵢⱼ zᵢᵀGzⱼ + bᵢⱼ zᵢᵀGzᵢ + bⱼᵢ zⱼᵀGzⱼ.
    a = v[0] + SLOPE * (v[1] + v[2]) + 2 * (v[1] + ASYMMETRY * v[2]) * terms[0] - 2 * by_distance
    b = v[2] * fit.squares + by_distance
    weighted = alpha[:, None] * Z
    by_G = np.empty((count + 1, Z.shape[1], Z.shape[1]))
    by_G[:-1] = Z[:, :, None] * (a @ weighted + (b @ alpha)[:, None] * Z)[:, None]
    by_G[:-1] += (b.T @ (Z[:, :, None] * weighted[:, None]).reshape(count, -1)).reshape(
        by_G[1:].shape
    )
    by_G[-1] = Z.T @ ((precision * a) @ Z + 2 * (precision * b).sum(axis=1)[:, None] * Z)
    V[:, METRIC] = _by_log_metric(by_G, Z, fit.metric)

    white = whiten @ V[:-1]
    along = fit.whitened @ white / fit.variance
    curvature = white.T @ white / fit.variance - np.outer(along, along / (count - 1))
    return (V[-1] - along) / 2, curvature / 2


def _by_log_metric(by_G: Array, Z: Array, metric: Metric) -> Array:
    """Derivatives in G as derivatives in the free entries of S.

    The scaling of z takes back the part of G that changes the mean |z|². The rest is the
    derivative of a matrix exponential (Daleckii & Krein 1965).
    """
    by_G = by_G - np.einsum("ijj->i", by_G)[:, None, None] * (Z.T @ Z / len(Z))
    gaps = np.abs(metric.eigenvalues[:, None] - metric.eigenvalues) / 2 + 1e-9
    by_S = metric.eigenvectors @ (by_G * (np.sinh(gaps) / gaps)) @ metric.eigenvectors.T
    rows, columns = metric_entries(Z.shape[1])
    return (by_S[:, rows, columns] + by_S[:, columns, rows]) / (1 + (rows == columns))

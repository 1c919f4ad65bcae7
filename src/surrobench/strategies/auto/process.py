"""A model of one output near a centre: the process of `kernel`, fitted to the nearest designs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas

from surrobench.core.types import Array
from surrobench.strategies.auto.kernel import NUGGET, covariance_terms, make_metric, prior_variance
from surrobench.strategies.auto.likelihood import Fit, whitening
from surrobench.strategies.auto.tune import make_prior, tune

MAX_POINTS = 200
# The next fit takes more points while `noise_share` is above the first, and fewer below the second.
NOISY, QUIET, GROWTH = 0.2, 0.07, 1.2
UNPREDICTED = 0.7  # the weight, as such a share, of the median leave-one-out error
OUTLIER = 6  # times the median of the standardised leave-one-out errors


@dataclass(frozen=True, eq=False)
class LocalProcess:
    """It is Gaussian on the scale of `warp`, where its data run from 0 to 1."""

    centre: Array
    offsets: Array  # of its data from the centre, nearest first
    low: float  # of the output
    span: float
    fit: Fit
    widening: float  # how many times the usual number of points it took, because of noise
    with_pending: Fit | None = None  # the same with more points, for the deviation alone

    @property
    def noise_share(self) -> float:
        """The deviation of the noise over that of the data."""
        noise = np.sqrt(self.fit.variance * self.fit.weights[NUGGET])
        return float(noise / (self.fit.w.std() or 1))

    def warp(self, y: Array) -> Array:
        return self.fit.warp((y - self.low) / self.span)

    def unwarp(self, w: Array) -> Array:
        return self.low + self.span * self.fit.warp.inverse(w)

    def warped(self, inputs: Array) -> tuple[Array, Array]:
        """Mean and standard deviation on the warped scale, without the noise."""
        offsets = inputs - self.centre
        mean, share = _predict(self.fit, offsets)
        if self.with_pending:
            share = _predict(self.with_pending, offsets)[1]
        return mean, np.sqrt(self.fit.variance * np.maximum(share, 1e-30))

    def reaches(self, inputs: Array) -> Array:
        """Which points are no farther from the centre than its data."""
        squares = np.square((inputs - self.centre) @ self.fit.metric.transform).sum(axis=1)
        return np.asarray(squares <= 1.001 * self.fit.squares.max())

    def expecting(self, inputs: Array) -> "LocalProcess":
        """With the deviation that will remain once these designs have been evaluated."""
        offsets = np.vstack([self.offsets, inputs[self.reaches(inputs)] - self.centre])
        fit = Fit(self.fit.theta, offsets, np.zeros(len(offsets)), self.fit.metric)
        return replace(self, with_pending=fit)


def fit_process(
    inputs: Array, y: Array, centre: Array, noisy: bool, last: LocalProcess | None
) -> LocalProcess:
    """Fit the points nearest to `centre`, in the metric of the `last` fit and starting from it.

    They are as many as determine a quadratic and a plane, or more while noise hides the response.
    """
    d, offsets = len(centre), inputs - centre
    usual = min((d + 1) * (d + 2) // 2 + d, MAX_POINTS)
    widening = max(min(_next_widening(last, noisy), min(len(y), MAX_POINTS) / usual), 1)
    theta = last.fit.theta if last else None
    metric = make_metric(make_prior(d, noisy).mean if theta is None else theta, offsets)
    squares = np.square(offsets @ metric.transform).sum(axis=1)
    rows = np.argsort(squares, kind="stable")[: round(widening * usual)]

    def fitted(rows: Array, start: Array | None) -> LocalProcess:
        low, span = y[rows].min(), np.ptp(y[rows]) or 1
        fit = tune(offsets[rows], (y[rows] - low) / span, noisy, start)
        return LocalProcess(centre, offsets[rows], low, span, fit, widening)

    process = fitted(rows, theta)
    if noisy and len(rows) > 2 * d + 2 and (dropped := outliers(process.fit)).any():
        return fitted(rows[~dropped], process.fit.theta)
    return process


def outliers(fit: Fit) -> Array:
    """Which points the others contradict: up to a fifth, each found without those before it."""
    whiten = whitening(fit)
    precision, alpha = whiten.T @ whiten, fit.whitened @ whiten
    found = np.zeros(len(alpha), dtype=bool)
    for _ in range(len(alpha) // 5):
        rows = np.flatnonzero(~found)
        errors = np.abs(alpha[rows]) / np.sqrt(np.maximum(precision.diagonal()[rows], 1e-300))
        worst = rows[errors.argmax()]
        if errors.max() <= OUTLIER * np.median(errors) or precision[worst, worst] <= 0:
            break
        found[worst], column = True, precision[worst] / precision[worst, worst]
        alpha = alpha - alpha[worst] * column
        precision = precision - np.outer(column, precision[worst])
    return found


def _next_widening(last: LocalProcess | None, noisy: bool) -> float:
    if last is None:
        return 1
    share = last.noise_share
    if noisy:  # few points cannot tell noise from a rough response, but neither is predictable
        whiten = whitening(last.fit)
        errors = last.fit.whitened @ whiten / np.square(whiten).sum(axis=0)
        share = max(share, UNPREDICTED * np.median(np.abs(errors)) / (last.fit.w.std() or 1))
    return last.widening * (GROWTH if share > NOISY else 1 / GROWTH if share < QUIET else 1)


def _predict(fit: Fit, offsets: Array) -> tuple[Array, Array]:
    """The mean, and the variance over σ², from the differences to the first point."""
    Z, weights = offsets @ fit.metric.transform, fit.weights
    squares = np.einsum("ij,ij->i", Z, Z)
    terms, _ = covariance_terms(Z @ fit.Z.T, squares[:, None], fit.squares, fit.length)
    k = (weights[:NUGGET] @ terms.reshape(5, -1)).reshape(len(Z), -1)
    white = blas.dtrsm(1.0, fit.L, (k[:, 1:] - k[:, :1] - fit.first).T, lower=True)
    share = prior_variance(weights, squares) - 2 * k[:, 0] + fit.first_variance
    return fit.w[0] + fit.whitened @ white, share - np.einsum("ij,ij->j", white, white)

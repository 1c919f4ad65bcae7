"""A model of one output near a centre: the process of `kernel`, fitted to the nearest designs."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas

from surrobench.core.types import Array
from surrobench.strategies.auto.kernel import NUGGET, covariance_terms, make_metric, prior_variance
from surrobench.strategies.auto.likelihood import Fit
from surrobench.strategies.auto.tune import make_prior, tune


@dataclass(frozen=True, eq=False)
class LocalProcess:
    """It is Gaussian on the scale of `warp`, where its data run from 0 to 1."""

    centre: Array
    offsets: Array  # of its data from the centre, nearest first
    low: float  # of the output
    span: float
    fit: Fit
    with_pending: Fit | None = None  # the same with more points, for the deviation alone

    @property
    def theta(self) -> Array:
        return self.fit.theta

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

    def expecting(self, inputs: Array) -> "LocalProcess":
        """With the deviation that will remain once these designs have been evaluated."""
        offsets = np.vstack([self.offsets, inputs - self.centre])
        return replace(
            self, with_pending=Fit(self.theta, offsets, np.zeros(len(offsets)), self.fit.metric)
        )


def fit_process(
    inputs: Array, y: Array, centre: Array, count: int, noisy: bool, theta: Array | None
) -> LocalProcess:
    """Fit the `count` points nearest to `centre`, in the metric of the last parameters `theta`."""
    offsets = inputs - centre
    metric = make_metric(make_prior(len(centre), noisy).mean if theta is None else theta, offsets)
    rows = np.argsort(np.square(offsets @ metric.transform).sum(axis=1), kind="stable")[:count]
    low, span = y[rows].min(), np.ptp(y[rows]) or 1
    fit = tune(offsets[rows], (y[rows] - low) / span, noisy, theta)
    return LocalProcess(centre, offsets[rows], low, span, fit)


def _predict(fit: Fit, offsets: Array) -> tuple[Array, Array]:
    """The mean, and the variance over σ², from the differences to the first point."""
    Z, weights = offsets @ fit.metric.transform, fit.weights
    squares = np.einsum("ij,ij->i", Z, Z)
    terms, _ = covariance_terms(Z @ fit.Z.T, squares[:, None], fit.squares, fit.length)
    k = (weights[:NUGGET] @ terms.reshape(5, -1)).reshape(len(Z), -1)
    white = blas.dtrsm(1.0, fit.L, (k[:, 1:] - k[:, :1] - fit.first).T, lower=True)
    share = prior_variance(weights, squares) - 2 * k[:, 0] + fit.first_variance
    return fit.w[0] + fit.whitened @ white, share - np.einsum("ij,ij->j", white, white)

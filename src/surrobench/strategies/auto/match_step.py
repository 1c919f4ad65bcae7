"""For an objective that is a `Match`: model each residual, and minimise the sum of their squares.

The sum hides which way each output is wrong. With the residuals, d + 1 designs give a Gauss–Newton
step, and every further design adds curvature.

They share one Gaussian process, so a thousand cost little more than one. With z the offset from
the best design over a length, its covariance is exp(z·z') − 1. That is a random Taylor series about
that design, in which far designs say little of the slope.
"""

from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.auto.local_step import best_in_region
from surrobench.strategies.auto.outputs import best_row, features, fit_output
from surrobench.strategies.auto.region import Region

# Tuned on `benchmarks/calibration.py --tuning`. None of them matters much.
MAX_POINTS = 100
LENGTHS = np.geomspace(0.15, 5, 9)  # those tried, as shares of the box
PRIOR_LENGTH, PRIOR_LOG_STD = 0.7, 0.7
NOISES = 0, *np.geomspace(1e-12, 1e-2, 6)  # variances tried, over that of the slopes
ROUGHNESS = 1e-3  # a nugget that grows as |z|⁴, for what no Taylor series holds
STRETCH = 0.25  # lengths are shorter where the residuals are steeper, by this power
VARIANCE_WEIGHT = 0.3  # of the residuals' variance, in the predicted misfit
RADIUS = 2.0  # times the distance to the d-th nearest design
LEAST_GAIN = 0.01  # the share of the misfit that a step must be predicted to remove


@dataclass(frozen=True, eq=False)
class Misfit:
    """The process of the residuals, conditioned on their differences from those at `centre`."""

    centre: Array
    at_centre: Array  # the residuals that were read there
    transform: Array  # z = (x − centre) @ transform
    Z: Array
    noise: float  # the variance of a reading, in the covariance's units
    L: Array  # the lower Cholesky factor of the differences' covariance
    whitened: Array  # L⁻¹ times the differences, (points, residuals)
    variance: float  # the covariance's factor, summed over the residuals
    loss: float  # −ln of the posterior density of the length and the noise

    def warped(self, inputs: Array) -> tuple[Array, Array]:
        """The predicted misfit, and no deviation: what `best_in_region` asks of a model."""
        Z = (inputs - self.centre) @ self.transform
        k = np.expm1(self.Z @ Z.T) + self.noise
        white = solve_triangular(self.L, k, lower=True, check_finite=False)
        share = np.expm1(np.square(Z).sum(axis=1)) + self.noise - np.square(white).sum(axis=0)
        squares = np.square(self.at_centre + white.T @ self.whitened).sum(axis=1)
        misfit = squares + VARIANCE_WEIGHT * self.variance * np.maximum(share, 0)
        return misfit / (self.at_centre @ self.at_centre), np.zeros(len(inputs))

    def slopes(self) -> Array:
        """Of the residuals at the centre, (inputs, residuals)."""
        return self.transform @ self.Z.T @ solve_triangular(self.L.T, self.whitened)


def match_step(history: History, rng: Generator) -> Array | None:
    """One point of the unit cube; None if the residuals are unknown, or predict no gain."""
    space, best, d = history.space, best_row(history), history.space.dimension
    known = np.isfinite(history.residuals).all(axis=1) & ~history.failed
    inputs, centre = features(space, history.X[known]), history.X[best]
    if not (known[best] and history.residuals[best].any()) or len(np.unique(inputs, axis=0)) <= d:
        return None
    misfit = fit_misfit(inputs, history.residuals[known], int(known[:best].sum()))
    limits = [fit_output(history, 1 + j, centre) for j in range(history.G.shape[1])]
    radius = RADIUS * np.sort(np.linalg.norm(np.unique(inputs, axis=0) - misfit.centre, axis=1))[d]
    # No good step changes the residuals by twice their size. Saying so also scales the search.
    steepness = misfit.slopes()[:d] / (2 * np.linalg.norm(misfit.at_centre))
    region = Region(centre, np.hstack([np.eye(d) / max(radius, 1e-12), steepness]))
    x = best_in_region(history, [misfit, *limits], region, rng)
    if x is None or not history.feasible[best]:
        return x
    before, after = misfit.warped(features(space, np.vstack([centre, x])))[0]
    return x if after < (1 - LEAST_GAIN) * before else None


def fit_misfit(inputs: Array, residuals: Array, best: int) -> Misfit:
    """To the designs nearest to the row `best`, with the most probable length and noise."""
    d = inputs.shape[1]
    rows = np.argsort(np.square(inputs - inputs[best]).sum(axis=1), kind="stable")
    rows = np.r_[best, rows[rows != best][: max(min((d + 1) * (d + 2), MAX_POINTS), 2 * d)]]
    fitted, loss = partial(_conditioned, inputs[rows], residuals[rows]), attrgetter("loss")
    slopes = fitted(np.eye(d), max(PRIOR_LENGTH, d**0.5 / 10), 0).slopes()
    squares, directions = np.linalg.eigh(slopes @ slopes.T)
    shape = directions * (squares / (squares.mean() or 1) + 0.01) ** (STRETCH / 2)
    # No |z| in the box may be so large that exp(|z|²) overflows.
    lengths = np.maximum(LENGTHS, d**0.5 * np.linalg.norm(shape, 2) / 20)
    noise = 0.0
    if len(rows) > 2 * d + 1:
        noise = min(
            NOISES, key=lambda each: fitted(shape, max(PRIOR_LENGTH, lengths[0]), each).loss
        )
    return min((fitted(shape, length, noise) for length in lengths), key=loss)


def _conditioned(
    inputs: Array, residuals: Array, shape: Array, length: float, noise: float
) -> Misfit:
    """The first row is the centre."""
    transform, noise = shape / length, noise / length**2
    Z = (inputs[1:] - inputs[0]) @ transform
    K = np.expm1(Z @ Z.T) + noise
    K += np.diag(K.diagonal() * (1e-10 + ROUGHNESS * np.square(Z).sum(axis=1)) + noise + 1e-30)
    L = cholesky(K, lower=True, check_finite=False)
    whitened = solve_triangular(L, residuals[1:] - residuals[0], lower=True, check_finite=False)
    variance = np.square(whitened).sum() / len(Z) + 1e-300
    loss = np.log(L.diagonal()).sum() + len(Z) / 2 * np.log(variance)
    loss += (np.log(length / PRIOR_LENGTH) / PRIOR_LOG_STD) ** 2 / 2
    return Misfit(inputs[0], residuals[0], transform, Z, noise, L, whitened, variance, loss)

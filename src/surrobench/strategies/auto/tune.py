"""The prior of the process's parameters θ, and a few Newton steps towards the most probable."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import lapack

from surrobench.core.types import Array
from surrobench.strategies.auto.kernel import METRIC, metric_entries
from surrobench.strategies.auto.likelihood import Fit, derivatives

# The mean, deviation, least and greatest value, and longest step of each kind of entry of θ.
TERMS = [(mean, 4, -30, 15, 4) for mean in (0, -2, 0, 1, 0)]
NUGGET = {False: (-13, 6, -40, 15, 4), True: (-5, 3, -20, 15, 4)}  # by whether there is noise
LENGTH = {False: (0, 1, -3, 3, 1), True: (0.5, 0.5, -0.5, 3, 1)}  # a short one would mimic noise
BEND = 0, 2.5, 0, 12, 2
STRETCH, ROTATION = 1.0, 1.0  # deviations of the diagonal of S, and of the rest times √inputs
WARM_STEPS, COLD_STEPS = 3, 20
LEAST_GAIN = 0.1  # in ln probability, for a step to be tried


@dataclass(frozen=True, eq=False)
class Prior:
    mean: Array
    std: Array
    low: Array
    high: Array
    max_step: Array


@cache
def make_prior(inputs: int, noisy: bool) -> Prior:
    rows, columns = metric_entries(inputs)
    stds = np.where(rows == columns, STRETCH, ROTATION / inputs**0.5)
    entries = [
        *TERMS,
        NUGGET[noisy],
        LENGTH[noisy],
        BEND,
        *((0, std, -10, 10, 1.5) for std in stds),
    ]
    return Prior(*np.array(entries, dtype=float).T)


def tune(offsets: Array, u: Array, noisy: bool, start: Array | None) -> Fit:
    """By Levenberg–Marquardt steps from `start`, or else from the prior's mean."""
    prior = make_prior(offsets.shape[1], noisy)
    fit = Fit(prior.mean if start is None else start, offsets, u)
    precision = _precision(prior, fit.theta, offsets.shape[1])

    def loss(fit: Fit) -> float:
        return float(fit.loss + precision @ (fit.theta - prior.mean) ** 2 / 2)

    damping, moved = prior.max_step**-2, True
    for _ in range(COLD_STEPS if start is None else WARM_STEPS):
        if moved:
            gradient, curvature = derivatives(fit)
            gradient += precision * (fit.theta - prior.mean)
        free = np.where(gradient > 0, fit.theta > prior.low, fit.theta < prior.high)
        diagonal = np.where(free, precision + damping, 1e30)
        _, step, failed = lapack.dposv(curvature + np.diag(diagonal), -gradient)
        step /= max(1, np.abs(step / prior.max_step).max())
        if failed or not -gradient @ step / 2 > LEAST_GAIN:
            break
        trial = Fit(np.clip(fit.theta + step, prior.low, prior.high), offsets, u)
        if moved := loss(trial) < loss(fit):
            fit, damping = trial, damping / 3
        else:
            damping = 4 * (damping + 1) + curvature.diagonal() / 4
    return fit


def _precision(prior: Prior, theta: Array, inputs: int) -> Array:
    """The prior of S widens as S grows, as a heavy-tailed one would: valleys can be very narrow."""
    variance, on_diagonal = prior.std**2, np.equal(*metric_entries(inputs))
    for part in (on_diagonal, ~on_diagonal):
        if part.any():
            variance[METRIC][part] = (
                variance[METRIC][part] + np.mean(theta[METRIC][part] ** 2)
            ) / 2
    return 1 / variance

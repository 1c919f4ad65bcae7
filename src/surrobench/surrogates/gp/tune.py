"""Find the most probable parameters by damped Newton (Levenberg–Marquardt) steps."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from surrobench.core.types import Array
from surrobench.surrogates.gp.likelihood import Loss, loss
from surrobench.surrogates.gp.prior import Prior

# These and the damping's factors were tuned for error and speed on the same samples as the prior.
MAX_STEPS = 30
SUBSAMPLE_ABOVE = 200  # a fit on more points starts from a fit on a third of them
LEAST_GAIN, LEAST_GAIN_PER_POINT = 0.2, 0.014  # of a step, in ln probability
OBLIQUE_SCORE = 0.28  # for each input but one: the least score at which a direction is tried
OBLIQUE_START = 1.5  # its length at first, where each axis has 1
OBLIQUE_GAIN, OBLIQUE_GAIN_PER_INPUT = 2, 1.5  # what it must gain to be kept. AIC asks 1 an input
# A fit is made again from a smooth start if its noise is below this share of the data's deviation,
# and yet it has not found the response to be exact and smooth.
NEARLY_EXACT, EXACT_LOG_NUGGET, SMOOTH_LOGIT = 0.06, -18, -6
SMOOTH_POINTS_PER_INPUT = 8  # fewer are matched by a smooth model whatever the response


@dataclass(frozen=True, eq=False)
class Tuned:
    theta: Array
    prior: Prior
    loss: Loss  # at most one short step from `theta`

    def effective_parameters(self) -> float:
        """How many entries of θ the data decide, and not the prior (MacKay 1992)."""
        free = np.ix_(*[self.prior.low < self.prior.high] * 2)
        from_prior = np.linalg.solve(self.loss.curvature[free], self.prior.precision[free])
        return float(np.clip(len(from_prior) - from_prior.trace(), 0, len(from_prior)))


def tune_afresh(X: Array, H: Array, u: Array, plain: Prior, oblique: Prior | None = None) -> Tuned:
    """The best θ under the `plain` prior, or under the `oblique` one if that is clearly better."""
    count, dimension = X.shape
    if count > SUBSAMPLE_ABOVE:
        some = np.random.default_rng(0).permutation(count)[: count // 3]
        start = tune_afresh(X[some], H[some], u[some], plain, oblique)
        return tune(X, H, u, start.prior, start.theta)
    first = tune(X, H, u, plain, plain.mean)
    if oblique is None:
        return first
    # A score test: the direction in which a shorter length scale lowers the loss fastest.
    by_metric = first.loss.by_metric
    slopes, directions = np.linalg.eigh(by_metric - np.diag(by_metric.diagonal()))
    if -slopes[0] / math.sqrt(count) < OBLIQUE_SCORE * (dimension - 1):
        return first
    log_lengths = plain.layout.log_lengths
    theta = np.r_[first.theta, OBLIQUE_START * directions[:, 0] / np.exp(first.theta[log_lengths])]
    theta[log_lengths] += math.log(1 + OBLIQUE_START**2 / dimension) / 2  # the same mean distance
    second = tune(X, H, u, oblique, theta)
    needed = OBLIQUE_GAIN + OBLIQUE_GAIN_PER_INPUT * dimension
    return second if second.loss.value < first.loss.value - needed else first


def tune_from_smooth(X: Array, H: Array, u: Array, first: Tuned) -> Tuned:
    """`first`, or the θ found from a smooth and exact start if that is more probable.

    The usual start is a little rough and noisy, and on exact data a search can stall there.
    """
    prior, at, theta = first.prior, first.prior.layout, first.theta
    is_smooth = theta[at.log_nugget] < EXACT_LOG_NUGGET and theta[at.logit_roughness] < SMOOTH_LOGIT
    sized = SMOOTH_POINTS_PER_INPUT * X.shape[1] <= len(u) <= SUBSAMPLE_ABOVE
    if is_smooth or not sized or first.loss.noise_share > NEARLY_EXACT:
        return first
    start = prior.mean.copy()
    start[at.log_lengths] += 1
    start[[at.log_nugget, at.logit_roughness]] = -np.inf
    second = tune(X, H, u, prior, start)
    return second if second.loss.value < first.loss.value else first


def tune(X: Array, H: Array, u: Array, prior: Prior, start: Array) -> Tuned:
    """The θ of least `loss`, searched from `start`.

    The curvature is only an estimate, so each entry has its own damping, which rises when its
    slope changes sign. The search ends when a step predicts a gain too small to matter.
    """
    count, max_step = len(u), prior.max_step
    theta = np.clip(start, prior.low, prior.high)
    data = X, H, u, prior, np.empty((4, count, count))
    here = loss(theta, *data)
    damping = 2.2 / max_step**2
    for _ in range(MAX_STEPS):
        free = np.where(here.gradient > 0, theta > prior.low, theta < prior.high)
        steepness = np.abs(here.gradient) / max_step
        diagonal = np.where(free, damping + steepness, 1e30)
        step = lapack.dposv(here.curvature + np.diag(diagonal), -here.gradient)[1]
        trial = (theta + step.clip(-max_step, max_step)).clip(prior.low, prior.high)
        if -here.gradient @ step / 2 < LEAST_GAIN + LEAST_GAIN_PER_POINT * count:
            return Tuned(trial, prior, here)
        there = loss(trial, *data)
        if there.value < here.value:
            overshot = here.gradient * there.gradient < 0
            theta, here = trial, there
            damping = np.where(overshot, 2 * damping + steepness, damping / 3)
        else:
            damping = 4 * (damping + 1) + here.curvature.diagonal() / 4
    return Tuned(theta, prior, here)

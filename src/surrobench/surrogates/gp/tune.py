"""Find the most probable parameters by damped Newton (Levenberg–Marquardt) steps."""

import numpy as np
from scipy.linalg import lapack

from surrobench.core.types import Array
from surrobench.surrogates.gp.likelihood import loss
from surrobench.surrogates.gp.parameters import Prior

# These and the damping's factors were tuned for speed on the same samples as the prior.
MAX_STEPS = 30
SUBSAMPLE_ABOVE = 200  # a fit on more points starts from a fit on a third of them


def tune(X: Array, H: Array, u: Array, prior: Prior, start: Array | None = None) -> Array:
    """The θ of least `loss`, searched from `start` or else from the prior's mean.

    The curvature is only an estimate, so each entry has its own damping, which rises when its
    slope changes sign. The search ends when a step predicts a gain too small to matter.
    """
    count = len(u)
    if start is None and count > SUBSAMPLE_ABOVE:
        some = np.random.default_rng(0).permutation(count)[: count // 3]
        start = tune(X[some], H[some], u[some], prior)
    theta = np.clip(prior.mean if start is None else start, prior.low, prior.high)
    data = X, H, u, prior, np.empty((4, count, count))
    value, gradient, curvature = loss(theta, *data)
    damping = 4 / prior.max_step**2
    for _ in range(MAX_STEPS):
        free = np.where(gradient > 0, theta > prior.low, theta < prior.high)
        diagonal = np.where(free, damping + np.abs(gradient) / prior.max_step, 1e30)
        step = lapack.dposv(curvature + np.diag(diagonal), -gradient)[1]
        trial = np.clip(
            theta + np.clip(step, -prior.max_step, prior.max_step), prior.low, prior.high
        )
        if -gradient @ step / 2 < 0.1 + 0.01 * count:
            return trial
        tried = loss(trial, *data)
        if tried[0] < value:
            overshot = gradient * tried[1] < 0
            theta, (value, gradient, curvature) = trial, tried
            damping = np.where(
                overshot, 2 * damping + np.abs(gradient) / prior.max_step, damping / 3
            )
        else:
            damping = 4 * (damping + 1) + curvature.diagonal() / 4
    return theta

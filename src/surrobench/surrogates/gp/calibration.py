"""Widen the posterior's deviation, which takes the tuned hyperparameters to be the true ones."""

import math

from scipy.special import ndtri, stdtrit

# Second-order theory gives 2 (Prasad & Rao 1990): once for the prediction's error from the
# parameters, and once because the plug-in variance is itself too small. The model's form is also
# in doubt, and 3 gave 95 % on the samples under "Tuning" in docs/surrogate-performance.md.
EXCESS_PER_PARAMETER = 3


def widening(freedom: int, effective_parameters: float) -> float:
    """The factor that makes the mean ± 1.96 deviations a 95 % interval.

    `freedom` is the number of points less that of the trend's coefficients. As in least squares,
    the parameters use up degrees of freedom, so the signal variance was underestimated; their
    errors add to the prediction's; and with few degrees left, the interval is Student's.
    """
    freedom = max(freedom, 1)
    left = max(freedom - effective_parameters, 1)
    variance = freedom / left * (1 + EXCESS_PER_PARAMETER * effective_parameters / freedom)
    return math.sqrt(variance) * float(stdtrit(left, 0.975) / ndtri(0.975))

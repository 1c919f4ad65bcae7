"""The step of a finite difference, for a simulator that may print only a few digits."""

import math

import numpy as np

from surrobench.core.oracle import Oracle
from surrobench.core.types import Array

FINE, COARSE = 1e-6, 0.02  # shares of a variable's range
MOST_DIGITS = 10  # with more, `FINE` will do


def default_step(oracle: Oracle) -> float:
    """The step that suits the most coarsely rounded objective or constraint so far.

    With a rounding error e, a forward difference errs least at h = 2√(e / f″). Here e is half of
    the last digit, and f″ is taken to be 8 times the output's range, as it is for a bowl.
    """
    if oracle.noisy:
        return COARSE
    known = oracle.history
    whole = ~known.failed & ~known.partial
    F, G = known.F[whole], known.G[whole]
    shares = [last_digit(f) for f in F.T] + [
        last_digit(g / factor + bound, bound)
        for g, (_, bound, factor) in zip(G.T, oracle.limits, strict=True)
    ]
    return min(max(math.sqrt(max(shares)) / 2, FINE), COARSE)


def last_digit(values: Array, offset: float = 0.0) -> float:
    """The last digit of the largest value, as a share of their range; 0 if they are not rounded.

    `offset` was subtracted from them and added again, which leaves a round-off of its own.
    """
    slack = 1e-14 * (np.abs(values) + abs(offset))
    values, slack = values[np.abs(values) > slack], slack[np.abs(values) > slack]
    if not len(values):
        return 0.0
    lead = 10.0 ** np.floor(np.log10(np.abs(values)))
    extent = np.ptp(values) or abs(values[0])
    for digits in range(MOST_DIGITS):
        unit = lead / 10**digits
        if (np.abs(values - np.round(values / unit) * unit) <= slack).all():
            return float(unit.max() / extent)
    fractions = np.frexp(values)[0]
    single = (np.abs(fractions - fractions.astype(np.float32)) <= slack / np.abs(values)).all()
    return float(np.abs(values).max() * 2**-23 / extent) if single else 0.0

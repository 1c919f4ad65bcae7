"""The calls it takes to reach a target. Curves are (runs, calls) of a loss, lower being better."""

import math

import numpy as np

from surrobench.core.types import Array


def calls_to_target(curves: Array, target: float) -> Array:
    """The first call at which each run is at or below `target`; infinite if it never is."""
    reached = curves <= target
    return np.where(reached.any(axis=-1), reached.argmax(axis=-1) + 1.0, math.inf)

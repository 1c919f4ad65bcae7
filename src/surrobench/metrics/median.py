"""The median of a few runs, some of which may be infinitely bad, and its uncertainty."""

import numpy as np
from scipy.special import bdtr

from surrobench.core.types import Array


def median_interval(values: Array) -> tuple[float, float, float, float]:
    """(median, low, high, confidence), from order statistics, so for any distribution.

    The narrowest such interval with at least 95 % confidence. Under six values there is none:
    then it is their range, with the lower confidence that this has.
    """
    ordered, n = np.sort(values), len(values)
    confidence = 1 - 2 * bdtr(np.arange((n + 1) // 2), n, 0.5)  # with k cut from each end
    k = max(int(np.sum(confidence >= 0.95)) - 1, 0)
    return (
        float(np.median(ordered)),
        float(ordered[k]),
        float(ordered[-1 - k]),
        float(confidence[k]),
    )

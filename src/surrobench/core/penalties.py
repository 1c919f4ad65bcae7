"""Penalty values: numbers that a solver answers in place of failing."""

from collections.abc import Sequence

import numpy as np

from surrobench.core.types import Array

# Measured quantities reach 1e29 (electrons in a cubic metre of metal), but are not round there.
ALWAYS_FROM, ROUND_FROM = 0.999e30, 0.999e20


def is_penalty(values: Array, failed_values: Sequence[float] = ()) -> Array:
    """Which values mark a failed call.

    They are the user's `failed_values`, any size from 1e30, and from 1e20 a power of ten or a row
    of nines such as 9.999e25. Smaller penalties cannot be told from results.
    """
    size = np.abs(values)
    found = size >= ROUND_FROM
    if found.any():
        large = np.minimum(size[found], 1e300)
        share = large / 10 ** np.rint(np.log10(large))
        found[found] = (large >= ALWAYS_FROM) | ((share >= 0.999) & (share <= 1 + 1e-7))
    return found | np.isin(values, failed_values) if len(failed_values) else found

"""Tests of significance, effect sizes and intervals. Losses are lower-is-better."""

import numpy as np
from numpy.typing import ArrayLike

from surrobench.core.types import Array


def holm(p_values: ArrayLike) -> Array:
    """Holm's adjustment of k p-values: p₍ᵢ₎ becomes min(1, max over j ≤ i of (k − j + 1) p₍ⱼ₎)."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)

"""A monotone map of the outputs, so that a skewed response looks Gaussian.

    w = ln(1 + (eᶜ − 1) u) / c   for u in [0, 1].

The bend c > 0 is a shifted logarithm, c < 0 its mirror image, and c = 0 changes nothing. Beyond
[0, 1] the map goes on straight, so that no extrapolation grows exponentially.
"""

import math

import numpy as np

from surrobench.core.types import Array

STRAIGHT = 1e-6  # a smaller bend is none


def warp(u: Array, bend: float) -> Array:
    if abs(bend) < STRAIGHT:
        return u
    inside = np.minimum(np.maximum(u, 0), 1)
    stretched = math.expm1(bend) * inside
    return (np.log1p(stretched) + math.expm1(bend) * (u - inside) / (1 + stretched)) / bend


def unwarp(w: Array, bend: float) -> Array:
    if abs(bend) < STRAIGHT:
        return w
    inside = np.minimum(np.maximum(w, 0), 1)
    grown = np.expm1(bend * inside)
    return (grown + bend * (1 + grown) * (w - inside)) / math.expm1(bend)


def warp_and_slopes(u: Array, bend: float) -> tuple[Array, Array, float, float]:
    """For u in [0, 1]: w, ∂w/∂c, the log Jacobian J = Σ ln ∂w/∂u, and ∂J/∂c."""
    if abs(bend) < STRAIGHT:
        return u, u * (1 - u) / 2, 0.0, len(u) / 2 - u.sum()
    gain = math.expm1(bend)
    stretched = gain * u
    w = np.log1p(stretched) / bend
    pull = (gain + 1) * u / (1 + stretched)
    jacobian = len(u) * math.log(gain / bend) - bend * w.sum()
    return w, (pull - w) / bend, jacobian, len(u) * (1 + 1 / gain - 1 / bend) - pull.sum()

"""A monotone map of an input or output, so that a skewed response looks stationary and Gaussian.

    w = ln(1 + (eᶜ − 1) u) / c   for u in [0, 1].

The bend c > 0 is a shifted logarithm, c < 0 its mirror image, and c → 0 changes nothing. Beyond
[0, 1] the map goes on straight, so that no extrapolation grows exponentially.
"""

import math

import numpy as np

from surrobench.core.types import Array


class Warp:
    """The map for one bend, or for an array of them, one a column."""

    def __init__(self, bend: Array) -> None:
        self.bend = np.where(np.abs(bend) < 1e-7, 1e-7, bend)  # 0 is a removable singularity
        self.gain = np.expm1(self.bend)

    def __call__(self, u: Array) -> Array:
        stretched = self.gain * np.minimum(np.maximum(u, 0), 1)
        return (np.log1p(stretched) + (self.gain * u - stretched) / (1 + stretched)) / self.bend

    def inverse(self, w: Array) -> Array:
        inside = np.minimum(np.maximum(w, 0), 1)
        grown = np.expm1(self.bend * inside)
        return (grown + self.bend * (1 + grown) * (w - inside)) / self.gain

    def with_slope(self, u: Array) -> tuple[Array, Array]:
        """w and ∂w/∂c, for u in [0, 1]."""
        stretched = self.gain * u
        w = np.log1p(stretched) / self.bend
        return w, ((stretched + u) / (1 + stretched) - w) / self.bend

    def slope_at(self, w: Array) -> Array:
        """∂w/∂u where the map has the value `w`."""
        return self.gain / self.bend * np.exp(-self.bend * np.minimum(np.maximum(w, 0), 1))

    def log_slopes(self, w: Array, w_by_bend: Array) -> tuple[Array, Array]:
        """ln ∂w/∂u and its derivative by c, for one bend, from what `with_slope` gave."""
        bend, gain = float(self.bend), float(self.gain)
        return math.log(gain / bend) - bend * w, (1 + 1 / gain - 1 / bend) - w - bend * w_by_bend

    def log_jacobian(self, w: Array, w_by_bend: Array) -> tuple[float, float]:
        """J = Σ ln ∂w/∂u and ∂J/∂c."""
        values, by_bend = self.log_slopes(w, w_by_bend)
        return values.sum(), by_bend.sum()

"""The hyperparameters θ: where each lies, and what they make of the inputs."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from surrobench.core.types import Array
from surrobench.surrogates.gp.warp import Warp

MIN_NUGGET = 1e-10  # above the round-off of a Cholesky factor of 5,000 rows, about n ε = 1e-12
DEGREES = 3  # of the effects: a line, a square and a cube of each input


@dataclass(frozen=True)
class Layout:
    """Where each named part lies in θ, and so in its gradient and curvature."""

    log_lengths: slice
    input_bends: slice
    logit_roughness: int
    log_nugget: int
    output_bend: int
    # An effect's ln variance is that of its input plus that of its degree. Empty without effects.
    log_input_variances: slice
    log_degree_variances: slice
    direction: slice  # last, so that it can be appended; empty unless the kernel is oblique
    size: int
    effects: bool
    oblique: bool


@cache
def make_layout(dimension: int, effects: bool, oblique: bool) -> Layout:
    d = dimension
    ends = np.cumsum([2 * d + 3, d * effects, DEGREES * effects, d * oblique]).tolist()
    by_input, by_degree, direction = map(slice, ends, ends[1:])
    scalars = 2 * d, 2 * d + 1, 2 * d + 2
    return Layout(
        slice(0, d), slice(d, 2 * d), *scalars, by_input, by_degree, direction, ends[-1],
        effects, oblique,
    )  # fmt: skip


class Parameters:
    """θ, taken apart."""

    def __init__(self, theta: Array, layout: Layout) -> None:
        self.theta, self.layout = theta, layout
        self.lengths = np.exp(theta[layout.log_lengths])
        self.direction = theta[layout.direction]
        self.inputs = Warp(theta[layout.input_bends])
        self.roughness = 1 / (1 + math.exp(-theta[layout.logit_roughness]))
        self.nugget = math.exp(theta[layout.log_nugget])  # noise variance over signal variance
        self.output = Warp(theta[layout.output_bend])
        log_variances = theta[layout.log_degree_variances, None] + theta[layout.log_input_variances]
        # Each effect's deviation over the signal's, (degrees, inputs).
        self.effects = np.exp(log_variances / 2) / math.sqrt(len(self.lengths))

    def features(self, warped: Array) -> tuple[Array, Array]:
        """Z and E for the warped inputs."""
        centred = warped - 0.5
        Z = centred / self.lengths
        if self.layout.oblique:
            Z = np.column_stack([Z, centred @ self.direction])
        if not self.layout.effects:
            return Z, np.empty((len(Z), 0))
        x = 2 * centred
        inside = np.minimum(np.maximum(x, -1), 1)
        cube = inside * inside * (3 * x - 2 * inside)  # it goes on straight beyond the data
        return Z, self._scaled(x, 1.5 * x * x - 0.5, 2.5 * cube - 1.5 * x)

    def effect_slopes(self, warped: Array) -> Array:
        """The derivative of each column of E by its own warped input, within the data."""
        x = 2 * warped - 1
        return self._scaled(np.full_like(x, 2), 6 * x, 15 * x * x - 3)

    def nuggets(self, w: Array) -> Array:
        """The noise variance, over the signal's, of readings whose warped values are `w`.

        Noise of one size in the data's units would grow with the square of the warp's slope.
        Noise of one size on the warped scale, as relative noise is under a logarithm, would not
        grow. The first power lies between, and lost little to either in the tuning.
        """
        return MIN_NUGGET + (self.nugget - MIN_NUGGET) * self.output.slope_at(w)

    def _scaled(self, *legendre: Array) -> Array:
        """Legendre's polynomial of degree k has a variance of 1/(2k + 1) on [−1, 1]."""
        return np.concatenate(legendre, axis=1) * (self.effects * _UNIT_VARIANCE).ravel()


_UNIT_VARIANCE = np.sqrt(2 * np.arange(1, DEGREES + 1) + 1)[:, None]

"""The hyperparameters θ, and the prior on them."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from surrobench.core.types import Array
from surrobench.surrogates.gp.warp import Warp

MIN_NUGGET = 1e-10  # above the round-off of a Cholesky factor of 5,000 rows, about n ε = 1e-12


class Layout:
    """Where each named part lies in θ, and so in its gradient and curvature."""

    def __init__(self, dimension: int) -> None:
        self.log_lengths = slice(0, dimension)
        self.input_bends = slice(dimension, 2 * dimension)
        self.per_input = slice(0, 2 * dimension)  # both of those
        self.size = 2 * dimension + 5
        (
            self.log_line_variance,
            self.log_square_variance,
            self.logit_roughness,
            self.log_nugget,
            self.output_bend,
        ) = range(2 * dimension, self.size)


class Parameters:
    """θ, taken apart."""

    def __init__(self, theta: Array, dimension: int) -> None:
        self.theta = theta
        self.layout = at = Layout(dimension)
        self.lengths = np.exp(theta[at.log_lengths])
        self.inputs = Warp(theta[at.input_bends])
        # On [−½, ½], c has a variance of 1/12 and c² of 1/180. So over the box, the lines have a
        # variance of exp θ times the signal's, and so have the squares.
        variances = np.exp(theta[[at.log_line_variance, at.log_square_variance]])
        self.effects = np.sqrt(variances * (12 / dimension, 180 / dimension))
        self.roughness = 1 / (1 + math.exp(-theta[at.logit_roughness]))
        self.nugget = math.exp(theta[at.log_nugget])  # noise variance over signal variance
        self.output = Warp(theta[at.output_bend])

    def features(self, warped: Array) -> tuple[Array, Array]:
        """Z and E for the warped inputs."""
        c = warped - 0.5
        line, square = self.effects
        return c / self.lengths, np.concatenate([line * c, square * (c * c - 1 / 12)], axis=1)


class Normal(NamedTuple):
    """The prior of one entry of θ, cut to a range, and the longest step that a search takes."""

    mean: float
    std: float
    low: float
    high: float
    max_step: float


# Tuned on the samples and optimisation runs listed under "Tuning" in docs/performance.md.
LOG_LENGTH = Normal(-1.4, 1.0, -5, 7, 1.5)  # the mean grows by ln √d (Hvarfner et al. 2024)
INPUT_BEND = Normal(0, 1, -8, 8, 2)
LOG_LINE_VARIANCE = Normal(1, 1, -20, 6, 3)
LOG_SQUARE_VARIANCE = Normal(-1, 2, -20, 6, 3)
LOGIT_ROUGHNESS = Normal(0, 3, -16, 8, 3)
LOG_NUGGET = Normal(-7, 5, math.log(MIN_NUGGET), 3, 4)
OUTPUT_BEND = Normal(0, 2, -4, 4, 3)  # more would fit a cluster at a minimum and nothing else
# With effects, a ln length is a part of its own plus a part common to all. Tuned likewise.
OWN_STD, SHARED_STD = 0.7, 1.0


@dataclass(frozen=True, eq=False)
class Prior:
    """A normal density of θ, cut to a range. Equal ends fix an entry."""

    mean: Array
    precision: Array
    low: Array
    high: Array
    max_step: Array


@cache
def make_prior(dimension: int, kernel: str, noisy: bool, warp: bool, effects: bool) -> Prior:
    def fixed(value: float) -> Normal:
        return Normal(value, 1, value, value, 1)

    at = Layout(dimension)
    rows = np.empty((at.size, len(Normal._fields)))
    rows[at.log_lengths] = LOG_LENGTH._replace(mean=LOG_LENGTH.mean + math.log(dimension) / 2)
    rows[at.input_bends] = INPUT_BEND if warp else fixed(0)
    rows[at.log_line_variance] = LOG_LINE_VARIANCE if effects else fixed(-60)
    rows[at.log_square_variance] = LOG_SQUARE_VARIANCE if effects else fixed(-60)
    roughness = {"blend": LOGIT_ROUGHNESS, "matern": fixed(30), "gaussian": fixed(-30)}
    rows[at.logit_roughness] = roughness[kernel]
    rows[at.log_nugget] = LOG_NUGGET if noisy else fixed(math.log(MIN_NUGGET))
    rows[at.output_bend] = OUTPUT_BEND if warp else fixed(0)
    mean, std, *limits = rows.T
    covariance = np.diag(std**2)
    if effects:  # what they leave is often smooth in every input, or in none
        covariance[at.log_lengths, at.log_lengths] = OWN_STD**2 * np.eye(dimension) + SHARED_STD**2
    return Prior(mean, np.linalg.inv(covariance), *limits)

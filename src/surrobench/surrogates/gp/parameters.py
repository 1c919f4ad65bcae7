"""What is tuned, and what is believed about it before any data."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from surrobench.core.types import Array
from surrobench.surrogates.gp.warp import Warp

MIN_NUGGET = 1e-10

# The mean, deviation, least and greatest value, and longest step of each kind of entry of θ.
LENGTH = -1.4, 1.0, -5, 7, 1.5  # the mean grows by ln √d, as distances do (Hvarfner et al. 2024)
INPUT_BEND = 0, 1, -8, 8, 2
LINES = 1, 1, -20, 6, 3
SQUARES = -1, 2, -20, 6, 3
ROUGHNESS = 0, 3, -16, 8, 3
NUGGET = -7, 5, math.log(MIN_NUGGET), 3, 4
OUTPUT_BEND = 0, 2, -4, 4, 3  # more would fit a cluster at a minimum and nothing else
OWN, SHARED = 0.7, 1.0  # with effects: deviations of each ln length, and of a part common to all


class Parameters:
    """θ, taken apart."""

    def __init__(self, theta: Array) -> None:
        dimension = (len(theta) - 5) // 2
        self.theta = theta
        self.lengths = np.exp(theta[:dimension])
        self.inputs = Warp(theta[dimension:-5])
        # Over the box, the lines then have a variance of exp θ times the signal's; so the squares.
        self.effects = np.sqrt(np.exp(theta[-5:-3]) * (12 / dimension, 180 / dimension))
        self.roughness = 1 / (1 + math.exp(-theta[-3]))
        self.nugget = math.exp(theta[-2])  # noise variance over signal variance
        self.output = Warp(theta[-1])

    def place(self, warped: Array) -> tuple[Array, Array]:
        """Z and E for the warped inputs."""
        c = warped - 0.5
        line, square = self.effects
        return c / self.lengths, np.concatenate([line * c, square * (c * c - 1 / 12)], axis=1)


@dataclass(frozen=True, eq=False)
class Prior:
    """A normal density of θ, cut to a range. Equal ends fix an entry."""

    mean: Array
    precision: Array
    low: Array
    high: Array
    reach: Array


@cache
def make_prior(dimension: int, kernel: str, noisy: bool, warp: bool, effects: bool) -> Prior:
    def fixed(value: float) -> tuple[float, ...]:
        return value, 1, value, value, 1

    rows = [
        *[(LENGTH[0] + math.log(dimension) / 2, *LENGTH[1:])] * dimension,
        *[INPUT_BEND if warp else fixed(0)] * dimension,
        *([LINES, SQUARES] if effects else [fixed(-60)] * 2),
        {"blend": ROUGHNESS, "matern": fixed(30), "gaussian": fixed(-30)}[kernel],
        NUGGET if noisy else fixed(math.log(MIN_NUGGET)),
        OUTPUT_BEND if warp else fixed(0),
    ]
    mean, std, *limits = np.array(rows, dtype=float).T
    covariance = np.diag(std**2)
    if effects:  # what they leave is often smooth in every input, or in none
        covariance[:dimension, :dimension] = OWN**2 * np.eye(dimension) + SHARED**2
    return Prior(mean, np.linalg.inv(covariance), *limits)

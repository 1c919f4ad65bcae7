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
INPUT_BEND = 0, 0.5, -8, 8, 2
ROUGHNESS = 0, 3, -16, 8, 3
NUGGET = -7, 5, math.log(MIN_NUGGET), 3, 4
OUTPUT_BEND = 0, 2, -4, 4, 3  # more would fit a cluster at a minimum and nothing else


class Parameters:
    """θ, taken apart."""

    def __init__(self, theta: Array) -> None:
        dimension = (len(theta) - 3) // 2
        self.theta = theta
        self.lengths = np.exp(theta[:dimension])
        self.inputs = Warp(theta[dimension:-3])
        self.roughness = 1 / (1 + math.exp(-theta[-3]))
        self.nugget = math.exp(theta[-2])  # noise variance over signal variance
        self.output = Warp(theta[-1])

    def place(self, X: Array) -> Array:
        """Z for X."""
        return self.inputs(X) / self.lengths


@dataclass(frozen=True, eq=False)
class Prior:
    """For each entry of θ: a normal density, cut to a range. Equal ends fix the entry."""

    mean: Array
    std: Array
    low: Array
    high: Array
    reach: Array


@cache
def make_prior(dimension: int, kernel: str, noisy: bool, warp: bool) -> Prior:
    def fixed(value: float) -> tuple[float, ...]:
        return value, 1, value, value, 1

    rows = [
        *[(LENGTH[0] + math.log(dimension) / 2, *LENGTH[1:])] * dimension,
        *[INPUT_BEND if warp else fixed(0)] * dimension,
        {"blend": ROUGHNESS, "matern": fixed(30), "gaussian": fixed(-30)}[kernel],
        NUGGET if noisy else fixed(math.log(MIN_NUGGET)),
        OUTPUT_BEND if warp else fixed(0),
    ]
    return Prior(*np.array(rows, dtype=float).T)

"""What is believed about the hyperparameters θ before any data."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from surrobench.core.types import Array
from surrobench.surrogates.gp.parameters import MIN_NUGGET, Layout, make_layout


class Normal(NamedTuple):
    """The prior of one entry of θ, cut to a range, and the longest step that a search takes."""

    mean: float
    std: float
    low: float
    high: float
    max_step: float


# Tuned for error and speed on the samples under "Tuning" in docs/surrogate-performance.md.
LOG_LENGTH = Normal(-0.9, 1.1, -5, 7, 1.65)
LENGTH_GROWTH = 0.65  # lengths grow as d to this power. Distances give ½ (Hvarfner et al. 2024)
SHARED_LENGTH_STD = 0.9  # of a part common to all ln lengths
INPUT_BEND = Normal(0, 0.55, -8, 8, 2.2)
LOGIT_ROUGHNESS = Normal(-1, 5, -16, 8, 3.3)
LOG_NUGGET = Normal(-4.8, 6, math.log(MIN_NUGGET), 3, 4.4)
OUTPUT_BEND = Normal(0, 2, -4, 4, 3)  # more would fit a cluster at a minimum and nothing else
LOG_INPUT_VARIANCE = Normal(0, 4, -20, 6, 3.3)  # wide, so that most inputs may have no effect
LOG_DEGREE_VARIANCES = (
    Normal(0, 2.2, -20, 6, 3.3),
    Normal(-2.5, 3.5, -20, 6, 3.3),
    Normal(-4.5, 3.5, -20, 6, 3.3),
)
DIRECTION_NORM = 3  # the root mean square length of the oblique direction

# Without effects the kernel alone carries the response, so its lengths are shorter and unrelated,
# and its inputs bend more. Tuned on the runs of `ei` under "Tuning" in docs/performance.md.
BARE_LOG_LENGTH, BARE_LENGTH_GROWTH = Normal(-1.4, 1, -5, 7, 1.5), 0.5
BARE_INPUT_BEND = Normal(0, 1, -8, 8, 2)


@dataclass(frozen=True, eq=False)
class Prior:
    """A normal density of θ, cut to a range. Equal ends fix an entry."""

    layout: Layout
    mean: Array
    precision: Array
    low: Array
    high: Array
    max_step: Array


@cache
def make_prior(
    dimension: int, kernel: str, noisy: bool, warp: bool, effects: bool, oblique: bool
) -> Prior:
    def fixed(value: float) -> Normal:
        return Normal(value, 1, value, value, 1)

    at = make_layout(dimension, effects, oblique)
    rows = np.empty((at.size, len(Normal._fields)))
    length, growth = (
        (LOG_LENGTH, LENGTH_GROWTH) if effects else (BARE_LOG_LENGTH, BARE_LENGTH_GROWTH)
    )
    rows[at.log_lengths] = length._replace(mean=length.mean + growth * math.log(dimension))
    rows[at.input_bends] = (INPUT_BEND if effects else BARE_INPUT_BEND) if warp else fixed(0)
    roughness = {"blend": LOGIT_ROUGHNESS, "matern": fixed(30), "gaussian": fixed(-30)}
    rows[at.logit_roughness] = roughness[kernel]
    rows[at.log_nugget] = LOG_NUGGET if noisy else fixed(math.log(MIN_NUGGET))
    rows[at.output_bend] = OUTPUT_BEND if warp else fixed(0)
    if effects:
        rows[at.log_input_variances] = LOG_INPUT_VARIANCE
        rows[at.log_degree_variances] = LOG_DEGREE_VARIANCES
    component = DIRECTION_NORM / math.sqrt(dimension)
    rows[at.direction] = Normal(0, component, -100, 100, 2 * component)
    mean, std, *limits = np.ascontiguousarray(rows.T)
    covariance = np.diag(std**2)
    if effects:  # what they leave is often smooth in every input, or in none
        covariance[at.log_lengths, at.log_lengths] += SHARED_LENGTH_STD**2
    return Prior(at, mean, np.linalg.inv(covariance), *limits)

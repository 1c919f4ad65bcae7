"""Designs made to fit a quadratic. They are coded on [−1, 1] and returned on the unit cube."""

import math
from itertools import combinations
from typing import Literal

import numpy as np
import pydoe

from surrobench.core.types import Array, Generator
from surrobench.designs.limits import check_dimension, check_size


def inscribed_ccd(size: int, dimension: int, rng: Generator) -> Array:
    """The centre, 2d axial points on the faces, and 2^d corners at ±2^(−d/4): rotatable."""
    return _central_composite("ccd", dimension, "cci")


def face_centred_ccd(size: int, dimension: int, rng: Generator) -> Array:
    """The centre, the 2d centres of the faces, and the 2^d corners of the box."""
    return _central_composite("ccd-face-centred", dimension, "ccf")


def _central_composite(name: str, dimension: int, face: str) -> Array:
    check_dimension(name, dimension, least=2)
    check_size(name, 2**dimension + 2 * dimension + 1, dimension)
    return _unit(pydoe.ccdesign(dimension, center=(0, 1), alpha="r", face=face))


def box_behnken(size: int, dimension: int, rng: Generator) -> Array:
    """The centre, and ±1 on each pair of factors with the others at 0: 2d(d − 1) + 1 points."""
    check_dimension("box-behnken", dimension, least=3, most=60)
    return _unit(pydoe.bbdesign(dimension, center=1))


def koshal(size: int, dimension: int, rng: Generator, degree: Literal[1, 2] | None = None) -> Array:
    """One point a coefficient: 0 and each e_i; for a quadratic, if it fits, −e_i and e_i + e_j."""
    check_dimension("koshal", dimension)
    degree = degree or (2 if size >= math.comb(dimension + 2, 2) else 1)
    axes = np.eye(dimension)
    points = [np.zeros(dimension), *axes]
    if degree == 2:
        points += [*-axes, *(a + b for a, b in combinations(axes, 2))]
    return _unit(np.array(points))


def _unit(coded: Array) -> Array:
    return (coded + 1) / 2

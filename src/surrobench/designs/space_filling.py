"""Designs of any size that spread over the whole cube."""

import numpy as np

from surrobench.core.types import Array, Generator


def latin_hypercube(size: int, dimension: int, rng: Generator) -> Array:
    """One point in each of `size` equal strata of every coordinate."""
    strata = rng.permuted(np.tile(np.arange(size), (dimension, 1)), axis=1).T
    return (strata + rng.random((size, dimension))) / size


def monte_carlo(size: int, dimension: int, rng: Generator) -> Array:
    return rng.random((size, dimension))

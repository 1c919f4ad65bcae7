"""Designs of any size that spread over the whole cube."""

import numpy as np

from surrobench.core.types import Array, Generator


def latin_hypercube(size: int, dimension: int, rng: Generator) -> Array:
    """One point in each of `size` equal strata of every coordinate."""
    strata = rng.permuted(np.tile(np.arange(size), (dimension, 1)), axis=1).T
    return (strata + rng.random((size, dimension))) / size


def monte_carlo(size: int, dimension: int, rng: Generator) -> Array:
    return rng.random((size, dimension))


def sobol(size: int, dimension: int, rng: Generator) -> Array:
    """The start of a scrambled Sobol' sequence; best balanced when `size` is a power of two."""
    from scipy.stats import qmc  # slow to import, and most runs need only a Latin hypercube

    return qmc.Sobol(dimension, rng=rng).random_base2((int(size) - 1).bit_length())[:size]

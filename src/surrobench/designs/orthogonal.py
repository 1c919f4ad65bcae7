"""Factorial designs and their orthogonal fractions."""

from itertools import count
from typing import Annotated, Literal

import numpy as np
import pydoe
from annotated_types import Interval

from surrobench.core.errors import InputError
from surrobench.core.types import Array, Generator
from surrobench.designs.limits import check_dimension, check_size


def factorial(
    size: int,
    dimension: int,
    rng: Generator,
    levels: Annotated[int, Interval(ge=2)] | None = None,
) -> Array:
    """Every combination of evenly spaced levels: as many as fit in `size`, and at least two."""
    levels = levels or max(2, int(size ** (1 / dimension) + 1e-9))
    check_size("factorial", levels**dimension, dimension)
    return pydoe.fullfact([levels] * dimension) / (levels - 1)


def fractional(
    size: int,
    dimension: int,
    rng: Generator,
    resolution: Annotated[int, Interval(ge=3, le=8)] | None = None,
) -> Array:
    """A two-level fraction of 2^k runs: the largest in `size`, or the least of `resolution`.

    At resolution R no product of fewer than R columns is constant. The generators are greedy, so
    the resolution is high but the aberration is not always the least.
    """
    check_dimension("fractional", dimension)
    k = dimension.bit_length()
    if resolution is None:
        k = min(max(k, int(size).bit_length() - 1), dimension)
        check_size("fractional", 2**k, dimension)
        resolution = next(r for r in range(k + 1, 1, -1) if _generators(k, dimension, r))
    while not (columns := _generators(k, dimension, resolution)):
        k += 1
        check_size("fractional", 2**k, dimension)
    return (np.bitwise_count(np.arange(2**k)[:, None] & columns) % 2).astype(float)


def _generators(k: int, dimension: int, resolution: int) -> list[int]:
    """Columns as bit sets of k base factors; none if `dimension` of them are not found."""
    words = np.arange(2**k)
    columns = [1 << j for j in range(k)]
    fewest = np.bitwise_count(words)  # chosen columns whose product is each word
    while len(columns) < dimension:
        free = np.flatnonzero(fewest >= resolution - 1)
        if not len(free):
            return []
        columns.append(int(free[0]))
        fewest = np.minimum(fewest, fewest[words ^ free[0]] + 1)
    return columns


def plackett_burman(size: int, dimension: int, rng: Generator) -> Array:
    """Columns of the smallest Hadamard matrix of order 4, 12 or 20 times a power of two."""
    check_dimension("plackett-burman", dimension)
    runs = min(next(m << k for k in count() if m << k > dimension) for m in (4, 12, 20))
    return (pydoe.pbdesign(runs - 1)[:, :dimension] + 1) / 2


def taguchi(
    size: int, dimension: int, rng: Generator, levels: Literal[2, 3, 4, 5] | None = None
) -> Array:
    """The largest of Taguchi's arrays in `size`, with three levels or more if one fits.

    Each pair of columns holds every pair of levels equally often, and no run is repeated.
    """
    check_dimension("taguchi", dimension, least=2, most=40)
    arrays = [
        _distinct_runs(array[:, array.max(axis=0) == top], dimension) / top
        for array in map(pydoe.get_orthogonal_array, pydoe.list_orthogonal_arrays())
        for top in ([levels - 1] if levels else range(1, 5))
        if (array.max(axis=0) == top).sum() >= dimension
    ]
    arrays = [each for each in arrays if len(np.unique(each, axis=0)) == len(each)]
    if not arrays:
        raise InputError(f"no Taguchi array has {dimension} columns of {levels} levels")
    if fitting := [each for each in arrays if len(each) <= size]:
        return max(fitting, key=lambda a: (len(np.unique(a)) > 2, len(a), len(np.unique(a))))
    return min(arrays, key=len)


def _distinct_runs(array: Array, dimension: int) -> Array:
    """`dimension` columns, each chosen to tell the most runs apart."""
    chosen, left = list[int](), list(range(array.shape[1]))
    labels = np.zeros(len(array), dtype=int)
    while len(chosen) < dimension and labels.max() < len(array) - 1:
        chosen.append(max(left, key=lambda j: len(set(5 * labels + array[:, j]))))
        left.remove(chosen[-1])
        labels = np.unique(5 * labels + array[:, chosen[-1]], return_inverse=True)[1]
    return array[:, (chosen + left)[:dimension]]

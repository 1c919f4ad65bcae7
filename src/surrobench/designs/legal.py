"""A design of experiments within a space's rules."""

from collections.abc import Callable

import numpy as np

from surrobench.core.space import Space
from surrobench.core.types import Array, Generator
from surrobench.designs.space_filling import monte_carlo

CANDIDATES = 2000  # uniform legal points that a design is picked from, at 2 to 32 a point


def legal_design(
    draw: Callable[..., Array], size: int, space: Space, rng: Generator, extra: int = 0
) -> Array:
    """The design `draw` on the space's coordinates, and on `extra` ones that follow them.

    Under rules, a space-filling design (one with no two points on a level) becomes a stratified
    sample of the legal region. Each point of any other moves to the nearest legal one.
    """
    dimension = space.dimension
    points = draw(size, dimension + extra, rng)
    if space.region is None:
        return points
    count = len(points)
    if len(np.unique(points[:, 0])) < count:
        points = np.hstack([space.snap(points[:, :dimension]), points[:, dimension:]])
        return points[np.sort(np.unique(points.round(9), axis=0, return_index=True)[1])]
    each = 1 if getattr(draw, "func", draw) is monte_carlo else min(max(CANDIDATES // count, 2), 32)
    sample = space.snap(space.sample(count * each, rng))
    sample = np.hstack([sample, rng.random((len(sample), extra))])
    return sample if each == 1 else rng.permutation(_one_a_stratum(sample, count, rng))


def _one_a_stratum(sample: Array, count: int, rng: Generator) -> Array:
    """Cut the sample across its widest axes into `count` equal parts, and take a point of each."""
    if count == 1:
        return sample[rng.integers(len(sample), size=1)]
    sample = sample[np.argsort(sample[:, sample.std(axis=0).argmax()], kind="stable")]
    half = count // 2
    below, above = np.split(sample, [len(sample) * half // count])
    return np.vstack([_one_a_stratum(below, half, rng), _one_a_stratum(above, count - half, rng)])

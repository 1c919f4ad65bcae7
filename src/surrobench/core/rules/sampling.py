"""Uniform legal points: by rejection, or by random walks where too few draws are legal."""

import numpy as np

from surrobench.core.rules.cube import RuledCube
from surrobench.core.types import Array, Generator


def density(cube: RuledCube, U: Array) -> Array:
    """Of the uniform distribution, up to a factor, at completed points; from 0 to 1.

    A dependent variable is not drawn, so its log scale enters here.
    """
    weight = cube.obeys(U).astype(float)
    for j in cube.dependent:
        if (each := cube.space.variables[j]).scale == "log":
            weight *= each.low / each.decode(U[:, j])
    return weight


def accepted(cube: RuledCube, draws: int, rng: Generator) -> Array:
    """The legal ones of so many uniform draws."""
    U = cube.completed(rng.random((draws, cube.space.dimension)))
    return U[rng.random(draws) < density(cube, U)]


def walk(cube: RuledCube, U: Array, others: Array, steps: int, rng: Generator) -> Array:
    """Metropolis steps from each legal point, of lengths that span decades.

    Two in three follow an axis. The third follows the line between two of `others`, which are
    legal too, and so runs along a thin region (ter Braak 2006).
    """
    U, weight, rows = U.copy(), density(cube, U), np.arange(len(U))
    axes = np.setdiff1d(np.arange(U.shape[1]), cube.dependent)
    spread = np.maximum(2 * others.std(axis=0), [1 / v.levels for v in cube.space.variables])
    for step in range(steps if len(axes) else 0):
        lengths = rng.normal(size=len(U)) * 10 ** rng.uniform(-1, 0.2, len(U))
        if step % 3 == 2:
            first, second = others[rng.integers(len(others), size=(2, len(U)))]
            trial = U + lengths[:, None] * (first - second)
        else:
            trial, axis = U.copy(), rng.choice(axes, len(U))
            trial[rows, axis] += lengths * np.maximum(spread[axis], 1e-6)
        inside = (np.abs(trial[:, axes] - 0.5) <= 0.5).all(axis=1)
        trial = cube.completed(trial.clip(0, 1))
        new = density(cube, trial) * inside
        moves = rng.random(len(U)) * weight < new
        U[moves], weight[moves] = trial[moves], new[moves]
    return U

"""A full grid: the sweep that adaptive sampling is compared with."""

from dataclasses import dataclass

import numpy as np

from surrobench.core.oracle import Oracle
from surrobench.core.types import Generator


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Even levels from bound to bound, as many on each axis as the budget pays for.

    The points come in random order, so that part of a run is a fair sample of the whole.
    """

    def refuses(self, oracle: Oracle) -> str | None:
        if oracle.budget < 2**oracle.dimension:
            return f"it needs {2**oracle.dimension} calls for two levels of each variable"
        return None

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        legal = np.array([each.levels for each in oracle.space.variables])
        levels = np.ones(oracle.dimension, dtype=int)
        while True:
            total = levels.prod()
            can_grow = (levels < legal) & (total + total // levels <= oracle.budget)
            if not can_grow.any():
                break
            levels[np.where(can_grow, levels, np.inf).argmin()] += 1
        axes = np.meshgrid(*(np.linspace(0, 1, count) for count in levels), indexing="ij")
        oracle.evaluate(rng.permutation(np.reshape(axes, (oracle.dimension, -1)).T))

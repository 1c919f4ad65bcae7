"""`auto`'s initial design: the centre of the box, and one step along each axis."""

import numpy as np

from surrobench.core.space import Space
from surrobench.core.types import Array, Generator
from surrobench.strategies.evolution import level_widths

STEP = 0.2  # as a share of each range


def star(space: Space, rng: Generator) -> Array:
    """d + 1 points of the unit cube. Each step changes its variable, even one of few values."""
    dimension = space.dimension
    centre = space.snap(np.full((1, dimension), 0.5))
    steps = np.maximum(STEP, level_widths(space))
    steps *= rng.choice([-1, 1], dimension)
    steps[np.abs(centre[0] + steps - 0.5) > 0.5] *= -1  # a variable of two values has one way to go
    return np.vstack([centre, centre + np.diag(steps)])

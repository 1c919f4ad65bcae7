"""What a surrogate sees of a table of designs."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from surrobench.core.problem import Problem
from surrobench.core.space import Space
from surrobench.core.types import Array, Columns
from surrobench.surrogates.capabilities import capabilities


def input_space(problem: Problem, tables: Sequence[Columns] = ()) -> Space:
    """What a surrogate sees: the free variables, then the conditions if these data vary them."""
    varied = any(
        np.any(table[each.name] != each.held)
        for each in problem.conditions.variables
        for table in tables
    )
    return Space(problem.space.variables + (problem.conditions.variables if varied else ()))


def features(space: Space, table: Columns) -> Array:
    return space.features(space.encode(table))


def row_limit(model: Any, max_points: int | None) -> int:
    """A surrogate that states a limit has a cost that grows fast, so `max_points` applies to it."""
    own = capabilities(model).max_points
    return min(own, max_points) if own and max_points else sys.maxsize

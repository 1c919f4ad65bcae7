"""What a surrogate sees of a table of designs."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from surrobench.core.problem import Problem
from surrobench.core.space import Space
from surrobench.core.types import Array, Columns
from surrobench.study.accuracy.samples import usable
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.make import inform, make_surrogate
from surrobench.surrogates.tuning import subsample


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


def with_cheaper(
    model: Any, space: Space, tables: Sequence[Columns], output: str, limit: int
) -> Any:
    """`model`, or a copy that is given the `tables` of cheaper levels if it has room for them."""
    if not tables:
        return model
    known = (usable(each, output) for each in tables)
    cheaper = [subsample(features(space, each), each[output], limit) for each in known]
    return inform(make_surrogate(model), cheaper=cheaper)


def row_limit(model: Any, max_points: int | None) -> int:
    """A surrogate that states a limit has a cost that grows fast, so `max_points` applies to it."""
    own = capabilities(model).max_points
    return min(own, max_points) if own and max_points else sys.maxsize

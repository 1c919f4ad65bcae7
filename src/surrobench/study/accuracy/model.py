"""Fit a surrogate to a table of designs, and ask it for all it can tell."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from surrobench.core.errors import Unsuitable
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


def fitted(model: Any, X: Array, y: Array) -> Any:
    if len(y) < 2:
        raise Unsuitable(f"needs at least 2 points that did not fail, and has {len(y)}")
    fresh = clone(model, safe=False)
    fresh.fit(X.copy(), y.copy())
    return fresh


def predictions(model: Any, X: Array) -> tuple[Array, Array]:
    """The predictions, and their standard deviations or else NaN."""
    if capabilities(model).has_variance:
        mean, std = model.predict(X.copy(), return_std=True)
    else:
        mean, std = model.predict(X.copy()), np.full(len(X), math.nan)
    mean, std = (np.asarray(each, dtype=float).reshape(len(X)) for each in (mean, std))
    if not np.isfinite(mean).all():
        raise ValueError("it predicted a value that is not a finite number")
    return mean, std


def left_out(model: Any, X: Array, y: Array, refit: bool) -> Array:
    """A fitted model's leave-one-out errors: in closed form, or by `refit`, or else NaN."""
    if hasattr(model, "leave_one_out"):
        return np.ravel(model.leave_one_out())
    errors = np.full(len(y), math.nan)
    for i in range(len(y) if refit else 0):
        try:
            without = fitted(model, np.delete(X, i, axis=0), np.delete(y, i))
        except Unsuitable:
            break
        errors[i] = y[i] - np.ravel(without.predict(X[i : i + 1]))[0]
    return errors

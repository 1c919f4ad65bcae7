"""Choose hyperparameters inside the training data."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from surrobench.core.types import Array


def subsample(X: Array, y: Array, most: int) -> tuple[Array, Array]:
    """At most `most` rows, the same ones every time, so that tuning has a bounded cost."""
    if len(X) <= most:
        return X, y
    rows = np.random.default_rng(0).choice(len(X), most, replace=False)
    return X[rows], y[rows]


def mean_square(errors: Array) -> float:
    """Infinite if any error is undefined, so that such a candidate is never chosen."""
    value = float(errors @ errors) / len(errors)
    return math.inf if math.isnan(value) else value


def descend(
    error: Callable[..., float], axes: Sequence[Sequence[Any]], start: Sequence[int] = ()
) -> tuple[Any, ...]:
    """A local minimum of `error` on a grid, walking downhill from `start` or else the middle."""

    @cache
    def at(index: tuple[int, ...]) -> float:
        return error(*(axis[i] for axis, i in zip(axes, index, strict=True)))

    here, before = tuple(start or (len(axis) // 2 for axis in axes)), None
    while here != before:
        before = here
        for j, axis in enumerate(axes):
            for step in (-1, 1):
                while 0 <= here[j] + step < len(axis):
                    there = (*here[:j], here[j] + step, *here[j + 1 :])
                    if not at(there) < at(here):
                        break
                    here = there
    return tuple(axis[i] for axis, i in zip(axes, here, strict=True))


@contextmanager
def capped() -> Iterator[None]:
    """For scikit-learn fits whose iterations are capped on purpose, on data already checked."""
    with (
        warnings.catch_warnings(),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield

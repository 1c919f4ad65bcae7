"""The one loop that tests a surrogate on rows that it has not seen."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array
from surrobench.surrogates.bootstrap import successor
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.folds import Fold, random_folds, repeats
from surrobench.surrogates.make import make_surrogate


class Tested(NamedTuple):
    """One fold's model and training rows, and what it predicted of the test rows."""

    model: Any
    X: Array
    y: Array
    seconds: float  # of CPU time, to fit
    predicted: Array
    std: Array


def fitted(model: Any, X: Array, y: Array) -> Any:
    """A fresh copy of `model`, fitted to copies of the data, which a user's model might alter."""
    if len(y) < 2:
        raise Unsuitable(f"needs at least 2 points that did not fail, and has {len(y)}")
    fresh = make_surrogate(model)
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


def each_fold(model: Any, folds: Iterable[tuple[Array, Array, Array]]) -> Iterator[Tested]:
    """Fit afresh to each (X, y, test X) in turn."""
    for X, y, X_test in folds:
        start = time.process_time()
        fresh = fitted(model, X, y)
        yield Tested(fresh, X, y, time.process_time() - start, *predictions(fresh, X_test))


def held_out(model: Any, X: Array, y: Array, folds: Sequence[Fold]) -> tuple[Array, Array]:
    """Each row's error y − ŷ and the deviation predicted for it; NaN if no fold tests it."""
    errors, std = np.full((2, len(y)), math.nan)
    tested = each_fold(model, ((X[train], y[train], X[test]) for train, test in folds))
    for (_, test), each in zip(folds, tested, strict=True):
        errors[test], std[test] = y[test] - each.predicted, each.std
    return errors, std


def left_out_errors(
    model: Any, X: Array, y: Array, groups: Array | None = None, refits: int = 5
) -> Array:
    """y − ŷ of a fitted model's training rows, each left out together with its group.

    By default a group is a row and its exact repeats. A closed form may leave out only single
    rows, so it is applied to the groups' means. Without one, the model is fitted again to `refits`
    folds; with none, the errors are NaN.
    """
    groups = repeats(X) if groups is None else groups
    if not capabilities(model).has_leave_one_out:
        return held_out(model, X, y, random_folds(groups, count=refits) if refits else [])[0]
    if (sizes := np.bincount(groups)).max() == 1:
        return np.ravel(model.leave_one_out())
    means = np.column_stack([np.bincount(groups, each) / sizes for each in (*X.T, y)])
    merged = successor(model)
    merged.fit(means[:, :-1], means[:, -1])
    return y - (means[:, -1] - np.ravel(merged.leave_one_out()))[groups]

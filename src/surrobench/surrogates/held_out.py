"""Errors of any surrogate on points that it has not seen."""

from typing import Any

import numpy as np

from surrobench.core.types import Array
from surrobench.surrogates.make import make_surrogate
from surrobench.surrogates.tuning import folds


def refitted_errors(model: Any, X: Array, y: Array, training: Array, held_out: Array) -> Array:
    fresh = make_surrogate(model)
    fresh.fit(X[training], y[training])
    return y[held_out] - np.ravel(fresh.predict(X[held_out]))


def left_out_errors(fitted: Any, X: Array, y: Array) -> Array:
    """Leave-one-out errors where they have a closed form, else those of five folds."""
    if hasattr(fitted, "leave_one_out"):
        return fitted.leave_one_out()
    errors = np.empty(len(y))
    for training, held_out in folds(len(y)):
        errors[held_out] = refitted_errors(fitted, X, y, training, held_out)
    return errors

"""What a surrogate can do beyond `fit` and `predict`.

A surrogate declares a capability by a class attribute of the same name as the field below, or by
having the method named there. The defaults describe a plain scikit-learn regressor.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline


@dataclass(frozen=True)
class Capabilities:
    min_points: Callable[[int], int] = lambda inputs: 2  # the fewest rows, for so many inputs
    max_points: int | None = None  # stated by a model whose cost grows fast with the rows
    has_variance: bool = False  # `predict` takes `return_std`
    variance_is_misfit: bool = False  # so it does not vanish at the training points
    variance_is_bootstrap: bool = False  # so it costs several more fits
    has_leave_one_out: bool = False  # `leave_one_out()` gives the errors y − ŷ in closed form
    # `process(X, y, last)` gives a `Process`, which is conditioned on new data without tuning.
    is_process: bool = False
    reuses_tuning: bool = False  # a fitted copy does, under `warm_start`
    is_ensemble: bool = False  # its weights were fitted to its own leave-one-out errors
    takes_arrays: bool = False  # y may hold an array a row
    has_modes: bool = False  # `project(y)` keeps what they span
    regresses_coefficients: bool = False  # of modes of y itself: see `Pod.coefficients`
    learns_from_histories: bool = False  # it predicts a final field from whole histories


def capabilities(surrogate: Any) -> Capabilities:
    """Those of an estimator, fitted or not."""
    found = {name: getattr(surrogate, name, plain) for name, plain in vars(Capabilities()).items()}
    last = surrogate
    while isinstance(last, Pipeline):
        last = last[-1]
    found["has_variance"] = "return_std" in inspect.signature(last.predict).parameters
    found["has_leave_one_out"] = hasattr(surrogate, "leave_one_out")
    found["has_modes"] = hasattr(surrogate, "project")
    found["reuses_tuning"] &= hasattr(surrogate, "warm_start")
    # A subclass with a `fit` of its own is no longer the model that `process` makes.
    fitter = next((c for c in type(surrogate).__mro__ if "fit" in vars(c)), object)
    found["is_process"] = vars(fitter).get("is_process", False)
    return Capabilities(**found)

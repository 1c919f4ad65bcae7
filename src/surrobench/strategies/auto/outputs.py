"""`auto`'s own model of each objective and constraint, kept from one step to the next."""

import numpy as np

from surrobench.core.history import History
from surrobench.core.space import Space
from surrobench.core.types import Array
from surrobench.strategies.auto.polynomial import Polynomial, exact_polynomial
from surrobench.strategies.auto.process import LocalProcess, fit_process

Model = LocalProcess | Polynomial


def features(space: Space, X: Array) -> Array:
    """What the models see: `space.features`, but smooth between the values of an integer."""
    if not any(each.choices for each in space.variables):
        return X
    inputs, ranges = space.features(X), np.flatnonzero([not v.choices for v in space.variables])
    inputs[:, ranges] = X[:, ranges]
    return inputs


def fit_output(history: History, column: int, centre: Array, count: int) -> Model:
    """The model of one column of F and then G, from the `count` answers nearest to `centre`.

    `history.state` keeps the parameters as a start for the next fit, and notes an output that has
    proved to be no polynomial. Both only save time.
    """
    answered = ~history.failed
    inputs = features(history.space, history.X[answered])
    y = np.hstack([history.F, history.G])[answered, column]
    kept = history.state.setdefault(f"auto output {column}", {})
    if not history.noisy and kept.get("may be exact", True):
        if polynomial := exact_polynomial(inputs, y):
            return polynomial
        kept["may be exact"] = len(y) < (inputs.shape[1] + 2) ** 2
    centre = features(history.space, centre[None])[0]
    process = fit_process(inputs, y, centre, count, history.noisy, kept.get("theta"))
    kept["theta"] = process.theta
    return process

"""`auto`'s own model of each objective and constraint. A `column` counts those of F, then of G.

`history.state` keeps each process as the start of the next fit, and notes an output that has
proved to be no polynomial. A run that lacks them only takes longer over its next step.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from surrobench.core.history import History
from surrobench.core.space import Space
from surrobench.core.types import Array
from surrobench.strategies.auto.polynomial import Polynomial, exact_polynomial
from surrobench.strategies.auto.process import LocalProcess, fit_process
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.polish import is_range

Model = LocalProcess | Polynomial
GLOBAL_STD = 1e-6  # of a polynomial, to keep the shared maximiser's round-off inside a limit


def features(space: Space, X: Array) -> Array:
    """What the models see: `space.features`, but smooth between the values of an integer."""
    if not any(each.choices for each in space.variables):
        return X
    inputs, ranges = space.features(X), np.flatnonzero(is_range(space))
    inputs[:, ranges] = X[:, ranges]
    return inputs


def fit_output(history: History, column: int, centre: Array) -> Model:
    """An exact polynomial if there is one, or else a process fitted near `centre`."""
    inputs, y = _data(history, column, len(history))
    if polynomial := _polynomial(history, column, inputs, y):
        return polynomial
    kept, centre = _kept(history, column), features(history.space, centre[None])[0]
    kept["process"] = process = fit_process(inputs, y, centre, history.noisy, kept.get("process"))
    return process


def with_exact_polynomials(models: Models, history: History) -> Models:
    """The surrogate's `models`, with an exact polynomial in place of each that has one."""

    def model(column: int, fitted: Any) -> Any:
        data = _data(history, column, len(history) - len(history.pending))
        polynomial = _polynomial(history, column, *data)
        return replace(polynomial, std=GLOBAL_STD) if polynomial else fitted

    count = len(models.objectives)
    objectives = tuple(model(j, each) for j, each in enumerate(models.objectives))
    limits = {j: model(count + j, each) for j, each in models.limits.items()}
    return replace(models, objectives=objectives, limits=limits)


def best_row(history: History) -> int:
    """The best feasible design for one objective, or else the least infeasible.

    With noise, the best value seen is mostly noise. The last process then judges the designs in its
    reach, by its mean plus one deviation, and only the newest design may lead by its own value.
    """
    f, last = history.F[:, 0], _kept(history, 0).get("process")
    if history.noisy and last:
        inputs = features(history.space, history.X)
        unjudged = np.r_[np.full(len(f) - 1, np.inf), f[-1]]
        f = np.where(last.reaches(inputs), last.unwarp(np.add(*last.warped(inputs))), unjudged)
    return int(np.lexsort((f, history.violation))[0])


def _data(history: History, column: int, count: int) -> tuple[Array, Array]:
    """The inputs and values of the answers among the first `count` calls."""
    y = np.hstack([history.F, history.G])[:count, column]
    rows = np.flatnonzero(~np.isnan(y))
    return features(history.space, history.X[rows]), y[rows]


def _polynomial(history: History, column: int, inputs: Array, y: Array) -> Polynomial | None:
    kept = _kept(history, column)
    if not len(y) or kept.get("inexact"):
        return None
    polynomial = exact_polynomial(inputs, y)
    kept["inexact"] = not polynomial and len(y) > (inputs.shape[1] + 2) ** 2
    return polynomial


def _kept(history: History, column: int) -> dict[str, Any]:
    kept: dict[str, Any] = history.state.setdefault(f"auto output {column}", {})
    return kept

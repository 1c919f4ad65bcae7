"""Score a surrogate on an array output: a history or a field.

With orthonormal modes, ‖y − ŷ‖² = ‖y − Py‖² + ‖Py − ŷ‖², where P projects on the modes. The first
part is truncation, which more modes or runs would cure, and the second is regression.
"""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from surrobench.core.definition import Output
from surrobench.core.layout import Layout
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns
from surrobench.metrics.errors import Z95
from surrobench.study.accuracy.field_sample import Shown, sample_of
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.fields.pod import Pod
from surrobench.surrogates.make import make_surrogate
from surrobench.surrogates.validation import calibrate

BLOCK = 2_000_000  # values predicted at once
CALIBRATING = 100  # values of each test run whose errors set the interval


def assess_field(
    model: Any,
    problem: Problem,
    output: Output,
    folds: Sequence[tuple[Array, Columns, Array, Columns]],
) -> tuple[dict[str, float], dict[str, Any]]:
    """Errors pooled over the (X, outputs, test X, test outputs) of `folds`, and a sample to draw.

    `nrmse` and `r2` set the error against the test snapshots' variation about their own mean.
    """
    source = output.name
    if capabilities(model).learns_from_histories and problem.transient:
        source = (output.layout or Layout()).end_of or source
    scored: Any = np.s_[:] if source == output.name else np.s_[:, -1]
    errors, sample = _Errors(), dict[str, Any]()

    def assess(X: Array, train: Columns, X_test: Array, test: Columns) -> tuple[float, ...]:
        """The fold's RMSE, modes and seconds. Its snapshots and its model are freed on return."""
        train, test = ({k: each[k] for k in {source, output.name}} for each in (train, test))
        fitted, start = for_arrays(model, problem, source), time.process_time()
        fitted.fit(X, train[source])
        seconds = time.process_time() - start
        rows, before = max(BLOCK // test[source][0].size, 1), errors.sums["rmse"]
        for at in (slice(i, i + rows) for i in range(0, len(X_test), rows)):
            shown = _shown(fitted, X_test[at], test[source][at], scored)
            errors.add(shown)
            if not sample:
                sample.update(sample_of(problem, output, fitted, (X, train, X_test, test), shown))
        rmse = math.sqrt((errors.sums["rmse"] - before) / len(X_test))
        return rmse, getattr(fitted, "modes_", math.nan), seconds

    by_fold, modes, seconds = zip(*(assess(*fold) for fold in folds), strict=True)
    costs = {"modes": float(np.median(modes)), "fit_seconds": sum(seconds) / len(folds)}
    interval = asdict(calibrate(*np.hstack(errors.some)))
    sample |= {"learned_from": source, "fold_rmse": list(by_fold), "interval": interval}
    return errors.scores() | costs, sample


def for_arrays(model: Any, problem: Problem, output: str) -> Any:
    """A fresh copy of the model; inside `pod` if it predicts only numbers."""
    fresh = make_surrogate(model)
    takes = fresh.get_params(deep=False) if hasattr(fresh, "get_params") else {}
    if context := {k: v for k, v in {"problem": problem, "output": output}.items() if k in takes}:
        fresh.set_params(**context)
    return fresh if capabilities(fresh).takes_arrays else Pod(fresh)


def _shown(model: Any, X: Array, true: Array, scored: Any) -> Shown:
    unknown = np.broadcast_to(math.nan, true.shape)
    # A bootstrap would cost many times the fit, so only a model's own variance is scored.
    can = capabilities(model)
    if can.has_variance and not can.variance_is_bootstrap:
        mean, std = model.predict(X, return_std=True)
    else:
        mean, std = model.predict(X), unknown
    projected = model.project(true) if can.has_modes else unknown
    if not np.isfinite(mean).all():
        raise ValueError("the surrogate predicted a value that is not a finite number")
    return Shown(*(np.reshape(a, true.shape)[scored] for a in (true, mean, projected, std)))


class _Errors:
    """Sums over test runs, so that their predictions need not be kept."""

    def __init__(self) -> None:
        self.sums: dict[str, Any] = defaultdict(float)
        self.origin: Array | None = None
        self.runs, self.largest = 0, 0.0
        self.some: list[Array] = []  # of the errors, above their predicted deviations
        self.rng = np.random.default_rng(0)

    def add(self, shown: Shown) -> None:
        true, predicted, projected, std = (each.reshape(len(each), -1) for each in shown)
        if self.origin is None:  # near the mean, so that the variance does not cancel
            self.origin = true[0].astype(float)
        error, shifted = np.abs(predicted - true, dtype=float), true - self.origin
        self.runs += len(true)
        self.largest = max(self.largest, error.max())
        at = self.rng.integers(true.shape[1], size=(len(true), min(CALIBRATING, true.shape[1])))
        self.some.append(np.array([np.take_along_axis(a, at, 1).ravel() for a in (error, std)]))
        self.sums["shift"] += shifted.sum(axis=0)
        for name, values in {
            "shift_square": shifted,
            "rmse": error,
            "truncation_rmse": projected - true,
            "regression_rmse": predicted - projected,
            "peak_error": (predicted.max(axis=1) - true.max(axis=1))[:, None],
        }.items():
            self.sums[name] += np.square(values, dtype=float).mean(axis=1).sum()
        covered = math.nan if np.isnan(std[0, 0]) else np.mean(error <= Z95 * std)
        self.sums["coverage"] += covered * len(true)

    def scores(self) -> dict[str, float]:
        means = {name: total / self.runs for name, total in self.sums.items()}
        variance = means.pop("shift_square") - np.mean(means.pop("shift") ** 2)
        unexplained = means["rmse"] / variance if variance > 0 else math.nan
        coverage = float(means.pop("coverage"))
        return {name: math.sqrt(square) for name, square in means.items()} | {
            "nrmse": math.sqrt(unexplained),
            "r2": float(1 - unexplained),
            "max_error": float(self.largest),
            "coverage": coverage,
        }

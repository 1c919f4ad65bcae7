"""The correlations, plus a Gaussian process of their error on measured cascades."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from surrobench.core.types import Array
from surrobench.problems.cascade.correlations import Cascade
from surrobench.problems.cascade.measurements import Measurements, inputs
from surrobench.surrogates.held_out import fitted, held_out
from surrobench.surrogates.make import make_surrogate

FOLDS = 10  # for the error that the notes state


@dataclass(frozen=True, eq=False)
class CorrectedCorrelations:
    """`models` predict each output's measured value less the correlation's."""

    models: dict[str, Any]

    def __call__(self, cascade: Cascade) -> dict[str, Array]:
        X = _features(cascade)
        return {k: v + self.models[k].predict(X) for k, v in cascade.predicted().items()}


def _features(points: Cascade) -> Array:
    """Cascades stall at about the same `off_design`, but at very different angles of attack."""
    return np.column_stack(list(inputs(points, "off_design").values()))


def learn_correction(measured: Measurements) -> tuple[CorrectedCorrelations, list[str]]:
    """The corrected correlations, and sentences that say how good they are."""
    X, gp, folds = _features(measured.points), make_surrogate("gp"), measured.folds(FOLDS)
    models = {}
    notes = [
        f"The correlations are corrected by a Gaussian process, fitted to {len(X):,} points of "
        f"{len(set(measured.cascades))} cascades. That favours surrogates of its own kind."
    ]
    for name, predicted in measured.points.predicted().items():
        errors = measured.outputs[name] - predicted
        with threadpool_limits(1):  # every worker must fit the very same function
            models[name], left = fitted(gp, X, errors), held_out(gp, X, errors, folds)[0]
        before, after = np.sqrt(np.mean(np.square([errors, left]), axis=1))
        notes.append(
            f"With whole cascades held out, the RMSE of {name} is {after:.3g}; that of the "
            f"correlations alone is {before:.3g}."
        )
    return CorrectedCorrelations(models), notes

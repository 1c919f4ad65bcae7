"""EZyRB's reduced-order model, at its own defaults."""

from typing import Any, Self

import ezyrb
import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array
from surrobench.surrogates.fields.pod import validate_snapshots


class Ezyrb(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Uncentred POD with every mode, and a thin-plate spline through the coefficients."""

    takes_arrays = True
    max_points = 5000

    def min_points(self, dimension: int) -> int:
        return dimension + 1

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_snapshots(self, X, y)
        self.shape_ = y.shape[1:]
        # Its spline is singular with a constant input or a repeated run.
        self.varying_ = np.ptp(X, axis=0) > 0
        X, first = np.unique(X[:, self.varying_], axis=0, return_index=True)
        least = max(self.min_points(X.shape[1]), 2)
        if not least <= len(X) <= self.max_points:
            raise Unsuitable(f"takes {least} to {self.max_points:,} distinct runs, not {len(X):,}")
        database = ezyrb.Database(X, y[first].reshape(len(X), -1))
        self.rom_ = ezyrb.ReducedOrderModel(database, ezyrb.POD(), ezyrb.RBF())
        try:
            self.rom_.fit()
        except np.linalg.LinAlgError as error:
            raise Unsuitable(f"these runs do not determine its spline: {error}") from error
        self.modes_ = self.rom_.reduction.modes.shape[1]
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self.rom_.predict(X[:, self.varying_]).reshape(len(X), *self.shape_)

    def project(self, y: Array) -> Array:
        pod = self.rom_.reduction
        return pod.inverse_transform(pod.transform(y.reshape(len(y), -1).T)).T.reshape(y.shape)

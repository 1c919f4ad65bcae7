"""What the surrogates share: scaling, constant columns, repeated rows and the reuse of tuning."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array
from surrobench.surrogates.options import check_parameters

Settings = TypeVar("Settings")

SAME_SIZE = (0.5, 1.3)  # a warm start tunes again when the sample's size changes by more
BLOCK = 1024  # rows predicted at once, which bounds the memory of kernel matrices


class Scaled(RegressorMixin, BaseEstimator):
    """A regressor whose `_fit` and `_predict` see only clean data.

    Inputs span the unit cube, without the constant ones, and the output has mean 0 and variance 1.
    Rows with the same inputs become one, with their mean output (`repeats_` counts them), so no
    inner validation predicts a row from its own copy. A constant output is predicted as it is.
    """

    max_points: int | None = None  # distinct rows
    reuses_tuning = True

    def _fit(self, X: Array, y: Array) -> None:
        raise NotImplementedError

    def _predict(self, X: Array) -> Array:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        check_parameters(self)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        y = y.astype(float)
        if len(y) < 2:
            raise Unsuitable("needs at least 2 points, and has 1 sample")
        self.varying_ = varies(X)
        self.low_, self.span_ = X.min(axis=0)[self.varying_], np.ptp(X, axis=0)[self.varying_]
        self.mean_, self.scale_ = y.mean(), y.std()
        X, means, self.point_of_row_ = merged(X, y)
        if self.max_points and len(X) > self.max_points:
            raise Unsuitable(f"takes at most {self.max_points:,} points, not {len(X):,}")
        self.repeats_ = np.bincount(self.point_of_row_)
        self.scatter_ = y - means[self.point_of_row_]
        self.constant_ = not varies(means)
        if not self.constant_:
            self._fit(self._unit(X), (means - self.mean_) / self.scale_)
        return self

    def predict(self, X: Any) -> Array:
        X = self._unit(self._checked(X))
        if self.constant_:
            return np.full(len(X), self.mean_)
        return self.mean_ + self.scale_ * np.concatenate([self._predict(b) for b in _blocks(X)])

    def _checked(self, X: Any) -> Array:
        # Optimisers predict thousands of small batches, and scikit-learn's checks would dominate.
        plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and len(X) > 0
        fitted = plain and hasattr(self, "constant_") and not hasattr(self, "feature_names_in_")
        if fitted and X.shape[1] == self.n_features_in_ and np.isfinite(X).all():
            return X
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _unit(self, X: Array) -> Array:
        return (X[:, self.varying_] - self.low_) / self.span_

    def _tuned(self, X: Array, tune: Callable[[], Settings]) -> Settings:
        """`tune()`; under `warm_start`, its last answer while the sample is much the same."""
        setup = (self.varying_.tolist(), repr(self.get_params()))
        if getattr(self, "warm_start", False) and hasattr(self, "tuned_on_"):
            before, rows = self.tuned_on_
            if before == setup and SAME_SIZE[0] <= len(X) / rows <= SAME_SIZE[1]:
                return self.settings_
        self.settings_: Any = tune()
        self.tuned_on_: tuple[Any, int] = (setup, len(X))
        return self.settings_


class LeaveOneOut(Scaled):
    """A surrogate whose `_fit` also sets `left_out_`, its leave-one-out errors in closed form."""

    left_out_: Array

    def leave_one_out(self) -> Array:
        """y − ŷ of each training row when it and its repeats are left out, at fixed settings.

        NaN for a row without which the model is not determined.
        """
        check_is_fitted(self)
        if self.constant_:
            return self.scatter_
        return self.scatter_ + self.scale_ * self.left_out_[self.point_of_row_]


class WithVariance(Scaled):
    """A surrogate whose `_moments` are the mean and the variance of the scaled output."""

    def _moments(self, X: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def predict(self, X: Any, return_std: bool = False) -> Any:
        if not return_std:
            return super().predict(X)
        X = self._unit(self._checked(X))
        if self.constant_:
            return np.full(len(X), self.mean_), np.full(len(X), self.scatter_.std())
        mean, variance = np.hstack([self._moments(block) for block in _blocks(X)])
        return self.mean_ + self.scale_ * mean, self.scale_ * np.sqrt(variance)

    def _pure_error(self) -> float:
        """The sum of squares among repeated rows, of the scaled output."""
        return self.scatter_ @ self.scatter_ / self.scale_**2


def _blocks(X: Array) -> list[Array]:
    return [X[i : i + BLOCK] for i in range(0, len(X), BLOCK)]


def need_points(X: Array, least: int) -> None:
    if len(X) < least:
        raise Unsuitable(f"too few points: needs {least} distinct points, and has {len(X)}")


def varies(values: Array) -> Array:
    """Which columns change by more than round-off."""
    return np.ptp(values, axis=0) > 1e-14 * np.abs(values).max(axis=0)


def merged(X: Array, y: Array) -> tuple[Array, Array, Array]:
    """The distinct points in order of appearance, their mean outputs, and each row's point."""
    span = np.where(varies(X), np.ptp(X, axis=0), np.inf)
    rounded = np.ascontiguousarray(((X - X.min(axis=0)) / span).round(10))
    keys = rounded.view(np.dtype((np.void, rounded[0].nbytes))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    point = np.argsort(np.argsort(first))[inverse]
    return X[np.sort(first)], np.bincount(point, y.astype(float)) / np.bincount(point), point

"""A variance for any regressor."""

import inspect
from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.types import Array, Count
from surrobench.surrogates.make import make_surrogate


def has_variance(estimator: Any) -> bool:
    """Whether `predict` takes `return_std`."""
    if isinstance(estimator, Pipeline):
        return has_variance(estimator[-1])
    return "return_std" in inspect.signature(estimator.predict).parameters


def min_points(estimator: Any, dimension: int) -> int:
    """The fewest points that `estimator` says it needs; 2 if it does not say."""
    return estimator.min_points(dimension) if hasattr(estimator, "min_points") else 2


class Bootstrap(RegressorMixin, BaseEstimator):
    """`regressor`'s own prediction, with the variance s² = spread² + misfit².

    The spread is the root mean square difference from `members` copies fitted to resamples, and
    the misfit that of the training residuals. A resample holds each drawn row once, as repeated
    rows break an interpolator. If no copy can be fitted, the spread is that of y itself.
    """

    def __init__(
        self, regressor: Any = "linear", members: Count = 8, random_state: int = 0
    ) -> None:
        self.regressor, self.members, self.random_state = regressor, members, random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True)
        self.whole_ = make_surrogate(self.regressor)
        self.whole_.fit(X, y)
        self.X_, self.y_ = X, y
        self._copies: list[Any] = []  # fitted when a variance is first asked for
        self._floor: list[float] = []
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        mean = np.ravel(self.whole_.predict(X))
        if not return_std:
            return mean
        if not self._floor:
            self._resample(self.X_, self.y_)
        spread = sum((np.ravel(each.predict(X)) - mean) ** 2 for each in self._copies)
        return mean, np.sqrt(spread / max(len(self._copies), 1) + np.full(len(X), self._floor[0]))

    def _resample(self, X: Array, y: Array) -> None:
        rng = np.random.default_rng(self.random_state)
        least = min(min_points(self.whole_, X.shape[1]), len(X) - 1)
        for _ in range(self.members):
            distinct = len(np.unique(rng.integers(len(X), size=len(X))))
            rows = rng.permutation(len(X))[: max(distinct, least)]
            member = make_surrogate(self.regressor)
            with suppress(ValueError):  # these rows cannot determine it
                member.fit(X[rows], y[rows])
                self._copies.append(member)
        misfit = np.mean((np.ravel(self.whole_.predict(X)) - y) ** 2)
        self._floor.append(misfit if self._copies else misfit + y.var())

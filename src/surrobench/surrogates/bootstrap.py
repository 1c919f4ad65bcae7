"""A variance for any regressor."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.types import Array, Count
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.make import make_surrogate
from surrobench.surrogates.options import check_parameters


def successor(fitted: Any) -> Any:
    """An estimator to fit to similar data. One of ours keeps the settings that it has tuned."""
    if capabilities(fitted).reuses_tuning:
        return deepcopy(fitted).set_params(warm_start=True)
    return make_surrogate(fitted)


@dataclass(frozen=True, eq=False)
class Resamples:
    """The prediction of `whole`, fitted to X and y, with the variance s² = spread² + misfit².

    The spread is the root mean square difference from copies fitted to resamples, and the misfit
    that of the training residuals. A resample holds each drawn row once, as repeated rows break
    an interpolator. If no copy can be fitted, the spread is that of y itself.
    """

    whole: Any
    X: Array
    y: Array
    members: int = 8
    seed: int = 0

    def predict(self, X: Array, return_std: bool = False) -> Any:
        mean = np.ravel(self.whole.predict(X))
        if not return_std:
            return mean
        copies, floor = self._copies_and_floor
        squares = sum(((np.ravel(each.predict(X)) - mean) ** 2 for each in copies), 0 * mean)
        return mean, np.sqrt(squares / max(len(copies), 1) + floor)

    @cached_property
    def _copies_and_floor(self) -> tuple[list[Any], float]:
        rng, (count, dimension) = np.random.default_rng(self.seed), self.X.shape
        least, copies = min(capabilities(self.whole).min_points(dimension), count - 1), []
        for _ in range(self.members):
            distinct = len(np.unique(rng.integers(count, size=count)))
            rows = rng.permutation(count)[: max(distinct, least)]
            member = successor(self.whole)
            with suppress(Exception):  # the whole was fitted, so these rows are to blame
                member.fit(self.X[rows], self.y[rows])
                copies.append(member)
        misfit = np.mean((self.predict(self.X) - self.y) ** 2)
        return copies, misfit if copies else misfit + self.y.var()


class Bootstrap(RegressorMixin, BaseEstimator):
    """`regressor`'s own prediction, with the variance of `Resamples`."""

    def __init__(
        self, regressor: Any = "linear", members: Count = 8, random_state: int = 0
    ) -> None:
        self.regressor, self.members, self.random_state = regressor, members, random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_parameters(self)
        X, y = validate_data(self, X, y, y_numeric=True)
        self.whole_ = make_surrogate(self.regressor)
        self.whole_.fit(X, y)
        self.resamples_ = Resamples(self.whole_, X, y, self.members, self.random_state)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        check_is_fitted(self)
        return self.resamples_.predict(validate_data(self, X, reset=False), return_std)

"""What the wrappers of outside Gaussian processes share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array


class PeerProcess(RegressorMixin, BaseEstimator):
    """Checks the data and scales the inputs; a subclass writes `train` and `answer`.

    `noisy` is as for `gp`, so that a peer is told about the noise whenever `gp` is.
    """

    max_points = 1000  # past this, a fit takes them many minutes or gigabytes

    def __init__(self, noisy: bool | None = None, random_state: int = 0) -> None:
        self.noisy, self.random_state = noisy, random_state

    def train(self, X: Array, y: Array) -> Any:
        raise NotImplementedError

    def answer(self, X: Array, return_std: bool) -> Any:
        return self.model_.predict(X, return_std=return_std)

    def min_points(self, dimension: int) -> int:
        return 3

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        if not self.min_points(X.shape[1]) <= len(X) <= self.max_points:
            raise Unsuitable(f"takes 3 to {self.max_points} points; got {len(X)} sample(s)")
        self.scaler_ = MinMaxScaler().fit(X)
        self.model_: Any = self.train(self.scaler_.transform(X), y.astype(float))
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        return self.answer(X * self.scaler_.scale_ + self.scaler_.min_, return_std)


def merge_repeats(X: Array, y: Array) -> tuple[Array, Array]:
    """Each distinct row once, with the mean of its outputs, as an interpolator needs."""
    distinct, group = np.unique(X, axis=0, return_inverse=True)
    return distinct, np.bincount(group, y) / np.bincount(group)

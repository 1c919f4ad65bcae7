"""One output's model, with the same few methods whatever the surrogate.

Each has a scale on which its errors are taken to be Gaussian: `warp` maps values to it, and
`warped` gives the mean and standard deviation there. Inputs are features, not unit-cube points.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.types import Array
from surrobench.surrogates.bootstrap import Resamples, successor
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.gp.regressor import Process
from surrobench.surrogates.make import inform, make_surrogate


@dataclass(frozen=True, eq=False)
class Regression:
    """Any regressor behind the methods of a Gaussian `Process`."""

    estimator: Any  # fitted
    with_variance: Any  # itself, or its bootstrap
    known: Array | None  # points at which the variance is to vanish
    floor: float  # of the standard deviation

    def warp(self, y: Array) -> Array:
        return y

    def unwarp(self, w: Array) -> Array:
        return w

    def warped(self, X: Array) -> tuple[Array, Array]:
        mean, std = (np.ravel(each) for each in self.with_variance.predict(X, return_std=True))
        if self.known is not None:
            reach = 0.5 * len(self.known) ** (-1 / X.shape[1])  # half the spacing of a grid
            std = std * np.minimum(cdist(X, self.known).min(axis=1) / reach, 1)
        return mean, np.fmax(std, self.floor)

    def predict(self, X: Array) -> Array:
        return np.ravel(self.estimator.predict(X))

    def predict_with_std(self, X: Array, noise: bool = True) -> tuple[Array, Array]:
        return self.warped(X)


Response = Process | Regression


def prepare(spec: Any, noisy: bool, seed: int) -> Any:
    """The unfitted surrogate of a run: told about the noise, and seeded where it is not."""
    return inform(make_surrogate(spec), noisy=noisy, random_state=seed)


def fit_response(
    surrogate: Any, X: Array, y: Array, noisy: bool, last: Response | None = None, tune: bool = True
) -> Response:
    """The fit starts from the settings of `last`. A Gaussian process keeps them unless `tune`."""
    can = capabilities(surrogate)
    if can.is_process:
        assert not isinstance(last, Regression)
        if last is None or tune or not last.span:
            return surrogate.process(X, y, last)
        return last.given(X, y)
    estimator = successor(last.estimator if isinstance(last, Regression) else surrogate)
    estimator.fit(X, y)
    # The variance of a bootstrap or of least squares does not vanish at an exact call, as it must.
    known = X if not noisy and (not can.has_variance or can.variance_is_misfit) else None
    with_variance = estimator if can.has_variance else Resamples(estimator, X, y)
    return Regression(estimator, with_variance, known, 1e-9 * (np.ptp(y) or 1))

"""egobox's Gaussian process."""

from typing import Any

import numpy as np
from egobox import Gpx, SparseGpx

from surrobench.core.types import Array
from surrobench.surrogates.peers.peer import PeerProcess, merge_repeats


class EgoboxGp(PeerProcess):
    """`Gpx` at its defaults: a constant trend and a Gaussian correlation.

    That interpolates. Told of noise, it uses `SparseGpx`, egobox's only model of noise, with every
    point as an inducing point. Untold it does not, since on exact data that is far less accurate.
    """

    def train(self, X: Array, y: Array) -> Any:
        return _Trained(X, y, bool(self.noisy), self.random_state)

    def answer(self, X: Array, return_std: bool) -> Any:
        trained = self.model_
        mean = trained.shift + trained.scale * trained.model.predict(X).ravel()
        if not return_std:
            return mean
        return mean, trained.scale * np.sqrt(np.maximum(trained.model.predict_var(X).ravel(), 0))


class _Trained:
    """egobox's models cannot be pickled or copied, so the seeded fit is repeated."""

    def __init__(self, X: Array, y: Array, noisy: bool, seed: int) -> None:
        self.recipe = X, y, noisy, seed
        self.shift, self.scale = 0.0, 1.0
        self.model: Any
        if noisy:
            self.shift, self.scale = y.mean(), y.std() or 1  # `SparseGpx` has no trend
            builder = SparseGpx.builder(inducing=np.unique(X, axis=0), seed=seed)
            self.model = builder.fit(X, (y - self.shift) / self.scale)
        else:
            self.model = Gpx.builder(seed=seed).fit(*merge_repeats(X, y))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Trained, self.recipe

"""scikit-learn's multilayer perceptron, trained by L-BFGS."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.neural_network import MLPRegressor

from surrobench.core.types import Array, Count, Positive
from surrobench.surrogates.ann import Hidden
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.scaled import Scaled
from surrobench.surrogates.tuning import capped, subsample

DECAYS = (1.0, 0.1, 0.01, 1e-3, 1e-4)
TUNING_STEPS = 60


class Mlp(Scaled):
    """One or two layers of `hidden` tanh neurons. Cross-validation picks the weight `decay`."""

    def __init__(
        self,
        hidden: Hidden = 24,
        decay: Positive | None = None,
        steps: Count = 500,
        warm_start: bool = False,
        random_state: int = 0,
    ) -> None:
        self.hidden, self.decay, self.steps = hidden, decay, steps
        self.warm_start, self.random_state = warm_start, random_state

    def _fit(self, X: Array, y: Array) -> None:
        X = 4 * X - 2  # about unit variance, which the initial weights assume
        with capped():
            decay = self.decay or self._tuned(X, lambda: self._tune(*subsample(X, y, 1000)))
            self.network_ = next(self._path(X, y, [decay], self.steps))

    def _tune(self, X: Array, y: Array) -> float:
        errors = [
            [np.sum((n.predict(X[b]) - y[b]) ** 2) for n in self._path(X[a], y[a], DECAYS)]
            for a, b in tuning_folds(X, enough=40)[:3]
        ]
        return DECAYS[np.sum(errors, axis=0).argmin()]

    def _path(
        self, X: Array, y: Array, decays: Sequence[float], steps: int = TUNING_STEPS
    ) -> Iterator[MLPRegressor]:
        """The network at each decay, trained on from the one before."""
        network = MLPRegressor(
            hidden_layer_sizes=self.hidden, activation="tanh", solver="lbfgs", max_iter=steps,
            tol=1e-6, warm_start=True, random_state=self.random_state,
        )  # fmt: skip
        for decay in decays:
            yield network.set_params(alpha=decay).fit(X, y)

    def _predict(self, X: Array) -> Array:
        return self.network_.predict(4 * X - 2)

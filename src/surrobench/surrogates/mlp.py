"""A multilayer perceptron that minimises (Σe² + decay Σw²) / 2n by L-BFGS; biases do not decay.

It is scikit-learn's `MLPRegressor`, down to the first weights, less its overhead at each step.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize

from surrobench.core.types import Array, Count, Positive
from surrobench.surrogates.ann import Hidden, forward, layers_of
from surrobench.surrogates.scaled import Scaled
from surrobench.surrogates.tuning import folds, subsample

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
        self.widths_ = (X.shape[1], *np.atleast_1d(self.hidden).tolist(), 1)
        decay = self.decay or self._tuned(X, lambda: self._tune(*subsample(X, y, 1000)))
        self.weights_ = next(self._path(X, y, [decay], self.steps))

    def _tune(self, X: Array, y: Array) -> float:
        errors = [
            [np.sum((self._output(w, X[b]) - y[b]) ** 2) for w in self._path(X[a], y[a], DECAYS)]
            for a, b in folds(len(X), enough=40)[:3]
        ]
        return DECAYS[np.sum(errors, axis=0).argmin()]

    def _path(
        self, X: Array, y: Array, decays: Sequence[float], steps: int = TUNING_STEPS
    ) -> Iterator[Array]:
        """The weights at each decay, trained on from the one before. The first are Glorot's."""
        shapes = list(pairwise(self.widths_))
        reach = np.concatenate([np.full((a + 1) * b, np.sqrt(6 / (a + b))) for a, b in shapes])
        decaying = np.concatenate([np.arange((a + 1) * b) < a * b for a, b in shapes])
        w = np.random.RandomState(self.random_state).uniform(-reach, reach)
        for decay in decays:
            data = self.widths_, _centred(X), y, decay * decaying
            options = {"maxiter": steps, "gtol": 1e-6}
            yield (w := minimize(_loss, w, data, "L-BFGS-B", jac=True, options=options).x)

    def _predict(self, X: Array) -> Array:
        return self._output(self.weights_, X)

    def _output(self, w: Array, X: Array) -> Array:
        return forward(w, self.widths_, _centred(X), np.tanh)[-1][:, 0]


def _centred(X: Array) -> Array:
    return 4 * X - 2  # about unit variance, which the first weights assume


def _loss(
    w: Array, widths: tuple[int, ...], X: Array, y: Array, decays: Array
) -> tuple[float, Array]:
    """The objective, and its gradient by back-propagation."""
    *signals, output = forward(w, widths, X, np.tanh)
    delta, gradient, ones = output - y[:, None], decays * w, np.ones(len(y))
    value = np.vdot(delta, delta) + gradient @ w
    backwards = zip(layers_of(w, widths), layers_of(gradient, widths), signals, strict=True)
    for layer, slopes, signal in list(backwards)[::-1]:
        slopes[:-1] += signal.T @ delta
        slopes[-1] += ones @ delta
        if signal is not X:
            delta = np.dot(delta, layer[:-1].T) * (1 - signal * signal)
    return value / (2 * len(y)), gradient / len(y)

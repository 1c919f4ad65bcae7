"""The group method of data handling (Ivakhnenko 1971).

A neuron is a six-term quadratic in two signals. Each layer tries every pair among the inputs and
the last layer's neurons, and keeps those with the least leave-one-out error. Those errors are too
low after the first layer, so the depth is chosen by cross-validation of the whole network.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from surrobench.core.types import Array, Count
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.scaled import Scaled, need_points
from surrobench.surrogates.tuning import mean_square, subsample

MAX_LAYERS = 12
SELECTION_ROWS = 500


@dataclass(frozen=True)
class Layer:
    pairs: Array  # (neurons, 2), the best first
    coefficients: Array  # (neurons, 6, 1)
    reach: float  # outputs are cut off here, as the degree doubles with every layer

    def __call__(self, X: Array, below: Array) -> Array:
        outputs = _terms(_signals(X, below), self.pairs) @ self.coefficients
        return np.clip(outputs[..., 0], -self.reach, self.reach)


class Gmdh(Scaled):
    """`layers` of `neurons`; by default as many layers as lower the cross-validated error."""

    def __init__(
        self, layers: Count | None = None, neurons: Count = 6, warm_start: bool = False
    ) -> None:
        self.layers, self.neurons, self.warm_start = layers, neurons, warm_start

    def min_points(self, dimension: int) -> int:
        return 7

    def _fit(self, X: Array, y: Array) -> None:
        need_points(X, self.min_points(X.shape[1]))
        depth = self.layers or self._tuned(X, lambda: self._tune(*subsample(X, y, 1000)))
        self.layers_ = list(islice(grow(X, y, self.neurons), depth))

    def _tune(self, X: Array, y: Array) -> int:
        splits = tuning_folds(X, enough=60)
        networks = [_outputs(grow(X[a], y[a], self.neurons), X[b]) for a, b in splits]
        truth = np.concatenate([y[b] for _, b in splits])
        least, best = math.inf, 1
        for depth in range(1, MAX_LAYERS + 1):
            error = mean_square(truth - np.concatenate([next(each) for each in networks]))
            if error < 0.98 * least - 1e-14:
                least, best = error, depth
            elif depth > best + 1:
                break
        return best

    def _predict(self, X: Array) -> Array:
        return list(_outputs(iter(self.layers_), X))[-1]


def grow(X: Array, y: Array, neurons: int) -> Iterator[Layer]:
    # The first layer is plain least squares. Later signals may be all but equal, and need a ridge.
    below, ridge, reach = np.empty((0, len(X))), 1e-11, math.inf
    while True:
        signals = _signals(X, below)
        some, their = subsample(signals.T, y, SELECTION_ROWS)
        pairs = np.column_stack(np.triu_indices(len(signals), k=min(1, len(signals) - 1)))
        blocks = np.array_split(pairs, 1 + len(pairs) // 200)
        press = np.concatenate([_press(_terms(some.T, block), their, ridge) for block in blocks])
        pairs = pairs[np.argsort(press, kind="stable")[:neurons]]
        layer = Layer(pairs, _projector(_terms(signals, pairs), ridge) @ y[:, None], reach)
        below, ridge, reach = layer(X, below), 1e-6, 1.5 * np.abs(y).max()
        yield layer


def _outputs(layers: Iterator[Layer], X: Array) -> Iterator[Array]:
    """The best neuron of each layer in turn."""
    below = np.empty((0, len(X)))
    for layer in layers:
        below = layer(X, below)
        yield below[0]


def _signals(X: Array, below: Array) -> Array:
    return np.vstack([2 * X.T - 1, below])


def _terms(signals: Array, pairs: Array) -> Array:
    a, b = signals[pairs.T]
    return np.stack([np.ones_like(a), a, b, a * b, a * a, b * b], axis=1).mT


def _projector(A: Array, ridge: float) -> Array:
    """(AᵀA)⁻¹Aᵀ of each neuron."""
    return np.linalg.inv(A.mT @ A + ridge * A.shape[1] * np.eye(6)) @ A.mT


def _press(A: Array, y: Array, ridge: float) -> Array:
    projector = _projector(A, ridge)
    residuals = y - (A @ (projector @ y[:, None]))[..., 0]
    free = 1 - np.einsum("pnk,pkn->pn", A, projector)
    return np.sum((residuals / np.maximum(free, 1e-9)) ** 2, axis=1)

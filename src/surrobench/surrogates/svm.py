"""Support vector regression with the kernel exp(−‖a − b‖² / 2σ²), σ being `width`."""

import math
from typing import Any

import numpy as np
from sklearn.svm import SVR

from surrobench.core.types import Array, Positive
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.held_out import held_out
from surrobench.surrogates.rbf import best_kernel, expand
from surrobench.surrogates.scaled import LeaveOneOut, Scaled
from surrobench.surrogates.tuning import capped, descend, mean_square, subsample


class Svr(Scaled):
    """min ½‖w‖² + C Σ max(0, |e| − ε), ε in standard deviations of y. Tuned by cross-validation."""

    max_points = 10_000

    def __init__(
        self,
        C: Positive | None = None,
        epsilon: Positive | None = None,
        width: Positive | None = None,
        warm_start: bool = False,
    ) -> None:
        self.C, self.epsilon, self.width, self.warm_start = C, epsilon, width, warm_start

    def _fit(self, X: Array, y: Array) -> None:
        with capped():
            found = self._tuned(X, lambda: self._tune(*subsample(X, y, 500)))
            self.machine_ = _machine(*found, steps=300 * len(X)).fit(X, y)

    def _tune(self, X: Array, y: Array) -> tuple[float, ...]:
        splits = tuning_folds(X, enough=60)
        axes: list[Any] = [
            [self.width] if self.width else math.sqrt(X.shape[1]) * 2.0 ** np.arange(-6, 3),
            [self.C] if self.C else 10.0 ** np.arange(-1, 4),
            [self.epsilon] if self.epsilon else [0.003, 0.03, 0.2],
        ]

        def error(*settings: float) -> float:
            errors = held_out(_machine(*settings, steps=50 * len(X)), X, y, splits)[0]
            return mean_square(errors[np.concatenate([test for _, test in splits])])

        return descend(error, axes)

    def _predict(self, X: Array) -> Array:
        return self.machine_.predict(X)


def _machine(width: float, C: float, epsilon: float, *, steps: int) -> SVR:
    return SVR(gamma=0.5 / width**2, C=C, epsilon=epsilon, max_iter=steps)


class LsSvm(LeaveOneOut):
    """Least-squares SVM: [[0, 1ᵀ], [1, K + I/γ]] [b; a] = [0; y]. Tuned by leave-one-out."""

    max_points = 3000

    def __init__(
        self, gamma: Positive | None = None, width: Positive | None = None, warm_start: bool = False
    ) -> None:
        self.gamma, self.width, self.warm_start = gamma, width, warm_start

    def _fit(self, X: Array, y: Array) -> None:
        epsilon = math.sqrt(0.5) / self.width if self.width else None
        smoothing = 1 / self.gamma if self.gamma else None
        found = self._tuned(X, lambda: best_kernel(X, y, ["gaussian"], epsilon, smoothing))
        self.expansion_ = expand(X, y, *found, smoothing)
        self.left_out_ = self.expansion_.left_out

    def _predict(self, X: Array) -> Array:
        return self.expansion_(X)

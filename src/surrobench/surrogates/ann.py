"""A logistic network trained by Bayesian-regularised Levenberg-Marquardt (Foresee & Hagan 1997).

It minimises Σe² + αΣw². After each step the evidence sets α = γ Σe² / ((n − γ) Σw²), where
γ = Σ s / (s + α) over the eigenvalues s of JᵀJ counts the weights that the data determine. Both
the step and γ come from the smaller of JᵀJ and JJᵀ.
"""

from itertools import pairwise
from typing import Annotated

import numpy as np
from annotated_types import Interval, Len
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri
from scipy.special import expit

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array, Count
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.scaled import Scaled
from surrobench.surrogates.tuning import mean_square

Width = Annotated[int, Interval(ge=1, le=200)]
Hidden = Width | Annotated[tuple[Width, ...], Len(1, 2)]

MAX_JACOBIAN = 30_000_000  # entries
BURN_IN = 20  # the evidence at random weights would flatten the network to a constant


class BayesianNetwork(Scaled):
    """One or two layers of `hidden` logistic neurons, and a linear output.

    With `splits`, a network is trained on each of that many 80/20 splits and the best on its
    held-out fifth is kept. Under `warm_start` a refit takes a fifth of `steps` from the last one.
    """

    def __init__(
        self,
        hidden: Hidden = 25,
        steps: Count = 200,
        splits: Annotated[int, Interval(ge=0, le=5)] = 0,
        warm_start: bool = False,
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.steps = steps
        self.splits = splits
        self.warm_start = warm_start
        self.random_state = random_state

    def _fit(self, X: Array, y: Array) -> None:
        X = 2 * X - 1
        self.widths_ = (X.shape[1], *np.atleast_1d(self.hidden).tolist(), 1)
        count = sum((a + 1) * b for a, b in pairwise(self.widths_))
        if count * len(X) > MAX_JACOBIAN:
            raise Unsuitable(f"{count:,} weights take at most {MAX_JACOBIAN // count:,} points")
        rng = np.random.default_rng(self.random_state)

        def fresh(rows: Array | slice) -> tuple[Array, float]:
            start = rng.uniform(-1, 1, count)
            return train(start, self.widths_, X[rows], y[rows], 0.01, self.steps, BURN_IN)

        def best_of_splits() -> tuple[Array, float]:
            tried = [(fresh(a), b) for a, b in tuning_folds(X)[: self.splits]]
            errors = [y[b] - forward(w, self.widths_, X[b])[-1][:, 0] for (w, _), b in tried]
            return tried[int(np.argmin([mean_square(each) for each in errors]))][0]

        last = getattr(self, "settings_", None)
        found = self._tuned(X, best_of_splits if self.splits else lambda: fresh(slice(None)))
        if found is last:
            found = train(found[0], self.widths_, X, y, found[1], self.steps // 5 + 1, 4)
        self.settings_ = found

    def _predict(self, X: Array) -> Array:
        return forward(self.settings_[0], self.widths_, 2 * X - 1)[-1][:, 0]


def _layers(w: Array, widths: tuple[int, ...]) -> list[Array]:
    """Each layer's weights, (inputs + 1, outputs), the biases last."""
    layers, start = [], 0
    for a, b in pairwise(widths):
        layers.append(w[start : start + (a + 1) * b].reshape(a + 1, b))
        start += (a + 1) * b
    return layers


def forward(w: Array, widths: tuple[int, ...], X: Array) -> list[Array]:
    """The inputs, each hidden layer's activations, and the output."""
    *hidden, last = _layers(w, widths)
    signals = [X]
    for layer in hidden:
        signals.append(expit(signals[-1] @ layer[:-1] + layer[-1]))
    return [*signals, signals[-1] @ last[:-1] + last[-1]]


def jacobian(w: Array, widths: tuple[int, ...], signals: list[Array]) -> Array:
    """∂ŷ/∂w, (points, weights), by back-propagation."""
    delta, blocks = np.ones_like(signals[-1]), list[Array]()
    for layer, signal in zip(_layers(w, widths)[::-1], signals[-2::-1], strict=True):
        blocks = [np.einsum("ni,nj->nij", signal, delta).reshape(len(delta), -1), delta, *blocks]
        delta = (delta @ layer[:-1].T) * signal * (1 - signal)
    return np.hstack(blocks)


def train(
    w: Array, widths: tuple[int, ...], X: Array, y: Array, alpha: float, steps: int, burn_in: int
) -> tuple[Array, float]:
    """The weights and α after `steps`, or once the errors stop changing. α waits `burn_in`."""
    rows, damping = len(y), 0.005
    dual = rows < len(w)
    signals = forward(w, widths, X)
    e = signals[-1][:, 0] - y
    trace = []
    for step in range(steps):
        J = jacobian(w, widths, signals)
        G = J @ J.T if dual else J.T @ J
        if step >= burn_in and step % 2 == 0:  # α moves slowly, and costs half a step
            gamma = len(G) - alpha * np.square(dtrtri(_cholesky(G, alpha))[0]).sum()
            evidence = gamma * (e @ e) / (max(rows - gamma, 1e-3) * (w @ w))
            alpha = max(min(evidence, 3 * alpha), alpha / 2, 1e-13 * G.trace())
        cost = e @ e + alpha * (w @ w)
        while True:
            ridge = alpha + damping
            factor = _cholesky(G, ridge)
            decay = alpha / ridge * w
            if dual:
                trial = w - decay - dpotrs(factor, e - J @ decay)[0] @ J
            else:
                trial = w - dpotrs(factor, e @ J + alpha * w)[0]
            signals = forward(trial, widths, X)
            errors = signals[-1][:, 0] - y
            if errors @ errors + alpha * (trial @ trial) < cost:
                break
            damping *= 5
            if damping > 1e10:
                return w, alpha
        w, e, damping = trial, errors, max(damping / 3, 1e-12)
        trace.append(e @ e)
        if step > 2 * burn_in + 5 and np.ptp(trace[-10:]) < 0.002 * trace[-1] + 1e-10 * rows:
            break
    return w, alpha


def _cholesky(G: Array, ridge: float) -> Array:
    shifted = G.copy()
    shifted.flat[:: len(G) + 1] += max(ridge, 1e-14 * G.trace())
    return dpotrf(shifted.T, overwrite_a=True)[0]

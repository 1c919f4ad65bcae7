"""Adaptive neuro-fuzzy inference (Jang 1993): ŷ = Σ w_r (p_rᵀx + q_r) / Σ w_r.

A rule's strength w_r is a product of Gaussian memberships, one an input. Rules start at k-means
centres, since a grid would need L^d of them. Least squares for p and q, shrunk towards the one
plane that fits all points, alternates with sign-gradient (Rprop) steps on the memberships.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval
from scipy.special import softmax

from surrobench.core.types import Array, Count
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.rbf_network import k_means
from surrobench.surrogates.scaled import Scaled
from surrobench.surrogates.tuning import descend, mean_square, subsample

RULES = (1, 2, 4, 8, 16, 32)
MAX_COEFFICIENTS = 250


@dataclass(frozen=True)
class Rules:
    centres: Array  # (rules, inputs)
    log_widths: Array
    planes: Array  # (rules, inputs + 1)

    def __call__(self, X: Array) -> Array:
        strengths = _strengths(X, self.centres, self.log_widths)
        return np.einsum("nr,nr->n", strengths, _affine(X) @ self.planes.T)


class Anfis(Scaled):
    """Cross-validation chooses the number of `rules`. One rule is linear regression."""

    def __init__(
        self,
        rules: Annotated[int, Interval(ge=1, le=200)] | None = None,
        steps: Count = 25,
        warm_start: bool = False,
        random_state: int = 0,
    ) -> None:
        self.rules, self.steps = rules, steps
        self.warm_start, self.random_state = warm_start, random_state

    def _fit(self, X: Array, y: Array) -> None:
        count = self.rules or self._tuned(X, lambda: self._tune(*subsample(X, y, 1000)))
        self.rules_ = self._learn(X, y, count)

    def _tune(self, X: Array, y: Array) -> int:
        most = min(len(X), MAX_COEFFICIENTS) / (X.shape[1] + 1)
        splits = tuning_folds(X, enough=60)

        def error(count: int) -> float:
            errors = [y[b] - self._learn(X[a], y[a], count)(X[b]) for a, b in splits]
            return mean_square(np.concatenate(errors))

        return descend(error, [[count for count in RULES if count <= max(most, 2)]])[0]

    def _learn(self, X: Array, y: Array, count: int) -> Rules:
        return learn(X, y, k_means(X, count, self.random_state), self.steps if count > 1 else 1)

    def _predict(self, X: Array) -> Array:
        return self.rules_(X)


def learn(X: Array, y: Array, centres: Array, steps: int) -> Rules:
    A = _affine(X)
    plane = np.linalg.lstsq(A, y, rcond=1e-9)[0]
    rest = y - A @ plane
    premises = np.stack([centres, np.full(centres.shape, np.log(0.35))])
    step_sizes, last = np.full(premises.shape, 0.02), np.zeros(premises.shape)
    variance = mean_square(rest)
    for _ in range(steps):
        w = _strengths(X, *premises)
        F = np.einsum("nr,nj->nrj", w, A).reshape(len(X), -1)
        ridge = 0.1 * variance + 1e-7  # noisy data shrink more
        local = np.linalg.solve(F.T @ F + ridge * np.eye(F.shape[1]), rest @ F)
        rules = Rules(premises[0], premises[1], plane + local.reshape(len(centres), -1))
        fitted = F @ local
        variance = mean_square(fitted - rest)
        by_strength = (
            (fitted - rest)[:, None] * w * (A @ (rules.planes - plane).T - fitted[:, None])
        )
        offsets = X[:, None, :] - rules.centres
        signs = np.sign([np.einsum("nr,nrj->rj", by_strength, z) for z in (offsets, offsets**2)])
        step_sizes = np.minimum(step_sizes * np.where(signs * last < 0, 0.5, 1.2), 0.1)
        premises, last = premises - step_sizes * signs, signs
    return rules


def _affine(X: Array) -> Array:
    return np.column_stack([np.ones(len(X)), 2 * X - 1])


def _strengths(X: Array, centres: Array, log_widths: Array) -> Array:
    """Normalised, (points, rules)."""
    z = (X[:, None, :] - centres) * np.exp(-log_widths)
    exponents = np.einsum("nrj,nrj->nr", z, z) / 2
    return softmax(-np.minimum(exponents - exponents.min(axis=1, keepdims=True), 100), axis=1)

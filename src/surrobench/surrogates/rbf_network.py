"""Radial basis function networks: m Gaussians of width σ at k-means centres.

The weights are w = (GᵀG + λG₀)⁻¹Gᵀy, with G the kernel between points and centres and G₀ that
among the centres. In the features G G₀^(−1/2) this is ridge regression, so one eigendecomposition
gives the leave-one-out errors for every λ.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from surrobench.core.types import Array, Count, Generator, NonNegative, Positive
from surrobench.surrogates.rbf import KERNELS
from surrobench.surrogates.scaled import LeaveOneOut
from surrobench.surrogates.tuning import capped, descend, mean_square, subsample

SHARES = (0.1, 0.2, 0.4, 0.7)  # centres for each point
WIDTHS = 2.0 ** np.arange(-5, 2.1, 0.5)  # times √dimension
RIDGES = 10.0 ** np.arange(-10, 2.1)
MAX_CENTRES = 500
TUNING_ROWS = 400


@dataclass(frozen=True)
class Network:
    centres: Array
    width: float
    weights: Array
    left_out: Array


def k_means(X: Array, count: int, seed: int) -> Array:
    if count >= len(X):
        return X
    with capped():
        return KMeans(count, n_init=1, max_iter=10, random_state=seed).fit(X).cluster_centers_


def _kernel(X: Array, centres: Array, width: float) -> Array:
    return KERNELS["gaussian"](cdist(X, centres, "sqeuclidean") / (2 * width**2))


def solve(X: Array, y: Array, centres: Array, width: float, ridge: float | None) -> Network:
    """The network for the given λ, or else for the one that leave-one-out prefers."""
    values, vectors = np.linalg.eigh(_kernel(centres, centres, width))
    resolved = values > 1e-13 * values[-1]
    whiten = vectors[:, resolved] / np.sqrt(values[resolved])
    F = _kernel(X, centres, width) @ whiten
    values, vectors = np.linalg.eigh(F.T @ F)
    F = F @ vectors
    ridges = RIDGES if ridge is None else np.array([ridge])
    inverse = 1 / (values[:, None] + np.maximum(ridges, 1e-14 * values[-1]))
    weights = inverse * (y @ F)[:, None]
    free = 1 - F**2 @ inverse
    errors = (y[:, None] - F @ weights) / np.where(free > 1e-9, free, np.nan)
    best = int(np.argmin([mean_square(each) for each in errors.T]))
    return Network(centres, width, whiten @ (vectors @ weights[:, best]), errors[:, best])


class RbfNetwork(LeaveOneOut):
    """Leave-one-out chooses `centres` (m), `width` (σ) and `ridge` (λ), unless they are given."""

    max_points = 20_000

    def __init__(
        self,
        centres: Count | None = None,
        width: Positive | None = None,
        ridge: NonNegative | None = None,
        warm_start: bool = False,
        random_state: int = 0,
    ) -> None:
        self.centres, self.width, self.ridge = centres, width, ridge
        self.warm_start, self.random_state = warm_start, random_state

    def _fit(self, X: Array, y: Array) -> None:
        share, width, ridge = self._tuned(X, lambda: self._tune(*subsample(X, y, TUNING_ROWS)))
        self.network_ = solve(X, y, self._centres(X, share), width, ridge)
        self.left_out_ = self.network_.left_out

    def _centres(self, X: Array, share: float) -> Array:
        count = self.centres or min(math.ceil(share * len(X)), MAX_CENTRES)
        return k_means(X, count, self.random_state)

    def _tune(self, X: Array, y: Array) -> tuple[float, ...]:
        centres = cache(lambda share: self._centres(X, share))

        def error(share: float, width: float, ridge: float | None) -> float:
            return mean_square(solve(X, y, centres(share), width, ridge).left_out)

        widths = [self.width] if self.width else list(math.sqrt(X.shape[1]) * WIDTHS)
        return self._search(error, [1.0] if self.centres else list(SHARES), widths)

    def _search(
        self, error: Callable[..., float], shares: list[float], widths: list[float]
    ) -> tuple[float, ...]:
        return descend(error, [shares, widths, [self.ridge]])

    def _predict(self, X: Array) -> Array:
        return _kernel(X, self.network_.centres, self.network_.width) @ self.network_.weights


class GaRbf(RbfNetwork):
    """The same network, with (m, log σ, log λ) found by a genetic algorithm (Tang & Liu 2021)."""

    def _search(
        self, error: Callable[..., float], shares: list[float], widths: list[float]
    ) -> tuple[float, ...]:
        axes = [shares, widths, list(RIDGES) if self.ridge is None else [self.ridge]]
        return evolve(cache(error), axes, np.random.default_rng(self.random_state))


def evolve(
    error: Callable[..., float], axes: list[list[float]], rng: Generator, population: int = 10
) -> tuple[float, ...]:
    """The best of a grid after six elitist generations: tournaments, uniform crossover, creep."""
    top = np.array([len(axis) - 1 for axis in axes])

    def decoded(genes: Array) -> tuple[float, ...]:
        return tuple(axis[i] for axis, i in zip(axes, genes, strict=True))

    def fittest(genes: Array) -> Array:
        ranked = sorted(np.unique(genes, axis=0), key=lambda each: error(*decoded(each)))
        return np.array(ranked[:population])

    genes = fittest(rng.integers(top + 1, size=(population, len(axes))))
    for _ in range(5):
        mothers, fathers = genes[rng.integers(len(genes), size=(2, 2, population)).min(axis=0)]
        children = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
        creep = np.rint(rng.normal(0, 0.3 + top / 10, children.shape)).astype(int)
        genes = fittest(np.vstack([genes, np.clip(children + creep, 0, top)]))
    return decoded(genes[0])

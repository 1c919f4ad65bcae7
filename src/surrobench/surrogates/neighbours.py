"""Weighted means of nearby outputs: nearest neighbours, and the general regression network."""

import math
from functools import cache, partial
from itertools import product
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Interval
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array, Count, Positive
from surrobench.surrogates.scaled import BLOCK, LeaveOneOut, Scaled, need_points
from surrobench.surrogates.tuning import descend, mean_square, subsample

MAX_NEIGHBOURS = 40
WIDTHS = 2.0 ** np.arange(-9, 1.1, 0.5)  # times √dimension
ANGLES = (0, -20, 20, -45, 45, -70, 70)


class Knn(LeaveOneOut):
    """The mean of the `k` nearest, plain or by inverse distance. Tuned by leave-one-out.

    A given `k` means the plain mean unless `weights` says otherwise.
    """

    def __init__(
        self, k: Count | None = None, weights: Literal["uniform", "distance"] | None = None
    ) -> None:
        self.k, self.weights = k, weights

    def min_points(self, dimension: int) -> int:
        return (self.k or 1) + 1

    def _fit(self, X: Array, y: Array) -> None:
        need_points(X, self.min_points(X.shape[1]))
        most = self.k or min(MAX_NEIGHBOURS, len(X) - 1)
        self.tree_, self.y_ = KDTree(X, leafsize=32), y
        distances, nearest = self.tree_.query(X, range(2, most + 2))  # the first is itself
        shares = {kind: _shares(distances, kind) for kind in ("uniform", "distance")}
        errors = {
            name: y - (np.cumsum(w * y[nearest], axis=1) / np.cumsum(w, axis=1)).T
            for name, w in shares.items()
        }
        kinds = [self.weights or "uniform"] if self.weights or self.k else list(shares)
        kind, k = min(
            product(kinds, range(self.k or 1, most + 1)),
            key=lambda each: mean_square(errors[each[0]][each[1] - 1]),
        )
        self.k_, self.weights_ = k, kind
        self.left_out_ = errors[kind][k - 1]

    def _predict(self, X: Array) -> Array:
        distances, nearest = self.tree_.query(X, range(1, self.k_ + 1))
        w = _shares(distances, self.weights_)
        return (w * self.y_[nearest]).sum(axis=1) / w.sum(axis=1)


def _shares(distances: Array, kind: str) -> Array:
    return 1 / (distances + 1e-300) if kind == "distance" else np.ones_like(distances)


class Grnn(LeaveOneOut):
    """Σ y k / Σ k, with k = exp(−r² / 2σ²) (Specht 1991). Leave-one-out chooses σ, the `width`."""

    max_points = 20_000

    def __init__(self, width: Positive | None = None) -> None:
        self.width = width

    def _fit(self, X: Array, y: Array) -> None:
        rows = np.arange(len(X))
        some, _ = subsample(rows, rows, 300)
        squares = _to_the_others(X, some)
        self.X_, self.y_ = X, y
        self.width_ = min(
            _widths(self.width, X),
            key=lambda width: mean_square(y[some] - kernel_mean(squares, y, width)),
        )
        blocks = np.array_split(rows, 1 + len(X) // BLOCK)
        left_out = [kernel_mean(_to_the_others(X, block), y, self.width_) for block in blocks]
        self.left_out_ = y - np.concatenate(left_out)

    def _predict(self, X: Array) -> Array:
        return kernel_mean(cdist(X, self.X_, "sqeuclidean"), self.y_, self.width_)


class RotatedGrnn(Scaled):
    """A GRNN in the plane of one `input` and the output, turned by `angle` degrees.

    With u = x cos θ + y sin θ and v = y cos θ − x sin θ, it learns v(u, other inputs), so a steep
    line of a compressor map is flat to it. A prediction finds the u at which that curve passes
    over x. Leave-one-out chooses the angle and the width; at angle 0 it is the plain GRNN.
    """

    max_points = 2000

    def __init__(
        self,
        input: Annotated[int, Ge(0)] = 0,
        angle: Annotated[float, Interval(gt=-90, lt=90)] | None = None,
        width: Positive | None = None,
        warm_start: bool = False,
    ) -> None:
        self.input, self.angle, self.width, self.warm_start = input, angle, width, warm_start

    def _fit(self, X: Array, y: Array) -> None:
        if self.input >= self.n_features_in_:
            raise Unsuitable(f"input = {self.input} is not among 0 to {self.n_features_in_ - 1}")
        self.X_, self.range_ = X, np.ptp(y) or 1
        self.y_ = y / self.range_
        self.turned_ = np.flatnonzero(self.varying_) == self.input  # none, if it is constant
        self.angle_, self.width_ = self._tuned(X, self._tune)

    def _tune(self) -> tuple[float, ...]:
        rows = np.arange(len(self.X_))
        some, _ = subsample(rows, rows, 150)
        squares = _to_the_others(self.X_[:, ~self.turned_], some)

        @cache
        def error(angle: float, width: float) -> float:
            predicted = self._along(self.X_[some], squares, angle, width, halvings=12)
            return mean_square(self.y_[some] - predicted)

        angles = list(ANGLES) if self.angle is None else [self.angle]
        widths = _widths(self.width, self.X_)
        start = int(np.argmin([error(0, width) for width in widths]))
        found = [(each, *descend(partial(error, each), [widths], [start])) for each in angles]
        return min(found, key=lambda each: error(*each))

    def _predict(self, X: Array) -> Array:
        squares = cdist(X[:, ~self.turned_], self.X_[:, ~self.turned_], "sqeuclidean")
        return self.range_ * self._along(X, squares, self.angle_, self.width_, halvings=24)

    def _along(self, X: Array, squares: Array, angle: float, width: float, halvings: int) -> Array:
        """y on the curve over each x; `squares` are the distances in the other inputs."""
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        known, x = self.X_ @ self.turned_, X @ self.turned_
        U, V = cos * known + sin * self.y_, cos * self.y_ - sin * known
        # Over x, u = (x + v sin θ) / cos θ; and a mean of V lies within V, which brackets v.
        v, step = np.full(len(X), (V.min() + V.max()) / 2), np.ptp(V) / 4
        for _ in range(halvings if angle else 1):
            u = (x + sin * v) / cos
            curve = kernel_mean(squares + (u[:, None] - U) ** 2, V, width)
            v, step = v + step * np.sign(curve - v), step / 2
        return (sin * x + (v if angle else curve)) / cos


def kernel_mean(squares: Array, y: Array, width: float) -> Array:
    """The Gaussian-weighted mean of y for each row of squared distances."""
    k = squares - squares.min(axis=1, keepdims=True)  # far from all points, k must not be all 0
    k *= -0.5 / width**2
    np.exp(np.maximum(k, -100, out=k), out=k)
    return k @ y / k.sum(axis=1)


def _to_the_others(X: Array, rows: Array) -> Array:
    """Squared distances from `rows` to all rows, infinite to themselves."""
    squares = cdist(X[rows], X, "sqeuclidean")
    squares[np.arange(len(rows)), rows] = np.inf
    return squares


def _widths(given: float | None, X: Array) -> list[float]:
    return [given] if given else list(math.sqrt(X.shape[1]) * WIDTHS)

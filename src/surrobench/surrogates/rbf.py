"""Radial basis functions: ŷ = Σ a_i φ(ε‖x − x_i‖) + a constant or a plane.

The weights solve [[K + λI, P], [Pᵀ, 0]] [a; b] = [y; 0]. With N a basis of the null space of Pᵀ
and NᵀKN = V Λ Vᵀ, the first block of the inverse is NV (Λ + λ)⁻¹ (NV)ᵀ. So one eigendecomposition
gives the weights and the leave-one-out errors a_i / (M⁻¹)_ii for every smoothing λ.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from scipy.linalg import eigh, solve_triangular
from scipy.spatial.distance import cdist

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array, NonNegative, Positive
from surrobench.surrogates.polynomial import monomials, plane_terms
from surrobench.surrogates.scaled import LeaveOneOut
from surrobench.surrogates.tuning import descend, mean_square, subsample

# Of s = (εr)², signed so that NᵀKN is positive definite.
KERNELS: dict[str, Callable[[Array], Array]] = {
    "cubic": lambda s: s * np.sqrt(s),
    "thin-plate": lambda s: s * np.log(s + 1e-300) / 2,
    "multiquadric": lambda s: -np.sqrt(1 + s),
    "inverse-multiquadric": lambda s: 1 / np.sqrt(1 + s),
    "gaussian": lambda s: np.exp(-np.minimum(s, 100)),  # denormal numbers are slow
}
SPLINES = ("cubic", "thin-plate")  # they have no width, and need a plane
EPSILONS = 2.0 ** np.arange(-3, 6.1, 0.75)  # times 1/√dimension
SMOOTHINGS = 10.0 ** np.arange(-13, 1.1, 0.5)  # times the largest eigenvalue
TUNING_ROWS = 300


@dataclass(frozen=True)
class Expansion:
    """A fitted sum of radial functions and a polynomial."""

    kernel: str
    epsilon: float
    smoothing: float
    centres: Array
    weights: Array
    terms: Array
    coefficients: Array
    left_out: Array

    def __call__(self, X: Array) -> Array:
        K = KERNELS[self.kernel](self.epsilon**2 * cdist(X, self.centres, "sqeuclidean"))
        return K @ self.weights + monomials(X, self.terms) @ self.coefficients


def expand(X: Array, y: Array, kernel: str, epsilon: float, smoothing: float | None) -> Expansion:
    """Fit with the given smoothing, or else the one that leave-one-out prefers."""
    K = KERNELS[kernel](epsilon**2 * cdist(X, X, "sqeuclidean"))
    terms = plane_terms(X) if kernel in SPLINES else np.zeros((1, 1), dtype=int)
    if len(terms) == len(X):  # the plane would leave nothing to the radial part
        raise Unsuitable(f"too few points: a {kernel} spline needs {X.shape[1] + 2}, not {len(X)}")
    Q, R = np.linalg.qr(monomials(X, terms))
    # Project P out of K, and give its directions a negative eigenvalue that sorts first.
    KQ = K @ Q
    B = KQ - Q @ (Q.T @ KQ - 2 * np.linalg.norm(K) * np.eye(len(terms))) / 2
    values, W = eigh(K - B @ Q.T - Q @ B.T, overwrite_a=True, check_finite=False, driver="evd")
    values, W = values[len(terms) :], W[:, len(terms) :]
    top = np.abs(values).max()
    ridges = top * SMOOTHINGS if smoothing is None else np.array([max(smoothing, 1e-15 * top)])
    inverse = 1 / (values[:, None] + ridges)
    weights, diagonal = W @ (inverse * (y @ W)[:, None]), W**2 @ inverse
    essential = np.einsum("ij,ij->i", Q, Q) > 1 - 1e-10  # the plane rests on this point alone
    errors = weights / np.where(essential[:, None], np.nan, diagonal)
    best = int(np.argmin(np.nansum(errors**2, axis=0)))
    a = weights[:, best]
    b = solve_triangular(R, (y - K @ a) @ Q)
    return Expansion(kernel, epsilon, ridges[best], X, a, terms, b, errors[:, best])


def best_kernel(
    X: Array, y: Array, kernels: Sequence[str], epsilon: float | None, smoothing: float | None
) -> tuple[str, float]:
    """The kernel and ε with the least leave-one-out error."""
    X, y = subsample(X, y, TUNING_ROWS)
    widths = [epsilon] if epsilon else list(EPSILONS / math.sqrt(X.shape[1]))

    @cache
    def error(kernel: str, epsilon: float) -> float:
        return mean_square(np.nan_to_num(expand(X, y, kernel, epsilon, smoothing).left_out, nan=1))

    def best_width(kernel: str) -> float:
        if kernel in SPLINES:
            return 1.0
        start = min(widths[1::4] or widths, key=lambda each: error(kernel, each))  # several dips
        return descend(lambda each: error(kernel, each), [widths], [widths.index(start)])[0]

    found = [(kernel, best_width(kernel)) for kernel in kernels]
    return found[0] if len(found) == 1 else min(found, key=lambda each: error(*each))


class Rbf(LeaveOneOut):
    """Radial basis functions. Leave-one-out chooses whatever is not given.

    `epsilon` is an inverse width in the unit cube; `smoothing = 0` interpolates.
    """

    max_points = 3000

    def __init__(
        self,
        kernel: Literal["cubic", "thin-plate", "multiquadric", "inverse-multiquadric", "gaussian"]
        | None = None,
        epsilon: Positive | None = None,
        smoothing: NonNegative | None = None,
        warm_start: bool = False,
    ) -> None:
        self.kernel = kernel
        self.epsilon = epsilon
        self.smoothing = smoothing
        self.warm_start = warm_start

    def min_points(self, dimension: int) -> int:
        return dimension + 2 if self.kernel in SPLINES else 2

    def _fit(self, X: Array, y: Array) -> None:
        splines = SPLINES if min(len(X), TUNING_ROWS) > X.shape[1] + 1 else ()
        kernels = [self.kernel] if self.kernel else [*splines, "multiquadric", "gaussian"]
        found = self._tuned(X, lambda: best_kernel(X, y, kernels, self.epsilon, self.smoothing))
        self.expansion_ = expand(X, y, *found, self.smoothing)
        self.left_out_ = self.expansion_.left_out

    def _predict(self, X: Array) -> Array:
        return self.expansion_(X)

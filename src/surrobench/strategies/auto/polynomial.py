"""An output that is exactly linear or quadratic, as masses, costs and clearances often are."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lstsq

from surrobench.core.types import Array

EXACT = 1e-10  # the largest residual, as a share of the output's range
MAX_TERMS = 250


@dataclass(frozen=True, eq=False)
class Polynomial:
    """It has the methods of a Gaussian process, and next to no deviation."""

    inputs: int
    form: str  # "linear", "squares" for a quadratic with no cross terms, or "full"
    coefficients: Array
    low: float  # of the output
    span: float
    std: float = EXACT  # as a share of the span

    def warp(self, y: Array) -> Array:
        return (y - self.low) / self.span

    def unwarp(self, w: Array) -> Array:
        return self.low + self.span * w

    def warped(self, inputs: Array) -> tuple[Array, Array]:
        """Further columns of `inputs` are operating conditions, which were held for the fit."""
        mean = _terms(inputs[:, : self.inputs], self.form) @ self.coefficients
        return mean, np.full(len(inputs), self.std)

    def predict(self, inputs: Array) -> Array:
        return self.unwarp(self.warped(inputs)[0])

    def predict_with_std(self, inputs: Array, noise: bool = True) -> tuple[Array, Array]:
        return self.predict(inputs), np.full(len(inputs), self.std * self.span)

    def expecting(self, inputs: Array) -> "Polynomial":
        return self


def exact_polynomial(inputs: Array, y: Array) -> Polynomial | None:
    """The simplest polynomial that the points determine, and that passes through them all.

    There must be more distinct points than coefficients, or any values would be matched.
    """
    low, span, d = y.min(), np.ptp(y), inputs.shape[1]
    sizes = {"linear": d + 1, "squares": 2 * d + 1, "full": (d + 1) * (d + 2) // 2}
    for form, size in sizes.items():
        if not span or size >= len(y) or size > MAX_TERMS:
            break
        terms, u = _terms(inputs, form), (y - low) / span
        coefficients, _, rank, _ = lstsq(terms, u, 1e-7, lapack_driver="gelsy", check_finite=False)
        exact = rank == size and np.abs(terms @ coefficients - u).max() < EXACT
        if exact and len(np.unique(inputs.round(3), axis=0)) > size:
            return Polynomial(d, form, coefficients, low, span)
    return None


def _terms(inputs: Array, form: str) -> Array:
    c = inputs - 0.5
    columns = [np.ones((len(c), 1)), c]
    if form == "squares":
        columns.append(c * c)
    elif form == "full":
        columns += [c[:, j:] * c[:, j, None] for j in range(c.shape[1])]
    return np.concatenate(columns, axis=1)

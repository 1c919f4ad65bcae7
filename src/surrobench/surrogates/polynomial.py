"""Polynomial response surfaces: ŷ = Σ b_k m_k(x) over all monomials up to a degree."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Annotated

import numpy as np
from annotated_types import Interval
from scipy.linalg.lapack import dtrtri

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array
from surrobench.surrogates.least_squares import independent, least_squares
from surrobench.surrogates.scaled import LeaveOneOut, WithVariance
from surrobench.surrogates.tuning import mean_square

MAX_DEGREE = 10
MAX_TERMS = 2500
MAX_TUNED_TERMS = 600
ROUND_OFF = 1e-24  # a mean square of the scaled output
DESIGN_LEVELS = 5  # no classical design gives a factor more


class Polynomial(LeaveOneOut, WithVariance):
    """Least squares on all monomials up to `degree`; by default, the best by leave-one-out.

    The variance at a point with the monomials a is s² (1 + aᵀ(AᵀA)⁻¹a), s² being the residual sum
    of squares over the rows to spare, or the variance of y if there is none to spare.

    Points that cannot determine it are `Unsuitable`. What the inputs themselves make redundant is
    dropped first: see `determined_terms`.
    """

    variance_is_misfit = True

    def __init__(self, degree: Annotated[int, Interval(ge=1, le=MAX_DEGREE)] | None = None) -> None:
        self.degree = degree

    def min_points(self, dimension: int) -> int:
        return math.comb(dimension + (self.degree or 1), dimension)

    def _fit(self, X: Array, y: Array) -> None:
        best = _surface(X, y, self.repeats_, self.degree or 1)
        for degree in () if self.degree else range(2, MAX_DEGREE + 1):
            # An even or odd function gains only from every second degree.
            converged = degree > best.degree + 2 or best.error < ROUND_OFF
            if converged or math.comb(X.shape[1] + degree, degree) > MAX_TUNED_TERMS:
                break
            try:
                surface = _surface(X, y, self.repeats_, degree)
            except Unsuitable:
                break
            if surface.error < 0.98 * best.error:
                best = surface
        self.surface_, self.left_out_ = best, best.left_out
        self.inverse_ = dtrtri(best.triangle)[0]
        squares = self.repeats_ @ (y - self._predict(X)) ** 2 + self._pure_error()
        spare = self.repeats_.sum() - len(best.terms)
        self.misfit_ = max(squares / spare, ROUND_OFF) if spare else 1.0

    def _moments(self, X: Array) -> tuple[Array, Array]:
        A = monomials(X, self.surface_.terms)
        leverage = np.square(A @ self.inverse_).sum(axis=1)
        return A @ self.surface_.coefficients, self.misfit_ * (1 + leverage)

    def _predict(self, X: Array) -> Array:
        return monomials(X, self.surface_.terms) @ self.surface_.coefficients


class Linear(Polynomial):
    """A plane, by least squares."""

    degree = 1

    def __init__(self) -> None:
        pass


class Quadratic(Polynomial):
    """A full quadratic, by least squares."""

    degree = 2

    def __init__(self) -> None:
        pass


@dataclass(frozen=True)
class Surface:
    degree: int
    terms: Array
    coefficients: Array
    triangle: Array  # R, with RᵀR = AᵀA
    left_out: Array
    error: float


def _surface(X: Array, y: Array, weights: Array, degree: int) -> Surface:
    terms = determined_terms(X, degree)
    coefficients, left_out, triangle = least_squares(monomials(X, terms), y, weights)
    return Surface(degree, terms, coefficients, triangle, left_out, mean_square(left_out))


def monomials(X: Array, terms: Array) -> Array:
    """The model matrix, on [−1, 1]. A row of `terms` lists factors: 0 for 1, j for input j."""
    factors = np.ones((len(X), X.shape[1] + 1))
    factors[:, 1:] = 2 * X - 1
    A = factors[:, terms[:, 0]]
    for column in terms.T[1:]:
        A *= factors[:, column]
    return A


def plane_terms(X: Array) -> Array:
    """The constant, and each input that is not a linear function of those before it."""
    return independent(monomials(X, np.arange(X.shape[1] + 1)[:, None]))[:, None]


def determined_terms(X: Array, degree: int) -> Array:
    """The terms to fit, lowest degree first, or `Unsuitable` if the design is at fault.

    Dropped as the inputs' own doing: collinear inputs; powers of a two-valued input, unless all
    inputs are two-valued; and redundant terms of inputs with few values (a choice, a gridded
    table), unless every input has so few that the points are a classical design.
    """
    rows, dimension = X.shape
    inputs = plane_terms(X)[:, 0] if rows > dimension else np.arange(dimension + 1)
    levels = np.array([rows] + [len(np.unique(column)) for column in X.round(10).T])
    if (count := math.comb(len(inputs) - 1 + degree, degree)) > MAX_TERMS:
        raise Unsuitable(f"degree {degree} has {count:,} terms here; the limit is {MAX_TERMS:,}")
    terms = np.array(list(combinations_with_replacement(inputs, degree)))
    if levels[1:].max() > 2:
        squared = (terms[:, 1:] == terms[:, :-1]) & (levels[terms[:, 1:]] == 2)
        terms = terms[~squared.any(axis=1)]
    if rows < len(terms):
        raise Unsuitable(
            f"too few points: degree {degree} in {dimension} inputs needs {len(terms)} distinct "
            f"points, and has {rows}"
        )
    kept = independent(monomials(X, terms))
    stepped = (3 * levels[np.delete(terms, kept, axis=0)] <= rows).any(axis=1)
    if len(kept) < len(terms) and not (stepped.all() and levels[1:].max() > DESIGN_LEVELS):
        raise Unsuitable(
            f"these {rows} points determine only {len(kept)} of the {len(terms)} coefficients of "
            f"degree {degree}: use a design with more levels, or a lower degree"
        )
    return terms[kept]

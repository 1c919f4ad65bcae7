"""Sparse proper generalised decomposition: ŷ = Σ_r Π_j Σ_q a_rjq P_q(x_j), P being Legendre's.

After Ibáñez et al. 2018. It grows from one product of straight lines, by adding a product or
raising the degree, whichever cross-validation prefers, until neither helps. After each move,
alternating ridge least squares refits one input's factors at a time, in all products together.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.polynomial.legendre import legvander

from surrobench.core.types import Array
from surrobench.surrogates.folds import tuning_folds
from surrobench.surrogates.scaled import Scaled
from surrobench.surrogates.tuning import mean_square, subsample

Limit = Annotated[int, Interval(ge=1, le=20)]
Shape = tuple[int, int]  # products, and coefficients of a factor

SWEEPS, MAX_SWEEPS = 4, 500
LIFT = 3.0  # moved from the offset into the first factor: one about 0 would hide all other inputs
PATIENCE = 2  # moves without a gain


@dataclass(frozen=True)
class Model:
    offset: float  # the output was centred, which a product alone cannot undo
    factors: Array  # (inputs, products, coefficients)

    def __call__(self, P: Array) -> Array:
        values = P[..., : self.factors.shape[2]] @ self.factors.mT
        return self.offset + values.prod(axis=0).sum(axis=1)


EMPTY = Model(0.0, np.empty((1, 0, 0)))


class Spgd(Scaled):
    """At most `terms` products of polynomials of at most `degree`."""

    def __init__(self, terms: Limit = 10, degree: Limit = 10, warm_start: bool = False) -> None:
        self.terms, self.degree, self.warm_start = terms, degree, warm_start

    def _fit(self, X: Array, y: Array) -> None:
        P, model = _legendre(X, self.degree), EMPTY
        for shape in self._tuned(X, lambda: self._tune(*subsample(X, y, 600))):
            model = refit(model, shape, P, y)
        self.model_ = model

    def _tune(self, X: Array, y: Array) -> list[Shape]:
        """The shapes on the way to the one with the least cross-validated error."""
        P, splits = _legendre(X, self.degree), tuning_folds(X, enough=60)[:3]
        models = [EMPTY] * len(splits)

        def tried(shape: Shape) -> tuple[float, Shape, list[Model]]:
            pairs = list(zip(models, splits, strict=True))
            grown = [refit(m, shape, P[:, a], y[a]) for m, (a, _) in pairs]
            errors = [y[b] - m(P[:, b]) for m, (_, b) in zip(grown, splits, strict=True)]
            return mean_square(np.concatenate(errors)), shape, grown

        path, moves = list[Shape](), [(1, 2)]
        least, length = math.inf, 1
        while moves and len(path) <= length + PATIENCE and least > 1e-14:
            error, (terms, size), models = min(map(tried, moves), key=lambda each: each[0])
            path.append((terms, size))
            if error < 0.97 * least:
                least, length = error, len(path)
            # An even or odd factor gains only from every second degree.
            moves = [(terms + 1, size), (terms, size + 1), (terms, size + 2)]
            moves = [(r, q) for r, q in moves if r <= self.terms and q <= self.degree + 1]
        return path[:length]

    def _predict(self, X: Array) -> Array:
        return self.model_(_legendre(X, self.model_.factors.shape[2] - 1))


def refit(model: Model, shape: Shape, P: Array, y: Array) -> Model:
    """`model` grown to `shape`, a new product starting at 1, and fitted by alternation.

    The ridge grows with the degree, and with the noise as the residuals show it.
    """
    terms, size = shape
    factors, P = np.zeros((len(P), terms, size)), P[..., :size]
    factors[..., 0] = 1
    factors[:, : model.factors.shape[1], : model.factors.shape[2]] = model.factors
    penalty = np.diag(np.r_[0, np.tile(1 + np.arange(size) ** 2.0, terms)])
    values = P @ factors.mT  # (inputs, points, products)
    F = np.ones((len(y), 1 + terms * size))
    ridge, ample = math.inf, len(y) > 3 * factors.size
    for sweep in range(MAX_SWEEPS if ample else SWEEPS):  # with few points, converging overfits
        before, ridge = ridge, 0.3 * np.var(y - values.prod(axis=0).sum(axis=1)) + 1e-13 * len(y)
        if sweep >= SWEEPS and ridge > 0.99 * before:
            break
        later = np.cumprod(values[::-1], axis=0)[::-1]
        earlier = np.ones_like(values[0])
        for j in range(len(P)):
            others = earlier * later[j + 1] if j + 1 < len(P) else earlier
            norms = np.sqrt(np.einsum("nr,nr->r", others, others) / len(y)) + 1e-100
            F[:, 1:] = np.einsum("nr,nq->nrq", others / norms, P[j]).reshape(len(y), -1)
            found = np.linalg.solve(F.T @ F + ridge * penalty, y @ F)
            if model is EMPTY and sweep == j == 0:
                found[:2] += (-LIFT, LIFT)
            factors[j] = found[1:].reshape(terms, size) / norms[:, None]
            values[j] = P[j] @ factors[j].T
            earlier = earlier * values[j]
    return Model(found[0], factors)


def _legendre(X: Array, degree: int) -> Array:
    """(inputs, points, degree + 1), each polynomial of unit mean square."""
    return legvander(2 * X.T - 1, degree) * np.sqrt(2 * np.arange(degree + 1) + 1)

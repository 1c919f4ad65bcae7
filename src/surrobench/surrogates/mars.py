"""Multivariate adaptive regression splines (Friedman 1991).

The forward pass adds the pair of terms B·max(0, ±(x_j − t)) that most lowers the squared error,
over every term B so far, input j and data value t. The backward pass drops terms by
GCV = MSE / (1 − (M + 3(M − 1)/2) / n)², for M terms.

Given B, the pair spans u = B·x_j and c = B·max(0, x_j − t). The products c·c, c·u and c·r of every
candidate, less their parts in the span of the model, are kept as arrays (parents, inputs, knots).
A new term updates them with one running sum, so the pass costs M²·d·n.
"""

import math
from typing import Any, Literal

import numpy as np

from surrobench.core.types import Array, Count
from surrobench.surrogates.scaled import Scaled
from surrobench.surrogates.tuning import subsample

Term = tuple[tuple[int, float, int], ...]  # a product of hinges (input, knot, sign)

SEARCH_CELLS = 12_000  # rows × inputs from which the terms are chosen
END_SPAN = 6  # points on each side of a knot, lest a steep hinge chase one; thrice for a product


class Mars(Scaled):
    """Up to `terms` products of at most `degree` hinges. By default GCV chooses 1 or 3."""

    def __init__(self, degree: Literal[1, 2, 3, 4] | None = None, terms: Count = 61) -> None:
        self.degree, self.terms = degree, terms

    def _fit(self, X: Array, y: Array) -> None:
        some, their = subsample(X, y, max(SEARCH_CELLS // X.shape[1], 300))
        most = min(self.terms, max(len(some) // 2, 3))
        degrees = [self.degree] if self.degree else [1, 3][: X.shape[1]]
        found = [prune(grow(some, their, each, most), some, their) for each in degrees]
        self.terms_ = min(found, key=lambda each: each[0])[1]
        self.coefficients_ = np.linalg.lstsq(basis(self.terms_, X), y)[0]

    def _predict(self, X: Array) -> Array:
        return basis(self.terms_, X) @ self.coefficients_


def basis(terms: list[Term], X: Array) -> Array:
    B = np.ones((len(terms), len(X)))
    for row, term in zip(B, terms, strict=True):
        for j, knot, sign in term:
            row *= np.maximum(sign * (X[:, j] - knot), 0)
    return B.T


def grow(X: Array, y: Array, degree: int, most: int) -> list[Term]:
    """The forward pass: linearly independent terms, the constant first."""
    rows, dimension = X.shape
    order = np.argsort(X.T, axis=1)
    knots = np.take_along_axis(X.T, order, axis=1)
    x = knots - knots[:, :1]
    last_of_ties = np.diff(knots, append=knots[:, -1:]) > 0

    def hinged(v: Array) -> Array:
        """Σ_i v_i max(0, x_i − t) at every knot, for v in each input's own order."""
        return _from_the_end(v * x) - x * _from_the_end(v)

    terms, parents, Q, r = list[Term](), list[Term](), np.empty((0, rows)), y
    P, cc, cu, cr, floor = np.empty((5, 0, dimension, rows))
    waiting: list[Term] = [()]
    while True:
        before = len(terms)
        for term in waiting:
            q = B = basis([term], X)[:, 0]
            for _ in range(2):
                q = q - (Q @ q) @ Q
            if q @ q <= 1e-10 * (B @ B):
                continue
            q = q / math.sqrt(q @ q)
            cq = hinged(P * q[order])
            cc -= cq**2
            cu -= cq * cq[..., :1]
            cr -= (q @ r) * cq
            terms, Q, r = [*terms, term], np.vstack([Q, q]), r - (q @ r) * q
            if len(term) == degree:
                continue
            b = B[order]
            cQ = hinged(b * Q[:, order])
            whole_cu = hinged(b**2 * x)
            whole_cc = whole_cu - x * hinged(b**2)
            below = np.cumsum(b > 0, axis=1)
            span = min(3 * END_SPAN, rows // 5) if term else min(END_SPAN, rows // 15)
            legal = last_of_ties & (below > span) & (below[:, -1:] - below >= span)
            legal[:, 0] = True  # the lowest knot stands for u alone
            legal[[j for j, _, _ in term]] = False
            added = (
                b,
                whole_cc - np.einsum("mjk,mjk->jk", cQ, cQ),
                whole_cu - np.einsum("mjk,mj->jk", cQ, cQ[..., 0]),
                hinged(b * r[order]),
                np.where(legal, 1e-9 * whole_cc + 1e-12 * (B @ B), np.inf),
            )
            P, cc, cu, cr, floor = (
                np.concatenate([old, new[None]])
                for old, new in zip((P, cc, cu, cr, floor), added, strict=True)
            )
            parents.append(term)
        gain = _gains(cc, cu, cr, floor)
        m, j, k = np.unravel_index(gain.argmax(), gain.shape)
        if len(terms) == before or len(terms) + 2 > most or gain[m, j, k] < 1e-12 * rows:
            return terms
        waiting = [(*parents[m], (int(j), knots[j, k], sign)) for sign in (1, -1)]


def _from_the_end(values: Array) -> Array:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def _gains(cc: Array, cu: Array, cr: Array, floor: Array) -> Array:
    """The fall in squared error from u, and then from c. A norm below `floor` adds nothing."""
    uu, ur = np.where(cc[..., :1] > floor[..., :1], cc[..., :1], np.inf), cr[..., :1]
    rest = cc - cu**2 / uu
    return ur**2 / uu + (cr - cu * (ur / uu)) ** 2 / np.where(rest > floor, rest, np.inf)


def prune(terms: list[Term], X: Array, y: Array) -> tuple[float, list[Term]]:
    """The backward pass: the least GCV, and its terms."""
    B, rows = basis(terms, X), len(y)
    R: Any = np.linalg.qr(np.column_stack([B / np.linalg.norm(B, axis=0), y]), mode="r")
    kept, best = list(range(len(terms))), (math.inf, terms[:1])
    while True:
        count = len(kept)
        inverse = np.linalg.inv(R[:count, :count])
        free = 1 - (count + 1.5 * (count - 1)) / rows
        squares = np.sum(R[count:, -1] ** 2) / rows + 1e-20  # among exact fits, the smallest wins
        if free > 0 and squares / free**2 < best[0]:
            best = (squares / free**2, [terms[k] for k in kept])
        if count == 1:
            return best
        loss = (inverse @ R[:count, -1]) ** 2 / np.sum(inverse**2, axis=1)
        drop = 1 + int(loss[1:].argmin())
        del kept[drop]
        R = np.linalg.qr(np.delete(R, drop, axis=1), mode="r")

"""The covariance of `auto`'s own Gaussian process: a quadratic trend plus a residual.

Both act on z = exp(S/2) (x − centre), scaled so that the data's mean |z|² is 1. The symmetric
matrix S is the logarithm of a full metric, so a narrow valley may lie in any direction. With
p = z·z' and r = |z − z'| / length, the covariance is a weighted sum of five terms:

    linear     p
    quadratic  p² + 4p
    bowl       |z|²|z'|² + p²/2 + 4p
    smooth     exp(−r²/2)
    rough      (1 + √3 r) exp(−√3 r), the Matérn 3/2 function

The bowl is a quadratic that is nearly round in z, so the likelihood draws the metric towards the
Hessian. Its 4p lets the minimum lie far from the centre. Without that, the fit takes the best
design so far for the minimum, and the search takes tiny steps.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from surrobench.core.types import Array

# θ holds the ln weights of the five terms and of the nugget, ln length, the output warp's bend,
# and then the free entries of S.
WEIGHTS, NUGGET, LENGTH, BEND, METRIC = slice(0, 6), 5, 6, 7, slice(8, None)
SLOPE, ASYMMETRY = 4.0, 0.5  # the factors of p and of the bowl's p²
MAX_FULL_METRIC = 24  # with more inputs than this, S is diagonal


@cache
def metric_entries(inputs: int) -> tuple[Array, Array]:
    """Rows and columns of the free entries of S."""
    if inputs > MAX_FULL_METRIC:
        return np.arange(inputs), np.arange(inputs)
    rows, columns = np.triu_indices(inputs)
    return rows, columns


@dataclass(frozen=True, eq=False)
class Metric:
    eigenvalues: Array  # of S
    eigenvectors: Array
    transform: Array  # z = (x − centre) @ transform


def make_metric(theta: Array, offsets: Array) -> Metric:
    """For data at these `offsets` from the centre, (points, inputs)."""
    inputs = offsets.shape[1]
    S = np.zeros((inputs, inputs))
    S[metric_entries(inputs)] = theta[METRIC]
    eigenvalues, eigenvectors = np.linalg.eigh(S, "U")
    transform = eigenvectors * np.exp(eigenvalues / 2)
    Z = offsets @ transform
    return Metric(eigenvalues, eigenvectors, transform / (np.sqrt(np.vdot(Z, Z) / len(Z)) or 1))


def covariance_terms(p: Array, a: Array, b: Array, length: float) -> tuple[Array, Array]:
    """The five terms, (5, *p.shape), and √3 r. `a` is |z|² and `b` is |z'|².

    The last two terms are given less 1. The process ignores a constant, and so near points keep
    their precision.
    """
    terms = np.empty((5, *p.shape))
    squared = np.maximum(a + b - 2 * p, 0) / length**2
    s = np.sqrt(3 * squared)
    terms[0], terms[1], terms[2] = p, p * (p + SLOPE), a * b + p * (ASYMMETRY * p + SLOPE)
    terms[3], terms[4] = np.expm1(-0.5 * squared), s + (1 + s) * np.expm1(-s)
    return terms, s


def prior_variance(weights: Array, a: Array) -> Array:
    """The weighted sum of `covariance_terms` for z = z', where `a` is |z|²."""
    linear, quadratic, bowl = weights[:3]
    return a * (linear + SLOPE * (quadratic + bowl) + (quadratic + (1 + ASYMMETRY) * bowl) * a)

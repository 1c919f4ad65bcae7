"""The correlation of two points: a blend of the Gaussian and the Matérn 5/2 function.

    k = (1 − ρ) exp(−r²/2) + ρ (1 + s + s²/3) exp(−s),   s = √5 r,

where r is their distance in length scales. The roughness ρ is tuned like any other parameter, so
one search covers smooth responses, rough ones, and smooth ones with a little roughness on top.
"""

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.types import Array

FAR = 400.0  # r² is cut here: k is below 1e-16, and subnormal numbers are very slow


def correlation(A: Array, B: Array, roughness: float) -> Array:
    """k between the rows of `A` and of `B`, both in length scales."""
    gaussian, s, decay = _parts(A, B)
    return (1 - roughness) * gaussian + (roughness + s * (roughness + roughness / 3 * s)) * decay


def correlation_and_slopes(Z: Array, roughness: float) -> tuple[Array, Array, Array]:
    """k among the rows of `Z`, −2 ∂k/∂r², and ∂k/∂ρ."""
    gaussian, s, decay = _parts(Z, Z)
    decayed = s * decay
    decay += decayed
    s *= decayed
    s *= 1 / 3
    s += decay
    s -= gaussian
    decay *= 5 / 3 * roughness
    decay += (1 - roughness) * gaussian
    gaussian += roughness * s
    return gaussian, decay, s


def _parts(A: Array, B: Array) -> tuple[Array, Array, Array]:
    """exp(−r²/2), s and exp(−s). In place, as these arrays are most of a fit's time."""
    squared = cdist(A, B, "sqeuclidean")
    np.minimum(squared, FAR, out=squared)
    s = 5 * squared
    np.sqrt(s, out=s)
    squared *= -0.5
    decay = -s
    return np.exp(squared, out=squared), s, np.exp(decay, out=decay)

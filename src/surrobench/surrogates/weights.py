"""An ensemble's weights, which add up to 1, from its members' errors (points, members).

With C the mean of e_i·e_j, the ensemble's mean squared error on those points is wᵀCw.
"""

from typing import Literal

import numpy as np
from scipy.optimize import nnls

from surrobench.core.types import Array

Rule = Literal["average", "bishop", "zerpa", "goel", "gmse", "validation"]


def weights(rule: Rule, errors: Array) -> Array:
    count = errors.shape[1]
    errors = errors / (np.abs(errors).max() or 1)
    size = np.sqrt(np.mean(errors**2, axis=0)) + 1e-15
    unit, ones = errors / (size * np.sqrt(len(errors))), size.min() / size  # for the conditioning
    match rule:
        case "average":
            w = np.ones(count)
        case "zerpa":
            w = ones**2
        case "goel":
            w = 1 / (size + 0.05 * size.mean())
        case "bishop":  # C⁻¹1
            w = ones * np.linalg.solve(unit.T @ unit + 1e-10 * np.eye(count), ones)
        case "gmse" | "validation":
            # min wᵀCw + (1ᵀw − 1)² over w ≥ 0 is a multiple of min wᵀCw over the simplex.
            w = ones * nnls(np.vstack([unit, ones]), np.r_[np.zeros(len(unit)), 1])[0]
    return w / w.sum()

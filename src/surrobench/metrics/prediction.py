"""How well predictions match the truth. Rows are points; each column is scored on its own."""

import numpy as np

from surrobench.core.types import Array


def prediction_capability(true: Array, predicted: Array) -> Array:
    """Pc = 1 − Σ(y − ŷ)² / Σy². Lenient, since it is not centred: read it beside R²."""
    return _explained(true, predicted, np.sum(true**2, axis=0))


def r_squared(true: Array, predicted: Array) -> Array:
    """R² = 1 − Σ(y − ŷ)² / Σ(y − ȳ)². NaN where the truth does not vary."""
    shifted = true - true[0]  # exact zeros for equal values, which their mean need not give
    return _explained(true, predicted, len(true) * shifted.var(axis=0))


def _explained(true: Array, predicted: Array, total: Array) -> Array:
    return 1 - np.sum((true - predicted) ** 2, axis=0) / np.where(total > 0, total, np.nan)

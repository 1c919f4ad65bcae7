"""The errors of predictions at points that the model has not seen. Arrays are (points,)."""

import math

import numpy as np

from surrobench.core.types import Array
from surrobench.metrics.prediction import r_squared

Z95 = 1.959963984540054


def rmse(true: Array, predicted: Array) -> float:
    return math.sqrt(np.mean((true - predicted) ** 2))


def errors(true: Array, predicted: Array) -> dict[str, float]:
    """RMSE; NRMSE, which is RMSE over the truth's standard deviation; R²; the largest error; and
    the mean absolute percentage error. A ratio with nothing to divide by is NaN."""
    size, spread = np.abs(true - predicted), float(np.std(true - true[0]))
    return {
        "rmse": rmse(true, predicted),
        "nrmse": rmse(true, predicted) / spread if spread else math.nan,
        "r2": float(r_squared(true, predicted)),
        "max_error": float(size.max()),
        "mape": 100 * float(np.mean(size / np.abs(true))) if true.all() else math.nan,
    }


def coverage(true: Array, predicted: Array, std: Array) -> float:
    """The share of the truth within ŷ ± 1.96 s, which should be 0.95."""
    return float(np.mean(np.abs(true - predicted) <= Z95 * std))


def press(left_out: Array) -> float:
    """The sum of squared leave-one-out errors. Their mean, with no root, is the GMSE."""
    return float(left_out @ left_out)


def conformal_quantile(scores: Array, level: float = 0.95) -> float:
    """The ⌈level (n + 1)⌉-th smallest of n scores, below which a new one falls that often.

    With too few scores it is the largest, whose level is only n / (n + 1).
    """
    return float(np.sort(scores)[min(math.ceil(level * (len(scores) + 1)), len(scores)) - 1])

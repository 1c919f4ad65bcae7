"""POD regression: its spline of the coefficients, and their expansion into a field."""

from collections.abc import Callable
from typing import Any

import numpy as np

from surrobench.onnx_export.graph import Tensor, products, side_by_side, squared_distances, where
from surrobench.surrogates.bootstrap import Bootstrap
from surrobench.surrogates.fields.pod import EachMode, Pod
from surrobench.surrogates.fields.spline import Spline, _kernel, _unpack

Convert = Callable[[Any, Tensor], tuple[Any, Any]]


def pod(model: Pod, X: Any, convert: Convert) -> tuple[Any, Any]:
    """Of snapshots that are rows of values, and so share one basis."""
    (basis,), regression = model.bases_, model.regression_
    if not len(basis.modes):
        return X.filled(basis.mean), X.filled(np.sqrt(basis.leftover))
    if isinstance(regression, Spline):
        C, variance = _spline(regression, X)
    else:
        C, variance = _each_mode(regression, X, convert)
    modes: Any = X.graph.tensor(basis.modes)
    std = None if variance is None else np.sqrt(variance @ np.square(modes) + basis.leftover)
    return C @ modes + basis.mean, std


def _each_mode(regression: EachMode, X: Tensor, convert: Convert) -> tuple[Any, Any]:
    """A bootstrap's variance is left out, as it was when the intervals were calibrated."""
    models = [each.whole_ if isinstance(each, Bootstrap) else each for each in regression.models]
    means, deviations = zip(*(convert(each, X) for each in models), strict=True)
    C = regression.mean + regression.scale * side_by_side(means)
    if isinstance(regression.models[0], Bootstrap):
        return C, None
    return C, np.square(regression.scale * side_by_side(deviations))


def _spline(spline: Spline, X: Any) -> tuple[Any, Any]:
    """As `Spline.predict`."""
    points, (scales, power, nugget) = spline.points, _unpack(spline.settings)
    Z, degree = (X - spline.centre) / spline.span, points.degree
    r2 = squared_distances(Z * scales, points.X * scales)
    log_r = np.log(np.maximum(r2, 1e-100)) / 2
    k = -log_r * _exprel((power - 2 * degree) * log_r)
    for _ in range(degree):
        k = -r2 * k
    factors = np.zeros((len(points.terms.powers_), max(degree, 1)), dtype=int)
    for row, powers in zip(factors, points.terms.powers_, strict=True):
        row[: powers.sum()] = np.repeat(np.arange(len(powers)) + 1, powers)
    b = products(side_by_side([Z.filled(1.0), Z]), factors) @ points.to_trend
    variance = (b * (b @ (points.trend.T @ spline.K_trend) - k @ (2 * points.trend))).sum()
    variance = variance + (_kernel(np.zeros(1), power, degree) + nugget)
    variance = variance - np.square((k - b @ spline.K_trend.T) @ spline.whiten.T).sum()
    return k @ spline.weights + b @ spline.on_trend, np.maximum(variance, 0) * spline.variances


def _exprel(x: Any) -> Tensor:
    """(eˣ − 1) / x, by its series near 0."""
    series = 1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6))))
    return where(np.abs(x) < 0.02, series, np.expm1(x) / x)

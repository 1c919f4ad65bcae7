"""The surrogates that can be exported.

A converter takes a fitted surrogate and its features, and gives its predictions and their standard
deviations (or None), each (rows, values).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from surrobench.core.types import Array
from surrobench.onnx_export.gp import gaussian_process
from surrobench.onnx_export.graph import Tensor, products, side_by_side, squared_distances
from surrobench.onnx_export.pod import Convert, pod
from surrobench.onnx_export.trees import gradient_boosting, random_forest
from surrobench.surrogates.fields.pod import Pod
from surrobench.surrogates.gp.regressor import GaussianProcess, Kriging
from surrobench.surrogates.make import make_surrogate
from surrobench.surrogates.polynomial import Linear, Polynomial, Quadratic
from surrobench.surrogates.rbf import KERNELS, Rbf
from surrobench.surrogates.scaled import Scaled
from surrobench.surrogates.trees import GradientBoosting, RandomForest


def convert(model: Any, X: Tensor) -> tuple[Any, Any]:
    return CONVERTERS[type(model)](model, X)


def can_export(model: Any) -> bool:
    """Of an unfitted surrogate. A subclass may predict otherwise, so it does not count."""
    if type(model) is Pod and model.regressor is not None:
        return can_export(make_surrogate(model.regressor))
    return type(model) in CONVERTERS


def _scaled(
    moments: Callable[[Any, Any], tuple[Any, Any]], model: Scaled, X: Any
) -> tuple[Any, Any]:
    """Around `moments`, the mean and the variance (or None) of a `Scaled` surrogate's own part."""
    if model.constant_:
        return X.filled(model.mean_), X.filled(model.scatter_.std())
    unit = (X.columns(np.flatnonzero(model.varying_)) - model.low_) / model.span_
    mean, variance = moments(model, unit)
    std = None if variance is None else model.scale_ * np.sqrt(variance)
    return model.mean_ + model.scale_ * mean, std


def _monomials(X: Any, terms: Array) -> Any:
    return products(side_by_side([X.filled(1.0), 2 * X - 1]), terms)


def _polynomial(model: Polynomial, X: Tensor) -> tuple[Any, Any]:
    A = _monomials(X, model.surface_.terms)
    leverage = np.square(A @ model.inverse_).sum()
    return A @ model.surface_.coefficients[:, None], model.misfit_ * (1 + leverage)


def _rbf(model: Rbf, X: Tensor) -> tuple[Any, None]:
    fit = model.expansion_
    K = KERNELS[fit.kernel](fit.epsilon**2 * squared_distances(X, fit.centres))
    return K @ fit.weights[:, None] + _monomials(X, fit.terms) @ fit.coefficients[:, None], None


CONVERTERS: dict[type, Convert] = {
    **dict.fromkeys((Linear, Quadratic, Polynomial), partial(_scaled, _polynomial)),
    Rbf: partial(_scaled, _rbf),
    **dict.fromkeys((GaussianProcess, Kriging), gaussian_process),
    RandomForest: partial(_scaled, random_forest),
    GradientBoosting: partial(_scaled, gradient_boosting),
    Pod: partial(pod, convert=convert),
}
EXPORTABLE = (
    "linear, quadratic, polynomial, rbf, gp, kriging, random-forest, gradient-boosting, pod"
)

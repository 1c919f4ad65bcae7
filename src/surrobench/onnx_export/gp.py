"""The Gaussian process, in the symbols of surrogates/gp."""

import math
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from surrobench.onnx_export.graph import Tensor, side_by_side, squared_distances
from surrobench.surrogates.gp.kernel import MAX_SQUARED_DISTANCE
from surrobench.surrogates.gp.parameters import Parameters
from surrobench.surrogates.gp.regressor import GaussianProcess


def gaussian_process(model: GaussianProcess, X: Any) -> tuple[Any, Any]:
    """As `Process.predict_with_std`."""
    process = model.processes_[0].calibrated()
    posterior, X = process.posterior, (X - process.corner) / process.width
    p, solved = posterior.parameters, posterior.solved
    Z, E = _features(p, p.inputs(X))
    k = _correlation(squared_distances(Z, posterior.features[0]), p.roughness)
    prior: Any = 1.0
    if E is not None:
        k, prior = k + E @ posterior.features[1].T, 1 + np.square(E).sum()
    h: Any = side_by_side([X.filled(1.0), *[X] * posterior.linear])
    mean = h @ solved.beta[:, None] + k @ solved.alpha[:, None]
    v = k @ _inverse(solved.L).T
    g = (h - v @ solved.basis) @ _inverse(solved.trend_factor).T
    share = np.maximum(prior - np.square(v).sum() + np.square(g).sum(), 1e-14)
    std = process.widening * np.sqrt(solved.variance * (share + p.nuggets(mean)))
    return process.unwarp(mean), (process.unwarp(mean + std) - process.unwarp(mean - std)) / 2


def _features(p: Parameters, warped: Any) -> tuple[Tensor, Any]:
    """As `Parameters.features`."""
    centred = warped - 0.5
    Z = centred / p.lengths
    if p.layout.oblique:
        Z = side_by_side([Z, centred @ p.direction[:, None]])
    if not p.layout.effects:
        return Z, None
    x = 2 * centred
    inside = x.clip(-1, 1)
    cube = inside * inside * (3 * x - 2 * inside)
    scales = p._scaled(*np.ones((3, 1, len(p.lengths))))
    return Z, side_by_side([x, 1.5 * x * x - 0.5, 2.5 * cube - 1.5 * x]) * scales


def _correlation(squared: Any, roughness: float) -> Any:
    squared = np.minimum(squared, MAX_SQUARED_DISTANCE)
    s, gaussian = math.sqrt(5) * np.sqrt(squared), np.exp(-0.5 * squared)
    return gaussian + roughness * ((1 + s + 5 / 3 * squared) * np.exp(-s) - gaussian)


def _inverse(lower: Any) -> Any:
    """ONNX cannot solve a triangular system."""
    return solve_triangular(lower, np.eye(len(lower)), lower=True)

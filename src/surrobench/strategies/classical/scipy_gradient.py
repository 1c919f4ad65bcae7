"""SciPy's gradient methods, on finite differences that are paid for."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from surrobench.core.types import Array
from surrobench.strategies.classical.smooth import GradientMethod, Smooth


@dataclass(frozen=True, kw_only=True)
class ConjugateGradient(GradientMethod):
    """Polak-Ribière conjugate gradients."""

    def descend(self, smooth: Smooth) -> None:
        _unbounded(smooth, "CG", gtol=1e-6)


@dataclass(frozen=True, kw_only=True)
class Bfgs(GradientMethod):
    """The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno."""

    def descend(self, smooth: Smooth) -> None:
        _unbounded(smooth, "BFGS", gtol=1e-6)


@dataclass(frozen=True, kw_only=True)
class Newton(GradientMethod):
    """Newton's method with a line search. A Hessian in d variables costs d(d + 1)/2 more calls."""

    def descend(self, smooth: Smooth) -> None:
        _unbounded(smooth, "Newton-CG", xtol=1e-7)


@dataclass(frozen=True, kw_only=True)
class Sqp(GradientMethod):
    """Sequential quadratic programming, with the bounds and constraints in each subproblem."""

    takes_constraints = True

    def descend(self, smooth: Smooth) -> None:
        sqp(smooth)


def sqp(smooth: Smooth, iterations: int = 1000) -> Array:
    """The point where SLSQP stops."""
    constraints = {  # SciPy's are >= 0
        "type": "ineq",
        "fun": lambda x: -smooth.values(x.clip(0, 1))[1],
        "jac": lambda x: -smooth.slopes(x.clip(0, 1))[1],
    }
    return minimize(
        lambda x: smooth.values(x.clip(0, 1))[0],
        smooth.x0,
        jac=lambda x: smooth.slopes(x.clip(0, 1))[0].copy(),
        method="SLSQP",
        bounds=[(0, 1)] * len(smooth.x0),
        constraints=[constraints] if len(smooth.values(smooth.x0)[1]) else [],
        options={"maxiter": iterations, "ftol": 1e-10},
    ).x


def _unbounded(smooth: Smooth, method: str, **options: Any) -> None:
    """Run a method that knows no bounds over z, with x = (1 + sin z)/2."""
    # On a bound dx/dz is 0, and no method could leave it.
    inside = smooth.x0.clip(1e-3, 1 - 1e-3)
    z0 = np.arcsin(2 * inside - 1)

    def point(z: Array) -> Array:
        return np.where(z == z0, inside, (1 + np.sin(z)) / 2)  # the start itself is paid for

    def hessian(z: Array) -> Array:
        x, dx = point(z), np.cos(z) / 2
        df, h = smooth.slopes(x)[0], smooth.steps(x)
        H = np.array([smooth.slopes(y)[0] - df for y in x + np.diag(h)]) / h[:, None]
        curvatures, axes = np.linalg.eigh(
            (H + H.T) / 2 * np.outer(dx, dx) - np.diag(df * np.sin(z) / 2)
        )
        return axes * np.abs(curvatures) @ axes.T  # Newton-CG stalls where one is negative

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?i).*line search")  # it ends this start, no more
        minimize(
            lambda z: smooth.values(point(z))[0],
            z0,
            jac=lambda z: smooth.slopes(point(z))[0] * np.cos(z) / 2,
            hess=hessian if method == "Newton-CG" else None,
            method=method,
            options=options,
        )

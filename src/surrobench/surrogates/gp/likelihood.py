"""Tune the parameters by their posterior density.

The trend and the signal variance have closed forms, so the search sees only
θ = (ln lengths, logit roughness, ln nugget, bend), each under a normal prior.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import fmin_l_bfgs_b

from surrobench.core.types import Array
from surrobench.surrogates.gp.kernel import correlation_and_slopes
from surrobench.surrogates.gp.posterior import MIN_NUGGET, Parameters, solve
from surrobench.surrogates.gp.warp import warp_and_slopes

PILOT = 200  # a fit on many more points starts from a fit on this many


@dataclass(frozen=True, eq=False)
class Prior:
    """For each entry of θ: a normal density, cut to a range. Equal ends fix the entry."""

    mean: Array
    std: Array
    low: Array
    high: Array


def make_prior(dimension: int, kernel: str, noisy: bool, warp: bool) -> Prior:
    """Lengths grow as √d, as distances do (Hvarfner, Hellsten & Nardi 2024)."""
    length = (math.log(0.35 * math.sqrt(dimension)), 1.0, math.log(5e-3), math.log(1e3))
    exact = math.log(MIN_NUGGET)
    roughness = {"blend": (0, 3, -16, 8), "matern": (30, 1, 30, 30), "gaussian": (-30, 1, -30, -30)}
    nugget = (-7, 5, exact, 3) if noisy else (exact, 1, exact, exact)
    bend = (0, 2, -8, 8) if warp else (0, 1, 0, 0)
    return Prior(*np.array([*[length] * dimension, roughness[kernel], nugget, bend], dtype=float).T)


def parameters_of(theta: Array) -> Parameters:
    logit, log_nugget, bend = theta[-3:].tolist()
    return Parameters(np.exp(theta[:-3]), 1 / (1 + math.exp(-logit)), math.exp(log_nugget), bend)


def loss(theta: Array, X: Array, H: Array, u: Array, prior: Prior) -> tuple[float, Array]:
    """−ln p(θ | u) up to a constant, and its gradient.

    The likelihood's part is ½(n − p) ln σ² + ½ ln det K − J, with J the warp's log Jacobian. Its
    derivative is ½ Σ W ∘ ∂K with W = K⁻¹ − ααᵀ/σ², summed over one triangle by matrix products,
    so that no n × n × d array is built.
    """
    p = parameters_of(theta)
    Z = X / p.lengths
    k, by_distance, by_roughness = correlation_and_slopes(Z, p.roughness)
    w, by_bend, jacobian, jacobian_slope = warp_and_slopes(u, p.bend)
    solved = solve(k, p.nugget, H, w)
    value = (len(u) - H.shape[1]) / 2 * math.log(solved.variance) - jacobian
    value += np.log(solved.L.diagonal()).sum()

    W, _ = lapack.dpotri(solved.L, lower=True, overwrite_c=True)
    W = blas.dsyr(-1 / solved.variance, solved.alpha, a=W, lower=True, overwrite_a=True).T
    gradient = np.empty_like(theta)
    gradient[-3] = np.vdot(W, by_roughness) * p.roughness * (1 - p.roughness)
    gradient[-2] = W.trace() * p.nugget / 2
    gradient[-1] = solved.alpha @ by_bend / solved.variance - jacobian_slope
    W *= by_distance
    W.flat[:: len(W) + 1] = 0  # it cancels below, but with round-off
    gradient[:-3] = (W.sum(0) + W.sum(1)) @ Z**2 - 2 * np.einsum("ij,ij->j", Z, W @ Z)

    offset = (theta - prior.mean) / prior.std
    return value + offset @ offset / 2, gradient + offset / prior.std


def tune(X: Array, H: Array, u: Array, prior: Prior, start: Array | None = None) -> Array:
    """The most probable θ, searched from `start` or else from the prior's mean."""
    if start is None and len(u) > 2 * PILOT:
        some = np.random.default_rng(0).permutation(len(u))[:PILOT]
        start = tune(X[some], H[some], u[some], prior)
    theta, _, _ = fmin_l_bfgs_b(
        loss,
        np.clip(prior.mean if start is None else start, prior.low, prior.high),
        args=(X, H, u, prior),
        bounds=list(zip(prior.low, prior.high, strict=True)),
        factr=1e12,
        pgtol=0.05,
        maxfun=60,
    )
    return theta

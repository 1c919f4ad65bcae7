"""How improbable parameters are, given the data.

The trend and the signal variance σ² have closed forms. What remains of −ln likelihood is

    ½ (n − p) ln σ² + ½ ln det K − J,

with J the log Jacobian of the output's warp. With vᵢ = ∂ᵢK α its gradient is
½ tr(K⁻¹ ∂ᵢK) − ½ αᵀvᵢ/σ², and its curvature is near the average information ½ vᵢᵀK⁻¹vⱼ/σ²
(Gilmour, Thompson & Cullis 1995). Every sum over pairs of points is a matrix product, so no
n × n × d array is built.
"""

import math

import numpy as np
from scipy.linalg import blas, lapack

from surrobench.core.types import Array
from surrobench.surrogates.gp.kernel import correlation_and_slopes, with_effects
from surrobench.surrogates.gp.parameters import Parameters, Prior
from surrobench.surrogates.gp.posterior import solve


def loss(
    theta: Array, X: Array, H: Array, u: Array, prior: Prior, work: Array
) -> tuple[float, Array, Array]:
    """−ln p(θ | u) up to a constant, its gradient and its curvature. `work` is (4, n, n)."""
    p, d = Parameters(theta), X.shape[1]
    warped, by_bends = p.inputs.with_slope(X)
    Z, E = p.place(warped)
    k, by_distance, by_roughness = correlation_and_slopes(Z, p.roughness, work[:3])
    np.fill_diagonal(by_distance, 0)  # it cancels below, but with round-off
    w, by_bend = p.output.with_slope(u)
    jacobian, jacobian_slope = p.output.log_jacobian(w, by_bend)
    solved = solve(with_effects(k, E, E), p.nugget, H, w, work[3])
    freedom = max(len(u) - H.shape[1], 1)
    value = freedom / 2 * math.log(solved.variance) + np.log(solved.L.diagonal()).sum() - jacobian

    # A length or an input's bend moves one column z of Z by −m, so ∂K = by_distance ∘ Δz ∘ Δm.
    z, m = np.concatenate([Z, Z], axis=1), np.concatenate([Z, by_bends / -p.lengths], axis=1)
    zm, a, blend = z * m, solved.alpha[:, None], p.roughness * (1 - p.roughness)
    Za = by_distance @ (Z * a)
    V = np.empty((len(u), len(theta)))
    V[:, :-5] = zm * (by_distance @ a) + by_distance @ (zm * a)
    V[:, :-5] -= z * (by_distance @ (m * a)) + m * np.concatenate([Za, Za], axis=1)
    # A bend also moves two columns e of E by b, so ∂K gains beᵀ + ebᵀ.
    line, square = p.effects
    B = np.concatenate([line * by_bends, square * (2 * warped - 1) * by_bends], axis=1)
    weights = solved.alpha @ E
    moved = B * weights + E * (solved.alpha @ B)
    V[:, d:-5] += moved[:, :d] + moved[:, d:]
    V[:, -5], V[:, -4] = E[:, :d] @ weights[:d], E[:, d:] @ weights[d:]
    V[:, -3] = blend * (by_roughness @ solved.alpha)
    V[:, -2] = p.nugget * solved.alpha
    V[:, -1] = -2 * by_bend  # moving w by b changes σ² as much as a v of −2b does
    pull = solved.alpha @ V / solved.variance
    white = blas.dtrsm(1.0, solved.L, V, lower=True)
    curvature = (white.T @ white / solved.variance - pull[:, None] * (pull / freedom)) / 2

    solved_E = lapack.dpotrs(solved.L, E, lower=True)[0]  # K⁻¹E, which K⁻¹ gives with more error
    W = lapack.dpotri(solved.L, lower=True, overwrite_c=True)[0].T  # one triangle of K⁻¹
    trace = np.empty_like(theta)
    trace[-5:-3] = (E * solved_E).sum(axis=0).reshape(2, d).sum(axis=1) / 2
    trace[-3:] = blend * np.vdot(W, by_roughness), p.nugget * W.trace() / 2, -jacobian_slope
    W *= by_distance
    WZ = W @ Z
    crossed = z * (W @ m) + m * np.concatenate([WZ, WZ], axis=1)
    trace[:-5] = (W.sum(0) + W.sum(1)) @ zm - crossed.sum(axis=0)
    trace[d:-5] += (B * solved_E).reshape(-1, d).sum(axis=0)

    offset = theta - prior.mean
    spring = prior.precision @ offset
    return value + offset @ spring / 2, trace - pull / 2 + spring, curvature + prior.precision

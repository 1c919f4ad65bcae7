"""The negative log posterior of the hyperparameters θ, with its gradient and curvature.

The warped outputs w are taken to be normal, with mean Hβ and covariance σ²K. For a given θ the best
trend β and signal variance σ² have closed forms (`posterior.solve`), so they need no search. What
remains is the concentrated, or profile, negative log likelihood

    ½ (n − p) ln σ² + ½ ln det K − J.

The first term is the misfit, and the second the penalty on a model that could fit anything. J is
the log Jacobian of the output's warp: without it, squeezing the outputs would always win.

Write α = K⁻¹(w − Hβ), and vᵢ = (∂K/∂θᵢ) α for the columns of a matrix V. Then

    ∂/∂θᵢ ½ (n − p) ln σ² = −½ αᵀvᵢ/σ²,        ∂/∂θᵢ ½ ln det K = ½ tr(K⁻¹ ∂K/∂θᵢ).

The Hessian would cost an n³ product for each θᵢ. The average information ½ vᵢᵀK⁻¹vⱼ/σ² (Gilmour,
Thompson & Cullis 1995) is near it, is never indefinite, and costs one triangular solve. That is the
curvature, less the part that a change of σ² absorbs.

A length scale or an input's bend moves one column z of Z, at a rate −m. So ∂K/∂θᵢ is the
elementwise product of −2 ∂k/∂r², zₐ − z_b and mₐ − m_b, over pairs of points a and b. Multiplied
out, every sum over pairs is a matrix product, and no n × n × d array is built.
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
    d = X.shape[1]
    p = Parameters(theta, d)
    at = p.layout
    warped, warped_by_bend = p.inputs.with_slope(X)
    Z, E = p.features(warped)
    k, k_by_distance, k_by_roughness = correlation_and_slopes(Z, p.roughness, work[:3])
    np.fill_diagonal(k_by_distance, 0)  # it cancels below, but with round-off
    w, w_by_bend = p.output.with_slope(u)
    jacobian, jacobian_by_bend = p.output.log_jacobian(w, w_by_bend)
    solved = solve(with_effects(k, E, E), p.nugget, H, w, work[3])
    freedom = max(len(u) - H.shape[1], 1)
    value = freedom / 2 * math.log(solved.variance) + np.log(solved.L.diagonal()).sum() - jacobian

    # V, and from it the misfit's gradient and the curvature.
    z, m = np.concatenate([Z, Z], axis=1), np.concatenate([Z, warped_by_bend / -p.lengths], axis=1)
    zm, alpha = z * m, solved.alpha[:, None]
    roughness_by_logit = p.roughness * (1 - p.roughness)
    Za = k_by_distance @ (Z * alpha)
    V = np.empty((len(u), at.size))
    V[:, at.per_input] = zm * (k_by_distance @ alpha) + k_by_distance @ (zm * alpha)
    V[:, at.per_input] -= z * (k_by_distance @ (m * alpha)) + m * np.concatenate([Za, Za], axis=1)
    # A bend also moves two columns e of E at a rate b, so ∂K gains beᵀ + ebᵀ.
    line, square = p.effects
    E_by_bend = np.hstack([line * warped_by_bend, square * (2 * warped - 1) * warped_by_bend])
    coefficients = solved.alpha @ E
    moved = E_by_bend * coefficients + E * (solved.alpha @ E_by_bend)
    V[:, at.input_bends] += moved[:, :d] + moved[:, d:]
    V[:, at.log_line_variance] = E[:, :d] @ coefficients[:d]
    V[:, at.log_square_variance] = E[:, d:] @ coefficients[d:]
    V[:, at.logit_roughness] = roughness_by_logit * (k_by_roughness @ solved.alpha)
    V[:, at.log_nugget] = p.nugget * solved.alpha
    V[:, at.output_bend] = -2 * w_by_bend  # moving w by b changes σ² as much as a v of −2b does
    misfit_drop = solved.alpha @ V / solved.variance
    whitened = blas.dtrsm(1.0, solved.L, V, lower=True)
    absorbed = misfit_drop[:, None] * (misfit_drop / freedom)
    curvature = (whitened.T @ whitened / solved.variance - absorbed) / 2

    # The gradient of ½ ln det K − J.
    solved_E = lapack.dpotrs(solved.L, E, lower=True)[0]  # K⁻¹E, which K⁻¹ gives with more error
    inverse = lapack.dpotri(solved.L, lower=True, overwrite_c=True)[0].T  # one triangle of K⁻¹
    gradient = np.empty_like(theta)
    by_effect = (E * solved_E).sum(axis=0).reshape(2, d).sum(axis=1) / 2
    gradient[at.log_line_variance], gradient[at.log_square_variance] = by_effect
    gradient[at.logit_roughness] = roughness_by_logit * np.vdot(inverse, k_by_roughness)
    gradient[at.log_nugget] = p.nugget * inverse.trace() / 2
    gradient[at.output_bend] = -jacobian_by_bend
    W = np.multiply(inverse, k_by_distance, out=inverse)
    WZ = W @ Z
    crossed = z * (W @ m) + m * np.concatenate([WZ, WZ], axis=1)
    gradient[at.per_input] = (W.sum(0) + W.sum(1)) @ zm - crossed.sum(axis=0)
    gradient[at.input_bends] += (E_by_bend * solved_E).reshape(-1, d).sum(axis=0)

    offset = theta - prior.mean
    prior_gradient = prior.precision @ offset
    return (
        value + offset @ prior_gradient / 2,
        gradient - misfit_drop / 2 + prior_gradient,
        curvature + prior.precision,
    )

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

A length scale, an input's bend or the oblique direction moves a column z of Z, at a rate m. That
adds to ∂K/∂θᵢ the elementwise product of 2 ∂k/∂r², zₐ − z_b and mₐ − m_b, over pairs of points a
and b. Multiplied out, every sum over pairs is a matrix product, and no n × n × d array is built.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from surrobench.core.types import Array
from surrobench.surrogates.gp.kernel import correlation_and_slopes, with_effects
from surrobench.surrogates.gp.parameters import DEGREES, MIN_NUGGET, Parameters
from surrobench.surrogates.gp.posterior import solve
from surrobench.surrogates.gp.prior import Prior


class Loss(NamedTuple):
    """−ln p(θ | u) up to a constant, and its derivatives."""

    value: float
    gradient: Array
    curvature: Array
    by_metric: Array  # if r² were ΔzᵀMΔz: 2 ∂/∂M at M = I
    noise_share: float  # the noise's deviation over that of w


def loss(theta: Array, X: Array, H: Array, u: Array, prior: Prior, work: Array) -> Loss:
    """`work` is (4, n, n)."""
    (n, d), at = X.shape, prior.layout
    p = Parameters(theta, at)
    warped, warped_by_bend = p.inputs.with_slope(X)
    Z, E = p.features(warped)
    k, k_by_distance, k_by_roughness = correlation_and_slopes(Z, p.roughness, work[:3])
    k_by_distance.flat[:: n + 1] = 0  # it cancels below, but with round-off
    w, w_by_bend = p.output.with_slope(u)
    log_slopes, log_slopes_by_bend = p.output.log_slopes(w, w_by_bend)
    solved = solve(with_effects(k, E, E), p.nuggets(w), H, w, work[3])
    alpha, variance, freedom = solved.alpha, solved.variance, max(n - H.shape[1], 1)
    value = freedom / 2 * math.log(variance) + np.log(solved.L.diagonal()).sum() - log_slopes.sum()

    # Each entry of θ gets a column of V, and in `gradient` that of ½ ln det K − J.
    V, gradient = np.empty((n, at.size), order="F"), np.empty(at.size)
    inverse = lapack.dpotri(solved.L, lower=True)[0].T  # one triangle of K⁻¹
    roughness_by_logit = p.roughness * (1 - p.roughness)
    V[:, at.logit_roughness] = roughness_by_logit * (k_by_roughness @ alpha)
    gradient[at.logit_roughness] = roughness_by_logit * np.vdot(inverse, k_by_roughness)
    slopes, half_diagonal = np.exp(log_slopes), inverse.diagonal() / 2
    V[:, at.log_nugget] = p.nugget * slopes * alpha
    gradient[at.log_nugget] = p.nugget * slopes @ half_diagonal
    # Moving w by b changes σ² as much as a v of −2b does. The bend also moves the nuggets.
    nuggets_by_bend = (p.nugget - MIN_NUGGET) * slopes * log_slopes_by_bend
    V[:, at.output_bend] = nuggets_by_bend * alpha - 2 * w_by_bend
    gradient[at.output_bend] = nuggets_by_bend @ half_diagonal - log_slopes_by_bend.sum()

    pairs = _Pairs(Z, alpha, k_by_distance, np.multiply(inverse, k_by_distance, out=inverse))
    axes = slice(0, d)
    V[:, at.log_lengths], gradient[at.log_lengths] = pairs.move(axes, -Z[:, axes])
    V[:, at.input_bends], gradient[at.input_bends] = pairs.move(axes, warped_by_bend / p.lengths)
    if at.oblique:
        oblique = slice(d, None)
        V[:, at.direction], gradient[at.direction] = pairs.move(oblique, warped - 0.5)
        v, slope = pairs.move(oblique, warped_by_bend * p.direction)
        V[:, at.input_bends] += v
        gradient[at.input_bends] += slope

    if at.effects:
        solved_E = lapack.dpotrs(solved.L, E, lower=True)[0]  # K⁻¹ gives K⁻¹E with more error
        coefficients = alpha @ E
        each = (E * coefficients).reshape(n, DEGREES, d)
        traces = np.einsum("ij,ij->j", E, solved_E).reshape(DEGREES, d) / 2
        V[:, at.log_input_variances] = np.einsum("ikj->ij", each)
        V[:, at.log_degree_variances] = np.einsum("ikj->ik", each)
        gradient[at.log_input_variances] = traces.sum(axis=0)
        gradient[at.log_degree_variances] = traces.sum(axis=1)
        # A bend also moves its input's columns e of E at a rate b, so ∂K gains beᵀ + ebᵀ.
        B = p.effect_slopes(warped) * np.concatenate([warped_by_bend] * DEGREES, axis=1)
        moved = B * coefficients + E * (alpha @ B)
        V[:, at.input_bends] += np.einsum("ikj->ij", moved.reshape(n, DEGREES, d))
        gradient[at.input_bends] += np.einsum("ij,ij->j", B, solved_E).reshape(-1, d).sum(axis=0)

    misfit_drop = alpha @ V / variance
    whitened = blas.dtrsm(1.0, solved.L, V, lower=True, overwrite_b=True)
    absorbed = misfit_drop[:, None] * (misfit_drop / freedom)
    curvature = (whitened.T @ whitened / variance - absorbed) / 2
    offset = theta - prior.mean
    prior_gradient = prior.precision @ offset
    return Loss(
        value + offset @ prior_gradient / 2,
        gradient - misfit_drop / 2 + prior_gradient,
        curvature + prior.precision,
        pairs.by_metric(variance),
        math.sqrt(variance * p.nugget / (w.var() or 1)),
    )


class _Pairs:
    """The sums over pairs of points that a change of Z brings: v, and ½ tr(K⁻¹ ∂K)."""

    def __init__(self, Z: Array, alpha: Array, D: Array, W: Array) -> None:
        """D is −2 ∂k/∂r², and W one triangle of its elementwise product with K⁻¹."""
        self.Z, self.alpha, self.D = Z, alpha[:, None], D
        self.D_alpha = D @ self.alpha
        # Σ_b Dₐ_b (zₐ − z_b) α_b, and Σ_b Wₐ_b (zₐ − z_b), for each column z.
        self.D_differences = Z * self.D_alpha - D @ (Z * self.alpha)
        self.W_differences = Z * (W.sum(axis=0) + W.sum(axis=1))[:, None] - W @ Z - W.T @ Z

    def move(self, columns: slice, m: Array) -> tuple[Array, Array]:
        """For each column of `m`, the rate at which one of the `columns` of Z moves."""
        z, weighted = self.Z[:, columns], m * self.alpha
        v = z * (self.D @ weighted) - self.D @ (z * weighted) - m * self.D_differences[:, columns]
        return v, -(m * self.W_differences[:, columns]).sum(axis=0)

    def by_metric(self, variance: float) -> Array:
        return self.Z.T @ (self.alpha * self.D_differences / variance - self.W_differences)

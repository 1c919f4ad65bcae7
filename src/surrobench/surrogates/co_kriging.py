"""Co-kriging: a costly response y, learnt with the help of a cheap one, f.

Each δ below is a Gaussian process, and the leave-one-out error chooses among these forms:

    δ(x)                       f is of no use
    ±f(x) + δ(x)               the same quantity, with an error
    ρ f(x) + δ(x, f(x))        ρ is a coefficient of δ's trend (Kennedy & O'Hagan 2000), and f is
                               also an input, so y need not be linear in it (Perdikaris et al. 2017)
    ρ f(x) + bᵀx + δ(x, f(x))  the same, with a plane in the trend

With more levels, each is the f of the next. Their points need not coincide.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.types import Array
from surrobench.surrogates.gp.parameters import Parameters
from surrobench.surrogates.gp.posterior import Posterior, trend_basis
from surrobench.surrogates.gp.prior import make_prior
from surrobench.surrogates.gp.regressor import GaussianProcess, Process
from surrobench.surrogates.gp.tune import tune_afresh, tune_from_smooth
from surrobench.surrogates.held_out import left_out_errors
from surrobench.surrogates.options import check_parameters
from surrobench.surrogates.scaled import merged, varies
from surrobench.surrogates.spacing import near_repeats
from surrobench.surrogates.tuning import mean_square

MIN_POINTS = 4  # with fewer, the trend alone fits whatever is left when one is held out
# The factors by which the last two forms must lower the mean square error of the second. Tuned on
# benchmarks/co_kriging.py with seeds from 1000, and on NeuralFoil under XFOIL.
SCALE_GAIN, PLANE_GAIN = 2, 10
LEAST_UNEXPLAINED = 0.1


def _trend(X: Array, linear: bool) -> Array:
    return trend_basis(X if linear else X[:, -1:], linear=True)


class _CheapInTrend(Posterior):
    def _basis(self, X: Array) -> Array:
        return _trend(X, self.linear)


class _WithCheap(GaussianProcess):
    """ρ f + δ, where f is the last input. The output is not warped, which would bend ρ f."""

    def process(
        self, X: Array, y: Array, last: Process | None = None, thorough: bool = False
    ) -> Process:
        corner, width = X.min(axis=0), np.where(varies(X), np.ptp(X, axis=0), 1)
        low, span = y.min(), np.ptp(y)
        X, u = (X - corner) / width, (y - low) / (span or 1)
        prior = make_prior(X.shape[1], "blend", self.noisy is not False, True, True, False)
        free = np.arange(prior.layout.size) != prior.layout.output_bend
        prior = replace(prior, low=prior.low * free, high=prior.high * free)
        linear = self.trend == "linear"
        found = tune_afresh(X, H := _trend(X, linear), u, prior)
        found = tune_from_smooth(X, H, u, found) if thorough else found
        p = Parameters(found.theta, prior.layout)
        posterior = _CheapInTrend(X, p.output(u), p, linear)
        return Process(corner, width, low, span, posterior, found.effective_parameters())

    @property
    def scale(self) -> float:
        """ρ, in the data's units."""
        (process,) = self.processes_
        return float(process.posterior.solved.beta[-1] * process.span / process.width[-1])


class _PlusCheap(GaussianProcess):
    """±f + δ(x), where f is the last input."""

    def fit(self, X: Any, y: Any) -> Self:
        self.scale = math.copysign(1, np.cov(X[:, -1], y)[0, 1])
        return super().fit(X[:, :-1], y - self.scale * X[:, -1])

    def predict(self, X: Any, return_std: bool = False) -> Any:
        mean, std = super().predict(X[:, :-1], return_std=True)
        mean += self.scale * X[:, -1]
        return (mean, std) if return_std else mean


@dataclass(frozen=True, eq=False)
class Level:
    """`plain` is fitted to y alone, and `helped` with f, unless f is of no use."""

    plain: GaussianProcess
    helped: _PlusCheap | _WithCheap | None = None

    @classmethod
    def of(cls, X: Array, y: Array, f: Array | None, noisy: bool | None) -> Self:
        """`f` has the cheap response at X, or NaN."""
        plain = GaussianProcess(noisy=noisy).fit(X, y)
        if f is None or not (known := np.isfinite(f)).any():
            return cls(plain)
        inputs, values, groups = np.column_stack([X, f])[known], y[known], near_repeats(X[known])
        count, means = groups.max() + 1, merged(inputs, values)[1]
        if count < MIN_POINTS or not (varies(f[known]) and varies(means)):
            return cls(plain)
        forms: list[tuple[_PlusCheap | _WithCheap, float]] = [
            (_PlusCheap(noisy=noisy), 1),
            (_WithCheap(noisy=noisy), SCALE_GAIN),
        ]
        if count >= X.shape[1] + 3:
            forms.append((_WithCheap(trend="linear", noisy=noisy), PLANE_GAIN))
        for form, _ in forms:
            form.fit(inputs, values)
        errors = [mean_square(left_out_errors(form, inputs, values, groups)) for form, _ in forms]
        best = int(np.argmin(np.multiply(errors, [gain for _, gain in forms])))
        without = mean_square(left_out_errors(plain, X, y, near_repeats(X))[known])
        # On few points `plain`'s own error is optimistic, so it must win clearly where f follows y.
        unexplained = max(1 - np.corrcoef(f[known], values)[0, 1] ** 2, LEAST_UNEXPLAINED)
        return cls(plain, forms[best][0] if unexplained * errors[best] < without else None)

    def predict(self, X: Array, f: Array | None, f_std: Array | None = None) -> tuple[Array, Array]:
        """The mean and the standard deviation. Where f is NaN, they are those of `plain`."""
        mean, std = self.plain.predict(X, return_std=True)
        if self.helped is None or f is None or not (rows := np.isfinite(f)).any():
            return mean, std
        mean[rows], own = self.helped.predict(np.column_stack([X, f])[rows], return_std=True)
        if f_std is not None:
            shifted = (np.column_stack([X, f + sign * f_std])[rows] for sign in (1, -1))
            above, below = map(self.helped.predict, shifted)
            # Near a costly point the variance of f no longer matters, as `plain` knows.
            own = np.hypot(own, np.minimum(np.abs(above - below) / 2, std[rows]))
        std[rows] = own
        return mean, std


class CoKriging(RegressorMixin, BaseEstimator):
    """Fit the dearest level's X and y, with the help of cheaper levels.

    Parameters
    ----------
    cheaper : An (X, y) pair for each cheaper level, cheapest first. A study sets it from the level
        column of its table. Without it, this is `gp`.
    noisy : As for `gp`, at every level.

    Attributes
    ----------
    helped_ : Whether the prediction uses the cheaper levels. If not, it is that of `gp`.
    """

    max_points = GaussianProcess.max_points  # at each level

    def __init__(
        self, cheaper: list[tuple[Any, Any]] | None = None, noisy: bool | None = None
    ) -> None:
        self.cheaper, self.noisy = cheaper, noisy

    def fit(self, X: Any, y: Any) -> Self:
        check_parameters(self)
        dearest = validate_data(self, X, y, dtype=float, y_numeric=True)
        cheaper = [
            validate_data(self, *each, dtype=float, y_numeric=True, reset=False)
            for each in self.cheaper or ()
            if len(each[1]) >= MIN_POINTS
        ]
        self.levels_: list[Level] = []
        for inputs, values in [*cheaper, dearest]:
            f = self._predict(inputs)[0]
            self.levels_.append(Level.of(inputs, values.astype(float), f, self.noisy))
        self.helped_ = self.levels_[-1].helped is not None
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        check_is_fitted(self)
        mean, std = self._predict(validate_data(self, X, dtype=float, reset=False))
        return (mean, std) if return_std else mean

    def _predict(self, X: Array) -> tuple[Any, Any]:
        """Of the dearest level that is fitted so far."""
        answer: tuple[Any, Any] = None, None
        for level in self.levels_:
            answer = level.predict(X, *answer)
        return answer

"""Co-kriging: a costly response y, learnt with the help of a cheap one, f.

    ŷ(x) = ρ f(x) + δ(x, f(x))

ρ is a coefficient of the trend of the Gaussian process δ (Kennedy & O'Hagan 2000). f is also an
input of δ, so y need not be linear in it (Perdikaris et al. 2017). With more levels, each is the f
of the next (Le Gratiet & Garnier 2014), and their points need not coincide.
"""

from collections.abc import Sequence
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
from surrobench.surrogates.gp.tune import tune_afresh
from surrobench.surrogates.held_out import left_out_errors
from surrobench.surrogates.scaled import merged, varies
from surrobench.surrogates.spacing import near_repeats
from surrobench.surrogates.tuning import mean_square

MIN_POINTS = 4  # with fewer, the trend alone fits whatever is left when one is held out
DRIFT_GAIN = 10
POINTS_PER_POWER = 4  # see `Level.of`; tuned on benchmarks/co_kriging.py, with seeds from 1000


def _trend(X: Array, linear: bool) -> Array:
    return trend_basis(X if linear else X[:, -1:], linear=True)


class _TrendInLastInput(Posterior):
    def _basis(self, X: Array) -> Array:
        return _trend(X, self.linear)


class _WithCheap(GaussianProcess):
    """ρ f + δ, where f is the last input. The output is not warped, which would bend ρ f."""

    def process(self, X: Array, y: Array, last: Process | None = None) -> Process:
        corner, width = X.min(axis=0), np.where(varies(X), np.ptp(X, axis=0), 1)
        low, span = y.min(), np.ptp(y)
        X, u = (X - corner) / width, (y - low) / (span or 1)
        prior = make_prior(X.shape[1], "blend", self.noisy is not False, True, True, False)
        free = np.arange(prior.layout.size) != prior.layout.output_bend
        prior = replace(prior, low=prior.low * free, high=prior.high * free)
        linear = self.trend == "linear"
        found = tune_afresh(X, _trend(X, linear), u, prior)
        p = Parameters(found.theta, prior.layout)
        posterior = _TrendInLastInput(X, p.output(u), p, linear)
        return Process(corner, width, low, span, posterior, found.effective_parameters())

    @property
    def scale(self) -> float:
        """ρ, in the data's units."""
        (process,) = self.processes_
        return float(process.posterior.solved.beta[-1] * process.span / process.width[-1])


@dataclass(frozen=True, eq=False)
class Level:
    """The mixture of `plain`, fitted to y alone, and of `helped`, which has the share `weight`."""

    plain: GaussianProcess
    helped: _WithCheap | None = None
    weight: float = 0.0

    @classmethod
    def of(cls, X: Array, y: Array, f: Array | None, noisy: bool | None) -> Self:
        """`f` has the cheap response at X, or NaN.

        With r the ratio of the two mean square leave-one-out errors at n points, the weight is
        1 − r^(n/4): it is 0 unless f helps, and a gain counts for more when more points show it.
        """
        plain = GaussianProcess(noisy=noisy).fit(X, y)
        if f is None or not (known := np.isfinite(f)).any():
            return cls(plain)
        inputs, groups = np.column_stack([X, f])[known], near_repeats(X[known])
        means = merged(inputs, y[known])[1]
        if (count := groups.max() + 1) < MIN_POINTS or not (varies(f[known]) and varies(means)):
            return cls(plain)
        helped = _WithCheap(noisy=noisy).fit(inputs, y[known])
        with_f = mean_square(left_out_errors(helped, inputs, y[known], groups))
        if count >= X.shape[1] + 3:
            drifting = _WithCheap(trend="linear", noisy=noisy).fit(inputs, y[known])
            error = mean_square(left_out_errors(drifting, inputs, y[known], groups))
            if error * DRIFT_GAIN < with_f:
                helped, with_f = drifting, error
        without = mean_square(left_out_errors(plain, X, y, near_repeats(X))[known])
        if not with_f < without:
            return cls(plain)
        return cls(plain, helped, 1 - (with_f / without) ** (count / POINTS_PER_POWER))

    def predict(self, X: Array, f: Array | None, f_std: Array | None = None) -> tuple[Array, Array]:
        """The mean and the standard deviation. Where f is NaN, they are those of `plain`."""
        mean, std = self.plain.predict(X, return_std=True)
        if self.helped is None or f is None or not (rows := np.isfinite(f)).any():
            return mean, std
        helped, own = self.helped.predict(np.column_stack([X, f])[rows], return_std=True)
        if f_std is not None:
            shifted = (np.column_stack([X, f + sign * f_std])[rows] for sign in (1, -1))
            above, below = map(self.helped.predict, shifted)
            # Near a costly point the doubt about f no longer matters, as `plain` knows.
            own = np.hypot(own, np.minimum(np.abs(above - below) / 2, std[rows]))
        w, gap = self.weight, helped - mean[rows]
        mean[rows] += w * gap
        std[rows] = np.sqrt(w * own**2 + (1 - w) * (std[rows] ** 2 + w * gap**2))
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
    weight_ : The share of the prediction that uses the cheaper levels; 0 if they do not help.
    """

    max_points = GaussianProcess.max_points  # at each level

    def __init__(self, cheaper: Sequence[Any] | None = None, noisy: bool | None = None) -> None:
        self.cheaper, self.noisy = cheaper, noisy

    def fit(self, X: Any, y: Any) -> Self:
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
        self.weight_ = self.levels_[-1].weight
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

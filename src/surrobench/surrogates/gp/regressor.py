"""The Gaussian process as a scikit-learn regressor."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from surrobench.core.errors import Unsuitable
from surrobench.core.types import Array, Generator
from surrobench.surrogates.folds import first_rows, repeats
from surrobench.surrogates.gp.calibration import widening
from surrobench.surrogates.gp.parameters import Parameters
from surrobench.surrogates.gp.posterior import Posterior, trend_basis
from surrobench.surrogates.gp.prior import make_prior
from surrobench.surrogates.gp.tune import tune, tune_afresh, tune_from_smooth
from surrobench.surrogates.options import check_parameters

Kernel = Literal["blend", "matern", "gaussian"]
Trend = Literal["constant", "linear"]
CHUNK = 100_000  # correlations held at once while predicting


@dataclass(frozen=True, eq=False)
class Process:
    """The model of one output, in the data's units. It is Gaussian on the scale of `warp`."""

    corner: Array  # of the inputs
    width: Array
    low: float  # of the output
    span: float
    posterior: Posterior
    effective_parameters: float  # how many hyperparameters the data decided
    widening: float = 1.0  # the factor on its deviations

    def calibrated(self) -> "Process":
        """The process for intervals: its deviations allow for error in its own parameters.

        Otherwise they take the parameters as known. Strategies reach better designs with those.
        """
        freedom = len(self.posterior.w) - len(self.posterior.solved.beta)
        return replace(self, widening=widening(freedom, self.effective_parameters))

    @property
    def lengths(self) -> Array:
        """The length scale along each input."""
        p = self.posterior.parameters
        return self.width / np.hypot(1 / p.lengths, p.direction if p.layout.oblique else 0)

    def warp(self, y: Array) -> Array:
        return self.posterior.parameters.output((y - self.low) / (self.span or 1))

    def unwarp(self, w: Array) -> Array:
        return self.low + self.span * self.posterior.parameters.output.inverse(w)

    def warped(self, X: Array) -> tuple[Array, Array]:
        """Mean and standard deviation on the warped scale, without the noise."""
        mean, std = self.posterior.mean_and_std(self._unit(X))
        return mean, self.widening * std

    def predict(self, X: Array) -> Array:
        """The median."""
        return self.unwarp(self.posterior.mean(self._unit(X)))

    def predict_with_std(self, X: Array, noise: bool = True) -> tuple[Array, Array]:
        """The median, and half the width of the central 68 % interval."""
        mean, std = self.warped(X)
        if noise:
            std = np.hypot(std, self.widening * self.posterior.noise(mean))
        below, median, above = self.unwarp(np.array([mean - std, mean, mean + std]))
        return median, (above - below) / 2

    def draw(self, X: Array, rng: Generator) -> Array:
        """One joint sample on the warped scale."""
        return self.posterior.draw(self._unit(X), rng)

    def given(self, X: Array, y: Array) -> "Process":
        """The process conditioned on other data, with no parameter tuned again."""
        old = self.posterior
        new = Posterior(self._unit(X), self.warp(y), old.parameters, old.linear)
        return replace(self, posterior=new)

    def _unit(self, X: Array) -> Array:
        return (X - self.corner) / self.width

    def theta_for(self, width: Array) -> Array:
        """θ with the same length scales, for inputs that are scaled by another `width`."""
        theta, at = self.posterior.parameters.theta.copy(), self.posterior.parameters.layout
        theta[at.log_lengths] += np.log(self.width / width)
        if at.oblique:
            theta[at.direction] *= width / self.width
        return theta


class GaussianProcess(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A Gaussian process with a length scale an input, tuned by its posterior density.

    `kernel` is Matérn 5/2, Gaussian, or the blend of both that the data prefer. A linear `trend`
    is used from d + 3 points on. `warp` lets the data choose a monotone map of each input and of
    the output; the prediction is then the median. `noisy=False` interpolates, and `True` fits the
    noise, which the predicted deviation includes. `None` fits it too, unless a strategy knows its
    simulator to be exact. With `warm_start`, a fit starts from the last one's parameters.
    `effects` adds a shrunk cubic of each input, and ties the length scales together; `None` is
    the same as `True`. `oblique` lets the data add a length scale along one direction that is not
    an axis. Each column of y gets its own process.
    """

    max_points = 5000
    is_process = True

    def __init__(
        self,
        kernel: Kernel = "blend",
        trend: Trend = "constant",
        warp: bool = True,
        noisy: bool | None = None,
        warm_start: bool = False,
        effects: bool | None = None,
        oblique: bool = True,
    ) -> None:
        self.kernel, self.trend, self.warp = kernel, trend, warp
        self.noisy, self.warm_start, self.effects = noisy, warm_start, effects
        self.oblique = oblique

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=float)
        columns = np.asarray(y, dtype=float).reshape(len(X), -1).T
        last: list[Any] = getattr(self, "processes_", []) if self.warm_start else []
        if len(last) != len(columns) or len(last[0].corner) != X.shape[1]:
            last = [None] * len(columns)
        self.processes_ = [
            self.process(X, *each, thorough=True) for each in zip(columns, last, strict=True)
        ]
        self.X_, self.y_ = X.copy(), y.astype(float)
        return self

    def process(
        self, X: Array, y: Array, last: Process | None = None, thorough: bool = False
    ) -> Process:
        """The tuned model of one output, from arrays that are known to be sound.

        A `thorough` search may take a second start. Strategies, which refit at every call, do not.
        """
        check_parameters(self)
        count, dimension = X.shape
        if count < 2:
            raise Unsuitable("needs at least 2 points, and has 1 sample")
        if count > self.max_points:
            raise Unsuitable(f"takes at most {self.max_points:,} points, not {count:,}")
        width = np.ptp(X, axis=0)
        corner = X.min(axis=0)
        width[width <= 1e-14 * np.abs(corner)] = 1
        X = (X - corner) / width
        low, span = y.min(), np.ptp(y)
        u = (y - low) / (span or 1)
        linear = self.trend == "linear" and count > dimension + 2
        noisy, effects = self.noisy is not False, self.effects is not False
        priors = [  # without an oblique direction, then with one
            make_prior(dimension, self.kernel, noisy, bool(self.warp), effects, oblique)
            for oblique in ([False, True] if self.oblique and dimension > 1 else [False])
        ]
        H, before = trend_basis(X, linear), last.posterior.parameters.layout if last else None
        resumed = next((each for each in priors if each.layout == before), None)
        if not span:
            p, decided = Parameters(priors[0].mean, priors[0].layout), 0.0
        else:
            if last and resumed:
                found = tune(X, H, u, resumed, last.theta_for(width))
            else:
                found = tune_afresh(X, H, u, *priors)
                found = tune_from_smooth(X, H, u, found) if thorough else found
            p, decided = Parameters(found.theta, found.prior.layout), found.effective_parameters()
        return Process(corner, width, low, span, Posterior(X, p.output(u), p, linear), decided)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        chunks = np.array_split(X, min(len(X), 1 + len(X) * len(self.y_) // CHUNK))
        method = Process.predict_with_std if return_std else Process.predict
        processes = [each.calibrated() for each in self.processes_]
        columns = [np.hstack([method(p, chunk) for chunk in chunks]) for p in processes]
        answer = np.stack(columns, axis=-1) if self.y_.ndim == 2 else columns[0]
        return tuple(answer) if return_std else answer

    def leave_one_out(self) -> Array:
        """y − ŷ of each row when it and its repeats are left out, with the parameters as tuned.

        NaN if all rows have the same inputs.
        """
        check_is_fitted(self)
        groups, processes = repeats(self.X_), self.processes_
        if len(sizes := np.bincount(groups)) == 1:
            return np.full(self.y_.shape, np.nan)
        if sizes.max() > 1:
            X, Y = self.X_[first_rows(groups)], self.y_.reshape(len(groups), -1)
            means = [np.bincount(groups, y) / sizes for y in Y.T]
            processes = [each.given(X, y) for each, y in zip(processes, means, strict=True)]
        columns = [each.unwarp(each.posterior.left_out())[groups] for each in processes]
        return self.y_ - np.column_stack(columns).reshape(self.y_.shape)


class Kriging(GaussianProcess):
    """Universal kriging: a linear trend and a Gaussian correlation, with no warp."""

    def __init__(
        self,
        kernel: Kernel = "gaussian",
        trend: Trend = "linear",
        warp: bool = False,
        noisy: bool | None = None,
        warm_start: bool = False,
        effects: bool | None = False,
        oblique: bool = False,
    ) -> None:
        super().__init__(kernel, trend, warp, noisy, warm_start, effects, oblique)


def fit_success(X: Array, failed: Array) -> Process:
    """A model of +1 where the simulator answers and −1 where it fails."""
    classifier = GaussianProcess(kernel="matern", warp=False, noisy=True)
    return classifier.process(X, np.where(failed, -1.0, 1.0))

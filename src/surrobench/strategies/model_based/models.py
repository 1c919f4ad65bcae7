"""All that a strategy has learnt: objectives, constraints, and where the simulator fails."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from surrobench.core.history import History, Outcome
from surrobench.core.types import Array
from surrobench.strategies.model_based.polish import Score
from surrobench.strategies.model_based.response import Response, fit_response
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.gp.regressor import Process, fit_success

RETUNE = 1.05  # parameters are tuned again once the data have grown by this factor
AFRESH = 1.5  # and from a cold start, to leave a poor local optimum
SETTLED = 300  # for a Gaussian process up to this many points: then it is slow and gains little
FAILURE_WEIGHT, MARGIN = 3, 0.3  # see `log_feasibility_penalty`


@dataclass(frozen=True, eq=False)
class Models:
    """Fitted surrogates. Every method takes points of the unit cube, (points, dimension).

    They are smooth between the values of an integer: `space.snap` gives the legal points.

    Attributes
    ----------
    surrogate : The regressor, unfitted.
    history : What the models were fitted to, at all conditions.
    objectives : The model of each objective.
    limits : The model of each constraint, by column of G. A band has that of its upper column.
    success : A model of +1 for an answer and −1 for a failure; None if no call has failed.

    Methods
    -------
    predict(X, return_std=False) : The objectives, (points, objectives), and their deviations.
    constraints(X) : The predicted G, (points, constraints).
    log_feasibility(X) : ln of the chance that the constraints hold and the simulator answers.
    fit(values) : `Models` of the same surrogate, fitted to other values of the history's rows.
    """

    surrogate: Any
    history: History
    objectives: tuple[Response, ...]
    limits: dict[int, Response]
    success: Process | None

    def predict(self, X: Array, return_std: bool = False) -> Any:
        """The objectives, (points, objectives), and if asked their standard deviations."""
        inputs = self.features(X)
        if not return_std:
            return np.column_stack([each.predict(inputs) for each in self.objectives])
        pairs = [each.predict_with_std(inputs, noise=False) for each in self.objectives]
        mean, std = np.array(pairs).transpose(1, 2, 0)
        return mean, np.maximum(std, 1e-14 * np.abs(mean) + 1e-100)

    def constraints(self, X: Array) -> Array:
        """The predicted G, (points, constraints)."""
        return self._constraints(self.features(X))

    def _constraints(self, inputs: Array) -> Array:
        G = np.empty((len(inputs), self.history.G.shape[1]))
        for j, each in self.limits.items():
            G[:, j] = each.predict(inputs)
        for lower, upper in self.history.bands:
            G[:, lower] = self._floor(upper) - G[:, upper]
        return G

    def log_feasibility(self, X: Array) -> Array:
        """ln P(every constraint holds) + ln P(the simulator answers)."""
        return self._log_limits(X) + self.log_success(X)

    def log_success(self, X: Array, margin: float = 0.0) -> Array:
        """ln P(the simulator answers), or that its label from −1 to 1 is above a `margin`."""
        if self.success is None:
            return np.zeros(len(X))
        mean, std = self.success.predict_with_std(self.features(X))
        return log_ndtr((mean - margin) / std)

    def log_feasibility_penalty(self, X: Array) -> Array:
        """What to add to a log acquisition: `log_feasibility`, with more weight for each failure.

        A failed call teaches the objective's model nothing, so the acquisition stays high in a
        failing region while it falls by orders of magnitude elsewhere. A plain probability of
        success does not outweigh that.
        """
        if self.success is None:
            return self._log_limits(X)
        weight = 1 + FAILURE_WEIGHT * self.history.failed.sum()
        return self._log_limits(X) + weight * self.log_success(X, MARGIN)

    def with_constraint_margins(self, score: Score) -> Score | None:
        """`score`, and beside it how far inside each limit a point is likely to be; if any."""
        margins = []  # (model, warped limit, weight of the distance to it, of the deviation)
        for j, each in self.limits.items():
            seen = self.history.G[~self.history.failed, j]
            unit = 1 / (np.ptp(each.warp(seen)) or 1)
            band = (j - 1, j) in self.history.bands  # it may be narrower than the deviation
            margins.append((each, each.warp(np.zeros(1)), unit, 0 if band else unit))
            if band:
                margins.append((each, each.warp(np.array([self._floor(j)])), -unit, 0))

        def scores(X: Array) -> Array:
            inputs, columns = self.features(X), [score(X)]
            for each, limit, unit, std_weight in margins:
                mean, std = each.warped(inputs)
                columns.append(unit * (limit - mean) - std_weight * std)
            return np.column_stack(columns)

        return scores if margins else None

    def _log_limits(self, X: Array) -> Array:
        total = np.zeros(len(X))
        for j, each in self.limits.items():
            mean, std = each.warped(self.features(X))
            if (j - 1, j) in self.history.bands:
                low, high = each.warp(np.array([self._floor(j), 0.0]))
                total += _log_between((low - mean) / std, (high - mean) / std)
            else:
                total += log_ndtr((each.warp(np.zeros(1)) - mean) / std)
        return total

    def fit(self, values: Array) -> "Models":
        """These models with other objectives: `values` has a row for each of `history.at_case()`.

        Rows that are NaN are left out.
        """
        history = self.history.at_case()
        values = np.column_stack([values])
        rows = np.isfinite(values).all(axis=1) & ~history.failed
        inputs = self.features(history.X[rows])
        fitted = [fit_response(self.surrogate, inputs, y, history.noisy) for y in values[rows].T]
        return replace(self, objectives=tuple(fitted))

    def believing(self, X: Array) -> "Models":
        """The models after a round in which `X` gave what they predict (the kriging believer)."""
        history = self.history.assuming(Outcome(X, self.predict(X), self.constraints(X)))
        return _fit(self.surrogate, history, self, False, self.success)

    def features(self, X: Array) -> Array:
        """What the surrogates see of points at the held conditions."""
        return _features(self.history, X, self.history.held)

    def _floor(self, upper: int) -> float:
        """The least that a band's upper column may be. Its two columns always add up to this."""
        sums = self.history.G[:, upper - 1 : upper + 1].sum(axis=1)
        return float(sums[np.isfinite(sums)][0])


def fit_models(surrogate: Any, history: History, last: Models | None = None) -> Models:
    """Fit every output to the calls that gave it, starting from the `last` round's models.

    In the models' own history, what a partial result lacks is filled in with its prediction.
    """
    tune = last is None or _passed(RETUNE, len(last.history), len(history))
    settled = len(history) >= SETTLED and capabilities(surrogate).is_process
    if last and not settled and _passed(AFRESH, len(last.history), len(history)):
        last = None
    success = None
    if history.failed.any():
        success = fit_success(_features(history, history.X, history.conditions), history.failed)
    models = _fit(surrogate, history, last, tune, success)
    if not (rows := history.partial).any():
        return models
    inputs = _features(history, history.X, history.conditions)[rows]
    F, G = history.F.copy(), history.G.copy()
    expected = np.column_stack([each.predict(inputs) for each in models.objectives])
    F[rows] = np.where(np.isnan(F[rows]), expected, F[rows])
    G[rows] = np.where(np.isnan(G[rows]), models._constraints(inputs), G[rows])
    return replace(models, history=replace(history, F=F, G=G))


def _fit(
    surrogate: Any, history: History, last: Models | None, tune: bool, success: Process | None
) -> Models:
    inputs = _features(history, history.X, history.conditions)

    def fit(y: Array, start: Response | None) -> Response:
        rows = ~np.isnan(y)
        return fit_response(surrogate, inputs[rows], y[rows], history.noisy, start, tune)

    objectives = [fit(y, last.objectives[j] if last else None) for j, y in enumerate(history.F.T)]
    limits = {
        j: fit(y, last.limits[j] if last else None)
        for j, y in enumerate(history.G.T)
        if (j, j + 1) not in history.bands
    }
    return Models(surrogate, history, tuple(objectives), limits, success)


def _features(history: History, X: Array, conditions: Array) -> Array:
    """The variables' features, then each condition that the history varies."""
    inputs = history.space.features(X)
    for j, each in enumerate(history.space.variables):
        if each.type == "integer" and not each.choices:
            inputs[:, j] = X[:, j]  # not rounded, so that a search sees a slope
    if not history.held.size:
        return inputs
    varied = (np.abs(history.conditions - history.held) > 1e-12).any(axis=0)
    return np.hstack([inputs, np.broadcast_to(conditions, (len(X), len(varied)))[:, varied]])


def _passed(factor: float, before: int, now: int) -> bool:
    """Whether a power of `factor` lies between two counts."""
    return bool(np.log(before) // np.log(factor) < np.log(now) // np.log(factor))


def _log_between(low: Array, high: Array) -> Array:
    """ln(Φ(high) − Φ(low)), mirrored into the lower tail, where Φ keeps its precision."""
    near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
    return near + np.log(np.maximum(-np.expm1(far - near), 1e-300))

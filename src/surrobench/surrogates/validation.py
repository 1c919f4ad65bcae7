"""A fitted surrogate with what held-out rows show of its error, and the intervals that follow."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import stdtrit

from surrobench.core.errors import Unsuitable
from surrobench.core.space import Space
from surrobench.core.types import Array
from surrobench.metrics.errors import conformal_quantile
from surrobench.surrogates import folds, spacing
from surrobench.surrogates.held_out import fitted, held_out, predictions

ENOUGH = 400  # held-out rows, past which a large table's further folds are not fitted
RANKED = 19  # errors, from which on the 95 % quantile is one of them
SAME_LEVEL = 2.0**-30  # of a feature's range: a smaller difference is round-off


@dataclass(frozen=True)
class Conformal:
    """Half of a 95 % interval is `factor` × √(s² + `least`²), where the model's deviation is s.

    So it widens where the model is unsure, and does not vanish at the training points. With no
    `least`, the model has no deviation of use, and half of the interval is `factor` everywhere.
    """

    factor: float
    least: float | None = None

    def half_widths(self, std: Array) -> Array:
        unit = np.ones_like(std) if self.least is None else np.hypot(std, self.least)
        return self.factor * unit


def calibrate(errors: Array, std: Array) -> Conformal:
    """The interval that holds 95 % of held-out `errors`, whose predicted deviations were `std`.

    The largest of a few errors is exceeded too often, so Student's t then extends it.
    """
    least = float(np.median(std) / 4) if np.isfinite(std).all() and np.median(std) > 0 else None
    scores = np.abs(errors) / Conformal(1.0, least).half_widths(std)
    factor = conformal_quantile(scores)
    if len(scores) < RANKED:
        factor = max(factor, stdtrit(len(scores), 0.975) * math.sqrt(np.mean(scores**2)))
    return Conformal(float(factor), least)


@dataclass(frozen=True, eq=False)
class Trial:
    """One way of holding rows out, and its outcome at each row that it tested."""

    how: str  # such as "cross-validation"
    errors: Array
    std: Array
    distances: Array  # to the nearest training row
    # The columns of a grid whose levels it left out. It then applies only to points between them.
    axes: tuple[int, ...] = ()

    @cached_property
    def rmse(self) -> float:
        return math.sqrt(np.mean(self.errors**2))

    @cached_property
    def interval(self) -> Conformal:
        return calibrate(self.errors, self.std)


@dataclass(frozen=True, eq=False)
class Validated:
    """A fitted `model`, and its `trials` over the box. There is none if folds leave too few rows.

    `local` applies to points as near to a row as the rows within a cluster are to one another.
    """

    model: Any
    X: Array  # all its rows, even if it was fitted to a sample of them
    trials: list[Trial]  # the worst first
    local: Trial | None = None
    r2: float = math.nan  # over the box

    @cached_property
    def support(self) -> spacing.Support:
        reach = max((each.distances.max() for each in self.trials), default=math.inf)
        return spacing.Support(self.X, reach)

    def predict(self, X: Array) -> tuple[Array, Array]:
        """Predictions, and half of their 95 % intervals: the widest of the trials that apply."""
        mean, std = predictions(self.model, X)
        widths = np.full(len(X), 0.0 if self.trials else math.inf)
        for trial in self.trials:
            applies = np.full(len(X), not self.axes_of(trial))
            for j in self.axes_of(trial):
                applies |= ~np.isin(_on_lattice(X[:, j]), self.levels(j))
            widths = np.maximum(widths, applies * trial.interval.half_widths(std))
        if self.local:
            near = KDTree(self.X).query(X)[0] <= np.quantile(self.local.distances, 0.9)
            widths[near] = self.local.interval.half_widths(std[near])
        return mean, widths

    def margin(self, X: Array) -> Array:
        """Half the 95 % interval of each prediction; infinite where no error was measured."""
        if not self.trials:
            return np.full(len(X), math.inf)
        return np.where(self.support.is_far(X), math.inf, self.predict(X)[1])

    def axes_of(self, trial: Trial) -> tuple[int, ...]:
        """A trial of levels applies to all points if no other trial does."""
        return () if all(each.axes for each in self.trials) else trial.axes

    def levels(self, column: int) -> Array:
        """A column's distinct values, in units of `SAME_LEVEL`."""
        return np.unique(_on_lattice(self.X[:, column]))


@dataclass(frozen=True, eq=False)
class ValidatedField:
    """A fitted surrogate of an array, and the interval of each of its values."""

    model: Any
    interval: Conformal

    def predict(self, X: Array) -> tuple[Array, Array]:
        """As `Validated.predict`."""
        if self.interval.least is None:
            mean = std = self.model.predict(X)
        else:
            mean, std = self.model.predict(X, return_std=True)
        return mean, self.interval.half_widths(std)


def interval_names(output: str) -> tuple[str, str, str]:
    return output, f"{output}_low", f"{output}_high"


def _on_lattice(values: Array) -> Array:
    return np.rint(values / SAME_LEVEL)


def validate(model: Any, X: Array, y: Array, space: Space) -> Validated:
    """Fit `model`, and test it as it will be used: anywhere in `space`, whose features are X.

    Random folds serve for evenly spread rows. In a cluster or a grid they leave each tested row
    nearer neighbours than a point of the box has, so whole clusters and levels are held out.
    """
    whole, trial = fitted(model, X, y), partial(_trial, model, X, y)
    near, box, local = spacing.near_repeats(X), spacing.box_points(space), None
    groups, clustered, _ = spacing.clusters(X, space, near)
    if clustered:
        tried = [trial("cross-validation of whole clusters", folds.cluster_folds(groups))]
        alone, random = folds.first_rows(groups), folds.random_folds(folds.repeats(X))
        local = trial("", [(train, np.setdiff1d(test, alone)) for train, test in random])
    else:
        tried = [trial("cross-validation", folds.random_folds(near))]
    gridded = folds.grid_axes(dict(enumerate(X.T)))
    if axes := [j for j in gridded if not np.isin(box[:, j], X[:, j]).all()][: folds.MAX_AXES]:
        levels = trial("cross-validation of whole levels", folds.level_folds(*X.T[axes]))
        tried.append(levels and replace(levels, axes=tuple(axes)))
        local = None  # a grid's near neighbours all lie in one direction
    trials = sorted(filter(None, tried), key=lambda each: -each.rmse)
    if not trials:
        return Validated(whole, X, [])
    support = Validated(whole, X, trials).support
    square, variance = trials[0].rmse ** 2, np.var(y - y[0])
    if clustered and len(box := box[~support.is_far(box)]) > 1:  # its rows are no sample of the box
        variance = min(predictions(whole, box)[0].var() + square, np.var(y[alone]))
    return Validated(whole, X, trials, local, 1 - square / variance if variance else math.nan)


def held_out_half_widths(model: Any, X: Array, y: Array, std: Array) -> Array:
    """By five folds, where the deviation of `model` fitted to all rows is `std`; 0 with too few."""
    trial = _trial(model, X, y, "", folds.tuning_folds(X)) if len(X) > 2 else None
    return trial.interval.half_widths(std) if trial else np.zeros_like(std)


def _trial(model: Any, X: Array, y: Array, how: str, splits: list[folds.Fold]) -> Trial | None:
    splits = [(train, test) for train, test in splits if len(test)]
    splits = splits[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in splits]), ENOUGH)]
    try:
        errors, std = held_out(model, X, y, splits)
    except Unsuitable:
        return None
    rows = np.isfinite(errors)
    distances = np.concatenate([KDTree(X[train]).query(X[test])[0] for train, test in splits])
    return Trial(how, errors[rows], std[rows], distances)

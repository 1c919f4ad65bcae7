"""A fitted surrogate with what held-out rows show of its error over a box."""

import math
from dataclasses import dataclass
from functools import partial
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


def half_widths(held_out_errors: Array, held_out_std: Array, std: Array) -> Array:
    """Half of each 95 % interval, where the model's standard deviation is `std` (or NaN).

    It is the conformal quantile of the held-out errors. Where the model has a standard deviation
    s, errors are measured in units of s, so the interval widens where the model is unsure; s is
    kept from vanishing at the training points. The largest of a few errors is exceeded too
    often, so Student's t then extends it.
    """
    scores, unit = np.abs(held_out_errors), np.ones(len(std))
    if np.isfinite(held_out_std).all() and (least := np.median(held_out_std) / 4) > 0:
        scores, unit = scores / np.hypot(held_out_std, least), np.hypot(std, least)
    quantile = conformal_quantile(scores)
    if len(scores) < RANKED:
        quantile = max(quantile, stdtrit(len(scores), 0.975) * math.sqrt(np.mean(scores**2)))
    return quantile * unit


@dataclass(frozen=True, eq=False)
class Trial:
    """One way of holding rows out, and its outcome at each row that it tested."""

    how: str  # such as "cross-validation"
    errors: Array
    std: Array
    distances: Array  # to the nearest training row
    rmse: float


@dataclass(frozen=True, eq=False)
class Validated:
    """`trials` speak for the box, the worst first. There is none if folds leave too few rows.

    `local` speaks for points as near to a row as the rows within a cluster are to one another.
    """

    model: Any
    trials: list[Trial]
    local: Trial | None
    r2: float  # over the box
    support: spacing.Support

    def margin(self, X: Array) -> Array:
        """Half the 95 % interval of each prediction; infinite where no error was measured."""
        if not self.trials:
            return np.full(len(X), math.inf)
        std = predictions(self.model, X)[1]
        widths = np.max([half_widths(each.errors, each.std, std) for each in self.trials], axis=0)
        if self.local:
            near = KDTree(self.support.X).query(X)[0] <= np.quantile(self.local.distances, 0.9)
            widths[near] = half_widths(self.local.errors, self.local.std, std[near])
        return np.where(self.support.is_far(X), math.inf, widths)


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
        tried.append(trial("cross-validation of whole levels", folds.level_folds(*X.T[axes])))
        local = None  # a grid's near neighbours all lie in one direction
    trials = sorted(filter(None, tried), key=lambda each: -each.rmse)
    if not trials:
        return Validated(whole, [], None, math.nan, spacing.Support(X, math.inf))
    support = spacing.Support(X, max(each.distances.max() for each in trials))
    square, variance = trials[0].rmse ** 2, np.var(y - y[0])
    if clustered and len(box := box[~support.is_far(box)]) > 1:  # its rows are no sample of the box
        variance = min(predictions(whole, box)[0].var() + square, np.var(y[alone]))
    return Validated(whole, trials, local, 1 - square / variance if variance else math.nan, support)


def _trial(model: Any, X: Array, y: Array, how: str, dealt: list[folds.Fold]) -> Trial | None:
    dealt = [(train, test) for train, test in dealt if len(test)]
    dealt = dealt[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in dealt]), ENOUGH)]
    try:
        errors, std = held_out(model, X, y, dealt)
    except Unsuitable:
        return None
    rows = np.isfinite(errors)
    distances = np.concatenate([KDTree(X[train]).query(X[test])[0] for train, test in dealt])
    return Trial(how, errors[rows], std[rows], distances, math.sqrt(np.mean(errors[rows] ** 2)))

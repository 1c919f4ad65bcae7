"""`auto` with fidelity levels: which level to call next, and where.

1. It searches a cheap level alone, and checks the best designs at the dearest.
2. It then takes its usual steps on `corrected` models. A step is a cheap call while that would
   remove enough of the variance at its design, and otherwise a costly one.
3. A level that misleads is left for the next dearer one, and at last for the dearest alone.
"""

from dataclasses import replace
from typing import Any

import moocore
import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.auto.corrected import Correction, cheap_values, deviations, scales
from surrobench.strategies.auto.local_step import is_global_turn, local_step
from surrobench.strategies.auto.outputs import best_row, with_exact_polynomials
from surrobench.strategies.model_based.ask_tell import Asked, AskTell
from surrobench.strategies.model_based.ehvi import NEAR, log_expected_gain, reference_point
from surrobench.strategies.model_based.ei import log_ei
from surrobench.strategies.model_based.levels import (
    SAME,
    LevelSearch,
    cheap_calls,
    extent,
    next_to_check,
    unchecked,
)
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.outliers import without_outliers
from surrobench.strategies.model_based.spacing import is_apart

FIRST_CALLS, FIRST_SHARE = 12, 0.15  # of the first search: calls a variable, most of the budget
FRONT_CHECKS = 4  # answers at the cheap front before it is corrected; one objective needs two
MOST_CHECKS = 8  # calls to get those
AXIS_STEP = 0.05  # as a share of each range
VARIANCE_PER_COST = 8.0  # the share of the variance that a cheap call must remove, over its cost
BETWEEN_COST, MOST_BETWEEN = 0.25, 6  # of the cheap calls for each costly one
MOST_CALLS = 600  # at a cheap level, since its models grow slow
UNVERIFIED = 0.25  # the weight of a gain that rests on a guess of the cheap level
TEST_EVERY = 8  # see `_avoids_cheap_failures`


class AutoLevels(LevelSearch):
    """All that it knows is in the archive, so a run can go on from a table."""

    def __init__(
        self, strategy: ModelBased, archive: Archive, rng: Generator | None, open_ended: bool
    ) -> None:
        super().__init__(strategy, archive, rng, open_ended=open_ended)
        self.cheap: dict[Any, tuple[AskTell, int]] = {}  # each level's first search, and its calls
        for level in archive.cheaper:
            calls = cheap_calls(archive, level, FIRST_CALLS, FIRST_SHARE)
            if calls >= max(archive.dimension + 2, self._least):  # fewer would tell nothing
                self.cheap[level] = self.cheap_search(level, calls), calls

    def next_call(self) -> Asked:
        for level, (search, calls) in self.cheap.items():
            if asked := self.search_at(level, search, calls):
                return asked
            if (step := self._step(level)) is not None:
                return step or self.at_dearest()
        return self.at_dearest()

    def _step(self, level: Any) -> Asked | None:
        """None if this level misleads, and no design if the next step is better made without it."""
        search = self.cheap[level][0]
        cheap, costly = _known(search.archive), _known(self.archive)
        if not (fitted := search.models()) or cheap.failed.all():
            return self.nothing() if len(cheap.pending) else None
        if (fitted.history.conditions != cheap.held).any():  # past results, at other conditions
            return None
        count = costly.F.shape[1]
        misses_a_limit = (~costly.failed & ~costly.feasible).any()
        if (~costly.failed).sum() < (2 if count == 1 or misses_a_limit else FRONT_CHECKS):
            return self.at(None, _first_check(cheap, costly)) if len(costly) < MOST_CHECKS else None
        models = with_exact_polynomials(fitted, cheap)
        scale = scales(costly, cheap_values(models, search.tails, costly.X), deviations(cheap))
        if not scale[:count].any() or (scale > 0).mean() < 0.5:
            return None
        unanswered = costly.X[~costly.failed & is_apart(costly.X, cheap.X[~cheap.failed], SAME)]
        # The first errors decide the first steps, so they are measured and not estimated.
        unasked = unanswered[is_apart(unanswered, np.vstack([cheap.X, cheap.pending]), SAME)]
        if len(unasked) and len(costly) <= costly.space.dimension + 2 and self.affords(level):
            return self.at(level, unasked[-1:])
        if len(X := self._new(costly.pending, _axis_step(costly))):
            return self.at(None, X)
        # A match's residuals tell more than a corrected misfit does.
        if costly.residuals.size or (count == 1 and _has_stalled(costly)):
            return self.nothing()
        if len(assumed := np.vstack([cheap.pending, unanswered])):  # no variance is left at these
            models = with_exact_polynomials(fitted.believing(assumed), cheap)
        return self._corrected_step(
            level, cheap, Correction(models, search.tails, scale, costly, level)
        )

    def _corrected_step(self, level: Any, cheap: History, correction: Correction) -> Asked:
        costly, (search, first_calls) = correction.costly, self.cheap[level]
        X, models = self._local_step(correction), None
        if X is None:
            models = correction.global_models(_avoids_cheap_failures(correction.models, costly))
            known = replace(models.history, pending=costly.pending, promising=_best(cheap, costly))
            X = self.strategy.propose(models, known, self.rng)
        cost = self.archive.levels[level]
        allowed = first_calls + min(BETWEEN_COST / cost, MOST_BETWEEN) * self.calls_at(None)
        is_new = search.archive.is_new(np.vstack([cheap.pending, X]))[-1]
        answers = is_new and correction.models.log_success(X)[0] > np.log(0.5)
        least_share = min(VARIANCE_PER_COST * cost, 0.9)
        if answers and correction.cheap_share(X, deviations(cheap)) > least_share:
            if self.calls_at(level) < min(allowed, MOST_CALLS) and self.affords(level):
                return self.at(level, X)
            if models is None:
                return self.nothing()
            X = _best_to_check(models, cheap, costly, X)
        X = self._new(costly.pending, X)
        return self.at(None, X, models.predict(X) if models and len(X) else None)

    def _local_step(self, correction: Correction) -> Array | None:
        costly = correction.costly
        few = (~costly.failed).sum() <= costly.space.dimension
        if few or costly.F.shape[1] > 1 or costly.noisy or costly.bands:
            return None
        if is_global_turn(costly, centre := costly.X[best_row(costly)]):
            return None
        models = correction.local_models(centre)
        x = local_step(costly, centre, self.rng, models, [each.discrepancy for each in models])
        return None if x is None else x[None]


def _known(archive: Archive) -> History:
    """The calls that count, in their own units, with penalty values as failures."""
    history = archive.history.at_case()
    if len(history):
        failed = without_outliers(history)[0].failed
        history.F[failed], history.G[failed] = np.nan, np.nan
    return history


def _first_check(cheap: History, costly: History) -> Array:
    """The best cheap design. For one objective the second is a poor one, to test the level."""
    rows = np.flatnonzero(unchecked(cheap, costly))
    if costly.F.shape[1] == 1 and (~costly.failed).sum() + len(costly.pending) == 1 and len(rows):
        rows = rows[cheap.F[rows, 0] >= np.median(cheap.F[rows, 0])]
        return cheap.X[rows[[np.linalg.norm(cheap.X[rows] - 0.5, axis=1).argmin()]]]
    return next_to_check(cheap, costly)


def _axis_step(costly: History) -> Array:
    """For one objective, a step from the best design along each axis, to find the error's slope."""
    space, j = costly.space, len(costly) + len(costly.pending) - 2
    if costly.F.shape[1] > 1 or j >= space.dimension or space.variables[j].choices:
        return costly.X[:0]
    X = costly.X[[best_row(costly)]]
    X[0, j] += max(AXIS_STEP, 1 / space.variables[j].levels) * (1 if X[0, j] < 0.5 else -1)
    return X


def _has_stalled(costly: History) -> bool:
    """True at half the steps after two with no gain: the cheap model may be the limit."""
    calls = len(costly)
    return calls > 2 * costly.space.dimension + 2 and best_row(costly) < calls - 2 and calls % 4 < 2


def _best(cheap: History, costly: History) -> Array:
    """The unchecked cheap designs that no other beats."""
    rows = np.flatnonzero(unchecked(cheap, costly) & cheap.feasible)
    if cheap.F.shape[1] == 1 or not len(rows):
        return cheap.X[rows[np.argsort(cheap.F[rows, 0])[:3]]]
    return cheap.X[rows[moocore.is_nondominated(cheap.F[rows])]]


def _avoids_cheap_failures(cheap: Models, costly: History) -> bool:
    """Whether cheap failures predict costly ones. Until that is tested, some steps assume not."""
    tested = cheap.log_success(costly.X) < np.log(0.2)
    if tested.any():
        return bool(costly.failed[tested].mean() >= 0.5)
    return bool((len(costly) + 1) % TEST_EVERY)


def _best_to_check(models: Models, cheap: History, costly: History, proposed: Array) -> Array:
    """Of the designs with a cheap answer and the one `proposed`, that of most expected gain."""
    known = models.history
    if not known.feasible.any():
        return proposed
    X = np.vstack([cheap.X[unchecked(cheap, costly)], proposed])
    (mean, std), F = models.predict(X, return_std=True), known.F[known.feasible]
    if F.shape[1] == 1:
        log_gain = log_ei(mean[:, 0], std[:, 0], F.min())
    else:
        likely = mean[models.log_feasibility(X) > np.log(0.5)]
        front, F = moocore.filter_dominated(np.vstack([F, likely])), moocore.filter_dominated(F)
        reference = reference_point(front, known.worst, NEAR * extent(front))
        log_gain = log_expected_gain(F, reference)(mean, std)
    log_gain[-1] += np.log(UNVERIFIED)
    return X[[(log_gain + models.log_feasibility_penalty(X)).argmax()]]

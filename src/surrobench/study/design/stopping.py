"""Whether further calls are likely to gain much: more than `GAIN` of the objective's range.

For one objective, the last third of the calls must have gained next to nothing, and a Gaussian
process must see little chance of such a gain anywhere. What a front lacks of its final hypervolume
falls about as 1 / calls, so it is about what the last half of the calls added, unless the front
has gaps. Neither test can foresee a narrow optimum that no call has come near.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array
from surrobench.metrics.pareto import front_of, hypervolume
from surrobench.strategies.model_based.models import fit_models
from surrobench.strategies.model_based.outliers import without_outliers
from surrobench.strategies.model_based.recommend import Recommendation
from surrobench.strategies.model_based.response import prepare
from surrobench.study.design.best import recommended
from surrobench.study.design.thinning import MOST_ROWS

SETTLED = "further calls are unlikely to gain much"
GAIN = 0.01
STALLED, FRONT_STALLED = 0.001, 0.006  # the most that the last calls gained
LEAST_FRONT = 20  # designs
CHANCE = 0.01  # of a gain, at the most promising of `CANDIDATES` random designs
CANDIDATES = 2000
NEAR = 0.05  # of the designs that are this near in every coordinate, the process sees the best
EVERY = 1.1  # the advice is renewed when the calls have grown by this factor


@dataclass
class Advice:
    """`is_settled`, renewed only now and then, since it may fit a model."""

    settled: bool = False
    calls: int = 0

    def renewed(self, archive: Archive, calls: int) -> bool:
        if calls > EVERY * self.calls or not archive.remaining:
            self.settled, self.calls = is_settled(archive.history), calls
        return self.settled


def is_settled(history: History) -> bool:
    history = history.at_case()
    if np.sum(~history.failed) < max(20, 5 * history.space.dimension):
        return False
    found = recommended(history)
    several = history.F.shape[1] > 1
    early = found.likely & (np.arange(len(history)) < len(history) * (1 / 2 if several else 2 / 3))
    if not early.any():
        return False
    best, before = found.estimates[found.rows], found.estimates[early]
    if several:
        return _front_has_stalled(before, best)
    extent = float(np.ptp(history.F[~without_outliers(history)[0].failed]))  # penalties aside
    # A few very poor calls make the range so wide that a steady descent would pass for a stall.
    least = min(STALLED * extent, max(GAIN * abs(best.item()), GAIN * STALLED * extent))
    if before.min() - best.item() >= least:
        return False
    return _chance_below(history, found, best[0] - GAIN * extent) < CHANCE


def _front_has_stalled(before: Array, front: Array) -> bool:
    ideal, extent = front.min(axis=0), np.ptp(front, axis=0)
    if len(front) < LEAST_FRONT or not extent.all():  # the search may be stuck
        return False
    filled = np.vstack([front, (front[1:] + front[:-1]) / 2])  # which adds half of what gaps lack
    then, now, later = (
        hypervolume((F - ideal) / extent) for F in (before[front_of(before)], front, filled)
    )
    return max(now - then, 2 * (later - now)) < FRONT_STALLED * now


def _chance_below(history: History, found: Recommendation, target: Array) -> float:
    """The largest chance that a design is feasible and below `target`.

    Fitted to a cluster of calls in one smooth basin, a process takes the whole box to be as smooth.
    """
    space, (seen, tails) = history.space, without_outliers(history)
    rows = _apart(seen.X, np.lexsort((found.estimates[:, 0], ~found.likely)))
    if np.sum(~seen.failed[rows]) < max(10, 3 * space.dimension):
        return 1.0
    kept = {name: getattr(seen, name)[rows] for name in ("X", "F", "G", "round", "conditions")}
    models = fit_models(prepare("gp", history.noisy, 0), replace(seen, **kept))
    X = space.snap(space.sample(CANDIDATES, np.random.default_rng(0)))
    (model,) = models.objectives
    mean, std = model.warped(models.features(X))
    log_chance = log_ndtr((model.warp(tails[0](target)) - mean) / std) + models.log_feasibility(X)
    return float(np.exp(log_chance.max()))


def _apart(X: Array, order: Array) -> Array:
    """The rows, taken in `order`, that are not `NEAR` one that was taken."""
    rows = []
    while len(order):
        rows.append(order[0])
        order = order[np.abs(X[order] - X[order[0]]).max(axis=1) > NEAR]
    return np.array(rows[:: len(rows) // MOST_ROWS + 1])

"""Which evaluated designs to recommend when the simulator is noisy.

The best reading is partly luck, and a design that read as feasible near a limit is as likely not
to be. So every method is served by the same Gaussian processes, fitted to all its readings.
"""

from dataclasses import dataclass, replace

import moocore
import numpy as np
from scipy.special import log_ndtr

from surrobench.core.history import History
from surrobench.core.types import Array
from surrobench.strategies.model_based.outliers import restore, without_outliers
from surrobench.strategies.model_based.response import fit_response, prepare

CONFIDENCE = 0.99  # that a recommended design is truly feasible, if any design has as much
MOST_ROWS = 600  # that a process is fitted to: the latest half, and a sample of the others


@dataclass(frozen=True, eq=False)
class Recommendation:
    """All but `rows` have a row for each of the history's."""

    estimates: Array  # of the objectives, to minimise; NaN where a design does not count
    likely: Array  # which designs are feasible with `CONFIDENCE`; or else the most likely one
    rows: Array  # the best of those, or the best by Pareto rank and then by hypervolume added


def recommend(history: History, count: int = 1) -> Recommendation:
    """Up to `count` different designs of a history."""
    estimates, likely = np.full(history.F.shape, np.nan), np.zeros(len(history), dtype=bool)
    seen, tails = without_outliers(history)
    seen = replace(seen, round=np.arange(len(seen))).at_case()  # to keep the row numbers
    rows, X, F, G = (each[~seen.failed] for each in (seen.round, seen.X, seen.F, seen.G))
    if not len(rows):
        return Recommendation(estimates, likely, rows)
    inputs = history.space.features(X)
    estimates[rows] = restore(np.column_stack([_estimate(inputs, f)[0] for f in F.T]), tails)
    log_chance = sum((_estimate(inputs, g)[1] for g in G.T), np.zeros(len(rows)))
    likely[rows] = log_chance >= min(np.log(CONFIDENCE), max(log_chance.max(), np.log(0.5)))
    first = np.sort(np.unique(X, axis=0, return_index=True)[1])
    rows = rows[first][likely[rows[first]]]
    return Recommendation(estimates, likely, rows[_best(estimates[rows], count)])


def _estimate(inputs: Array, y: Array) -> tuple[Array, Array]:
    """At each row: the value without noise, and ln of the chance that it is at most 0."""
    if len(y) < 3 or not np.ptp(y):
        return y, np.where(y <= 0, 0.0, -np.inf)
    used = np.arange(len(y))
    if len(y) > MOST_ROWS:
        half = MOST_ROWS // 2
        used = np.r_[np.linspace(0, len(y) - half - 1, half).astype(int), used[-half:]]
    model = fit_response(prepare("gp", True, 0), inputs[used], y[used], noisy=True)
    mean, std = model.warped(inputs)
    return model.predict(inputs), log_ndtr((model.warp(np.zeros(1)) - mean) / std)


def _best(F: Array, count: int) -> Array:
    if F.shape[1] == 1 or not len(F):
        return np.argsort(F[:, 0], kind="stable")[:count]
    ranks = moocore.pareto_rank(F)
    kept = np.flatnonzero(ranks <= np.sort(ranks)[:count][-1])
    front = F[ranks == ranks.min()]
    reference = F[kept].max(axis=0) + 0.1 * np.ptp(front, axis=0) + 1e-12
    while len(kept) > count:  # drop the design of the last rank that adds least
        last = kept[ranks[kept] == ranks[kept].max()]
        kept = kept[kept != last[moocore.hv_contributions(F[last], ref=reference).argmin()]]
    return kept

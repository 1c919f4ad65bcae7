"""The designs that a run recommends, and the one that it picks from a front."""

import numpy as np

from surrobench.core.history import History
from surrobench.core.types import Array
from surrobench.metrics.pareto import front_of
from surrobench.strategies.model_based.recommend import Recommendation, recommend

BULGE = 0.1  # by which a knee's sum is below the mean sum of the front's ends


def recommended(history: History) -> Recommendation:
    """Its `rows` are the best design, or the whole front in the order of the first objective."""
    if history.noisy and len(history):
        found = recommend(history)
        F, counts = found.estimates, found.likely
    else:
        at_case = (np.abs(history.conditions - history.held) < 1e-12).all(axis=1)
        F, counts = history.F, history.feasible & at_case & history.space.contains(history.X)
    rows = np.flatnonzero(counts)
    rows = rows[front_of(F[rows])]
    return Recommendation(F, counts, rows[np.argsort(F[rows, 0], kind="stable")])


def pick(F: Array, weights: Array | None = None) -> tuple[int, str]:
    """A row of a front, and how it was picked: "weights", "knee" or "middle".

    Each objective is scaled from 0 at its best on the front to 1 at its worst. The pick has the
    least weighted sum. With equal weights that is the knee, the point that lies farthest in front
    of a flat front (Das 1999). A front with no knee gives the point whose worst objective is least.
    """
    scaled = (F - F.min(axis=0)) / np.where((extent := np.ptp(F, axis=0)) > 0, extent, 1)
    total = scaled.sum(axis=1)
    if weights is not None:
        return int(np.lexsort((total, scaled @ weights))[0]), "weights"
    if total.min() < total[scaled.argmin(axis=0)].mean() - BULGE:
        return int(total.argmin()), "knee"
    return int(np.lexsort((total, scaled.max(axis=1)))[0]), "middle"

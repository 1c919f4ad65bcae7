"""Indices of a Pareto front. Objectives are minimised; arrays are (points, objectives)."""

import math
from collections.abc import Sequence

import moocore
import numpy as np
from scipy.spatial import KDTree

from surrobench.core.types import Array

REFERENCE = 1.1  # the reference point, in every normalised objective


def front_of(points: Array) -> Array:
    """Row numbers of the non-dominated points: the first of equal ones, and none with NaN."""
    rows = np.flatnonzero(np.isfinite(points).all(axis=1))
    if len(rows) < 2:
        return rows
    if points.shape[1] == 1:
        return rows[[np.argmin(points[rows, 0])]]
    return rows[moocore.is_nondominated(points[rows])]


def hypervolume(points: Array, reference: Array | float = REFERENCE) -> float:
    """The measure of what the points dominate, up to `reference`. Also called the hyperarea."""
    inside = points[(points < reference).all(axis=1)]  # which drops rows with NaN too
    return float(moocore.hypervolume(inside, ref=reference)) if len(inside) else 0.0


def hypervolume_gain(point: Array, points: Array, reference: Array | float = REFERENCE) -> float:
    """What `point` adds: its own box, less the part that `points` dominate already.

    Few points bound that part, so with many objectives this is far quicker than starting afresh.
    """
    box = float(np.prod(np.maximum(reference - point, 0)))
    if not box or not len(points):
        return box
    return max(box - hypervolume(moocore.filter_dominated(np.maximum(points, point)), reference), 0)


def igd_plus(points: Array, reference_front: Array) -> float:
    """The mean over the reference front of the least shortfall, min ‖max(a − z, 0)‖."""
    if not len(points) or not len(reference_front):
        return math.inf
    return float(moocore.igd_plus(points, ref=reference_front))


def onvgr(fronts: Sequence[Array]) -> Array:
    """Each front's share of the non-dominated points of them all; equal points split the credit."""
    fronts = [np.unique(front, axis=0) for front in fronts]
    owner = np.repeat(np.arange(len(fronts)), [len(front) for front in fronts])
    points, which, copies = np.unique(
        np.vstack(fronts), axis=0, return_inverse=True, return_counts=True
    )
    credit = np.zeros(len(points))
    best = front_of(points)
    credit[best] = 1 / (copies[best] * len(best))
    return np.bincount(owner, credit[which.ravel()], minlength=len(fronts)).astype(float)


def spacing(front: Array) -> float:
    """Schott's spacing: the sample deviation of the L1 distances to nearest neighbours.

    0 for an even front, and NaN for fewer than two points.
    """
    if len(front) < 2:
        return math.nan
    gaps = KDTree(front).query(front, k=[2], p=1)[0]
    return float(np.std(gaps, ddof=1))


def spread(front: Array, extent: Array | float = 1.0) -> float:
    """Overall spread: the volume of the front's bounding box, as a share of a box of `extent`."""
    return float(np.prod(np.ptp(front, axis=0) / extent)) if len(front) else math.nan

"""The ideal and nadir points of a pool of results. Objectives are minimised.

Scales that come from the results themselves must not follow a penalty value or one stray point:
every other difference in that objective would shrink to nothing.
"""

import numpy as np

from surrobench.core.types import Array

# Both are ratios of distances, each in units of the other points' range.
WIDE = 3.0
OUTLYING = 10.0


def ideal_and_nadir(front: Array, pool: Array) -> tuple[Array, Array]:
    """The corners of the front's bounding box, without its outliers.

    A front with no extent, such as one point, takes its nadir from the dominated `pool`.
    """
    if not len(front):
        return np.zeros(front.shape[1]), np.ones(front.shape[1])
    columns = [np.unique(column) for column in np.vstack([front, pool]).T]
    usual = np.array([_usual_range(values) for values in columns])
    kept = front
    while (outliers := _outliers(kept, usual, len(kept) - (len(front) + 1) // 2)).any():
        kept = kept[~outliers]
    ideal, nadir = kept.min(axis=0), kept.max(axis=0)
    widest = np.array([largest_ordinary(values) for values in columns])
    return ideal, np.where(nadir > ideal, nadir, np.where(widest > ideal, widest, ideal + 1))


def largest_ordinary(values: Array) -> float:
    """The last of sorted, distinct values before a gap of `OUTLYING` times their range so far.

    Only gaps in the upper half count, since a converging search leaves wide ones near its best.
    """
    first = max((len(values) - 1) // 2, 1)
    wide = np.diff(values[first:]) / OUTLYING > values[first:-1] - values[0]
    return float(values[first + wide.argmax()] if wide.any() else values[-1])


def _usual_range(values: Array) -> float:
    """From the least of sorted, distinct values to their lower median."""
    return float(values[(len(values) - 1) // 2] - values[0])


def _outliers(front: Array, usual: Array, most: int) -> Array:
    """Marks the farthest group, of at most `most` points, that gives up much for almost nothing.

    Such a group lies past a gap in one objective that is `WIDE` times the range of the other
    points, and the `usual` range of all results. The gap is also `OUTLYING` times what the group
    gains in any objective. These are known as dominance-resistant solutions.
    """
    found, farthest = np.zeros(len(front), dtype=bool), 0.0
    for objective, column in enumerate(front.T):
        values = np.sort(column)
        gaps = np.diff(values)
        wide = gaps / WIDE > np.maximum(values[:-1] - values[0], usual[objective])
        for last in np.flatnonzero(wide & (np.arange(len(gaps), 0, -1) <= most)):
            beyond = column > values[last]
            extent = np.ptp(front[~beyond], axis=0)
            extent = np.where(extent > 0, extent, usual)
            gains = front[~beyond].min(axis=0) - front[beyond].min(axis=0)
            if not extent[objective] or (gains[extent == 0] > 0).any():
                continue  # there is no unit to measure it in
            loss = gaps[last] / extent[objective]
            if loss > max(farthest, OUTLYING * (gains[extent > 0] / extent[extent > 0]).max()):
                found, farthest = beyond, loss
    return found

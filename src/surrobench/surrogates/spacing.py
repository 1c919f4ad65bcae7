"""How the rows of a table lie in the box: near repeats, clusters, and what is far from them all.

Inputs are features, which span about [0, 1], and distances are Euclidean.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from surrobench.core.space import Space
from surrobench.core.types import Array
from surrobench.surrogates.folds import first_rows, repeats

PROBES = 300  # points from which a median distance is taken
MIN_GROUPS = 5
MAX_REPEAT_DISTANCE = 0.1
# Rows repeat one another within a third of the usual spacing of the groups that result, provided
# that this merges a quarter of the rows. Evenly random rows lose at most an eighth so. Fewer
# repeats are told from chance only within a twentieth of the spacing.
COMMON_REPEATS, RARE_REPEATS, COMMON = 1 / 3, 1 / 20, 0.25
MIN_CLUSTERS = 10
CLUSTERED = 1.4  # rows a cluster, on average; evenly random rows come to at most 1.25
BEYOND = 1.5  # times as far from the rows' centre as the furthest row
HOLE = 3  # times as far from the nearest row as any held-out row was
MAX_PRODUCTS = 120  # of two inputs, which bounds the cost


def near_repeats(X: Array) -> Array:
    """Groups of rows that are much nearer to one another than the groups are."""
    exact = repeats(X)
    distinct = X[first_rows(exact)]
    distinct = distinct / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    many = COMMON * len(distinct) + math.sqrt(len(distinct) / 2)  # and more than by chance
    for share, least in ((COMMON_REPEATS, many), (RARE_REPEATS, 0.0)):
        radius = MAX_REPEAT_DISTANCE
        while len(centres := distinct[first_rows(groups := _within(distinct, radius))]) > 1:
            spacing = np.median(KDTree(centres).query(_some(centres), k=2)[0][:, 1])
            if share * spacing > 0.9 * radius:
                break
            radius = share * spacing
        if MIN_GROUPS <= len(centres) <= len(distinct) - least:
            return groups[exact]
    return exact


class Clusters(NamedTuple):
    """Groups of rows that are nearer to one another than points of the box are to the rows."""

    groups: Array  # whose first rows are spread about as evenly as the table allows
    crowded: bool  # they hold many more rows than evenly spread designs, run alike often, would
    uneven: bool  # and a few hold most of those, as in an optimiser's runs but not in sweeps


def clusters(X: Array, space: Space, near: Array) -> Clusters:
    """`near` are the `near_repeats`, which are never split."""
    designs = X[first_rows(near)]
    radius = 2 / 3 * np.median(KDTree(designs).query(box_points(space))[0])
    while (groups := _within(designs, radius)).max() + 1 < min(MIN_CLUSTERS, len(designs)):
        radius /= 2
    distinct = near[first_rows(repeats(X))]
    sizes = np.bincount(groups[distinct]) / np.median(np.bincount(distinct))
    crowded = bool(sizes.mean() >= CLUSTERED)
    return Clusters(groups[near], crowded, crowded and bool(np.median(sizes) <= 2))


def box_points(space: Space, count: int = PROBES) -> Array:
    """The features of random legal designs, the same ones every time."""
    return space.features(space.sample(count, np.random.default_rng(0)))


def _within(X: Array, radius: float) -> Array:
    """Each row is a centre unless an earlier centre is within `radius`; the rest join the nearest.

    Unlike linking all close pairs, this does not chain a fine sweep into one group.
    """
    tree, is_centre = KDTree(X), np.ones(len(X), dtype=bool)
    for row in np.flatnonzero(tree.query(X, k=2, distance_upper_bound=radius)[0][:, 1] < radius):
        if is_centre[row]:
            near = np.array(tree.query_ball_point(X[row], radius))
            is_centre[near[near > row]] = False
    centres, owner = np.flatnonzero(is_centre), np.arange(len(X))
    owner[~is_centre] = centres[KDTree(X[centres]).query(X[~is_centre])[1]]
    return np.searchsorted(centres, owner)


def _some(X: Array) -> Array:
    return X[:: 1 + len(X) // PROBES]


@dataclass(frozen=True, eq=False)
class Support:
    """Where a model that was fitted to `X` can be judged by its held-out errors."""

    X: Array
    reach: float  # the furthest that a held-out row lay from its training rows

    def is_far(self, points: Array) -> Array:
        """Which points are extrapolations, or lie in a wide hole among the rows.

        The rows' range is judged in each input, and by Mahalanobis distance in every other
        direction, which shows inputs that only ever varied together. With rows enough, the same
        distance among the terms of a quadratic shows inputs that did so along a curve.
        """
        low, high = self.X.min(axis=0), self.X.max(axis=0)
        far = (np.abs(2 * points - low - high) > BEYOND * (high - low) + 1e-9).any(axis=1)
        far |= KDTree(self.X).query(points, eps=0.2)[0] > HOLE * self.reach
        spread = first_rows(_within(self.X, self.reach / 2))  # so that a cluster counts once
        far |= _times_as_far(self.X, spread, points) > BEYOND
        curved = [j for j, column in enumerate(self.X.T) if len(np.unique(column)) > 2]
        a, b = np.array(curved, dtype=int)[np.array(np.triu_indices(len(curved)))]
        if 2 * (len(low) + len(a)) <= len(spread) and len(a) <= MAX_PRODUCTS:
            own, new = (np.hstack([each, each[:, a] * each[:, b]]) for each in (self.X, points))
            far |= _times_as_far(own, spread, new) > BEYOND**2
        return far


def _times_as_far(X: Array, spread: Array, points: Array) -> Array:
    """Mahalanobis distances from the rows `spread` of X, over the largest of any row."""
    centre = X[spread].mean(axis=0)
    variances, axes = np.linalg.eigh((X[spread] - centre).T @ (X[spread] - centre) / len(spread))
    whiten = axes / np.sqrt(np.maximum(variances, 1e-12))
    own, new = (np.linalg.norm((each - centre) @ whiten, axis=1) for each in (X, points))
    return new / own.max()

"""Ways to hold rows out. Rows that share a number in `groups` are held out together."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from surrobench.core.types import Array, Generator

Fold = tuple[Array, Array]  # the indices of the training rows and of the test rows

MAX_AXES = 3  # of a grid, whose levels are left out
FULL = 0.8  # a grid has at least this share of its points
SMALL = 500  # rows up to which more folds are cheap


def groups_of(columns: Sequence[Array]) -> Array:
    """A number for each row, the same for rows that agree in all the columns."""
    numbers: dict[Any, int] = {}
    rows = zip(*(each.tolist() for each in columns), strict=True)
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows], dtype=int)


def repeats(X: Array) -> Array:
    """The groups of rows with the same inputs."""
    return groups_of(list(X.T))


def first_rows(groups: Array) -> Array:
    return np.unique(groups, return_index=True)[1]


def joined(groups: Array, others: Array) -> Array:
    """The smallest groups that split neither one of `groups` nor one of `others`."""
    nodes = 2 * len(groups)
    links = coo_array((np.ones(len(groups)), (groups, len(groups) + others)), (nodes, nodes))
    return groups_of([connected_components(links, directed=False)[1][groups]])


def random_folds(groups: Array, rng: Generator | None = None, count: int = 0) -> list[Fold]:
    """Whole groups dealt at random into `count` folds: by default 10, or 5 for a large table."""
    count = min(count or (10 if len(groups) <= SMALL else 5), groups.max() + 1)
    fold = ((rng or np.random.default_rng(0)).permutation(groups.max() + 1) % count)[groups]
    return [_testing(fold == k) for k in range(count)]


def tuning_folds(X: Array, count: int = 5, enough: int | None = None) -> list[Fold]:
    """Random folds of a model's own training rows: all, or as many as test `enough` rows."""
    return random_folds(repeats(X), count=count)[: math.ceil((enough or len(X)) * count / len(X))]


def cluster_folds(groups: Array, rng: Generator | None = None) -> list[Fold]:
    """Random folds that test only each group's first row, so that a large group counts once."""
    first = first_rows(groups)
    dealt = [(train, np.intersect1d(test, first)) for train, test in random_folds(groups, rng)]
    return sorted(dealt, key=lambda fold: -sum(map(len, fold)))  # the first is taken for the size


def grid_axes(inputs: dict[Any, Array]) -> Iterator[Any]:
    """Numeric inputs whose levels, three or more, recur with nearly all settings of the rest."""
    points = groups_of(list(inputs.values())).max() + 1
    for name, values in inputs.items():
        rest = [each for other, each in inputs.items() if other != name]
        if values.dtype != object and rest and 3 <= (levels := len(set(values))) <= points / 2:
            settings = groups_of(rest).max() + 1
            if settings >= 2 and points >= FULL * levels * settings:
                yield name


def level_folds(*axes: Array) -> list[Fold]:
    """One inner level of each axis a fold: up to 8 evenly chosen ones, or 3 for a large table."""
    inner = [np.unique(values)[1:-1] for values in axes]
    count = min(8 if len(axes[0]) <= SMALL else 3, max(map(len, inner)))
    levels = [[each[int((k + 0.5) * len(each) / count)] for each in inner] for k in range(count)]
    return [_testing((np.column_stack(axes) == each).any(axis=1)) for each in levels]


def _testing(mask: Array) -> Fold:
    return np.flatnonzero(~mask), np.flatnonzero(mask)

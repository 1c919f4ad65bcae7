"""Ways to hold rows of a table out. A fold is the mask of the rows that it tests on."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from surrobench.core.types import Array, Generator

FULL = 0.8  # a grid has at least this share of its points
SMALL = 500  # rows up to which more folds are cheap


def groups_of(columns: Sequence[Array]) -> Array:
    """A number for each row, the same for rows that agree in all the columns."""
    frame = pd.DataFrame(dict(enumerate(columns)))
    return frame.groupby(list(frame), sort=False, dropna=False).ngroup().to_numpy()


def joined(groups: Array, others: Array) -> Array:
    """The smallest groups that split neither one of `groups` nor one of `others`."""
    nodes = 2 * len(groups)
    links = coo_array((np.ones(len(groups)), (groups, len(groups) + others)), (nodes, nodes))
    return groups_of([connected_components(links, directed=False)[1][groups]])


def random_folds(groups: Array, rng: Generator) -> list[Array]:
    """Whole groups dealt at random into 10 folds, or into 5 for a large table."""
    count = min(10 if len(groups) <= SMALL else 5, groups.max() + 1)
    fold = (rng.permutation(groups.max() + 1) % count)[groups]
    return [fold == k for k in range(count)]


def grid_axes(inputs: dict[str, Array]) -> Iterator[str]:
    """Numeric inputs whose levels, three or more, recur with nearly all settings of the rest."""
    points = groups_of(list(inputs.values())).max() + 1
    for name, values in inputs.items():
        rest = [each for other, each in inputs.items() if other != name]
        if values.dtype != object and rest and 3 <= (levels := len(set(values))) <= points / 2:
            settings = groups_of(rest).max() + 1
            if settings >= 2 and points >= FULL * levels * settings:
                yield name


def level_folds(values: Array) -> list[Array]:
    """One inner level a fold: up to 8 evenly chosen ones, or 3 for a large table."""
    inner = np.unique(values)[1:-1]
    count = min(8 if len(values) <= SMALL else 3, len(inner))
    return [values == inner[int((k + 0.5) * len(inner) / count)] for k in range(count)]

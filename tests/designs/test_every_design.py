"""What holds for every registered design."""

import numpy as np
import pytest

from surrobench.core.errors import InputError
from surrobench.designs import DESIGNS

# `adaptive` needs outputs, and is tested with accuracy studies.
pytestmark = pytest.mark.parametrize("name", [k for k in DESIGNS.built_in if k != "adaptive"])


def points(name, size, dimension, seed=0):
    return DESIGNS.load(name)(size, dimension, np.random.default_rng(seed))


@pytest.mark.parametrize(("size", "dimension"), [(1, 3), (20, 3), (30, 5), (50, 8)])
def test_distinct_points_in_the_unit_cube_that_follow_from_the_seed(name, size, dimension):
    X = points(name, size, dimension)
    assert X.dtype == float
    assert X.shape[1] == dimension
    assert 0 <= X.min() <= X.max() <= 1
    assert len(np.unique(X, axis=0)) == len(X)
    assert np.array_equal(X, points(name, size, dimension))


@pytest.mark.parametrize("dimension", [1, 2, 26, 40, 300])
def test_determines_a_plane_or_is_refused_with_the_limit(name, dimension):
    try:
        X = points(name, dimension + 1, dimension)
    except InputError as error:
        assert any(words in str(error) for words in ("at least", "at most", "limit is"))
    else:
        assert len(X) <= 100_000
        assert np.linalg.matrix_rank(np.c_[np.ones(len(X)), X]) == dimension + 1

"""Each design against its textbook definition."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import qmc
from sklearn.preprocessing import PolynomialFeatures

from surrobench.core.errors import InputError
from surrobench.designs import DESIGNS


def coded(name, size, dimension, seed=0, **options):
    return 2 * DESIGNS.load(name)(size, dimension, np.random.default_rng(seed), **options) - 1


def quadratic_terms(X):
    return PolynomialFeatures(2).fit_transform(X)


@pytest.mark.parametrize(
    ("name", "size", "dimension", "rows"),
    [
        ("factorial", 27, 3, 27), ("factorial", 63, 3, 27), ("factorial", 64, 3, 64),
        ("factorial", 125, 3, 125), ("factorial", 1, 3, 8),
        ("fractional", 15, 4, 8), ("fractional", 1, 8, 16), ("fractional", 999, 4, 16),
        ("ccd", 1, 8, 273), ("ccd-face-centred", 999, 3, 15),
        ("box-behnken", 1, 3, 13), ("box-behnken", 1, 8, 113),
        ("plackett-burman", 1, 7, 8), ("plackett-burman", 1, 8, 12),
        ("koshal", 9, 3, 4), ("koshal", 10, 3, 10),
        ("taguchi", 12, 4, 9), ("taguchi", 1, 7, 8), ("taguchi", 30, 13, 27),
        ("d-optimal", 40, 2, 40), ("d-optimal", 2, 5, 6), ("sobol", 21, 4, 21),
    ],
)  # fmt: skip
def test_sizes(name, size, dimension, rows):
    assert coded(name, size, dimension).shape == (rows, dimension)


@pytest.mark.parametrize("name", ["lhs", "sobol"])
def test_one_point_in_each_stratum(name):
    strata = np.sort(((coded(name, 32, 5) + 1) * 16).astype(int), axis=0)
    assert (strata == np.arange(32)[:, None]).all()


def test_sobol_is_more_even_than_random_points():
    sobol, random = (qmc.discrepancy((coded(n, 128, 3) + 1) / 2) for n in ("sobol", "monte-carlo"))
    assert sobol < random / 10


def test_inscribed_ccd_is_rotatable():
    X = coded("ccd", 1, 8)
    assert set(np.abs(X).round(12).ravel()) == {0, 0.25, 1}
    assert np.sum(X[:, 0] ** 4) == pytest.approx(3 * np.sum(X[:, 0] ** 2 * X[:, 1] ** 2))


@pytest.mark.parametrize("name", ["ccd", "ccd-face-centred", "box-behnken", "koshal", "d-optimal"])
def test_determines_a_quadratic(name):
    assert np.linalg.matrix_rank(quadratic_terms(coded(name, 45, 8))) == 45


@pytest.mark.parametrize("name", ["fractional", "plackett-burman", "taguchi"])
@pytest.mark.parametrize(("size", "dimension"), [(9, 4), (18, 7), (27, 5), (64, 10), (40, 25)])
def test_pairs_of_levels_are_balanced(name, size, dimension):
    X = coded(name, size, dimension)
    for a, b in combinations(X.T, 2):
        counts = Counter(zip(a, b, strict=True))
        assert len(counts) == len(set(a)) * len(set(b))
        assert len(set(counts.values())) == 1


@pytest.mark.parametrize(
    ("runs", "dimension", "resolution"), [(8, 7, 3), (8, 4, 4), (16, 5, 5), (16, 8, 4), (64, 8, 5)]
)
def test_fractions_reach_the_tabulated_resolution(runs, dimension, resolution):
    X = coded("fractional", runs, dimension)
    words = (w for k in range(1, dimension + 1) for w in combinations(range(dimension), k))
    assert len(next(w for w in words if np.ptp(X[:, w].prod(axis=1)) == 0)) == resolution
    assert len(coded("fractional", 1, dimension, resolution=resolution)) == runs


@pytest.mark.parametrize("seed", range(3))
def test_d_optimal_matches_an_exhaustive_search(seed):
    grid = quadratic_terms(np.array(list(product([-1.0, 0, 1], repeat=2))))
    best = max(np.linalg.det(np.array(rows)) ** 2 for rows in combinations(grid, 6))
    found = np.linalg.det(quadratic_terms(coded("d-optimal", 6, 2, seed))) ** 2
    assert found == pytest.approx(best) == 256


@pytest.mark.parametrize(
    ("name", "size", "dimension", "options", "message"),
    [
        ("factorial", 10, 40, {}, "limit is 100,000"),
        ("ccd", 10, 30, {}, "limit is 100,000"),
        ("box-behnken", 10, 2, {}, "at least 3"),
        ("d-optimal", 10**6, 3, {}, "at most 2,000"),
        ("fractional", 10, 200, {"resolution": 8}, "limit is 100,000"),
        ("taguchi", 10, 20, {"levels": 5}, "no Taguchi array"),
    ],
)
def test_refusals(name, size, dimension, options, message):
    with pytest.raises(InputError, match=message):
        coded(name, size, dimension, **options)

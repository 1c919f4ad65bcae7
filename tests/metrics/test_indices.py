import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import quantile_test
from sklearn.metrics import r2_score

from surrobench.metrics import pareto
from surrobench.metrics.effort import calls_to_target
from surrobench.metrics.median import median_interval
from surrobench.metrics.prediction import prediction_capability, r_squared

A = np.array([[1, 5], [2, 3], [5, 1]], dtype=float)
B = np.array([[1.5, 5.5], [3, 3.5], [4, 0.5]])
Z = np.array([[0, 5], [1, 2], [4, 0]], dtype=float)
grids = arrays(float, st.tuples(st.integers(1, 12), st.integers(2, 3)), elements=st.integers(0, 5))


def test_worked_values():
    assert pareto.hypervolume(A, 6) == 15
    assert pareto.hypervolume(Z, 6) == 25
    assert pareto.onvgr([A, B]) == pytest.approx([2 / 3, 1 / 3])
    assert pareto.spacing(A) == pytest.approx(1.154701)
    assert pareto.spread(A, 6) == pytest.approx(4 / 9)
    assert pareto.igd_plus(A, Z) == pytest.approx(1.276142)
    assert pareto.igd_plus(np.array([[0.0, 3]]), np.array([[1.0, 1]])) == 2


def test_a_public_set_of_fronts(public_data):
    points = np.loadtxt(public_data / "fronts" / "input1.dat")
    assert len(pareto.front_of(points)) == 6
    assert pareto.hypervolume(points, 10) == pytest.approx(93.55331425585321, rel=1e-12)


@given(grids)
def test_hypervolume_counts_the_dominated_cells(points):
    corners = np.indices([5] * points.shape[1]).reshape(points.shape[1], -1).T
    dominated = (points[:, None] <= corners).all(axis=2).any(axis=0)
    assert pareto.hypervolume(points, 5) == dominated.sum()


@given(grids)
def test_the_front_is_what_nothing_dominates(points):
    expected = {
        tuple(p) for p in points if not any((q <= p).all() and (q < p).any() for q in points)
    }
    rows = list(map(tuple, points))
    assert pareto.front_of(points).tolist() == sorted(map(rows.index, expected))  # first of equals


def test_failed_rows_and_empty_fronts():
    with_failure = np.vstack([[np.nan, 0], A])
    assert pareto.hypervolume(with_failure, 6) == 15
    assert pareto.front_of(with_failure).tolist() == [1, 2, 3]
    assert pareto.onvgr([A, A, A[:0]]).tolist() == [0.5, 0.5, 0]
    assert pareto.igd_plus(A[:0], Z) == math.inf
    assert math.isnan(pareto.spacing(A[:1]))


def test_pc_is_lenient_where_r2_is_not():
    true, predicted = np.array([99.0, 100, 101]), np.full(3, 110.0)
    assert prediction_capability(true, predicted) == pytest.approx(0.989934)
    assert r_squared(true, predicted) == pytest.approx(r2_score(true, predicted))
    assert np.isnan(r_squared(np.full(3, 0.1), predicted))


def test_calls_to_a_target():
    curves = np.ones((3, 100))
    curves[0, 9:] = curves[1, 29:] = 0
    calls = calls_to_target(curves, 0.5)
    assert calls.tolist() == [10, 30, math.inf]


@pytest.mark.parametrize("n", [6, 9, 20, 61])
def test_the_median_interval_is_scipys(n):
    values = np.random.default_rng(n).normal(size=n)
    _, low, high, confidence = median_interval(values)
    assert (low, high) == tuple(quantile_test(values).confidence_interval(0.95))
    assert confidence >= 0.95


def test_few_values_give_their_range_and_say_how_little_that_means():
    assert median_interval(np.array([1, math.inf, 2])) == (2, 1, math.inf, 0.75)

import numpy as np
import pytest

from surrobench.strategies.model_based.polish import polish, polish_constrained

BOUNDS, START = np.array([[0.0, 1.0]] * 3), np.array([[0.1, 0.2, 0.3]])
FREE = np.array([True, True, False])


def test_polish_moves_only_the_free_coordinates_and_stops_at_a_bound():
    found = polish(lambda X: -((X - [0.6, 2, 0.9]) ** 2).sum(axis=1), START, FREE, BOUNDS)
    assert found[0] == pytest.approx([0.6, 1, 0.3], abs=1e-4)


def test_polish_constrained_follows_a_curved_limit():
    def scores(X):
        return np.column_stack([3 * X[:, 0] + 4 * X[:, 1], 0.25 - (X[:, :2] ** 2).sum(axis=1)])

    assert polish_constrained(scores, START, FREE, BOUNDS)[0] == pytest.approx(
        [0.3, 0.4, 0.3], abs=1e-3
    )

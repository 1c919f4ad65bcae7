import math

import numpy as np
import pytest
from sklearn import metrics

from surrobench.metrics.errors import conformal_quantile, coverage, errors, press


def test_errors_agree_with_scikit_learn():
    true, predicted = np.random.default_rng(0).normal(3, 1, (2, 50))
    found = errors(true, predicted)
    assert found == pytest.approx({
        "rmse": metrics.root_mean_squared_error(true, predicted),
        "nrmse": math.sqrt(1 - metrics.r2_score(true, predicted)),
        "r2": metrics.r2_score(true, predicted),
        "max_error": metrics.max_error(true, predicted),
        "mape": 100 * metrics.mean_absolute_percentage_error(true, predicted),
    })  # fmt: skip


def test_ratios_to_nothing_are_undefined():
    found = errors(np.full(7, 0.1), np.zeros(7))
    assert found["rmse"] == pytest.approx(0.1)
    assert np.isnan([found["nrmse"], found["r2"], errors(np.arange(3), np.ones(3))["mape"]]).all()


def test_worked_values():
    assert press(np.array([5.5, -10 / 7, -2.75, -2, 6])) == pytest.approx(79.853316)
    assert coverage(np.array([1.9, -1.9, 2.0, 0]), np.zeros(4), np.ones(4)) == 0.75
    assert conformal_quantile(np.arange(1, 100)) == 95
    assert conformal_quantile(np.arange(1, 6)) == 5

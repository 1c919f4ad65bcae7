from typing import get_args

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from surrobench.core.errors import InputError, Unsuitable
from surrobench.surrogates.make import make_surrogate
from surrobench.surrogates.weights import Rule, weights

ERRORS = np.array([[1, -1, 2, 0], [-1, 2, 1, 1], [2, 2, -3, 1]], dtype=float).T
X = np.random.default_rng(0).random((40, 2))
Y = np.sin(4 * X[:, 0]) + X[:, 1]


@pytest.mark.parametrize("units", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    ("rule", "expected", "gmse"),
    [
        ("average", [1 / 3] * 3, 0.47222),
        ("bishop", [0.5013, 0.2588, 0.2399], 0.32749),
        ("zerpa", [0.4565, 0.3913, 0.1522], 0.38705),
        ("goel", [0.3965, 0.3687, 0.2348], 0.36943),
        ("gmse", [0.5013, 0.2588, 0.2399], 0.32749),
    ],
)
def test_worked_weights(rule, expected, gmse, units):
    w = weights(rule, units * ERRORS)
    assert w == pytest.approx(expected, abs=1e-4)
    assert np.mean((ERRORS @ w) ** 2) == pytest.approx(gmse, abs=1e-5)


def test_optimised_weights_match_a_general_solver_where_bishop_goes_negative():
    errors = np.column_stack([ERRORS, 2 * ERRORS[:, 0] + [0, 0.1, 0, 0.3]])
    assert weights("bishop", errors).min() < 0
    found = minimize(
        lambda w: np.mean((errors @ w) ** 2), np.full(4, 0.25), bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1}, tol=1e-12,
    )  # fmt: skip
    assert weights("gmse", errors) == pytest.approx(found.x, abs=1e-5)


@pytest.mark.parametrize("rule", get_args(Rule))
def test_twin_and_faultless_members_have_finite_weights(rule):
    assert weights(rule, ERRORS[:, [0, 0]]) == pytest.approx(0.5, abs=0.51)
    assert weights(rule, np.zeros((4, 2))).sum() == pytest.approx(1)


@pytest.mark.parametrize("rule", get_args(Rule))
def test_predicts_the_weighted_mean_of_its_members(rule):
    members = [
        LinearRegression(),
        {"name": "rbf", "kernel": "cubic"},
        DecisionTreeRegressor(random_state=0),
    ]
    model = make_surrogate("ensemble", members=members, rule=rule).fit(X, Y)
    each = [make_surrogate(spec).fit(X, Y).predict(X / 2) for spec in members]
    assert model.predict(X / 2) == pytest.approx(model.weights_ @ each)
    assert rule == "average" or model.weights_.argmax() == 1


def test_zerpa_follows_the_member_that_is_sure_at_a_point():
    members = [LinearRegression(), "gp"]  # the plane has no variance, so it has its GMSE
    model = make_surrogate("ensemble", members=members, rule="zerpa", noisy=False).fit(X, Y)
    plane = make_surrogate("linear").fit(X, Y)
    assert model.predict(X) == pytest.approx(Y, abs=1e-3)
    assert model.predict([[30, 30]]) == pytest.approx(plane.predict([[30, 30]]), rel=0.2)


def test_a_member_that_cannot_take_the_data_is_left_out_with_its_reason():
    model = make_surrogate("ensemble", members=["quadratic", "linear"]).fit(X[:5], Y[:5])
    assert model.weights_ == [1]
    assert "needs 6" in model.skipped_[0]
    with pytest.raises(Unsuitable):
        make_surrogate("ensemble", members=["quadratic"]).fit(X[:5], Y[:5])


def test_a_misspelt_member_is_refused_before_fitting():
    with pytest.raises(InputError, match="did you mean 'kriging'"):
        make_surrogate("ensemble", members=["rbf", "krigin"])

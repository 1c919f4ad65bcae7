"""Which points determine a polynomial."""

import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from surrobench.core.errors import Unsuitable
from surrobench.designs import DESIGNS
from surrobench.surrogates.make import make_surrogate


def design(name, size, dimension):
    return DESIGNS.load(name)(size, dimension, np.random.default_rng(0))


def test_repeated_rows_count_as_in_ordinary_least_squares():
    X = design("lhs", 20, 3)[np.r_[0:20, 0:5, 0:5]]
    y, A = np.random.default_rng(0).normal(size=30), PolynomialFeatures(2).fit_transform(X)
    expected = LinearRegression().fit(A, y).predict(A)
    assert make_surrogate("quadratic").fit(X, y).predict(X) == pytest.approx(expected)


def test_the_deviation_of_a_line_is_the_textbook_prediction_error():
    x = np.r_[np.linspace(10, 30, 9), 10, 10]
    y, new = 2 * x + np.random.default_rng(0).normal(size=11), np.array([18.0, 100])
    s2 = np.sum((y - np.polyval(np.polyfit(x, y, 1), x)) ** 2) / 9
    textbook = np.sqrt(s2 * (1 + 1 / 11 + (new - x.mean()) ** 2 / (11 * x.var())))
    _, std = make_surrogate("linear").fit(x[:, None], y).predict(new[:, None], return_std=True)
    assert std == pytest.approx(textbook)


CIRCLE = np.array([np.cos(np.arange(30)), np.sin(np.arange(30))]).T


@pytest.mark.parametrize(
    ("X", "degree"),
    [
        (design("lhs", 3, 3), 1),
        (design("lhs", 9, 3), 2),
        (np.tile(design("lhs", 9, 3), (5, 1)), 2),
        (design("factorial", 64, 6), 2),
        (design("plackett-burman", 12, 8), 2),
        (design("taguchi", 9, 3), 2),
        (design("box-behnken", 1, 6), 3),
        (design("ccd", 1, 8), 3),
        (CIRCLE, 2),
    ],
)
def test_a_design_too_small_or_degenerate_is_refused(X, degree):
    with pytest.raises(Unsuitable, match="points"):
        make_surrogate("polynomial", degree=degree).fit(X, np.arange(len(X)))


def test_the_square_of_a_two_valued_input_is_dropped():
    X = np.array(list(product([0, 1], [0, 1, 2])), dtype=float)
    model = make_surrogate("quadratic").fit(X, X[:, 0] * X[:, 1] + X[:, 1] ** 2)
    assert model.predict([[1, 1.5]]) == pytest.approx(3.75)


def test_a_saturated_design_fits_but_has_no_leave_one_out():
    X = design("koshal", 10, 3)
    model = make_surrogate("quadratic").fit(X, X[:, 0] * X[:, 1] + X[:, 2] ** 2)
    assert model.predict([[0.2, 0.3, 0.9]]) == pytest.approx(0.87)
    assert np.isnan(model.leave_one_out()).all()
    assert model.predict(X, return_std=True)[1].min() > model.predict(X).std()  # it cannot know


def test_the_building_table_with_its_collinear_and_stepped_columns():
    if "SURROBENCH_TEST_DATA" not in os.environ:
        pytest.skip("SURROBENCH_TEST_DATA is not set")
    file = Path(os.environ["SURROBENCH_TEST_DATA"], "tables", "ENB2012_data.xlsx")
    table = pd.read_excel(file).iloc[:, :9].dropna().to_numpy()
    X, y = table[:, :8], table[:, 8]
    A = PolynomialFeatures(2).fit_transform((X - X.mean(axis=0)) / X.std(axis=0))
    expected = A @ np.linalg.lstsq(A, y, rcond=1e-10)[0]
    assert make_surrogate("quadratic").fit(X, y).predict(X) == pytest.approx(expected, abs=1e-5)

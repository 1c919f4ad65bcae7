import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from surrobench.surrogates.bootstrap import Bootstrap
from surrobench.surrogates.capabilities import capabilities


def test_a_lines_deviation_is_near_the_textbook_prediction_error():
    rng = np.random.default_rng(0)
    X = rng.random((200, 1))
    y = 2 * X[:, 0] + rng.normal(0, 0.1, 200)
    new = np.array([[0.5], [20.0]])
    mean, std = Bootstrap(LinearRegression(), members=60).fit(X, y).predict(new, return_std=True)
    textbook = 0.1 * np.sqrt(1 + 1 / 200 + (new[:, 0] - X.mean()) ** 2 / (200 * X.var()))
    assert mean == pytest.approx(LinearRegression().fit(X, y).predict(new))
    assert std == pytest.approx(textbook, rel=0.35)


def test_a_saturated_model_is_not_taken_for_certain():
    X, y = np.array([[0.0, 0], [1, 0], [0, 1]]), np.array([0.0, 1, 5])
    _, std = Bootstrap("linear").fit(X, y).predict([[0.5, 0.5]], return_std=True)
    assert std[0] > y.std() / 3


def test_a_pipeline_has_the_variance_of_its_last_step():
    assert capabilities(make_pipeline(StandardScaler(), BayesianRidge())).has_variance
    assert not capabilities(make_pipeline(StandardScaler(), LinearRegression())).has_variance

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.surrogates.low_fidelity import designs_of
from surrobench.surrogates.make import make_surrogate

X, UNSEEN = np.linspace(0, 1, 6)[:, None], np.linspace(0, 1, 101)[:, None]


def costly(X):
    """Forrester's function."""
    return (6 * X[:, 0] - 2) ** 2 * np.sin(12 * X[:, 0] - 4)


def cheap(X):
    return 0.5 * costly(X) + 10 * (X[:, 0] - 0.5) - 5


def beam(length, ribs, metal, thickness, load):
    mass = np.sqrt(length) * ribs * thickness * np.where(metal == "tin", 7.3, 2.7)
    return {"mass": mass, "sag": load * length**3 / ribs}


PROBLEM = Problem(
    "beam",
    (
        Variable("length", 1, 100, scale="log"),
        Variable("metal", choices=("iron", "tin", "zinc", "lead")),
        Variable("ribs", 1, 4, type="integer"),
        Variable("thickness", choices=(1, 2.18, 2.3, 9)),
        Variable("load", 1, 9, held=3),
    ),
    (Output("mass", "min"), Output("sag", "max")),
    lambda v: beam(**v),
)
U = np.random.default_rng(0).random((60, 4))
FEATURES, TRUTH = PROBLEM.space.features(U), beam(**PROBLEM.decode(U))


@pytest.mark.parametrize("sign", [1, -1])
def test_finds_the_scale_and_sign_from_six_points(sign):
    model = make_surrogate("corrected", model=cheap).fit(X, sign * costly(X))
    assert model.scale_ == pytest.approx(2 * sign)
    assert model.score(UNSEEN, sign * costly(UNSEEN)) > 0.999
    assert make_surrogate("gp").fit(X, costly(X)).score(UNSEEN, costly(UNSEEN)) < 0.95


def test_a_useless_model_does_little_harm():
    X = np.linspace(0, 1, 20)[:, None]
    model = make_surrogate("corrected", model=lambda X: np.sin(977 * X[:, 0] ** 2)).fit(
        X, costly(X)
    )
    assert model.score(UNSEEN, costly(UNSEEN)) > 0.99


def test_where_the_model_fails_the_plain_surrogate_answers():
    model = make_surrogate("corrected", model=lambda X: np.where(X[:, 0] > 0.9, np.nan, cheap(X)))
    mean, std = model.fit(X, costly(X)).predict([[0.5], [0.95]], return_std=True)
    assert mean[0] == pytest.approx(costly(np.array([[0.5]]))[0], abs=0.1)
    assert mean[1] == pytest.approx(make_surrogate("gp").fit(X, costly(X)).predict([[0.95]])[0])
    assert std[1] > std[0]


def test_a_fitted_estimator_stays_fitted_when_cloned():
    fitted = make_surrogate("rbf").fit(UNSEEN, cheap(UNSEEN))
    model = make_surrogate(make_surrogate("corrected", model=fitted)).fit(X, costly(X))
    assert model.score(UNSEEN, costly(UNSEEN)) > 0.999


def test_features_lead_back_to_the_designs():
    loads = np.linspace(0, 1, 60)[:, None]
    numeric = replace(PROBLEM, variables=PROBLEM.variables[2:])
    for problem, features, expected in [
        (PROBLEM, FEATURES, PROBLEM.decode(U)),
        (numeric, np.c_[numeric.space.features(U[:, 2:]), loads], numeric.decode(U[:, 2:], loads)),
    ]:
        found = designs_of(problem, features)
        assert all(np.array_equal(found[name], expected[name]) for name in expected)


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(("output", "sign"), [("mass", 1), (None, -1)])
def test_in_a_study_the_model_gets_names_and_units(batched, output, sign):
    y = sign * (1.2 * TRUTH[output or "sag"] + 5)
    model = make_surrogate("corrected", model=beam, batched=batched, problem=PROBLEM, output=output)
    assert model.fit(FEATURES[:10], y[:10]).predict(FEATURES) == pytest.approx(y)


def test_an_ensemble_passes_the_problem_on():
    members = ["linear", {"name": "corrected", "model": beam}]
    model = make_surrogate("ensemble", members=members, problem=PROBLEM, output="sag")
    assert make_surrogate(model).problem is PROBLEM
    assert model.fit(FEATURES[:15], TRUTH["sag"][:15]).score(FEATURES, TRUTH["sag"]) > 0.9999


def test_a_model_in_a_file_takes_only_the_variables_it_names(tmp_path):
    (tmp_path / "rule.py").write_text("def sag(ribs, length): return length ** 3 / ribs")
    model = make_surrogate("corrected", model=f"{tmp_path}/rule.py:sag", problem=PROBLEM)
    assert model.fit(FEATURES[:10], TRUTH["sag"][:10]).scale_ == pytest.approx(3)


def test_an_estimator_fitted_to_a_frame_gets_its_own_columns():
    frame = pd.DataFrame(PROBLEM.decode(U))[["ribs", "length"]]
    y = frame["length"] - 9 * frame["ribs"]
    model = make_surrogate("corrected", model=LinearRegression().fit(frame, y), problem=PROBLEM)
    assert model.fit(FEATURES[:8], y[:8]).predict(FEATURES) == pytest.approx(y.to_numpy())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda lenght: math.sqrt(lenght), "did you mean 'length'"),
        (lambda length: {"weight": length}, "none of mass, sag"),
        (lambda length: [length, length], "one number a design"),
    ],
)
def test_a_model_that_does_not_match_the_problem_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        make_surrogate("corrected", model=model, problem=PROBLEM).fit(FEATURES, TRUTH["mass"])

"""What holds for every surrogate of a number. Peers and fields have batteries of their own."""

from itertools import cycle

import numpy as np
import pytest
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import check_estimator

from surrobench.core.definition import Output
from surrobench.core.errors import Unsuitable
from surrobench.core.oracle import Oracle
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.strategies import STRATEGIES
from surrobench.strategies.model_based.ask_tell import AskTell
from surrobench.surrogates import SURROGATES
from surrobench.surrogates.held_out import left_out_errors
from surrobench.surrogates.make import make_surrogate

OURS = [
    k for k, (path, _) in SURROGATES.built_in.items() if not path.startswith(("peers", "fields"))
]
# For tests that fit many times. The others take the defaults, and so the whole of the tuning.
QUICK = {
    "ann": {"hidden": 4, "steps": 30},
    "mlp": {"hidden": 4, "steps": 15, "decay": 0.01},
    "svr": {"C": 10, "epsilon": 0.03, "width": 1},
    "mars": {"terms": 9, "degree": 2},
    "rbf": {"kernel": "cubic"},
    "rbf-network": {"centres": 15, "width": 2},
    "ga-rbf": {"centres": 15, "width": 2},
    "anfis": {"rules": 2, "steps": 3},
    "gmdh": {"layers": 2},
    "spgd": {"terms": 2, "degree": 1},
    "random-forest": {"trees": 3},
    "gradient-boosting": {"trees": 15, "depth": 2},
    "ensemble": {"members": ["linear", "knn"]},
    "corrected": {"correction": "linear"},
}

pytestmark = pytest.mark.filterwarnings("error")


def quick(name):
    return make_surrogate(name, **QUICK.get(name, {}))


def smooth(X):
    return 2 * X[:, 0] - X[:, 1] + 0.5 * np.sin(3 * X[:, 0]) * X[:, 1]


def sample(rows, seed=0, dimension=2):
    X = np.random.default_rng(seed).random((rows, dimension))
    return X, smooth(X)


@pytest.mark.parametrize("name", OURS)
def test_estimator_checks(name):
    results = check_estimator(quick(name), on_skip=None, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if name == "quadratic":  # some checks bring fewer points than it has coefficients
        failed = {check: error for check, error in failed.items() if "too few" not in repr(error)}
    assert len(results) > 40
    assert not failed


@pytest.mark.parametrize("name", OURS)
def test_learns_in_awkward_units_beside_constant_collinear_and_repeated_data(name):
    def awkward(X):
        a, b = 1e-6 * X[:, 0], 1e4 * X[:, 1] + 1e6
        return np.column_stack([a, b, np.full(len(X), 7.0), 3e9 * a + 2 * b])

    (X, y), (unseen, truth) = sample(50), sample(200, seed=1)
    rows = np.r_[0:50, 0:10]
    model = make_surrogate(name).fit(awkward(X[rows]), 1e-5 * y[rows] + 300)
    assert r2_score(1e-5 * truth + 300, model.predict(awkward(unseen))) > 0.85


@pytest.mark.parametrize("name", OURS)
def test_a_constant_output_is_predicted_as_it_is(name):
    X, _ = sample(12)
    assert quick(name).fit(X, np.full(12, 0.1)).predict(X + 0.3) == pytest.approx(0.1)
    model = quick(name).fit(np.vstack([X, X]), np.repeat([0.0, 1.0], 12))  # only repeats differ
    assert model.predict(X) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("name", OURS)
def test_nothing_is_learnt_from_noise_whose_rows_are_repeated(name):
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.random((60, 2)), 2, axis=0), np.repeat(rng.normal(size=60), 2)
    model = quick(name).fit(X, y)
    assert r2_score(rng.normal(size=500), model.predict(rng.random((500, 2)))) < 0.05
    if hasattr(model, "leave_one_out"):
        assert r2_score(y, y - left_out_errors(model, X, y)) < 0.2


@pytest.mark.parametrize("name", OURS)
def test_fits_its_fewest_points_and_no_fewer(name):
    model = quick(name)
    least = model.min_points(3) if hasattr(model, "min_points") else 2
    X, y = sample(least, dimension=3)
    assert np.isfinite(model.fit(X, y).predict(sample(5, 1, 3)[0])).all()
    if least > 2:
        with pytest.raises(Unsuitable):
            model.fit(X[1:], y[1:])


@pytest.mark.parametrize("name", [k for k in OURS if getattr(quick(k), "max_points", None)])
def test_too_many_points_are_refused(name):
    model = make_surrogate(name)
    with pytest.raises(Unsuitable, match="at most"):
        model.fit(*sample(model.max_points + 1))


MODEL_BASED = [
    k
    for k, (path, _) in STRATEGIES.built_in.items()
    if path.startswith("model_based") and k != "ei"
]


def part(v):
    cost = (v["x"] - 0.3) ** 2 + 0.05 * v["ribs"] + 0.2 * (v["metal"] == "iron")
    return {"cost": cost, "sag": (1 - v["x"]) / v["ribs"]}


# Strategies reach a surrogate only through `Models`, so each meets `ei` and one of the others.
@pytest.mark.parametrize(
    ("name", "rule"), [*zip(OURS, cycle(["ei"])), *zip(OURS, cycle(MODEL_BASED))]
)
def test_guides_a_model_based_strategy_over_mixed_variables(name, rule):
    variables = (
        Variable("x"),
        Variable("ribs", 1, 3, type="integer"),
        Variable("metal", choices=("iron", "tin", "zinc")),
    )
    strategy = STRATEGIES.load(rule)(surrogate=quick(name), design_size=18)
    goals = (Output("cost", "min"), Output("sag", "min"))
    oracles = (Oracle(Problem("part", variables, goals[:k], part), budget=20) for k in (1, 2))
    oracle = next(each for each in oracles if not strategy.refuses(each))
    strategy.start(oracle, 18)
    search = AskTell(strategy, oracle, np.random.default_rng(0))
    X, models = search.ask(1).X, search.models()
    assert len(X) == 1
    assert oracle.is_new(X).all()
    mean, std = models.predict(oracle.history.X, return_std=True)
    assert np.corrcoef(mean[:, 0], oracle.history.F[:, 0])[0, 1] > 0.5
    assert np.isfinite(std).all()

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.analysis.choice import choices
from surrobench.api.fit import fit
from surrobench.report.answer import answers
from surrobench.surrogates.gp.regressor import GaussianProcess
from surrobench.surrogates.sampling import _covariance, most_informative

SOLVER = """
def solve(a, b):
    with open(__file__ + ".log", "a") as log:
        print(a, b, file=log)
    if a + b > 3.2:
        raise RuntimeError("the mesh folded")
    return {"lift": a * a + b, "drag": 1 / (a + b)}
"""
PROBLEM = """
function = "solver.py:solve"
[variables]
a = { low = 1, high = 2, unit = "mm" }
b = { low = 0.5, high = 1.5 }
[outputs]
lift = { unit = "N" }
drag = {}
"""


def peak(variables=None, **keys):
    """Flat but for one corner."""
    variables = variables or [sb.Variable("a"), sb.Variable("b")]

    def function(designs):
        return {"y": 1 / (0.1 + designs["a"] ** 2 + designs["b"] ** 2)}

    return sb.Problem("peak", variables, [sb.Output("y")], function, cheap=True, **keys)


@pytest.fixture
def spend(tmp_path):
    def spend(problem, budget, surrogates=("gp",), **keys):
        keys = {"out": tmp_path / "results", "jobs": 1, "report": False, "quiet": True} | keys
        return fit(problem, budget=budget, surrogates=surrogates, **keys)

    return spend


def test_a_reading_lowers_the_variance_as_the_criterion_says():
    rng = np.random.default_rng(0)
    X, points = rng.random((12, 2)), rng.random((6, 2))
    y = np.sin(5 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, 12)
    process = GaussianProcess(warp=False).process(X, y)
    after = process.given(np.vstack([X, points[-1]]), np.append(y, 0.5))
    cross, noise = _covariance(process, points, 5)[:, 0], process.posterior.noise(np.zeros(1))
    expected = process.warped(points)[1] ** 2 - cross**2 / (cross[-1] + noise**2)
    rescaled = process.posterior.solved.variance / after.posterior.solved.variance
    assert rescaled * after.warped(points)[1] ** 2 == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("error")
def test_an_output_that_is_known_to_round_off_still_gets_distinct_points():
    X, reference, candidates = np.random.default_rng(0).random((3, 200, 2))
    Y = X[:30].sum(axis=1, keepdims=True)
    assert len(set(most_informative(X[:30], Y, reference, candidates, 60))) == 60


def test_it_beats_a_latin_hypercube_of_its_size(run_study):
    keys = {"surrogates": ["gp"], "sizes": [20], "seeds": 3, "test_size": 300}
    results = run_study(problems=[peak()], designs=["lhs", "adaptive"], **keys)
    errors = results.runs.groupby("design")["rmse"].median()
    assert errors["adaptive"] < 0.7 * errors["lhs"]
    assert results.runs["points"].eq(20).all() and not results.is_fit
    truth = results.predictions.groupby("design")["true"].sum()
    assert truth["adaptive"] == truth["lhs"]


def test_a_solver_is_paid_once_and_a_larger_budget_adds_to_it(spend, tmp_path):
    (tmp_path / "solver.py").write_text(SOLVER)
    (tmp_path / "wing.toml").write_text(PROBLEM)

    def designs_run():
        return set((tmp_path / "solver.py.log").read_text().splitlines())

    spend(tmp_path / "wing.toml", 15, ["linear", "rbf"])
    first = designs_run()
    found = spend(tmp_path / "wing.toml", 25, ["linear", "rbf"])
    calls = found.results.evaluations
    assert (len(first), len(designs_run()), len(calls)) == (15, 25, 25)
    assert (calls["role"] == "test").sum() == 5
    assert found.winners == {"lift": "rbf", "drag": "rbf"}
    failed = calls[calls["failure"] != ""]
    assert 0 < len(failed) <= 5
    lift, _, data = answers(found.results)
    assert "(RMSE, over the box)" in lift.sentences[0] and " N," in lift.sentences[0]
    assert data.sentences[0].startswith(f"{len(failed)} of 25 calls failed")
    new = found.predict(pd.concat([pd.DataFrame({"a": [1.4], "b": [0.9]}), failed[["a", "b"]]]))
    assert new["lift"].iloc[0] == pytest.approx(1.4**2 + 0.9, rel=0.01)
    assert new["outside"].tolist() == [False] + [True] * len(failed)


def test_the_stated_error_is_that_over_the_box(spend):
    box = pd.DataFrame(np.random.default_rng(0).random((2000, 2)), columns=["a", "b"])
    ratios = []
    for seed in range(3):
        found = spend(peak(), 25, seed=seed)
        errors = found.predict(box)["y"] - peak().evaluate(box)["y"]
        ratios.append(choices(found.results)["y"].error / np.sqrt(np.mean(errors**2)))
    assert 0.5 < np.median(ratios) < 2.5


def test_calls_obey_rules_and_steps(spend):
    variables = [sb.Variable("a", step=0.05), sb.Variable("b"), sb.Variable("k", choices="uv")]
    calls = spend(peak(variables, rules=["a + b >= 0.8"]), 20, ["rbf"]).results.evaluations
    assert len(calls.drop_duplicates(["a", "b", "k"])) == 20
    assert (calls["a"] + calls["b"] >= 0.8 - 1e-9).all()
    assert (20 * calls["a"]).tolist() == pytest.approx((20 * calls["a"]).round().tolist())


def test_a_small_space_is_run_out(spend):
    variables = [sb.Variable(name, 0, 2, type="integer") for name in "ab"]
    calls = spend(peak(variables), 30, ["linear"]).results.evaluations
    chosen = calls[calls["role"] == "training"]
    assert len(chosen) == len(chosen.drop_duplicates(["a", "b"])) == 9


@pytest.mark.parametrize(
    ("problem", "keys", "message"),
    [
        ("branin", {"budget": 5}, "at least 10 calls"),
        ("branin", {"budget": 10**5}, "at most 2,000 calls"),
        ("branin", {"budget": 20, "inputs": "x1"}, "is for a table"),
        ("branin", {"budget": 20, "outputs": "g"}, "unknown output"),
        ("wing.toml", {"budget": None}, "--budget N"),
        (pd.DataFrame({"a": [1]}), {"budget": 20}, "a table is fitted as it is"),
    ],
)
def test_bad_input_is_refused_before_any_call(spend, tmp_path, problem, keys, message):
    with pytest.raises(sb.InputError, match=message):
        spend(problem, **keys)
    assert not (tmp_path / "results").exists()

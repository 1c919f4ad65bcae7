"""Analyses of an emulator or a surrogate, against what the simulator itself gives."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import r2_score

import surrobench as sb
from surrobench.simulators.emulator import emulate

# The buckling load of a shell beam, by CalculiX. Of `runs`, 40 are spread over the box and 72 are
# an optimiser's. `fresh` are 120 others.
RUNS, FRESH = (pd.read_csv(Path(__file__).parent / "beam" / f"{k}.csv") for k in ("runs", "fresh"))
BEAM = [sb.Variable(name, 1, 5 if name[0] == "w" else 8) for name in RUNS.columns[:8]]
DESIGN = dict(zip(RUNS.columns, [4.5, 2.6, 1.65, 4.3, 2.4, 2.0, 1.05, 2.85], strict=False))
SQUARE = [sb.Variable("a"), sb.Variable("b")]


@pytest.fixture
def emulator(tmp_path):
    def emulator(table, variables=SQUARE, surrogate=None, **limits):
        table.to_csv(tmp_path / "runs.csv", index=False)
        output = sb.Output(table.columns[-1], **limits)
        return emulate("p", variables, [output], tmp_path / "runs.csv", surrogate)

    return emulator


def table_of(X, function):
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": function(*X.T)})


def stated(problem):
    return tuple(map(float, re.search(r"RMSE (\S+) and R² (\S+)", problem.notes[1]).groups()))


def test_the_stated_error_of_an_optimisers_runs_is_that_over_the_box(emulator, tmp_path):
    problem = emulator(RUNS, BEAM)
    predicted = problem.evaluate(FRESH.iloc[:, :8])["buckle"]
    rmse = np.sqrt(np.mean((predicted - FRESH["buckle"]) ** 2))
    assert stated(problem)[0] == pytest.approx(rmse, rel=0.3)  # leave-one-out gives 0.4 of it
    assert stated(problem)[1] == pytest.approx(r2_score(FRESH["buckle"], predicted), abs=0.1)
    keys = {"surrogates": ["gp"], "out": tmp_path / "fit", "jobs": 1, "report": False}
    (run,) = sb.fit(RUNS, "rest", "buckle", quiet=True, **keys).results.runs.itertuples()
    assert (run.design, run.size) == ("over the box", 112)
    assert run.rmse == pytest.approx(rmse, rel=0.3)


def test_the_stated_error_of_a_grid_is_that_between_its_levels(emulator):
    X = np.stack(np.meshgrid(np.linspace(0, 1, 5), np.linspace(0, 1, 40)), -1).reshape(-1, 2)
    nearest = {"name": "sklearn.neighbors:KNeighborsRegressor", "n_neighbors": 1}
    problem = emulator(table_of(X, lambda a, b: 10 * a + b), surrogate=nearest)
    assert 2.5 / 12**0.5 < stated(problem)[0] < 2.6  # above the truth; random folds give 0.03


@pytest.mark.parametrize(("rows", "at_most"), [(40, 1), (112, 0.2)])
def test_reliability_on_an_emulator_allows_for_its_error(emulator, rows, at_most):
    problem = emulator(RUNS[:rows], BEAM, low=30)
    table = sb.reliability(problem, DESIGN, dict.fromkeys(DESIGN, "3%"), 10_000, quiet=True)
    assert set(table["source"]) == {"emulator"}
    assert table["low"][0] < 6e-5 < table["high"][0] <= at_most
    assert 0.5 < table["r2"][0] < 0.95


def test_reliability_on_a_surrogate_allows_for_its_error():
    outputs = [sb.Output("y", high=np.exp(1.5))]
    problem = sb.Problem(
        "p", [sb.Variable("a", -1, 1)], outputs, lambda x: {"y": np.exp(x["a"] / 2)}
    )
    table = sb.reliability(
        problem, {"a": 0}, {"a": 1}, surrogates=["linear", "gp"], simulator=False
    )
    linear, gp = table[table["mode"] == "y"].itertuples()
    assert linear.probability < norm.sf(3) / 5
    assert linear.low < norm.sf(3) < linear.high
    assert norm.sf(3) / 2 < gp.low < norm.sf(3) < gp.high < 2 * norm.sf(3)


def test_a_surrogate_does_not_take_the_simulators_failures_for_safe():
    def function(x):
        return {"y": np.where(x["a"] < -1, np.nan, x["a"])}

    problem = sb.Problem("p", [sb.Variable("a", -1, 1)], [sb.Output("y", high=9)], function)
    table = sb.reliability(problem, {"a": 0}, {"a": 1}, surrogates="linear", simulator=False)
    assert table["high"][1] == pytest.approx(norm.cdf(-1), abs=0.03)


def test_indices_of_a_poor_model_have_intervals_that_hold_the_truth(emulator):
    # A plane misses the square of b, whose variance is 16/180 beside a's 1/12.
    X = np.random.default_rng(0).random((100, 2))
    problem = emulator(table_of(X, lambda a, b: a + 4 * (b - 0.5) ** 2), surrogate="linear")
    table = sb.sensitivity(problem, samples=1024, surrogates="gp", quiet=True)
    assert list(table["source"]) == ["emulator"] * 2 + ["gp"] * 2  # gp learns the plane exactly
    truth = np.tile([15 / 31, 16 / 31], 2)
    assert (abs(table["total"] - truth) > 0.4).all()
    for index in ("first", "total"):
        assert ((table[f"{index}_low"] < truth) & (truth < table[f"{index}_high"])).all()


def test_indices_of_a_good_emulator_stay_sharp(emulator):
    X = np.random.default_rng(0).random((40, 2))
    table = sb.sensitivity(emulator(table_of(X, lambda a, b: a + 2 * b)), quiet=True)
    assert np.allclose(table[["total_low", "total_high"]].T, [0.2, 0.8], atol=0.04)


@pytest.mark.parametrize(
    "b",
    [lambda a, u: a + 0.05 * u, lambda a, u: (2 * a - 1) ** 2 + 0.05 * u, lambda a, u: u / 2],
    ids=["correlated", "along a curve", "half the range"],
)
def test_a_question_far_from_the_rows_is_refused(emulator, b):
    a, u = np.random.default_rng(0).random((2, 80))
    problem = emulator(table_of(np.column_stack([a, b(a, u)]), lambda a, b: np.sin(3 * a)), high=2)
    assert "of the box is far from them" in problem.notes[1]
    with pytest.raises(sb.InputError, match="far from the table's rows"):
        sb.sensitivity(problem, quiet=True)
    with pytest.raises(sb.InputError, match="far from the table's rows"):
        sb.reliability(problem, {"a": 0.4, "b": 0.95}, {"a": 0.01}, quiet=True)
    near = sb.reliability(problem, {"a": 0.3, "b": b(0.3, 0.5)}, {"a": 0.01}, 1000, quiet=True)
    assert near["high"][0] < 0.01


def test_an_input_that_the_emulator_has_not_seen_cannot_scatter(emulator):
    table = table_of(np.random.default_rng(0).random((20, 2)) * [1, 0], np.add)
    problem = emulator(table, [sb.Variable("a"), sb.Variable("b", 0, 0)], high=0.6)
    with pytest.raises(sb.InputError, match="'b' is fixed"):
        sb.reliability(problem, {"a": 0.5}, {"b": 0.1}, quiet=True)

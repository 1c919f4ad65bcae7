"""Rules and steps through every strategy and command."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import surrobench as sb
from surrobench.core.oracle import Oracle
from surrobench.designs import DESIGNS
from surrobench.simulators.caller import identity_of

FILE = """
function = "solver.py:solve"
in_process = true
rules = ["x + t <= 1"]
[variables]
x = { low = 0, high = 1 }
t = { low = 0.1, high = 0.9, step = 0.1 }
[objectives]
f = "min"
[constraints]
g = { max = 0.65 }
"""
SOLVER = """
def solve(x, t):
    with open(__file__ + ".calls", "a") as calls:
        print(x, t, file=calls)
    return {"f": (x - 0.8) ** 2 + (t - 0.6) ** 2, "g": x}
"""


@pytest.fixture
def called(tmp_path):
    """Writes p.toml. Returns a function that gives the designs which its solver has seen."""
    (tmp_path / "p.toml").write_text(FILE)
    (tmp_path / "solver.py").write_text(SOLVER)
    (tmp_path / "solver.py.calls").write_text("x t\n")
    return lambda: pd.read_csv(tmp_path / "solver.py.calls", sep=" ", dtype=str).map(float)


def blend(objectives=1):
    """The best blend is (0.5, 0.4, 0.1, 0), on the edge of both rules, where f0 = 0.15."""

    def function(d):
        X = np.column_stack([d[name] for name in "abcd"])
        return {f"f{k}": ((X - [0.8, 0.5, 0.2, k - 0.2]) ** 2).sum(axis=1) for k in range(2)}

    outputs = [sb.Output(f"f{k}", "min") for k in range(objectives)]
    rules = ["a + b + c + d == 1", "a^2 <= 0.25"]
    return sb.Problem("blend", map(sb.Variable, "abcd"), outputs, function, rules=rules, cheap=True)


def obey(calls):
    return calls.eval("abs(a + b + c + d - 1) < 1e-10 and a * a <= 0.25").all()


def corners(oracle, rng):
    while oracle.remaining:
        oracle.evaluate(rng.uniform(-1, 2, (3, oracle.dimension)))


@pytest.mark.parametrize(
    ("objectives", "strategies"),
    [(1, ["random", "grid", "sqp", "de", "cma-es", "cobyqa",
          "nec", "ifr", "turbo", "dycors", corners]),
     (2, ["nsga2", "ehvi", "parego", "k-rvea", "auto"])],
)  # fmt: skip
def test_no_strategy_breaks_a_rule(run_study, objectives, strategies):
    results = run_study(problems=[blend(objectives)], strategies=strategies, budget=18, seeds=1)
    calls = results.evaluations
    assert obey(calls)
    assert calls.f0.notna().all()
    assert (calls.groupby("method").size() == 18).sum() >= len(strategies) - 1  # a grid has fewer


@pytest.mark.parametrize("strategy", ["ei", "auto"])
def test_a_model_based_strategy_converges_on_the_edge(run_study, strategy):
    calls = run_study(problems=[blend()], strategies=[strategy], budget=25, seeds=1).evaluations
    assert calls.f0.min() == pytest.approx(0.15, abs=1e-4)


def test_every_design_obeys():
    for name in DESIGNS.entries.keys() - {"adaptive"}:  # which starts no strategy
        oracle = Oracle(blend(), 100)
        X, _ = sb.ModelBased(design=name).initial_design(oracle, 16)
        assert obey(pd.DataFrame(oracle.decode(X))), name


def test_a_varied_condition_breaks_no_rule():
    variables = [sb.Variable("x"), sb.Variable("load", held=0.2)]
    problem = sb.Problem(
        "p", variables, [sb.Output("f", "min")], lambda d: {"f": d["x"] + d["load"]},
        rules=["x + load <= 1"],
    )  # fmt: skip
    X, conditions = np.array([[0.9], [0.7], [0.1]]), np.full((3, 1), 0.6)
    assert Oracle(problem, 9).evaluate(X, conditions=conditions).F[:, 0] == pytest.approx(
        [1, 0.9, 0.7]
    )


def test_a_study_keeps_to_steps_and_records_its_rules(called, run_study, tmp_path):
    run_study(problems=["p.toml"], strategies=["random", "ei"], budget=15, seeds=1)
    assert called().eval("x + t <= 1").all()
    assert set(called().t) <= {k / 10 for k in range(1, 10)}
    recorded = (tmp_path / "results" / "manifest.json").read_text()
    assert '"rules": ["x + t <= 1"]' in recorded
    assert '"step": 0.1' in recorded
    assert sb.load(tmp_path / "results").evaluations.f.min() == pytest.approx(0.08)


def test_an_accuracy_study_trains_and_tests_within_the_rules(called, run_study):
    keys = {"surrogates": ["quadratic"], "sizes": [12], "test_size": 30, "seeds": 1}
    run_study(problems=["p.toml"], designs=["sobol", "ccd"], **keys)
    assert len(called()) > 42
    assert called().eval("x + t <= 1").all()


def test_rules_do_not_change_what_calls_are_kept_under(called, tmp_path):
    file = str(tmp_path / "p.toml")
    assert identity_of(sb.problem(file)) == identity_of(sb.problem(file, rules=[]))


def test_past_rows_that_are_not_legal_train_but_do_not_count(called, tmp_path):
    rows = {"x": [0.8, 0.2, 0.1], "t": [0.6, 0.34, 0.3], "f": [0, 1, 2], "g": [0, 0, 0]}
    past = {name: np.array(values, float) for name, values in rows.items()}
    oracle = Oracle(sb.problem(str(tmp_path / "p.toml")), 5, past=past)
    assert (len(oracle.history), oracle.history.at_case().F.tolist()) == (3, [[2]])
    assert oracle.is_new(oracle.history.X).tolist() == [True, True, False]


def test_suggest(called, command):
    status, out, _ = command("suggest", "p.toml", "-n", 8)
    runs = pd.read_csv(io.StringIO(out), dtype={"t": str})
    assert (status, len(runs), set(runs.t.str.len())) == (0, 8, {3})
    runs.loc[8] = 0.8, "0.6"
    runs.astype(float).eval("f = (x - 0.8)**2 + (t - 0.6)**2\ng = x").to_csv(
        "runs.csv", index=False
    )
    status, out, err = command("suggest", "p.toml", "runs.csv", "-n", 3)
    assert pd.read_csv(io.StringIO(out)).eval("x + t <= 1 + 1e-15").tolist() == [True] * 3
    assert "not scored or recommended (row 10)" in err


@pytest.mark.parametrize(
    ("row", "message"),
    [("0.6,0.5", "row 3 breaks the rule 'x + t <= 1'"), ("0,0.25", "steps of 0.1")],
)
def test_evaluate_refuses_a_table_before_any_call(called, command, row, message):
    Path("designs.csv").write_text(f"x,t\n0.7,0.30000000000000004\n{row}\n")
    status, _, err = command("evaluate", "p.toml", "designs.csv")
    assert (status, len(called())) == (2, 0)
    assert message in err


def test_sobol_indices_are_refused():
    with pytest.raises(sb.InputError, match="vary independently"):
        sb.sensitivity(blend())


def test_reliability_counts_the_draws_that_break_a_rule_and_simulates_none(called, tmp_path):
    design, scatter = {"x": 0.6, "t": 0.3}, {"x": 0.06, "t": 0.08}
    table = sb.reliability(str(tmp_path / "p.toml"), design, scatter, 1000, surrogates=["linear"])
    assert called().eval("x + t <= 1").all()
    for row in table[table["mode"] == "(broken rule)"].itertuples():
        assert row.low < norm.sf(1) < row.high
    assert table["mode"].value_counts()["(broken rule)"] == 2
    limited = replace(blend(), outputs=[sb.Output("f0", high=1)])
    with pytest.raises(sb.InputError, match="nearly every draw breaks the rule 'a \\+ b"):
        sb.reliability(limited, dict.fromkeys("abcd", 0.25), {"a": 0.01})


def test_an_emulator_learns_from_every_row_and_is_asked_within_the_rules(run_study, tmp_path):
    rows = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["x", "t"])
    rows.eval("f = -x - t\ng = x").to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "p.toml").write_text('table = "rows.csv"\n' + FILE[FILE.index("rules") :])
    calls = run_study(problems=["p.toml"], strategies=["random"], budget=20, seeds=1).evaluations
    assert calls.eval("x + t <= 1").all()
    np.testing.assert_allclose(calls.f, -calls.x - calls.t, atol=1e-3)


@pytest.mark.parametrize(
    ("added", "message"),
    [('"x + t" = { max = 1 }', 'rules = ["x + t <= 1"]'),
     ('rules = ["x < 1"]', "move 'rules' above")],
)  # fmt: skip
def test_a_rule_in_the_wrong_place_is_pointed_out(called, command, added, message):
    Path("p.toml").write_text(FILE + added)
    status, _, err = command("show", "p.toml")
    assert status == 2
    assert message in err


def test_show(called, command):
    out = command("show", "p.toml")[1]
    assert "in steps of 0.1" in out
    assert "Rules:\n  x + t <= 1\n" in out

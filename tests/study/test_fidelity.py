"""Fidelity levels: what is charged, what is scored, and what the checks of a simulator find."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.core.errors import InputError, Interrupted, SimulatorError
from surrobench.core.oracle import Finished, Oracle
from surrobench.report.advice import finding

OUTPUTS = (sb.Output("f", "min"),)
MESH = sb.Variable("mesh", fidelity={"coarse": 3, "fine": 12})

FILE = """
function = "bar.py:solve"
[variables]
x = { low = 0, high = 1 }
cells = { fidelity = { 80 = 1, 20 = 0.1 } }
[objectives]
f = "min"
"""
SOLVER = "def solve(x, cells):\n    return (x - 0.3) ** 2 - 1 / cells\n"


class Solver:
    """The coarse mesh answers 10 less than the truth, so it shows wherever it is scored."""

    def __init__(self):
        self.calls, self.fine = Counter(), lambda: 0.0

    def __call__(self, design):
        self.calls[design["mesh"]] += 1
        return {"f": design["x"] + (self.fine() if design["mesh"] == "fine" else -10)}

    def problem(self, **facts):
        function = sb.CallSolver(self, "bar", outputs=OUTPUTS, watched=list, thread_safe=True)
        return sb.Problem("bar", [sb.Variable("x", 0, 1), MESH], OUTPUTS, function, **facts)


def alternate(oracle, rng):
    """Three coarse calls and a fine one, which cost 1.75 together, at x = 0.9, 0.8 and so on."""
    for x in np.arange(9, 0, -1) / 10:
        oracle.evaluate(x + np.array([[0], [0.01], [0.02]]), level="coarse")
        oracle.evaluate([x], predicted=np.array([[x + 0.01]]))


@pytest.fixture
def solver():
    return Solver()


@pytest.fixture
def study(run_study, solver):
    def run(budget=6, strategy=alternate, **keys):
        keys = {"problems": [solver.problem()], "seeds": 1} | keys
        return run_study(strategies=[strategy], budget=budget, **keys)

    return run


@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ({"a": 1}, "two or more"),
        ({"a": 1, "b": 1}, "more than all others"),
        ({"a": 0, "b": 1}, "above 0"),
        ({"a": "low", "b": 1}, "above 0"),
        (["a", "b"], "two or more"),
    ],
)
def test_bad_levels_are_refused(levels, message):
    with pytest.raises(InputError, match=message):
        sb.Variable("mesh", fidelity=levels)


def test_the_oracle_charges_each_level_its_cost_and_keeps_them_apart(solver):
    oracle = Oracle(solver.problem(), 2)
    coarse = oracle.evaluate([[0.5], [0.5], [0.2]], level="coarse")
    assert coarse.F[:, 0].tolist() == [-9.5, -9.5, -9.8]
    assert oracle.evaluate([0.5]).F.item() == 0.5
    assert (oracle.spent, oracle.remaining, len(oracle.history)) == (1.5, 0, 1)
    with pytest.raises(Finished):
        oracle.evaluate([0.1])
    assert solver.calls == {"coarse": 2, "fine": 1}


def test_a_study_scores_the_dearest_level_by_cost(study):
    results = study()
    calls, (run,) = results.evaluations, results.runs.to_dict("records")
    assert calls["cost"].tolist() == [0.25, 0.25, 0.25, 1] * 3 + [0.25] * 3
    assert (run["evaluations"], run["cost"], run["best"], run["reason"]) == (15, 6, 0.7, "")
    # The fine calls end at costs of 1.75, 3.5 and 5.25.
    assert results.progress("bar").iloc[0].tolist() == [np.inf, 0.9, 0.9, 0.8, 0.8, 0.7]
    assert results.calls_to_target("bar", 0.8).item() == 4
    assert results.curves["pc_f"].notna().tolist() == [False, True] * 3
    assert results.fronts["mesh"].tolist() == ["fine"]


@pytest.mark.parametrize("strategy", ["random", "ei", "nelder-mead"])
def test_a_strategy_that_knows_nothing_of_levels_runs_as_without_them(study, solver, strategy):
    plain = solver.problem().at_level("fine")
    calls = study(strategy=strategy).evaluations
    assert set(calls["mesh"]) == {"fine"}
    without = study(strategy=strategy, problems=[plain], out="plain").evaluations
    assert calls["x"].tolist() == without["x"].tolist()


def test_noise_at_the_dearest_level_alone_is_found(study, solver):
    rng = np.random.default_rng(0)
    solver.fine = lambda: rng.normal(0, 0.001)
    results = study()
    assert results.problems["bar"].noisy
    assert results.runs["best"].item() == pytest.approx(0.7, abs=0.01)


def test_an_edit_to_the_dearest_level_alone_is_found(study, solver):
    study()
    solver.fine = lambda: 1.0
    assert study(budget=7).runs["best"].item() == 1.6


def test_an_outage_of_the_dearest_level_alone_is_no_failed_design(study, solver):
    solver.fine = lambda: 0.0 if solver.calls["fine"] < 5 else 1 / 0
    with pytest.raises(Interrupted, match="answered before"):
        study()


def test_a_level_that_never_works_stops_the_study_and_its_failures_are_not_kept(study, solver):
    def both(oracle, rng):
        while True:
            oracle.evaluate(x := rng.random(1), level="coarse")
            oracle.evaluate(x)

    solver.fine = lambda: 1 / 0
    for _ in range(2):
        with pytest.raises(SimulatorError, match="first 10 designs at the level 'fine'"):
            study(40, both)
    assert solver.calls["fine"] <= 15
    solver.fine = lambda: 0.0
    assert study(40, both).runs["failures"].item() == 0


def test_a_pilot_is_refused(study):
    with pytest.raises(InputError, match="fidelity"):
        study(pilot=10)


def test_optimise_goes_on_by_cost_and_recommends_the_dearest_level(solver, tmp_path):
    def optimise(budget, strategy):
        return sb.optimise(
            solver.problem(), budget, strategy=strategy, out=tmp_path, quiet=True, report=False
        )

    assert optimise(4, alternate).runs["cost"].item() == 3.5  # no fine call could follow
    results = optimise(6, "ei")
    assert results.evaluations["mesh"].value_counts().to_dict() == {"coarse": 6, "fine": 4}
    assert results.design["mesh"] == "fine"
    told = " ".join(finding(results).sentences)
    assert "spent 5.5 of a budget of 6, on calls: 6 at mesh = coarse and 4 at mesh = fine" in told
    assert "ended early" not in told and "came free" not in told
    assert results.design["f"] == results.evaluations.query("mesh == 'fine'")["f"].min()


def test_fit_scores_only_the_dearest_level_of_a_folder(solver, tmp_path):
    out = tmp_path / "run"
    sb.optimise(solver.problem(), 16, strategy=alternate, out=out, quiet=True, report=False)
    fitted = sb.fit(
        out, "rest", ["f"], surrogates=["gp"], out=tmp_path / "fit", quiet=True, report=False
    )
    assert fitted.predict(pd.DataFrame({"x": [0.55]}))["f"].item() == pytest.approx(0.55, abs=0.01)


def test_a_problem_file_through_the_command_line(command, tmp_path):
    (tmp_path / "bar.toml").write_text(FILE)
    (tmp_path / "bar.py").write_text(SOLVER)
    (tmp_path / "designs.csv").write_text("x,cells\n0.3,20\n0.3,80\n0.8,80\n")
    status, out, _ = command("evaluate", "bar.toml", "designs.csv", "--jobs", 1)
    assert pd.read_csv(io.StringIO(out))["f"].tolist() == [-0.05, -0.0125, 0.2375]
    (tmp_path / "runs.csv").write_text(out)
    status, out, _ = command("suggest", "bar.toml", "runs.csv", "--strategy", "ei")
    assert (status, pd.read_csv(io.StringIO(out))["cells"].tolist()) == (0, [80])
    _, out, err = command("optimise", "bar.toml", "--budget", 5, "--dry-run")
    assert "1 at cells = 80, and 0.1 at 20" in out + err

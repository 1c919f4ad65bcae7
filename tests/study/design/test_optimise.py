"""`optimise`: what it pays for, what it goes on from, and what it recommends."""

import io
import os
import threading
import time

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.core.errors import Interrupted
from surrobench.study.design import search
from surrobench.tabular.reader import read_table

OUTPUTS = (sb.Output("f", "min"), sb.Output("g", high=0.5))


class Solver:
    """f is least at (0.7, 0.2), and the limit on g = x moves that to (0.5, 0.2), where f = 0.04."""

    def __init__(self, noise=0.0):
        self.designs, self.noise, self.rng = [], noise, np.random.default_rng(0)
        self.before, self.offset = lambda design: None, 0.0

    def __call__(self, design):
        self.before(design)
        self.designs.append(tuple(design.values()))
        x, y = design["x"], design["y"]
        error = self.offset + self.noise * self.rng.normal()
        return {"f": (x - 0.7) ** 2 + (y - 0.2) ** 2 + error, "g": x}

    @property
    def paid(self):
        """Checks only ever repeat a design."""
        return len(set(self.designs))

    def problem(self, high=1.0, y=None):
        variables = [sb.Variable("x", 0, high), y or sb.Variable("y", 0, 1)]
        identity = f"bowl {self.offset}"
        function = sb.CallSolver(self, identity, outputs=OUTPUTS, watched=list, thread_safe=True)
        return sb.Problem("bowl", variables, OUTPUTS, function)


@pytest.fixture
def solver():
    return Solver()


@pytest.fixture
def optimise(tmp_path):
    def run(problem, budget, out="out", **options):
        return sb.optimise(problem, budget, out=tmp_path / out, **{"report": False} | options)

    return run


def test_it_recommends_the_constrained_optimum_and_counts_checks_apart(optimise, solver, tmp_path):
    results = optimise(solver.problem(), 16)
    assert results.design[["x", "y", "f"]].tolist() == pytest.approx([0.5, 0.2, 0.04], abs=0.01)
    assert results.design["g"] <= 0.5
    assert solver.paid == len(read_table(tmp_path / "out")) == 16
    assert results.stored.manifest.problems["bowl"].checks == len(solver.designs) - 16 == 2


def test_it_goes_on_after_a_stop_with_another_budget_strategy_seed_and_bounds(optimise, solver):
    def stop(design):
        if solver.paid == 5:
            raise KeyboardInterrupt

    solver.before = stop
    with pytest.raises(KeyboardInterrupt):
        optimise(solver.problem(), 8)
    solver.before = lambda design: None
    first = optimise(solver.problem(), 8).evaluations
    assert solver.paid == 8
    optimise(solver.problem(), 11, strategy="random", seed=3)
    results = optimise(solver.problem(high=0.3), 14, strategy="ei")
    assert solver.paid == len(results.evaluations) == 14
    assert results.evaluations["x"][:8].tolist() == first["x"].tolist()
    assert results.evaluations["x"][11:].max() <= 0.3
    assert results.design["x"] <= 0.3
    calls = len(solver.designs)
    assert optimise(solver.problem(high=0.3), 5).design["x"] == results.design["x"]
    assert len(solver.designs) == calls


def test_a_cheap_problem_goes_on_too_and_keeps_its_noise(optimise):
    problem = {"name": "branin", "noise": 1.0}
    first = optimise(problem, 8, strategy="random").evaluations
    second = optimise(problem, 10, strategy="random").evaluations
    assert second["f"][:8].tolist() == first["f"].tolist()
    assert second["x1"].nunique() == 10
    assert 0.3 < (second["f"] - second["f_noise_free"]).std() < 2


def test_calls_with_another_fixed_value_are_neither_used_nor_charged(optimise, solver, capsys):
    optimise(solver.problem(y=sb.Variable("y", 0.1, 0.1)), 4, strategy="random")
    results = optimise(solver.problem(y=sb.Variable("y", 0.9, 0.9)), 4, strategy="random")
    assert results.evaluations["y"].tolist() == [0.9] * 4
    assert "4 kept calls are neither used nor charged" in capsys.readouterr().err


def test_after_an_edit_the_budget_starts_afresh_and_the_old_run_is_kept(
    optimise, solver, tmp_path, capsys
):
    before = optimise(solver.problem(), 4, strategy="random").evaluations
    solver.offset = 1.0
    after = optimise(solver.problem(), 5, strategy="random").evaluations
    assert "4 calls of this folder's last run do not count" in capsys.readouterr().err
    assert (len(after), after["f"].min() >= 1) == (5, True)
    (aside,) = (tmp_path / "out").glob("run-*")
    assert read_table(aside)["f"].tolist() == pytest.approx(before["f"].tolist())


def test_a_studys_calls_are_free_and_the_study_is_kept(optimise, solver, tmp_path, capsys):
    study = sb.Study(problems=[solver.problem()], strategies=["random"], budget=5, seeds=2)
    before = sb.run(study, tmp_path / "out", jobs=1, report=False, quiet=True)
    solver.before = lambda design: told.append(capsys.readouterr().err)
    told = []
    results = optimise(solver.problem(), 3)
    assert "3 to pay for" in told[0]
    assert "free of charge: 10 that other commands kept" in told[0]
    assert results.evaluations["evaluation"].tolist() == [0] * 10 + [1, 2, 3]
    (aside,) = (tmp_path / "out").glob("study-*")
    pd.testing.assert_frame_equal(sb.load(aside).runs, before.runs)
    again = sb.run(study, tmp_path / "out", jobs=1, report=False, quiet=True)
    pd.testing.assert_frame_equal(again.evaluations, before.evaluations)
    assert solver.paid == 13


def test_a_table_is_free_may_hold_the_best_and_counts_once(optimise, solver, tmp_path):
    (tmp_path / "past.csv").write_text("x,y,f,g\n0.5,0.2,0.04,0.5\n0.1,0.9,0.85,0.1\n")
    results = optimise(solver.problem(), 3, start_from=tmp_path / "past.csv", strategy="random")
    assert (results.design["evaluation"], results.design["f"], solver.paid) == (0, 0.04, 3)
    assert len(results.evaluations) == 3
    assert len(optimise(solver.problem(), 3, start_from=tmp_path / "out").calls) == 3


def test_a_slow_call_holds_up_no_other_slot(optimise, solver):
    others_done, first, running, most = threading.Event(), [], set(), []

    def hold(design):
        running.add(name := threading.get_ident())
        most.append(len(running))
        time.sleep(0.01)
        if solver.paid >= 4 and not first and tuple(design.values()) not in solver.designs:
            first.append(design)
            assert others_done.wait(30)
        elif solver.paid >= 10:
            others_done.set()
        running.discard(name)

    solver.before = hold
    calls = optimise(solver.problem(), 12, jobs=2).evaluations
    assert not calls["failure"].any()
    assert calls["x"].tolist().index(first[0]["x"]) >= 9
    assert (solver.paid, max(most)) == (12, 2)


@pytest.mark.parametrize("strategy", ["nelder-mead", "nsga2"])
def test_a_strategy_without_ask_and_tell_is_extended_without_paying_twice(
    optimise, solver, strategy
):
    optimise(solver.problem(), 10, strategy=strategy, jobs=2)
    results = optimise(solver.problem(), 20, strategy=strategy, jobs=2)
    assert solver.paid == len(results.evaluations) == 20
    assert len(solver.designs) <= 23


def test_noise_is_found_and_the_luckiest_reading_is_not_what_is_told(optimise):
    solver = Solver(noise=0.03)
    results = optimise(solver.problem(), 25, strategy="random", jobs=2)
    design = results.design
    assert results.problem.noisy
    assert len(results.evaluations) == solver.paid == 25
    assert design["f"] == pytest.approx((design.x - 0.7) ** 2 + (design.y - 0.2) ** 2, abs=0.05)
    assert design["f"] not in results.evaluations["f"].tolist()
    assert results.runs["best"].item() == design["f"]


def test_an_outage_is_not_charged(optimise, solver, tmp_path):
    def no_licence(design):
        if solver.paid >= 4:
            raise RuntimeError("no licence")

    solver.before = no_licence
    with pytest.raises(Interrupted, match="no licence"):
        optimise(solver.problem(), 8, strategy="random")
    assert len(read_table(tmp_path / "out")) == 4
    solver.before = lambda design: None
    runs = optimise(solver.problem(), 8, strategy="random").runs
    assert (runs["evaluations"].item(), runs["failures"].item()) == (8, 0)


def test_the_folder_is_current_and_unfinished_while_it_runs(optimise, solver, tmp_path, capsys):
    seen = []

    def look(design):
        if solver.paid == 4:
            deadline = time.monotonic() + 30
            while (tmp_path / "out/evaluations.csv").read_text().count("\n") < 5:
                assert time.monotonic() < deadline
                time.sleep(0.01)
            seen.append(sb.load(tmp_path / "out"))

    solver.before = look
    final = optimise(solver.problem(), 6, strategy="random", quiet=True)
    assert "is unfinished" in capsys.readouterr().err
    assert (seen[0].unfinished, seen[0].runs["status"].item()) == (1, "unfinished")
    assert seen[0].evaluations["x"].tolist() == final.evaluations["x"][:4].tolist()
    assert "unfinished" in sb.verdicts(seen[0])[0].sentences[0]
    assert not final.unfinished


def test_a_batched_function_runs_in_processes_and_one_that_dies_is_a_failure(optimise):
    def function(designs):
        if designs["x"][0] > 0.8:
            os._exit(9)
        return {"f": designs["x"], "pid": [os.getpid()]}

    outputs = [sb.Output("f", "min"), sb.Output("pid")]
    problem = sb.Problem("line", [sb.Variable("x")], outputs, function)
    calls = optimise(problem, 5, strategy="grid", jobs=2).evaluations
    assert calls["failure"].tolist() == [search.DIED * (x > 0.8) for x in calls["x"]]
    assert calls["failure"].any()
    assert os.getpid() not in calls["pid"].tolist()


def test_the_command_prints_the_front_with_its_pick(command):
    words = "optimise", "zdt1", "--set", "dimension=2", "--budget", 14, "--weights", "f2=1,f1=0"
    status, out, err = command(*words)
    front, calls = pd.read_csv(io.StringIO(out)), read_table("results/zdt1")
    beaten = [
        ((calls.f1 < a) & (calls.f2 < b)).any() for a, b in front[["f1", "f2"]].values - 1e-12
    ]
    assert (status, any(beaten)) == (0, False)
    assert front["recommended"].tolist() == (front["f2"] == front["f2"].min()).tolist()
    assert "the pick by the weights (f1 = 0, f2 = 1)" in err
    assert "with 14 made earlier: 6 to pay for" in command(*words[:5], 20, "--dry-run")[1]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("branin --budget 0", "budget"),
        ("branin --budget many", "budget"),
        ("branin --budget 9 --jobs 0", "jobs"),
        ("branin --budget 9 --strategy ehvi", "several objectives"),
        ("branin --budget 9 --strategy random --surrogate gp", "uses no surrogate"),
        ("branin --budget 9 --weights 1", "no second objective"),
        ("zdt1 --budget 9 --weights 1,2,3", "one number for each of f1, f2"),
        ("zdt1 --budget 9 --weights f1=1,f3=1", "unknown objective"),
        ("zdt1 --budget 9 --weights 0,0", "above 0"),
        ("zdt1 --budget 9 --weights a", "write them as"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(command, tmp_path, words, told):
    status, _, err = command("optimise", *words.split())
    assert (status, told in err) == (2, True)
    assert not (tmp_path / "results").exists()


def test_a_users_table_is_not_overwritten(optimise, solver, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/evaluations.csv").write_text("mine")
    with pytest.raises(sb.InputError, match="would be overwritten"):
        optimise(solver.problem(), 5)
    assert not solver.designs


def test_it_stops_early_on_a_solved_problem_and_only_if_asked(optimise, solver):
    results = optimise("branin", 90, stop_early=True)
    calls = len(results.evaluations)
    assert (results.settled, calls < 90) == (True, True)
    assert results.design["f"] == pytest.approx(0.3979, abs=0.05)
    assert "unlikely to gain much" in results.runs["reason"].item()
    assert len(optimise("branin", calls + 2).evaluations) == calls + 2

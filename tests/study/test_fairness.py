"""The six rules that make a comparison fair."""

import math
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import surrobench as sb


def points(results, method, seed=None):
    rows = results.evaluations[results.evaluations["method"] == method]
    rows = rows if seed is None else rows[rows["seed"] == seed]
    return rows.filter(regex=r"^x\d").to_numpy()


def line(name="line", **more):
    outputs = more.pop("outputs", [sb.Output("y", "min")])
    function = more.pop("function", lambda d: {"y": d["x1"]})
    return sb.Problem(name, [sb.Variable("x1"), *more.pop("extra", [])], outputs, function, **more)


def fixed(*designs):
    return lambda oracle, rng: oracle.evaluate(np.array(designs))


def test_1_every_call_counts_and_none_passes_the_budget(run_study):
    calls = []

    def half_fails(designs):
        calls.extend(designs["x1"])
        return {"y": np.where(designs["x1"] > 0.5, np.nan, designs["x1"])}

    def greedy(oracle, rng):
        while True:
            oracle.evaluate(rng.random((7, 1)))

    results = run_study(
        problems=[line(function=half_fails)], strategies=[greedy], budget=20, seeds=1
    )
    run = results.runs.iloc[0]
    checks = results.stored.manifest.problems[run["problem"]].checks  # these repeat a design
    assert len(calls) - checks == len(set(calls)) == run["evaluations"] == 20
    assert run["failures"] == sum(x > 0.5 for x in set(calls)) > 0


def test_1_only_true_evaluations_at_the_held_case_are_scored(run_study):
    def boastful(oracle, rng):
        oracle.audit([[0.0]], [[-5.0]])
        oracle.evaluate([[0.1]], conditions=np.array([[0.9]]))
        oracle.evaluate([[0.6]], predicted=[[-5.0]])

    problem = line(extra=[sb.Variable("re", held=0.5)])
    run = run_study(problems=[problem], strategies=[boastful], budget=9, seeds=1, audit=True).runs
    assert run[["best", "evaluations", "audits"]].to_numpy().tolist() == [[0.6, 2, 1]]
    unasked = run_study(problems=[problem], strategies=[{"name": boastful}], budget=8, seeds=1)
    assert unasked.runs["audits"].tolist() == [0]


def test_2_methods_with_the_same_design_start_from_the_same_points(run_study):
    names = ["random", "ei", "ifr", "nec"]
    strategies = [{"name": name, "design": "lhs", "design_size": 8} for name in names]
    results = run_study(problems=["branin"], strategies=strategies, budget=11, seeds=2)
    for name in names[1:]:
        assert np.array_equal(points(results, name, 1)[:8], points(results, "random", 1)[:8])
    assert not np.isin(points(results, "random", 0), points(results, "random", 1)).any()


class Wandering:
    """Keeps state and draws from numpy's global stream, as careless code does."""

    def __init__(self):
        self.offset = 0.0

    def __call__(self, oracle, rng):
        self.offset += 0.1
        oracle.evaluate(self.offset + np.random.rand(3, oracle.dimension) / 2)  # noqa: NPY002


def test_3_a_run_depends_on_its_own_specification_alone(run_study, one_worker):
    common = {"budget": 12, "strategies": ["ei", Wandering()]}
    alone = run_study("alone", problems=["branin"], seeds=[3], **common)
    common["strategies"] = ["random", *common["strategies"][::-1]]
    for jobs in (1, 2):
        problems = ["hartmann3", "branin"]
        crowd = run_study(f"crowd{jobs}", jobs, problems=problems, seeds=[2, 3], **common)
        rows = crowd.evaluations.query("problem == 'branin' and seed == 3")
        for method in ("ei", "Wandering"):
            assert np.array_equal(
                rows[rows["method"] == method][["x1", "x2"]], points(alone, method)
            )


def trade_off(**more):
    outputs = [sb.Output("cost", "min"), sb.Output("gain", "max")]
    return line(outputs=outputs, function=lambda d: {"cost": d["x1"], "gain": 10 * d["x1"]}, **more)


RIVALS = [
    {"name": fixed([0.0], [1.0]), "label": "ends"},
    {"name": fixed([0.4], [0.5]), "label": "middle"},
]


def test_4_all_methods_share_the_pooled_scales(run_study):
    results = run_study(problems=[trade_off()], strategies=RIVALS, budget=2, seeds=1)
    scales = results.scales["line"]
    assert scales.pooled_scales
    assert (scales.ideal.tolist(), scales.nadir.tolist()) == ([0, 10], [1, 0])
    assert scales.reference_point == pytest.approx([1.1, -1])
    assert results.runs["hypervolume"].tolist() == pytest.approx([0.21, 0.1 * 0.5 + 0.6 * 0.6])
    assert results.runs["onvgr"].tolist() == [0.5, 0.5]


def test_4_a_problems_own_scales_do_not_depend_on_the_rivals(run_study):
    problem = trade_off(ideal=(0, 10), nadir=(1, 0))
    results = run_study(problems=[problem], strategies=RIVALS[1:], budget=2, seeds=1)
    assert not results.scales["line"].pooled_scales
    assert results.runs["hypervolume"].tolist() == pytest.approx([0.41])


class Memoriser(LinearRegression):
    """Exact on its training points, and 0 everywhere else."""

    def fit(self, X, y):
        self.seen_ = dict(zip(map(bytes, X), y, strict=True))
        return self

    def predict(self, X):
        return np.array([self.seen_.get(bytes(x), 0.0) for x in X])


def test_5_pc_and_accuracy_are_scored_on_points_that_the_model_has_not_seen(run_study):
    common = {"problems": ["branin"], "surrogates": [Memoriser()], "seeds": 1}
    curves = run_study(strategies=["ifr"], budget=30, **common).curves
    assert curves["pc_f"].notna().any() and curves["pc_f"].max() == 0
    assert run_study("accuracy", sizes=[20], **common).runs["r2"].max() < 0


def test_5_strategies_never_see_the_known_optimum_or_front(run_study):
    for name, strategy in (("branin", "ei"), ("zdt1", "ehvi")):
        told = sb.problem(name, **({"dimension": 3} if name == "zdt1" else {}))
        untold = replace(told, optimum=None, span=None, front=None, ideal=None, nadir=None)
        first, second = (
            points(
                run_study(f"{name}{i}", problems=[p], strategies=[strategy], budget=12, seeds=1),
                strategy,
            )
            for i, p in enumerate((told, untold))
        )
        assert np.array_equal(first, second)


def test_6_crashed_and_infeasible_runs_rank_last_and_stay_in_the_median(run_study):
    def fragile(oracle, rng):
        oracle.evaluate([[0.2]])
        if oracle.seed:
            raise RuntimeError("lost")

    problem = line(outputs=[sb.Output("y", "min", low=0.2)])
    strategies = [
        fragile,
        {"name": fixed([0.1]), "label": "cheat"},
        {"name": fixed([0.9]), "label": "plain"},
    ]
    results = run_study(problems=[problem], strategies=strategies, budget=1, seeds=3)
    summary = results.summary().set_index("method")
    assert summary["median"].to_dict() == {"plain": 0.9, "fragile": math.inf, "cheat": math.inf}
    assert summary["rank"].to_dict() == {"plain": 1, "fragile": 2, "cheat": 2}
    assert results.runs.groupby("method")["best"].median()["fragile"] == math.inf
    assert results.runs.query("method == 'cheat'")["violation"].tolist() == pytest.approx([0.5] * 3)


def test_maximising_is_minimising_the_negative(run_study):
    def mirrored(sign, goal):
        def function(d):
            return {"a": sign * (d["x1"] - 0.3) ** 2, "b": sign * (d["x1"] - 0.8) ** 2}

        problem = line(outputs=[sb.Output("a", goal), sb.Output("b", goal)], function=function)
        return run_study(goal, problems=[problem], strategies=["ehvi"], budget=10, seeds=1)

    low, high = mirrored(1, "min"), mirrored(-1, "max")
    indices = ["hypervolume", "igd_plus", "spacing", "spread", "false_front_gap"]
    pd.testing.assert_frame_equal(low.runs[indices], high.runs[indices])
    assert np.array_equal(low.evaluations["a"], -high.evaluations["a"])


def test_3_a_script_with_no_main_guard_gets_the_same_numbers_from_its_workers(run_study, tmp_path):
    keys = {"problems": ["point-stress"], "strategies": ["ei", "sqp"], "budget": 9, "seeds": 2}
    (tmp_path / "script.py").write_text(
        f"import surrobench as sb\nprint('once')\nstudy = sb.Study(**{keys})\n"
        "sb.run(study, 'there', jobs=2, report=False, quiet=True)\n"
    )
    env = os.environ | {"PYTHONHASHSEED": "7"}
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"once\n", b"")
    there = sb.load((tmp_path / "there").rename(tmp_path / "moved")).evaluations
    assert there["t"].tolist() == run_study(**keys).evaluations["t"].tolist()


def test_6_a_model_that_cannot_be_fitted_on_some_seeds_loses_those(run_study, tmp_path):
    def lucky(oracle, rng):
        seen = oracle.evaluate(rng.random((1 if oracle.seed else 5, 1)))
        sb.surrogate("quadratic").fit(seen.X, seen.F[:, 0])

    results = run_study(problems=[line()], strategies=[lucky], budget=5, seeds=3)
    assert results.runs["status"].tolist() == ["done", "crashed", "crashed"]
    assert results.summary()["median"].tolist() == [math.inf]
    assert "in lucky" in (tmp_path / "results" / results.runs["log"][1]).read_text()
    unable = run_study(problems=[line()], strategies=[lucky], budget=5, seeds=[1, 2])
    assert unable.runs["status"].tolist() == ["skipped"] * 2

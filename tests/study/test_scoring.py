import math

import numpy as np
import pytest
from pymoo.indicators.hv import HV
from pymoo.indicators.igd_plus import IGDPlus

import surrobench as sb

TWO = sb.Problem(
    "two",
    [sb.Variable("x")],
    [sb.Output("a", "min"), sb.Output("b", "min")],
    lambda d: {"a": d["x"], "b": 1 - d["x"]},
    ideal=(0, 0),
    nadir=(1, 1),
)


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_curves_agree_with_a_second_library_at_every_call(run_study, objectives):
    results = run_study(
        problems=[{"name": "dtlz2", "dimension": 6, "objectives": objectives}],
        strategies=["random"],
        budget=30,
        seeds=1,
    )
    scales, F = results.scales["dtlz2"], results.evaluations.filter(regex=r"^f\d").to_numpy()
    F, front = ((each - scales.ideal) / (scales.nadir - scales.ideal) for each in (F, scales.front))
    volume, distance = HV(ref_point=np.full(F.shape[1], 1.1)), IGDPlus(front)
    assert results.curves["hypervolume"].tolist() == pytest.approx(
        [volume(F[:n]) for n in range(1, 31)]
    )
    assert results.curves["igd_plus"].tolist() == pytest.approx(
        [distance(F[:n]) for n in range(1, 31)]
    )


def test_the_false_front_gap_and_pc(run_study):
    def optimist(oracle, rng):
        oracle.audit([[0.2], [0.4]], [[0.2, 0.8], [0.4, 0.6]])
        oracle.evaluate([[0.5]], predicted=[[0.1, 0.1]])

    results = run_study(problems=[TWO], strategies=[optimist], budget=1, seeds=1, audit=True)
    claim = results.runs[["claimed_hypervolume", "checked_hypervolume", "false_front_gap"]]
    assert claim.iloc[0].tolist() == pytest.approx([1, 0.36, 0.64])
    assert results.curves["audit"].tolist() == [True, False]
    assert results.curves["pc_a"].tolist() == pytest.approx([1, 1 - 0.4**2 / 0.5**2])


def test_a_small_space_ends_the_run_and_the_curve_carries_on(run_study):
    problem = sb.Problem(
        "few", [sb.Variable("n", 1, 4, type="integer")], [sb.Output("y", "max")],
        lambda d: {"y": d["n"]}, optimum=4,
    )  # fmt: skip
    results = run_study(problems=[problem], strategies=["random"], budget=10, seeds=1)
    run = results.runs.iloc[0]
    assert (run["evaluations"], run["best"], run["regret"]) == (4, 4, 0)
    assert "all 4 possible designs" in run["reason"]
    assert results.curves["best"].tolist()[3:] == [4] * 7
    first = results.evaluations.query("n == 4")["evaluation"].item()
    assert results.calls_to_target("few", 0).tolist() == [first]
    assert results.calls_to_target("few", -1).tolist() == [math.inf]


def test_noise_is_scored_at_the_true_value_of_the_design_that_looked_best(run_study):
    results = run_study(
        problems=[{"name": "branin", "noise": 30.0}], strategies=["random"], budget=40, seeds=1
    )
    picked = results.evaluations.loc[[results.evaluations["f"].idxmin()], ["x1", "x2"]]
    assert results.runs["best"].item() == pytest.approx(
        sb.problem("branin").evaluate(picked)["f"].item()
    )


def test_past_results_are_free_known_to_the_strategy_and_scored(run_study, tmp_path):
    (tmp_path / "past.csv").write_text("X;a;b;failure\n0,5;0,5;0,5;\n0,7;;;hung\n0,9;;;\n")
    known = []

    def look(oracle, rng):
        known.append(oracle.history.failed.tolist())
        oracle.evaluate([[0.5], [1.0]])

    results = run_study(problems=[TWO], strategies=[look], budget=1, seeds=1, start_from="past.csv")
    assert known == [[False, True]]
    assert results.evaluations["x"].tolist() == [1.0]
    assert results.runs["hypervolume"].item() == pytest.approx(0.36 + 0.1 * 0.5)


def test_a_pair_that_cannot_work_is_listed_with_its_reason(run_study):
    summary = run_study(
        problems=["branin"], strategies=["ehvi", "random"], budget=5, seeds=2
    ).summary()
    assert summary["method"].tolist() == ["random", "ehvi"]
    assert "skipped" in summary["note"][1] and "objective" in summary["note"][1]
    assert (
        run_study(problems=["branin"], strategies=["ehvi"], budget=5)
        .runs["status"]
        .eq("skipped")
        .all()
    )


def parabola(size=1.0, **known):
    outputs = [sb.Output("y", "min")]
    return sb.Problem(
        "p", [sb.Variable("x")], outputs, lambda d: {"y": size * d["x"] ** 2}, **known
    )


def test_an_objective_in_small_units_is_not_solved_from_the_start(run_study):
    keys = {"strategies": ["random", "grid"], "budget": 5, "seeds": 2}
    results = run_study(problems=[parabola(1e-9, optimum=0)], **keys)
    assert results.contests[0].floor == pytest.approx(1e-15, abs=0)
    assert results.summary().set_index("method")["rank"].to_dict() == {"grid": 1, "random": 2}


def test_a_design_that_takes_the_whole_budget_is_told(run_study):
    strategies = [{"name": "ei", "design_size": 50, "label": "design"}, "ei", "random"]
    runs = run_study(problems=[parabola()], strategies=strategies, budget=8, seeds=1).runs
    assert ["never used the surrogate" in each for each in runs["reason"]] == [True, False, False]


def test_no_variable_is_overwritten_by_a_noise_free_column():
    with pytest.raises(sb.InputError, match="'y_noise_free'"):
        sb.Problem("p", [sb.Variable("y_noise_free")], [sb.Output("y", "min")], dict, noise=0.1)


def test_runs_that_end_early_are_told_with_the_range_of_their_calls(run_study):
    def short(oracle, rng):
        oracle.evaluate(rng.random((9 + oracle.seed, 1)))

    results = run_study(problems=[parabola()], strategies=[short], budget=11, seeds=3)
    assert results.summary()["note"][0].startswith("2 of 3 ended after 9 to 10 calls")

"""Runs on a noisy simulator are recommended by estimates and scored on fresh repeats."""

import numpy as np
import pandas as pd
import pytest

import surrobench as sb


class Noisy:
    """Adds seeded noise to some outputs of a function."""

    def __init__(self, function, **deviations):
        self.function, self.deviations, self.rng = function, deviations, np.random.default_rng(0)

    def __call__(self, designs):
        return {
            name: y + self.rng.normal(0, self.deviations.get(name, 0), len(y))
            for name, y in self.function(designs).items()
        }


def problem(function, outputs, names="ab", low=0, high=1, **keys):
    return sb.Problem("p", [sb.Variable(k, low, high) for k in names], outputs, function, **keys)


def bowl(d):
    return {"f": (d["a"] - 0.6) ** 2 + (d["b"] - 0.4) ** 2}


def beam(d):
    return {"mass": d["a"] + d["b"] + d["c"], "sag": 4 / d["a"] + 3 / d["b"] + 2 / d["c"]}


@pytest.mark.parametrize("declared", [True, False])
def test_the_score_is_the_recommended_designs_true_value_within_the_noise(run_study, declared):
    noisy = problem(Noisy(bowl, f=0.1), [sb.Output("f", "min")], noisy=declared, optimum=0)
    results = run_study(problems=[noisy], strategies=["random"], budget=40, seeds=20)
    runs, errors = results.runs, results.fronts["f"] - bowl(results.fronts)["f"]
    assert abs(errors.mean()) < 3 * 0.1 / np.sqrt(5 * 20)
    assert results.evaluations.groupby("seed")["f"].min().mean() < -0.05  # the luckiest readings
    assert runs["best"].tolist() == results.fronts["f"].tolist()
    assert set(runs["evaluations"]) == {40} and set(runs["repeats"]) == {5}
    assert "noise" in " ".join(sb.verdicts(results)[0].sentences)


@pytest.mark.parametrize("strategy", ["ei", "cma-es"])
def test_recommended_designs_truly_keep_a_noisy_constraint(run_study, strategy):
    outputs = [sb.Output("mass", "min"), sb.Output("sag", high=2.5)]
    noisy = problem(Noisy(beam, sag=0.08), outputs, "abc", 1, 8, noisy=True)
    fronts = run_study(problems=[noisy], strategies=[strategy], budget=40, seeds=10).fronts
    assert (beam(fronts)["sag"] <= 2.5).sum() >= 9
    assert fronts["mass"].median() < 1.2 * (2 + 3**0.5 + 2**0.5) ** 2 / 2.5


def test_every_front_is_scored_on_as_many_repeats(run_study):
    def trade(d):
        return {"f": d["a"], "g": 1 - d["a"] + d["b"]}

    outputs = [sb.Output("f", "min"), sb.Output("g", "min")]
    noisy = problem(Noisy(trade, f=0.05, g=0.05), outputs, noisy=True, ideal=[0, 0], nadir=[1, 1])
    results = run_study(problems=[noisy], strategies=["random", "nsga2"], budget=24, seeds=6)
    assert set(results.runs["repeats"]) == {12}
    errors = results.fronts[["f", "g"]] - pd.DataFrame(trade(results.fronts))
    assert abs(errors.to_numpy().mean()) < 0.015


def test_a_past_result_that_lacks_an_objective_is_no_failure_and_is_not_scored(run_study, tmp_path):
    (tmp_path / "past.csv").write_text("a,b,f,g\n0.1,0.1,,-9\n0.5,0.5,0.5,0.5\n")
    outputs = [sb.Output("f", "min"), sb.Output("g", "min")]
    exact = problem(lambda d: {"f": d["a"], "g": d["b"]}, outputs)
    keys = {"strategies": ["random", "ehvi"], "budget": 4, "seeds": 1, "start_from": "past.csv"}
    results = run_study(problems=[exact], **keys)
    assert set(results.runs["status"]) == {"done"} and results.fronts["g"].min() >= 0

"""Strategies that choose the fidelity level of each call."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.core.oracle import Finished, Oracle
from surrobench.strategies import STRATEGIES

PLANE = [sb.Variable("x"), sb.Variable("y")]
ONE = [sb.Output("f", "min")]


def well(x, y, centre):
    return -np.exp(-12 * ((x - centre[0]) ** 2 + (y - centre[1]) ** 2))


def pair(cheap, true=lambda x, y: {"f": well(x, y, (0.8, 0.25))}, outputs=ONE, **known):
    """`cheap` and `true` give the outputs at each level. By default f is least at (0.8, 0.25)."""

    def function(d):
        low, high = cheap(d["x"], d["y"]), true(d["x"], d["y"])
        return {name: np.where(d["level"] == "low", low[name], high[name]) for name in high}

    level = sb.Variable("level", fidelity={"low": 0.05, "high": 1})
    return sb.Problem("pair", [*PLANE, level], outputs, function, cheap=True, **known)


def shifted(x, y):
    return {"f": 0.9 * well(x, y, (0.75, 0.3)) + 0.1 * x}


def run(name, problem, budget, **options):
    oracle = Oracle(problem, budget, 3)
    with suppress(Finished):
        STRATEGIES.load(name)(**options)(oracle, np.random.default_rng(3))
    assert budget - 1 < oracle.spent <= budget
    return oracle


def regret(oracle):
    return oracle.history.F[oracle.history.feasible].min() + 1


def test_auto_corrects_a_shifted_optimum_that_checks_alone_miss():
    problem = pair(shifted)
    assert regret(run("auto", problem, 12)) < 1e-3
    assert regret(run("auto", problem, 7)) < regret(run("auto", problem.at_level("high"), 7))
    assert 1e-3 < regret(run("cheap-then-check", problem, 12)) < 0.2


def test_auto_leaves_a_level_that_misleads():
    oracle = run("auto", pair(lambda x, y: {"f": well(x, y, (0.1, 0.9))}), 26)
    assert regret(oracle) < 1e-3
    assert oracle.at_level("low").count * 0.05 < 2.5


def test_auto_meets_the_true_limit_and_not_the_cheap_one():
    def at(limit):
        return lambda x, y: {"f": (x - 0.8) ** 2 + (y - 0.3) ** 2, "g": np.exp(x) - np.exp(limit)}

    history = run("auto", pair(at(0.6), at(0.5), [*ONE, sb.Output("g", high=0)]), 12).history
    assert history.F[history.feasible].min() == pytest.approx(0.09, abs=1e-3)


def test_auto_calibrates_on_the_residuals_of_the_dearest_level():
    def at(error):
        return lambda x, y: {"p": np.exp(x + y) + error, "q": x * x - y}

    outputs = [*ONE, sb.Output("p"), sb.Output("q")]
    match = sb.Match({"p": np.exp(1.05), "q": 0.39})
    problem = pair(at(0.2), at(0), outputs, derived={"f": match})
    assert run("auto", problem, 12).history.F.min() < 1e-8


def test_auto_reaches_an_optimum_where_only_the_cheap_level_fails():
    problem = pair(lambda x, y: {"f": np.where(x > 0.6, np.nan, shifted(x, y)["f"])})
    assert regret(run("auto", problem, 20, batch=2)) < 0.01


def test_auto_learns_where_only_the_dearest_level_fails():
    problem = pair(shifted, lambda x, y: {"f": np.where(x > 0.7, np.nan, well(x, y, (0.8, 0.25)))})
    oracle = run("auto", problem, 22)
    assert regret(oracle) < 0.3  # 0.113 at the edge
    alone = run("auto", problem.at_level("high"), 22)
    assert oracle.history.failed.sum() <= alone.history.failed.sum() + 3


def test_auto_does_without_a_cheap_level_that_always_fails():
    assert regret(run("auto", pair(lambda x, y: {"f": np.nan * x}), 20)) < 0.01


@pytest.mark.parametrize("name", ["auto", "cheap-then-check"])
def test_a_few_checks_spread_along_a_front(name):
    def front(tilt):
        return lambda x, y: {"f": x + tilt, "h": 1 - np.sqrt(x) + 5 * (y - 0.8) ** 2 + tilt * x}

    problem = pair(front(0.05), front(0), [*ONE, sb.Output("h", "min")])
    x, y = run(name, problem, 12).history.X.T
    assert np.median(np.abs(y - 0.8)) < 0.05
    assert np.diff(np.sort(np.r_[0, x, 1])).max() < 0.4


def test_cheap_then_check_checks_only_cheap_designs_and_the_best_first():
    oracle = run("cheap-then-check", pair(shifted), 6)
    cheap, checked = oracle.at_level("low").history, oracle.history.X
    assert np.array_equal(checked[0], cheap.X[cheap.F.argmin()])
    assert set(map(tuple, checked)) <= set(map(tuple, cheap.X))
    assert "no fidelity levels" in STRATEGIES.load("cheap-then-check")().refuses(
        Oracle(sb.problem("branin"), 9)
    )


def test_asking_for_no_design_gives_none():
    assert not len(STRATEGIES.load("auto")().search(Oracle(pair(shifted), 12)).ask(0))


def test_every_level_keeps_to_an_equality_rule_in_batches():
    oracle = run("auto", pair(shifted, rules=["x + y == 1.05"]), 9, batch=3)
    for level in oracle.levels:
        assert oracle.at_level(level).history.X.sum(axis=1) == pytest.approx(1.05)
    assert regret(oracle) < 1e-3


def test_suggest_goes_on_from_a_rounded_table_alone():
    problem, table = pair(shifted), pd.DataFrame()
    for n in [12, 12, *[2] * 7]:
        designs = sb.suggest(problem, table, n, budget=20)[["x", "y", "level"]]
        table = pd.concat([table, problem.evaluate(designs.round(5))], ignore_index=True)
    assert set(table["level"][:24]) == {"low"}
    assert not table.duplicated(["x", "y", "level"]).any()
    assert table.query("level == 'high'")["f"].min() < -0.99


def test_optimiser_recommends_only_what_the_dearest_level_answered():
    problem = pair(lambda x, y: {"f": shifted(x, y)["f"] - 5})
    optimiser = sb.Optimiser(problem)
    for _ in range(3):
        optimiser.tell(problem.evaluate(optimiser.ask(8))[::-1])
    assert optimiser.front.empty
    for _ in range(3):
        optimiser.tell(problem.evaluate(optimiser.ask(3))[::-1])
    (best,) = optimiser.front.to_dict("records")
    assert best["level"] == "high" and -1 <= best["f"] < -0.9

"""Objectives that are a match of raw outputs: `auto`'s step on them, and `least-squares`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import least_squares

import surrobench as sb
from surrobench.core.oracle import Oracle
from surrobench.strategies import STRATEGIES

pytestmark = pytest.mark.filterwarnings("error")

MOUNT = Path(__file__).parents[2] / "problems/calibration/mount.toml"
T = np.linspace(0, 1, 9)
VARIABLES = (sb.Variable("a", 1, 5), sb.Variable("k", 0.5, 6), sb.Variable("c", -1, 2))


def curve(a, k, c):
    return np.multiply.outer(a, 1 + 0 * T) * np.exp(-np.multiply.outer(k, T)) + np.c_[c]


TARGET = curve([4.0], [1.5], [0.3])[0]


def decay(*limits, variables=VARIABLES, fails=lambda v: False, target=TARGET, **keys):
    def function(v):
        y = curve(v["a"], v["k"], v["c"]) * (1 + 0.2 * (v.get("form", "") == "tall"))
        return {"y": y, "g": np.where(fails(v), np.nan, v["a"] + v["c"])}

    outputs = sb.Output("misfit", "min"), sb.Output("y", shape=(9,)), *(limits or [sb.Output("g")])
    derived = {"misfit": sb.Match({"y": target}, {"y": 4})}
    return sb.Problem("decay", variables, outputs, function, derived=derived, **keys)


def run(problem, budget, name="auto", **options):
    oracle = Oracle(problem, budget)
    STRATEGIES.load(name)(**options)(oracle, np.random.default_rng(0))
    return oracle.history


def least(history):
    return history.F[history.feasible].min()


def test_the_residuals_squares_add_up_to_the_objective():
    match = sb.Match({"p": 1, "q": [0, 2]}, {"q": 9})
    outputs = {"p": np.array([3.0]), "q": np.array([[1.0, 0.0]])}
    assert match.residuals(outputs).tolist() == [[2, 3, -6]]
    assert match(outputs).tolist() == [49]


@pytest.mark.parametrize(
    "match", [sb.Match({"z": 1}), sb.Match({"y": 1}), sb.Match({"g": 1}, {"g": -1})]
)
def test_a_match_that_does_not_suit_the_outputs_is_refused(match):
    with pytest.raises(sb.InputError, match="target"):
        replace(decay(), derived={"misfit": match})


def test_auto_gains_far_more_from_the_residuals_than_from_their_sum():
    problem = decay()
    opaque = replace(problem, derived={"misfit": lambda v: problem.match(v)})
    assert least(run(problem, 14)) < 1e-6 < 1e-2 < least(run(opaque, 14))


def test_auto_finds_scipys_optimum_of_data_that_no_parameters_match():
    target = TARGET + 0.2 * np.sin(40 * T)
    exact = least_squares(lambda p: 2 * (curve(*p[:, None])[0] - target), [3, 3, 0])
    assert least(run(decay(target=target), 16)) == pytest.approx(2 * exact.cost, rel=0.01)


@pytest.mark.parametrize(
    "problem", [decay(sb.Output("g", high=4)), decay(rules=["a + c <= 4"])], ids=["limit", "rule"]
)
def test_auto_keeps_to_a_limit_that_excludes_the_match(problem):
    exact = least_squares(lambda p: 2 * (curve(p[:1], p[1:], 4 - p[:1])[0] - TARGET), [3, 3])
    assert least(run(problem, 20)) == pytest.approx(2 * exact.cost, rel=0.02)


def test_auto_takes_integers_choices_and_failures():
    variables = (replace(VARIABLES[0], type="integer"), *VARIABLES[1:])
    assert least(run(decay(variables=variables), 15)) < 1e-4
    history = run(decay(fails=lambda v: v["k"] < 1.4), 25)
    assert history.failed.any() and least(history) < 1e-2
    history = run(decay(variables=(*VARIABLES, sb.Variable("form", choices=("a", "b", "c")))), 20)
    assert least(history) < 1e-3


def test_noise_that_is_added_to_the_sum_hides_the_residuals():
    assert run(sb.problem("two-parameter-airfoil"), 2).residuals.shape == (2, 2)
    assert run(sb.problem("two-parameter-airfoil", noise=0.1), 2).residuals.shape == (2, 0)


def test_optimise_uses_matched_arrays(tmp_path):
    found = sb.optimise(decay(), budget=14, jobs=1, out=tmp_path, report=False, quiet=True)
    assert found.fronts["misfit"].item() < 1e-6


def test_a_table_gives_the_residuals_of_numbers_but_not_of_arrays():
    problem = sb.problem(MOUNT)
    optimiser = sb.Optimiser(MOUNT)
    for _ in range(12):
        optimiser.tell(problem.evaluate(optimiser.ask(1)).drop(columns="misfit"))
    assert optimiser.front["misfit"].item() < 1e-3
    optimiser = sb.Optimiser(decay())
    optimiser.tell(decay().evaluate(optimiser.ask(9)))
    assert len(optimiser.ask(2)) == 2


@pytest.mark.parametrize("method", ["trf", "dogbox"])
def test_least_squares_asks_for_what_scipy_alone_does(method):
    problem, asked = decay(), []

    def residuals(x):
        asked.append(x - 1)
        return problem.match.residuals(problem.simulate(problem.decode(x[None] - 1)).outputs)[0]

    least_squares(residuals, np.full(3, 1.5), bounds=(1, 2), method=method)
    assert np.array_equal(run(problem, 12, "least-squares", method=method).X, asked[:12])


def test_least_squares_restarts_and_goes_on_after_failures():
    history = run(decay(fails=lambda v: v["k"] > 3), 80, "least-squares")
    assert len(history) == 80 and history.failed[0] and least(history) < 1e-8


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (sb.problem("branin"), "match"),
        (decay(sb.Output("g", high=4)), "constraints"),
        (decay(variables=(replace(VARIABLES[0], type="integer"), *VARIABLES[1:])), "real"),
    ],
)
def test_least_squares_says_what_it_cannot_take(problem, reason):
    assert reason in STRATEGIES.load("least-squares")().refuses(Oracle(problem, 20))

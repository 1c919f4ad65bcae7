"""Each classical method on a problem of its kind, and what they all share."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.problems import PROBLEMS
from surrobench.strategies.classical.target import penalised

pytestmark = pytest.mark.filterwarnings("error")


def plane(function, *limits, optimum=0.0):
    variables = Variable("x", -2, 2), Variable("y", -2, 2)
    outputs = Output("f", "min"), *limits
    return Problem("plane", variables, outputs, lambda d: function(**d), optimum=optimum)


def circle(x, y):
    return {"f": x + 2 * y, "g": x**2 + y**2}


DISC = plane(circle, Output("g", high=1), optimum=-np.sqrt(5))
KINDS = {
    "disc": DISC,
    "ellipse": plane(lambda x, y: {"f": (x - 1) ** 2 + 5 * (x + y) ** 2}),
    "kink": plane(lambda x, y: {"f": abs(x - 0.7) + 2 * abs(y + 0.3)}),
    "valley": PROBLEMS.load("rosenbrock")(dimension=2),
    "ripples": PROBLEMS.load("rastrigin")(dimension=2),  # the second-best minimum is 0.995
    "branin": PROBLEMS.load("branin")(),
}


@pytest.mark.parametrize(
    ("name", "kind", "budget", "tolerance"),
    [
        ("grid", "branin", 900, 0.1),
        ("steepest-descent", "ellipse", 300, 1e-6),
        ("conjugate-gradient", "valley", 400, 1e-5),
        ("newton", "valley", 400, 1e-5),
        ("bfgs", "valley", 200, 1e-5),
        ("sqp", "disc", 60, 1e-5),
        ("slp", "disc", 150, 1e-5),
        ("feasible-directions", "disc", 200, 1e-4),
        ("gradient-projection", "disc", 150, 1e-5),
        ("nelder-mead", "kink", 200, 1e-5),
        ("hooke-jeeves", "kink", 200, 1e-5),
        ("annealing", "ripples", 1000, 0.01),
        ("ga", "ripples", 1000, 0.1),
        ("de", "ripples", 1000, 0.01),
        ("pso", "ripples", 1000, 0.01),
        ("cma-es", "valley", 600, 1e-6),
        ("memetic", "ripples", 1000, 1e-6),
        ("ant-colony", "branin", 400, 1e-4),
        ("harmony-search", "ripples", 1000, 0.01),
    ],
)
def test_solves_a_problem_of_its_kind(play, loss, name, kind, budget, tolerance):
    problem = KINDS[kind]
    regrets = [loss(problem, play(name, problem, budget, seed)) for seed in range(3)]
    assert -1e-9 < np.median(regrets) < tolerance


def test_the_penalty_function_has_its_known_minimum():
    found = minimize_scalar(lambda x: penalised(x**2, np.array([1 - x]), 10.0))
    assert found.x == pytest.approx(10 / 11)


@pytest.mark.parametrize("name", ["bfgs", "newton", "nelder-mead", "sqp", "de"])
def test_sumt_ends_feasible_and_near_the_optimum(play, loss, name):
    assert 0 < loss(DISC, play(name, DISC, 900, penalty=True)) < 5e-3


@pytest.mark.parametrize("name", ["sqp", "slp", "gradient-projection", "bfgs"])
def test_meets_an_equality(play, loss, name):
    ring = plane(circle, Output("g", low=0.9999, high=1.0001), optimum=-np.sqrt(5.0005))
    assert loss(ring, play(name, ring, 600)) < 1e-3


@pytest.mark.parametrize("name", ["bfgs", "sqp", "slp", "steepest-descent", "nelder-mead", "pso"])
def test_converges_beside_a_region_that_fails(play, loss, name):
    cliff = plane(lambda x, y: {"f": np.where(x > 1.1, np.nan, (x - 1) ** 2 + np.cosh(y) - 1)})
    oracle = play(name, cliff, 400)
    assert oracle.history.failed.any() and loss(cliff, oracle) < 1e-4


def test_units_do_not_matter(play):
    def scaled(x, y):
        return {"f": 2.0**-40 * (x + 2 * y), "g": 2.0**30 * (x**2 + y**2 - 1)}

    plain = plane(lambda x, y: {"f": x + 2 * y, "g": x**2 + y**2 - 1}, Output("g", high=0))
    runs = [play("bfgs", each, 100) for each in (plain, plane(scaled, Output("g", high=0)))]
    assert np.array_equal(runs[0].history.X, runs[1].history.X)


def test_a_gradient_is_paid_for_and_taken_at_the_best_of_the_design(play):
    history = play("bfgs", KINDS["ellipse"], 8, design_size=6).history
    steps = history.X[6:] - history.X[history.F[:6, 0].argmin()]
    assert steps == pytest.approx(1e-6 * np.eye(2), abs=1e-12)


def test_restarts_find_every_minimum(play):
    for starts, minima in ((1, 1), (None, 3)):
        history = play("bfgs", KINDS["branin"], 600, starts=starts).history
        assert len(np.unique(history.X[history.F[:, 0] < 0.39789].round(2), axis=0)) == minima


def test_a_gradient_method_moves_integers(play, loss):
    problem = PROBLEMS.load("pressure-vessel")()
    assert loss(problem, play("sqp", problem, 600)) < 0.01 * problem.optimum


@pytest.mark.parametrize(("name", "window"), [("de", 10), ("bfgs", 30), ("nsga2", 20)])
def test_stall_ends_a_run_once_it_has_converged(play, loss, name, window):
    problem = KINDS["branin"]
    oracle = play(name, problem, 9000, stall=window, stall_tolerance=1e-5)
    assert oracle.shut == "the search stalled" and loss(problem, oracle) < 1e-2


def test_stall_waits_for_a_full_window_even_at_zero(play):
    flat = plane(lambda x, y: {"f": 0 * x})
    assert play("ga", flat, 999, population=10, stall=7).spent == 10 + 8 * 10


def test_the_grid_is_full_and_gives_a_choice_no_more_levels_than_it_has(play):
    variables = Variable("x"), Variable("y"), Variable("z", choices=("a", "b"))
    problem = Problem("box", variables, (Output("f", "min"),), lambda d: {"f": d["x"]})
    X = play("grid", problem, 64).history.X
    assert [len(set(column)) for column in X.T] == [6, 5, 2] and len(X) == 60


def digits(count):
    return np.vectorize(lambda value: float(f"{value:.{count - 1}e}"))


def ellipse(x, y):
    return 3 + (x - 1) ** 2 + 5 * (x + y) ** 2


@pytest.mark.parametrize("name", ["sqp", "bfgs"])
@pytest.mark.parametrize(
    "printed",
    [
        lambda x, y: digits(5)(ellipse(x, y)),
        lambda x, y: digits(7)(ellipse(x, y)),
        lambda x, y: np.float32(ellipse(x, y)),
        lambda x, y: ellipse(x.round(3), y.round(3)),
    ],
    ids=["5 digits", "7 digits", "single precision", "a deck of 3 decimals"],
)
def test_a_solver_that_rounds_still_gives_slopes(play, loss, name, printed):
    problem = plane(lambda x, y: {"f": printed(x, y)}, optimum=3)
    assert loss(problem, play(name, problem, 80)) < 5e-3


def test_a_rounded_constraint_is_followed(play, loss):
    rounded = plane(
        lambda x, y: circle(x, y) | {"g": digits(5)(3 * circle(x, y)["g"])},
        Output("g", high=3),
        optimum=DISC.optimum,
    )
    assert loss(rounded, play("sqp", rounded, 60)) < 1e-3

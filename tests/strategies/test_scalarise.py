"""The scalarisations, on the concave front f2 = 1 - f1²."""

import numpy as np
import pytest

from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.oracle import Oracle
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.strategies.classical.scalarise import scalarised
from surrobench.strategies.classical.scipy_gradient import Sqp

pytestmark = pytest.mark.filterwarnings("error")

VARIABLES = Variable("x"), Variable("y")
GOLDEN = 0.618034


def concave(d):
    off = (d["y"] - 0.4) ** 2
    return {"f1": d["x"] + off, "f2": 1 - d["x"] ** 2 + off}


CONCAVE = Problem("concave", VARIABLES, (Output("f1", "min"), Output("f2", "min")), concave)
CASES = [
    ("goal-attainment", {"weights": (1, 1)}, GOLDEN),
    ("goal-attainment", {"weights": (1, 2)}, np.sqrt(2) - 1),
    ("global-criterion", {"weights": (1, 1)}, np.sqrt(0.5)),
    ("goal-programming", {"weights": (1, 3), "goals": (0.2, 0.36)}, 0.8),
    ("bounded-objective", {"goals": (0, 0.19)}, 0.9),
    ("game-theory", {}, 2 / 3),
]


def misses(oracle, f1):
    """How far the run stayed from the point of the front at `f1`."""
    return np.abs(oracle.history.F - [f1, 1 - f1**2]).max(axis=1).min()


def test_weighted_sums_reach_only_the_ends_and_goal_attainment_the_middle():
    f1 = np.linspace(0, 1, 100_001)
    N, zero = np.column_stack([f1, 1 - f1**2]), np.zeros(2)

    def best(name, w):
        return f1[scalarised(name, N, np.array([w, 1 - w]), zero, 2)[0].argmin()]

    assert {best("weighted-sum", w) for w in np.linspace(0.05, 0.95, 10)} == {0, 1}
    assert best("goal-attainment", 0.5) == pytest.approx(GOLDEN, abs=1e-5)


@pytest.mark.parametrize("name", ["sqp", "nelder-mead", "de"])
@pytest.mark.parametrize(("scalarise", "options", "f1"), CASES)
def test_any_method_finds_the_known_point(play, name, scalarise, options, f1):
    assert misses(play(name, CONCAVE, 700, scalarise=scalarise, **options), f1) < 5e-4


def test_goals_are_in_the_users_units_and_signs(play):
    outputs = Output("f1", "min"), Output("gain", "max")
    problem = Problem(
        "gain", VARIABLES, outputs, lambda d: concave(d) | {"gain": 50 - 100 * concave(d)["f2"]}
    )
    oracle = play("sqp", problem, 200, scalarise="bounded-objective", goals=(0, 31))
    assert np.abs(oracle.history.F - [0.9, -31]).max(axis=1).min() < 1e-3


def test_lexicographic_breaks_the_first_objectives_tie_by_the_second(play):
    def tied(d):
        return {"f1": d["x"], "f2": (d["y"] - 0.8 + 0.5 * d["x"]) ** 2 - d["x"]}

    problem = Problem("tied", VARIABLES, CONCAVE.outputs, tied)
    X = play("sqp", problem, 100, scalarise="lexicographic").history.X
    assert np.abs(X - [0, 0.8]).max(axis=1).min() < 2e-3


def test_restarts_with_new_weights_trace_the_front(play):
    oracle = play("nelder-mead", CONCAVE, 2000, scalarise="goal-attainment")
    X = oracle.history.X
    assert len(np.unique(X[np.abs(X[:, 1] - 0.4) < 1e-5, 0].round(1))) >= 6


def test_says_what_is_missing_or_has_no_effect():
    oracle = Oracle(CONCAVE, 10)
    assert "scalarise" in Sqp().refuses(oracle)
    assert "3 weights for 2" in Sqp(scalarise="weighted-sum", weights=(1, 1, 1)).refuses(oracle)
    with pytest.raises(InputError, match="goals need scalarise"):
        Sqp(scalarise="weighted-sum", goals=(0, 0))

"""The rivals against their libraries called directly, and on what they are told."""

import logging
from contextlib import suppress

import moocore
import numpy as np
import pytest
from scipy.optimize import minimize

from surrobench.core.definition import Output
from surrobench.core.errors import SimulatorError
from surrobench.core.problem import Problem
from surrobench.core.space import Variable

PLANE = (Variable("x"), Variable("y"))
QUICK = {"restarts": 2, "raw_samples": 32, "samples": 16}


def valley(x, y):
    return 30 * (y - x**2) ** 2 + (x - 0.8) ** 2


def problem(*more, variables=PLANE, **known):
    def function(d):
        return {"f": valley(d["x"], d["y"]), "g": d["x"], "h": 1 - d["x"]}

    return Problem("valley", variables, (Output("f", "min"), *more), function, **known)


def visited(search, count):
    """The first designs that `search(function)` asks for."""
    X = []

    def function(x):
        if not any((x == each).all() for each in X):
            X.append(np.array(x))
        if len(X) == count:
            raise KeyboardInterrupt
        return valley(*x)

    with suppress(KeyboardInterrupt):
        search(function)
    return np.array(X)


def test_cobyqa_makes_the_calls_of_scipy(play):
    given = {"method": "COBYQA", "bounds": [(0, 1)] * 2, "options": {"initial_tr_radius": 0.2}}
    direct = visited(lambda f: minimize(f, [0.5, 0.5], **given), 25)
    np.testing.assert_array_equal(play("cobyqa", problem(), 25).history.X, direct)


def test_lq_cma_es_makes_the_calls_of_cma(play, tmp_path, monkeypatch):
    import cma

    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng([0, 1])
    options = {"bounds": [0, 1], "verbose": -9, "seed": np.nan}
    options["randn"] = lambda *shape: rng.standard_normal(shape)
    direct = visited(lambda f: cma.fmin_lq_surr2(f, [0.5, 0.5], 0.2, options), 30)
    np.testing.assert_allclose(play("lq-cma-es", problem(), 30).history.X, direct, atol=1e-9)


def test_bads_makes_the_calls_of_pybads_and_leaves_logging_alone(play):
    pybads = pytest.importorskip("pybads")
    handlers = list(logging.root.handlers)
    ours = play("bads", problem(), 20).history.X
    assert logging.root.handlers == handlers
    options = {"max_fun_evals": 20, "uncertainty_handling": False, "show_tips": False}
    options |= {"random_seed": np.random.default_rng([0, 1]), "display": "off"}
    box = np.zeros(2), np.ones(2)
    direct = visited(
        lambda f: pybads.BADS(f, np.full(2, 0.5), *box, options=options).optimize(), 20
    )
    np.testing.assert_array_equal(ours, direct)


def test_cobyqa_restarts_and_ends_inside_a_constraint(play):
    oracle = play("cobyqa", problem(Output("g", high=0.6)), 120)
    history = oracle.history
    assert history.F[history.feasible].min() == pytest.approx(0.04, abs=1e-5)
    assert oracle.spent == 120


def test_cobyqa_pays_once_for_a_noisy_objective_and_its_constraint(play):
    X = play("cobyqa", problem(Output("g", high=0.6), noise=0.01), 12).history.X
    assert len(np.unique(X, axis=0)) == 12


def test_past_results_give_the_start_and_the_first_model(play):
    past = dict(zip("xy", np.random.default_rng(0).random((2, 12)), strict=True))
    past["f"] = (past["x"] - 0.3) ** 2 + (past["y"] - 0.4) ** 2
    bowl = Problem(
        "bowl",
        PLANE,
        (Output("f", "min"),),
        lambda d: {"f": (d["x"] - 0.3) ** 2 + (d["y"] - 0.4) ** 2},
    )
    assert play("lq-cma-es", bowl, 4, oracle={"past": past}).history.F.min() < 1e-12
    assert play("lq-cma-es", bowl, 4).history.F.min() > 1e-4
    history = play("cobyqa", bowl, 1, oracle={"past": past}).history
    assert np.linalg.norm(history.X[-1] - history.X[past["f"].argmin()]) < 0.3


def test_lq_cma_es_solves_for_integers(play):
    variables = Variable("x", -3, 4, type="integer"), Variable("y", 0, 2)
    assert play("lq-cma-es", problem(variables=variables), 150).history.F.min() < 0.0401


@pytest.mark.parametrize("name", ["cobyqa", "lq-cma-es", "bads"])
def test_an_error_of_the_simulator_is_not_swallowed(play, name):
    if name == "bads":
        pytest.importorskip("pybads")

    def simulate(designs):
        raise SimulatorError("the licence has run out")

    with pytest.raises(SimulatorError):
        play(name, problem(), 9, oracle={"simulate": simulate})


def parabola(*more, **known):
    def function(d):
        return {"f": (d["x"] - 0.3) ** 2, "g": d["x"], "h": (d["x"] - 0.5) ** 2}

    return Problem("parabola", PLANE[:1], (Output("f", "min"), *more), function, **known)


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_botorch_is_told_the_constraint(play, noise):
    pytest.importorskip("botorch")
    history = play("botorch", parabola(Output("g", low=0.7), noise=noise), 8, **QUICK).history
    assert history.X[history.feasible].min() == pytest.approx(0.7, abs=0.02)
    assert history.X[6:].min() > 0.65  # the objective alone would lead to 0.3


def test_botorch_fills_the_part_of_the_front_that_is_of_interest(play, monkeypatch):
    pytest.importorskip("botorch")
    # Spare it the compilation of an optional C++ kernel.
    monkeypatch.setattr("botorch.acquisition.multi_objective.logei._load_attempted", True)
    history = play("botorch", parabola(Output("h", "min", worst=0.01)), 8, **QUICK).history
    # The Pareto set is 0.3 to 0.5, and h is under its `worst` from 0.4 on.
    assert (np.abs(history.X[6:] - 0.45) < 0.055).all()
    volumes = [moocore.hypervolume(history.F[:n], ref=[0.05, 0.05]) for n in (6, 8)]
    assert volumes[1] > volumes[0]

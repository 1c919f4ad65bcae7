import signal
from dataclasses import replace

import numpy as np
import pytest

import surrobench as sb
from surrobench.core.definition import Output
from surrobench.core.errors import SimulatorError
from surrobench.core.problem import Problem
from surrobench.core.space import Variable

PACKAGES = {"skopt": "skopt", "optuna-gp": "torch", "optuna-tpe": "optuna", "egobox": "egobox"}


def parabola(*limits):
    def function(d):
        return {"f": (d["x"] - 0.3) ** 2, "g": d["x"]}

    return Problem("parabola", (Variable("x"),), (Output("f", "min"), *limits), function)


@pytest.mark.parametrize("name", PACKAGES)
def test_starts_from_our_design_and_closes_in(play, name):
    pytest.importorskip(PACKAGES[name])
    history = play(name, parabola(), 12).history
    assert (history.X[:6] == play("ei", parabola(), 12).history.X[:6]).all()
    assert np.median(history.F[6:]) < np.median(history.F[:6]) / 2


@pytest.mark.parametrize("name", ["optuna-gp", "egobox"])
def test_is_told_the_constraints(play, name):
    pytest.importorskip(PACKAGES[name])
    history = play(name, parabola(Output("g", low=0.7)), 12).history
    assert history.X[history.feasible].min() == pytest.approx(0.7, abs=0.01)


def test_egobox_swallows_neither_an_error_nor_ctrl_c(play, request):
    pytest.importorskip("egobox")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    problem = parabola()

    def simulate(designs):
        if len(designs["x"]) == 1:
            raise SimulatorError("the licence has run out")
        return problem.simulate(designs)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
    with pytest.raises(SimulatorError):
        play("egobox", problem, 12, oracle={"simulate": simulate})
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("noisy", [False, True])
def test_is_told_whether_the_simulator_is_noisy(play, monkeypatch, noisy):
    pytest.importorskip("torch")
    optuna = pytest.importorskip("optuna")
    from surrobench.strategies.peers import skopt_ei

    told, sampler = {}, optuna.samplers.GPSampler
    monkeypatch.setattr(skopt_ei, "gp_minimize", lambda *args, **options: told.update(options))
    monkeypatch.setattr(
        optuna.samplers, "GPSampler", lambda **options: told.update(options) or sampler(**options)
    )
    for name in ("skopt", "optuna-gp"):
        play(name, replace(parabola(), noisy=noisy), 3)
    assert told["deterministic_objective"] is not noisy
    assert told["noise"] == ("gaussian" if noisy else 1e-10)


@pytest.mark.parametrize(("name", "old"), [("optuna-tpe", "4.9.0"), ("skopt", "0.9.0")])
def test_a_peer_that_is_too_old_is_refused_before_any_run(monkeypatch, tmp_path, name, old):
    pytest.importorskip(PACKAGES[name])
    monkeypatch.setattr("surrobench.strategies.peers.peer.version", lambda package: old)
    study = sb.Study(problems=["branin"], strategies=["random", name], budget=8, seeds=1)
    with pytest.raises(sb.InputError, match=f"or later, and {old} is installed"):
        sb.run(study, tmp_path, jobs=1)
    assert not list(tmp_path.rglob("*.jsonl"))

"""Ask and tell, with no simulator behind it."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from surrobench import InputError, Output, Problem, Variable
from surrobench.core.archive import Archive
from surrobench.core.definition import Definition
from surrobench.core.registry import Registry
from surrobench.strategies import STRATEGIES
from surrobench.strategies.model_based import ask_tell
from surrobench.strategies.model_based.ask_tell import AskTell
from surrobench.strategies.model_based.ei import ExpectedImprovement
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.study.entry import build_surrogate, parse_entry
from surrobench.study.optimisation.method import build_strategy

PARTS = "bowl", (Variable("x", -1, 2), Variable("y", 0.1, 3, scale="log"))
OUTPUTS = Output("gain", "max"), Output("sum")
BOWL = Definition(*PARTS, OUTPUTS)


def results(d):
    return d | {"gain": -((d["x"] - 0.3) ** 2) - (d["y"] - 1) ** 2, "sum": d["x"] + d["y"]}


def rows(columns, which):
    return {name: values[which] for name, values in columns.items()}


@pytest.fixture
def fits(monkeypatch):
    """For each fit of the models: its rows, and whether it had earlier models to start from."""
    seen, fit = [], ask_tell.fit_models

    def spy(surrogate, history, last):
        seen.append((len(history), last is not None))
        return fit(surrogate, history, last)

    monkeypatch.setattr(ask_tell, "fit_models", spy)
    return seen


@pytest.mark.parametrize("name", ["ei", "turbo", "dycors", "ifr", "nec"])
def test_asking_and_telling_in_turn_is_the_run_of_a_study(play, name):
    search = AskTell(STRATEGIES.load(name)(), Archive(BOWL, 14, seed=5))
    while len(asked := search.ask()):
        search.tell(results(asked.designs))
    told, run = search.archive.history, play(name, Problem(*PARTS, OUTPUTS, results), 14, 5).history
    assert np.array_equal(told.X, run.X) and np.array_equal(told.round, run.round)


def test_four_slots_that_end_in_any_order_find_the_optimum_from_warm_starts(fits):
    search, rng = AskTell(ExpectedImprovement(), Archive(BOWL, 24)), np.random.default_rng(0)
    running = [search.ask(1).designs for _ in range(4)]
    while running:
        assert len(search.archive.pending) == len(running)
        search.tell(results(running.pop(rng.integers(len(running)))))
        if len(asked := search.ask(1)):
            running.append(asked.designs)
    history = search.archive.history
    assert len(history) == search.archive.spent == history.cost.sum() == 24
    assert history.F.min() < 1e-3 and pdist(history.X).min() > 0
    assert history.round.tolist() == [0] * 6 + list(range(1, 19))
    assert [warm for _, warm in fits] == [False] + [True] * (len(fits) - 1)
    designs = BOWL.decode(history.X)
    assert history.outputs["sum"] == pytest.approx(designs["x"] + designs["y"])
    assert np.array_equal(history.outputs["gain"], -history.F[:, 0])


def test_a_rounded_result_ends_its_pending_design_and_a_stranger_ends_none():
    search = AskTell(ExpectedImprovement(), Archive(BOWL, 20))
    asked = search.ask(3)
    search.tell(results({k: v.round(3) for k, v in rows(asked.designs, [1]).items()}))
    search.tell(results({"x": np.array([2.0]), "y": np.array([3.0])}))
    history = search.archive.history
    assert np.array_equal(history.pending, asked.X[[0, 2]]) and history.remaining == 16


def test_designs_in_flight_elsewhere_are_left_out_of_the_initial_design():
    design = AskTell(ExpectedImprovement(), Archive(BOWL, 20)).ask()
    search = AskTell(ExpectedImprovement(), Archive(BOWL, 20))
    search.tell(results(rows(design.designs, [4])))
    search.mark_pending(rows(design.designs, [0, 2]))
    assert np.array_equal(search.ask().X, design.X[[1, 3, 5]])


def test_past_results_are_free_and_replace_the_initial_design():
    past = results(BOWL.decode(np.random.default_rng(0).random((4, 2))))
    search = AskTell(ExpectedImprovement(), Archive(BOWL, 2, past=past))
    asked = search.ask(5)
    assert len(asked) == 2 and asked.predicted.shape == (2, 1) and not len(search.ask(1))
    assert search.archive.history.cost.tolist() == [0] * 4


@dataclass(frozen=True, kw_only=True)
class FitsEveryFourth(ModelBased):
    def propose_without_models(self, history, rng):
        history.state["steps"] = history.state.get("steps", 0) + 1
        return rng.random(2) if history.state["steps"] % 4 else None

    def propose(self, models, history, rng):
        return rng.random(2)


def test_a_strategy_keeps_state_for_one_run_and_pays_only_for_the_fits_it_uses(fits):
    strategy = FitsEveryFourth()
    for _ in range(2):
        search = AskTell(strategy, Archive(BOWL, 15))
        while len(asked := search.ask()):
            search.tell(results(asked.designs))
    assert fits == [(9, False), (13, True)] * 2


def test_ei_leaves_a_named_surrogate_as_it_is():
    def model(surrogate):
        search = AskTell(build_strategy(parse_entry("strategy", "ei"), surrogate), Archive(BOWL, 9))
        search.tell(results(search.ask().designs))
        return search.models().surrogate

    gp = build_surrogate(parse_entry("surrogate", "gp"))
    assert model(gp).effects == gp.effects and gp.effects is not False
    assert model(None).effects is False


def test_a_plugin_whose_name_clashes_is_refused(tmp_path, monkeypatch):
    for package, lines in {"a": "ei = math:sin\ntwice = math:cos", "b": "twice = math:tan"}.items():
        (info := tmp_path / f"{package}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[surrobench.strategies]\n{lines}\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry("strategy", "surrobench.strategies", STRATEGIES.built_in)
    for name, owners in (("ei", "math:sin and by surrobench"), ("twice", "cos and by math:tan")):
        with pytest.raises(InputError, match=owners):
            registry.load(name)
    assert registry.load("random") is STRATEGIES.load("random")


@pytest.mark.parametrize("name", ["ehvi", "parego", "nsga2", "ifr"])
def test_a_partial_past_result_is_no_failure_and_may_be_completed(play, name):
    problem = Problem(*PARTS, (Output("gain", "max"), Output("sum", "min")), results)
    past = results(problem.decode(np.random.default_rng(0).random((8, 2))))
    past["sum"][3], past["gain"][5] = np.nan, 1e30
    oracle = play(name, problem, 5, oracle={"past": past})
    history = oracle.history
    assert oracle.spent == 5 and not history.feasible[3]
    assert np.flatnonzero(history.partial) == [3] and np.flatnonzero(history.failed) == [5]
    assert oracle.is_new(history.X[2:6]).tolist() == [False, True, False, False]


def test_parego_goes_on_from_a_design_with_no_point_at_the_held_case(play):
    variables = (*PARTS[1], Variable("speed", held=0.7))
    problem = Problem("p", variables, (Output("gain", "max"), Output("sum", "min")), results)
    assert len(play("parego", problem, 9, span_conditions=True).history.at_case()) == 5

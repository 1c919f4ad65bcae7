"""What every registered strategy must do, whatever it is."""

import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.options import parameters
from surrobench.core.oracle import Oracle
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.strategies import STRATEGIES

pytestmark = pytest.mark.filterwarnings("error")

MIXED = (
    Variable("x", -1, 3),
    Variable("rate", 1, 1000, scale="log"),
    Variable("ribs", 2, 8, type="integer"),
    Variable("stock", choices=(1, 2.18, 4)),
    Variable("metal", choices=("steel", "tin", "brass")),
    Variable("gravity", 9.81, 9.81),
)
PLANE = (Variable("x"), Variable("y"))
QUICK = {"botorch": {"restarts": 1, "raw_samples": 16, "samples": 16}}


def mixed(d):
    """Fails on a quarter of the box."""
    cost = np.log10(d["rate"]) + d["ribs"] / d["stock"] + (d["metal"] == "tin") * d["gravity"]
    return {
        "a": np.where(d["x"] > 2, np.nan, (d["x"] - 1) ** 2 + cost),
        "b": d["x"] ** 2 - cost,
        "g": d["x"] * d["stock"],
    }


def bowl(d):
    return {"a": (d["x"] - 0.3) ** 2 + d.get("y", 0), "b": 1 - d["x"], "g": d["x"] + d.get("y", 0)}


class Subject:
    """A strategy, with problems of a kind that it takes and a budget to suit its speed."""

    def __init__(self, name, play):
        self.name, self.play = name, partial(play, name, **QUICK.get(name, {}))
        self.options = parameters(factory := STRATEGIES.load(name))
        self.peer = ".peers." in factory.__module__
        refuses = getattr(factory(), "refuses", lambda oracle: None)
        for self.count, self.constrained in ((1, True), (2, True), (1, False), (2, False)):
            if not refuses(Oracle(self.problem(PLANE, bowl, Output("g", high=1)), 99)):
                break

    def problem(self, variables, function, *limits, **known):
        outputs = [Output(name, "min") for name in "ab"[: self.count]]
        return Problem("test", variables, (*outputs, *limits * self.constrained), function, **known)

    def budget(self, design):
        """Prime for the methods that have a population, so that none divides it."""
        if self.peer:
            return design + 2
        return design + 5 if "surrogate" in self.options else 67

    def run(self, problem, design=6, budget=None, **given):
        options = {"design_size": design} if "design_size" in self.options else {}
        return self.play(problem, budget or self.budget(design), **options, **given)

    def spends_all(self, oracle):
        """Only a grid, and a single check of a front, may leave calls over."""
        if self.name in ("grid", "nec"):
            return 0 < oracle.spent <= oracle.budget
        return oracle.spent == oracle.budget


SPECIAL = "cheap-then-check", "least-squares"  # they need levels, or a match, and have own tests


@pytest.fixture(scope="module", params=[k for k in STRATEGIES.built_in if k not in SPECIAL])
def subject(request, play):
    try:
        return Subject(request.param, play)
    except InputError as error:
        if "extra 'peers'" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def hard(subject):
    """Every type of variable, a constraint and failures, and one run on them."""
    problem = subject.problem(MIXED, mixed, Output("g", high=1.5))
    return problem, subject.run(problem, 9)


def designs(oracle):
    paid = [b["designs"] for b in oracle.batches if b["type"] == "evaluations"]
    return [row for batch in paid for row in zip(*batch.values(), strict=True)]


def test_pays_once_for_legal_designs_and_goes_on_after_failures(subject, hard):
    _, oracle = hard
    paid = designs(oracle)
    assert subject.spends_all(oracle)
    assert len(set(paid)) == len(paid) == oracle.spent
    for x, rate, ribs, stock, metal, gravity in paid:
        assert -1 <= x <= 3 and 1 <= rate <= 1000 and ribs in range(2, 9) and gravity == 9.81
        assert stock in (1, 2.18, 4) and metal in ("steel", "tin", "brass")
    assert oracle.history.failed[:-1].any() and oracle.history.feasible.any()


def test_replays_its_designs_and_leaves_no_trace(subject, hard, tmp_path, monkeypatch, capfd):
    """Resuming rests on this. Neither audits, signs nor the global generators may matter."""
    problem, first = hard
    monkeypatch.chdir(tmp_path)
    np.random.seed(1)  # noqa: NPY002
    random.seed(1)
    mirrored = replace(
        problem,
        outputs=[replace(each, goal="max") if each.goal else each for each in problem.outputs],
        function=lambda d: {name: y if name == "g" else -y for name, y in mixed(d).items()},
    )
    assert designs(subject.run(mirrored, 9, oracle={"audits": True})) == designs(first)
    assert np.random.random() == np.random.RandomState(1).random()  # noqa: NPY002
    assert random.random() == random.Random(1).random()
    assert tuple(capfd.readouterr()) == ("", "") and not list(tmp_path.iterdir())


def test_starts_from_the_shared_design_of_its_seed(subject, play):
    if "design" not in subject.options:
        pytest.skip("it has no initial design")
    problem = subject.problem(PLANE, bowl)
    own = designs(subject.play(problem, 7, 3, design="lhs", design_size=6))
    assert own[:6] == designs(play("random", problem, 6, 3, design="lhs"))
    assert own[:6] != designs(play("random", problem, 6, 4, design="lhs"))


def test_past_results_stand_in_for_the_design(subject, play):
    if "design" not in subject.options:
        pytest.skip("it has no initial design")
    problem = subject.problem(PLANE, bowl)
    past = dict(zip("xy", np.random.default_rng(5).random((2, 8)) * 1.1, strict=True))
    oracle = subject.play(problem, 3, oracle={"past": past | bowl(past)}, design="lhs")
    assert subject.spends_all(oracle)
    assert not set(designs(oracle)) & set(designs(play("random", problem, 3, design="lhs")))


def test_ends_when_a_small_space_is_used_up(subject):
    variables = Variable("x", 0, 2, type="integer"), Variable("y", choices=(0, 0.5))
    oracle = subject.run(subject.problem(variables, bowl), 3, budget=12)
    assert oracle.spent <= 6
    if subject.name != "nec":
        assert oracle.shut == "all 6 possible designs were evaluated"


def test_explores_while_all_outputs_are_equal(subject):
    flat = subject.problem(PLANE, lambda d: dict.fromkeys("ab", 0 * d["x"]))
    assert subject.spends_all(subject.run(flat))


def test_goes_on_while_every_call_fails(subject):
    broken = subject.problem(PLANE, lambda d: 1 / 0, Output("g", high=1))
    oracle = subject.run(broken)
    assert subject.spends_all(oracle) and oracle.history.failed.all()


def test_takes_one_variable_with_noise_and_an_equality(subject):
    problem = subject.problem(PLANE[:1], bowl, Output("g", low=0.499, high=0.501), noise=0.01)
    assert subject.spends_all(subject.run(problem))


def test_a_budget_of_one_is_not_passed(subject):
    assert subject.play(subject.problem(PLANE, bowl), 1).spent == 1

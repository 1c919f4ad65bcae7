"""nec, ifr and the rules refine, parego, k-rvea, turbo and dycors."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from surrobench.core.definition import Output
from surrobench.core.errors import Unsuitable
from surrobench.core.oracle import Oracle
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.problems import PROBLEMS
from surrobench.strategies import STRATEGIES
from surrobench.strategies.model_based.ask_tell import AskTell
from surrobench.strategies.model_based.predicted import first_generation
from surrobench.strategies.model_based.region import trust_region

pytestmark = pytest.mark.filterwarnings("error")

HARTMANN, ZDT = PROBLEMS.load("hartmann3")(), PROBLEMS.load("zdt1")(dimension=4)


def bowls(d):
    """Quadratic in the six variables and both conditions."""
    X = np.array([d[f"x{i}"] for i in range(6)])
    return {"a": ((X - 0.3) ** 2).sum(0) + d["p"] * X[0], "b": ((X - 0.7) ** 2).sum(0) + d["q"]}


CONDITIONS = Variable("p", held=0.2), Variable("q", held=0.9)
VARIABLES = (*(Variable(f"x{i}") for i in range(6)), *CONDITIONS)
BOWLS = Problem("bowls", VARIABLES, (Output("a", "min"), Output("b", "min")), bowls)
PROTOCOL = {"design": "ccd", "design_size": 273, "span_conditions": True, "surrogate": "quadratic"}


def sizes(oracle, kind="evaluations"):
    return [len(b["failure"]) for b in oracle.batches if b["type"] == kind]


@pytest.fixture(scope="module")
def random_losses(play, loss):
    return {p.name: [loss(p, play("random", p, 40, s)) for s in range(40)] for p in (HARTMANN, ZDT)}


@pytest.mark.parametrize(
    ("name", "problem", "options"),
    [
        *((name, HARTMANN, {}) for name in ("nec", "ifr", "refine", "turbo", "dycors")),
        *((name, ZDT, {}) for name in ("nec", "ifr", "parego", "k-rvea")),
        ("refine", HARTMANN, {"surrogate": "quadratic"}),
        ("turbo", HARTMANN, {"surrogate": "rbf"}),
    ],
    ids=lambda value: getattr(value, "name", str(value)),
)
def test_beats_random_search(play, loss, random_losses, name, problem, options):
    own = [loss(problem, play(name, problem, 40, seed, **options)) for seed in range(3)]
    assert mannwhitneyu(own, random_losses[problem.name], alternative="less").pvalue < 0.01


@pytest.mark.parametrize("name", ["nec", "ifr", "refine", "turbo", "dycors"])
def test_follows_a_constraint(play, loss, name):
    problem = PROBLEMS.load("point-stress")()
    assert np.median([loss(problem, play(name, problem, 24, seed)) for seed in range(3)]) < 0.03


def test_ifr_runs_angelinis_protocol(play):
    assert sizes(play("ifr", BOWLS, 673, infill=40, **PROTOCOL)) == [273] + [40] * 10


def test_ifr_has_ten_rounds_at_a_small_budget(play):
    assert sizes(play("ifr", BOWLS, 100)) == [20] + [8] * 10


def test_nec_audits_each_generation_and_pays_for_its_front(play):
    oracle = play("nec", BOWLS, 313, oracle={"audits": True}, **PROTOCOL)
    assert sizes(oracle) == [273, 40] and len(sizes(oracle, "audit")) == 20
    check = oracle.batches[-1]
    assert set(check["designs"]["p"]) == {0.2}
    true = np.column_stack([check["outputs"]["a"], check["outputs"]["b"]])
    assert np.array(check["predicted"]) == pytest.approx(true)  # the quadratic is exact here


def test_with_no_true_design_the_first_generation_is_nsga2s(play):
    oracle = Oracle(BOWLS, 800, 7)
    X = first_generation(oracle.history, 40, oracle.design_rng())
    assert np.array_equal(X, play("nsga2", BOWLS, 200, 7).history.X[:40])


@pytest.mark.parametrize("name", ["nec", "ifr", "refine", "parego", "k-rvea", "turbo", "dycors"])
def test_suggests_a_batch_of_new_designs(play, name):
    oracle = play("random", ZDT if name in ("parego", "k-rvea") else HARTMANN, 12)
    oracle.budget, oracle.shut = 15, ""
    X = AskTell(STRATEGIES.load(name)(), oracle).ask(3).X
    assert len(X) == 3 and oracle.is_new(X).all()


def test_the_trust_region_grows_shrinks_and_restarts(play):
    history = play("random", HARTMANN, 20).history

    def region(*values):
        n = len(values)
        F, G = np.array(values, dtype=float)[:, None], np.empty((n, 0))
        rounds = np.maximum(np.arange(n) - 1, 0)
        past = replace(history, X=history.X[:n], F=F, G=G, round=rounds)
        return trust_region(past, first=1, least=0.4, most=2, max_failures=2, restart_size=2)

    assert region(9, 8, 7, 6).size == 1 and region(9, 8, 7, 6, 5).size == 2
    assert region(9, 8, 9, 7, 9).size == 1 and region(9, 8, 9, 9).size == 0.5
    assert np.array_equal(region(9, 8, 9, 7, 9).centre, history.X[3])
    assert region(9, 8, 9, 9, 9, 9, 20).centre is None
    restarted = region(9, 8, 9, 9, 9, 9, 20, 30)
    assert restarted.size == 1 and np.array_equal(restarted.centre, history.X[6])


def test_a_design_that_the_budget_would_cut_is_refused(play):
    with pytest.raises(Unsuitable, match="273 points, and the budget is 200"):
        play("ifr", BOWLS, 200, **PROTOCOL)


@pytest.mark.parametrize(
    "name", ["ei", "ehvi", "ifr", "refine", "turbo", "dycors", "parego", "k-rvea"]
)
def test_learns_to_avoid_a_failing_third_of_the_box(play, name):
    """The failing side is the one that a surrogate of the successes knows least about."""

    def simulate(d):
        rest = (d["y"] - 0.4) ** 2
        a = np.where(d["x"] > 2 / 3, np.nan, (d["x"] - 0.2) ** 2 + rest)
        return {"a": a, "b": (d["x"] - 0.55) ** 2 + rest}

    count = 2 if name in ("ehvi", "ifr", "parego", "k-rvea") else 1
    outputs = [Output(each, "min") for each in "ab"[:count]]
    problem = Problem("cliff", [Variable("x"), Variable("y")], outputs, simulate)
    failed = play(name, problem, 30, design_size=9).history.failed
    assert failed[:9].sum() == 3 and failed[9:].mean() < 0.15

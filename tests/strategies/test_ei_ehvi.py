"""What `ei` and `ehvi` achieve."""

from dataclasses import replace

import numpy as np
import pytest

import surrobench as sb
from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.space import Variable

pytestmark = pytest.mark.filterwarnings("error")
PLANE = Variable("x"), Variable("y")


def bowl(d):
    return {"f": (d["x"] - 0.3) ** 2 + (d["y"] - 0.3) ** 2, "sum": d["x"] + d["y"]}


def test_ei_avoids_a_failing_fifth_of_the_box_and_is_not_misled_by_a_stray_nan(play, loss):
    branin, lost, regrets = sb.problem("branin"), [], []
    for seed in range(5):
        calls = []

        def function(d, calls=calls):
            calls.append(1)
            fails = (d["x1"] > 7) | (len(calls) == 8)
            return {"f": np.where(fails, np.nan, branin.function(d)["f"])}

        oracle = play("ei", replace(branin, function=function), 40, seed)
        lost.append(oracle.history.failed[6:].mean())
        regrets.append(loss(branin, oracle))
    assert np.mean(lost) <= 0.2 and np.median(regrets) < 1e-3


@pytest.mark.parametrize(
    ("limit", "nearest"),
    [(Output("sum", low=1.9), 1.9), (Output("sum", low=0.999, high=1.001), 0.999)],
)
def test_ei_finds_a_small_feasible_region_and_its_best_design(play, limit, nearest):
    history = play("ei", Problem("bowl", PLANE, (Output("f", "min"), limit), bowl), 22).history
    assert not history.feasible[:6].any()
    assert history.F[history.feasible].min() == pytest.approx((nearest - 0.6) ** 2 / 2, abs=2e-3)


def test_ei_follows_limits_that_tie_integers_to_reals(play, loss):
    """The next best choice of plates costs 31 more."""
    problem = sb.problem("pressure-vessel")
    assert np.median([loss(problem, play("ei", problem, 35, seed)) for seed in range(3)]) < 3


def test_ei_finds_seven_integers_beside_an_active_limit(play):
    best = {f"n{j}": 3 + 2 * j for j in range(7)}
    counts = tuple(Variable(name, 0, 20, type="integer") for name in best)

    def cost(d):
        plain = bowl(d)
        return plain | {"f": plain["f"] + sum((d[k] - v) ** 2 for k, v in best.items()) / 400}

    problem = Problem("bowl", counts + PLANE, (Output("f", "min"), Output("sum", high=0.4)), cost)
    history = play("ei", problem, 50).history
    assert history.F[history.feasible].min() == pytest.approx(0.02, abs=1e-3)  # a step is 2.5e-3


def test_ei_finds_the_best_of_every_type_of_variable(play):
    variables = (
        Variable("rate", 1, 1e4, scale="log"),
        Variable("ribs", 0, 9, type="integer"),
        Variable("metal", choices=("steel", "tin", "brass")),
    )

    def cost(d):
        return {
            "f": (np.log10(d["rate"]) - 1) ** 2 + (d["ribs"] - 6) ** 2 / 9 + (d["metal"] != "tin")
        }

    assert (
        play("ei", Problem("mixed", variables, (Output("f", "min"),), cost), 30).history.F.min()
        < 0.01
    )


def test_ei_sees_through_noise(play):
    problem = Problem("bowl", PLANE, (Output("f", "min"),), bowl, noise=0.02)
    late = np.vstack([play("ei", problem, 30, seed).history.X[-10:] for seed in range(3)])
    assert np.median(np.linalg.norm(late - 0.3, axis=1)) < 0.15  # uniform designs give 0.45


@pytest.mark.parametrize(("surrogate", "budget"), [("quadratic", 9), ("rbf", 16)])
def test_ei_works_with_a_surrogate_that_has_no_variance(play, surrogate, budget):
    problem = Problem("bowl", PLANE, (Output("f", "min"),), bowl)
    assert play("ei", problem, budget, surrogate=surrogate).history.F.min() < 1e-3


@pytest.mark.parametrize(
    ("name", "options", "batch", "calls"),
    [
        ("zdt1", {"dimension": 4}, 1, 30),
        ("tnk", {}, 3, 30),
        ("dtlz7", {"dimension": 4}, 1, 30),
        ("dtlz2", {"dimension": 6}, 1, 50),
    ],
)
def test_ehvi_comes_far_nearer_the_front_than_random(play, loss, name, options, batch, calls):
    problem = sb.problem(name, **options)
    random = np.median([loss(problem, play("random", problem, calls, seed)) for seed in range(5)])
    assert loss(problem, play("ehvi", problem, calls, batch=batch)) < random / 2


def test_only_the_default_surrogate_of_ei_has_the_effects_off(play):
    def run(**options):
        return play("ei", sb.problem("branin"), 10, **options).history.X

    off, on = (run(surrogate={"name": "gp", "effects": each}) for each in (False, True))
    assert (run() == off).all() and (run(surrogate="gp") == on).all() and not np.allclose(off, on)

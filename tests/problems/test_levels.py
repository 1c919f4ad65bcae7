"""Built-in fidelity levels: the dearest is the problem as it is without them."""

import numpy as np
import pandas as pd
import pytest

import surrobench as sb


def at_levels(problem, plain, count):
    """The first objective at the cheapest and the dearest level, and without levels."""
    X = np.random.default_rng(0).random((count, plain.space.dimension))
    designs, name = pd.DataFrame(plain.decode(X)), plain.objectives[0].name
    levels = [designs.assign(**{problem.fidelity.name: each}) for each in problem.levels]
    low, high = problem.evaluate(pd.concat(levels))[name].to_numpy().reshape(2, -1)
    assert high == pytest.approx(plain.evaluate(designs)[name].to_numpy(), rel=1e-9, nan_ok=True)
    assert not np.allclose(low, high)
    return low, high


@pytest.mark.parametrize(
    ("name", "count"), [("reversible-aerofoil", 6), ("induction-hardening", 1)]
)
def test_the_cheap_level_of_a_simulator_is_near_the_truth(name, count):
    low, high = at_levels(sb.problem(name, fidelity=True), sb.problem(name), count)
    assert np.nanmedian(np.abs(low / high - 1)) < 0.25


@pytest.mark.parametrize(("cheap", "least", "most"), [("good", 0.9, 1), ("misleading", -1, 0.3)])
def test_a_made_up_level_follows_the_truth_or_not(cheap, least, most):
    levels = at_levels(sb.problem("two-level", cheap=cheap), sb.problem("hartmann3"), 200)
    assert least < np.corrcoef(*levels)[0, 1] < most


def test_a_made_up_level_is_not_passed_on_to_its_base():
    name = "compressor-cascade"  # which takes no argument that it does not know
    assert np.isfinite(at_levels(sb.problem("two-level", base=name), sb.problem(name), 3)).all()


def test_forrester_has_its_stated_minimum():
    problem = sb.problem("forrester")
    grid = problem.evaluate(pd.DataFrame({"x": np.linspace(0, 1, 10001)}))
    assert grid["f"].min() == pytest.approx(problem.optimum, abs=1e-5)

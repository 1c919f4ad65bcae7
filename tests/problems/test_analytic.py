import numpy as np
import pytest
from scipy.optimize import differential_evolution

import surrobench as sb


def f(problem, *x):
    designs = {v.name: np.array([each]) for v, each in zip(problem.variables, x, strict=True)}
    return problem.simulate(designs).outputs["f"][0]


def search(problem):
    return differential_evolution(
        lambda U: problem.simulate(problem.decode(U.T)).outputs["f"],
        [(0, 1)] * problem.space.dimension,
        strategy="rand1bin", popsize=max(60 // problem.space.dimension, 5), tol=0, atol=1e-9,
        maxiter=1500, rng=0,
        polish=False, vectorized=True, updating="deferred",
    )  # fmt: skip


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("branin", 5 / (4 * np.pi)),
        ("hartmann3", -3.86278),
        ("hartmann6", -3.32237),
        ("six-hump-camel", -1.031628),
        ("goldstein-price", 3),
        ("rosenbrock", 0),
        ("ackley", 0),
        ("rastrigin", 0),
        ("borehole", 7.81968),
        ("ishigami", -1 - np.pi**4 / 10),
        ("wing-weight", 123.25367),
    ],
)
def test_the_optimum_is_the_published_one(name, published):
    assert sb.problem(name).optimum == pytest.approx(published, abs=5e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(name, {}) for name in ("hartmann3", "borehole", "wing-weight", "ishigami", "ackley")],
        *[(name, {"instance": 2}) for name in ("branin", "six-hump-camel", "goldstein-price")],
        ("hartmann3", {"shift": True}),
        ("rosenbrock", {"dimension": 3, "rotate": True, "instance": 1}),
        ("ackley", {"dimension": 4, "rotate": True, "instance": 3}),
        ("rastrigin", {"rotate": True}),
    ],
)
def test_a_global_search_of_the_box_ends_at_the_optimum(name, options):
    problem = sb.problem(name, **options)
    assert search(problem).fun == pytest.approx(problem.optimum, abs=1e-7)


def test_values_away_from_the_optimum():
    assert f(sb.problem("branin"), -5, 0) == pytest.approx(308.129096)
    assert f(sb.problem("goldstein-price"), 1.8, 0.2) == pytest.approx(84)  # a local minimum
    assert f(sb.problem("hartmann6"), *[0.5] * 6) == pytest.approx(-0.505315, abs=1e-6)
    centre = 0.1, 25050, 89335, 1050, 89.55, 760, 1400, 10950
    assert f(sb.problem("borehole"), *centre) == pytest.approx(70.8729, abs=1e-4)


@pytest.mark.parametrize("name", ["ackley", "rastrigin"])
def test_the_centre_is_optimal_only_with_the_shift_off(name):
    assert f(sb.problem(name, shift=False), 0, 0) == pytest.approx(0, abs=1e-12)
    for instance in range(10):
        assert f(sb.problem(name, instance=instance), 0, 0) > 1


def test_instances_and_rotations_differ_and_repeat():
    options = [{}, {"instance": 1}, {"instance": 2}, {"instance": 2, "rotate": True}] * 2
    values = [f(sb.problem("rastrigin", **each), 1, 2) for each in options]
    assert len(set(values)) == 4 and values[:4] == values[4:]


@pytest.mark.parametrize("dimension", [1, 1001, 2.5])
def test_a_dimension_out_of_range_is_refused(dimension):
    with pytest.raises(sb.InputError, match="dimension"):
        sb.problem("ackley", dimension=dimension)

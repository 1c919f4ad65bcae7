"""Searches of our formulas must end at the values in the literature."""

import itertools

import moocore
import numpy as np
import pytest
from scipy.optimize import minimize

import surrobench as sb

LEAST = {
    "three-bar-truss": [263.8958434],
    "stepped-cantilever": [1.339956],
    "speed-reducer": [2996.3482],
    "gas-compressor": [2964895.4173],
    # Ideal points. All but the second and third are those of Tanabe and Ishibuchi's RE suite.
    "four-bar-truss": [1237.841423, 0.002761423749],
    "two-bar-truss": [0.004, 8432.74],
    "disc-brake": [0.1274, 2.07104],
    "vehicle-crash": [1661.7078225, 6.1428, 0.0394],
    "rocket-injector": [0.00889341391, 0.00488, -0.4315],
    "water-resource": [63840.2774, 40.4619, 285346.896, 183749.967, 7.22222],  # f2 with its limits
}


def least(problem, objective):
    """By SLSQP from the best of a sample, with integers taken as reals."""
    low, high = np.array([(v.low, v.high) for v in problem.variables]).T

    def answers(U):
        X = low + np.atleast_2d(U) * (high - low)
        designs = {v.name: X[:, j] for j, v in enumerate(problem.variables)}
        return problem.minimised(problem.function(designs))

    U = np.random.default_rng(0).uniform(-0.2, 1.2, (4000, len(low))).clip(0.001, 0.999)
    F, G = answers(U)
    start = np.argmin(np.where((G <= 0).all(axis=1), F[:, objective], np.inf))
    scale = abs(F[start, objective])
    found = minimize(
        lambda u: answers(u)[0][0, objective] / scale,
        U[start],
        method="SLSQP",
        bounds=[(0, 1)] * len(low),
        constraints={"type": "ineq", "fun": lambda u: -answers(u)[1][0]} if G.size else (),
        options={"ftol": 1e-13, "maxiter": 300},
    )
    return found.fun * scale


@pytest.mark.parametrize("name", LEAST)
def test_the_least_of_each_objective_is_the_published_one(name):
    problem = sb.problem(name)
    found = [least(problem, k) for k in range(len(problem.objectives))]
    kinked = name == "two-bar-truss"  # where its two stresses are equal, SLSQP stops early
    assert found == pytest.approx(LEAST[name], rel=1e-3 if kinked else 2e-6)
    assert list(problem.ideal or [problem.optimum]) == pytest.approx(LEAST[name], rel=2e-6)
    if problem.optimum:
        assert problem.optimum == pytest.approx(found[0], rel=1e-9)


def test_no_gear_train_beats_the_published_one():
    products = np.unique([a * b for a, b in itertools.product(range(12, 61), repeat=2)])
    best = ((1 / 6.931 - products[:, None] / products) ** 2).min()
    assert sb.problem("gear-train").optimum == best == pytest.approx(2.700857e-12, rel=1e-6, abs=0)


@pytest.mark.parametrize("name", [name for name, values in LEAST.items() if len(values) > 1])
def test_the_nadir_is_near_the_worst_of_a_sampled_front(name):
    problem = sb.problem(name)
    U = np.random.default_rng(0).uniform(-0.3, 1.3, (20000, problem.space.dimension)).clip(0, 1)
    if name == "two-bar-truss":  # its light end is a small part of the box
        U[:, :2] **= 3
    F, G = problem.minimised(problem.simulate(problem.decode(U)).outputs)
    worst = moocore.filter_dominated(F[(G <= 0).all(axis=1)]).max(axis=0)
    reach = (worst - problem.ideal) / np.subtract(problem.nadir, problem.ideal)
    assert reach == pytest.approx(1, abs=0.2)

"""The array NSGA-II, against pymoo's."""

from itertools import islice

import moocore
import numpy as np
import pytest
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from scipy.stats import ks_2samp

from surrobench.core.history import Outcome
from surrobench.core.space import Space, Variable
from surrobench.problems import PROBLEMS
from surrobench.strategies.evolution import _cross, _mutate, crowding, evolve, offspring, ranking
from surrobench.strategies.pymoo_adapter import deb_operators


def test_ranks_by_violation_then_layer_then_crowding():
    F = np.array([[np.nan] * 2, [0, 0], [0, 0], [4, 4], [1, 3.9], [3, 1], [0.9, 4], [4, 0]])
    G = np.array([[np.nan], [2], [1], [0], [0], [0], [0], [0]])
    assert ranking(Outcome(F, F, G)).tolist() == [6, 7, 5, 4, 3, 2, 1, 0]


def test_crowding_is_pymoos_in_every_layer():
    F = np.random.default_rng(0).random((60, 3))
    layer = moocore.pareto_rank(F)
    for k in range(3):
        expected = 3 * calc_crowding_distance(F[layer == k])  # pymoo takes the mean
        assert crowding(F, layer)[layer == k] == pytest.approx(expected)


def test_children_are_distributed_as_pymoos_near_a_bound():
    rng, n = np.random.default_rng(0), 3000
    operators, cube = deb_operators(Space(())), Problem(n_var=3, xl=0.0, xu=1.0)
    A, B = np.tile([0.01, 0.5, 0.99], (n, 1)), np.tile([0.6, 0.7, 0.5], (n, 1))
    parents, pairs = Population.new(X=np.array([A[0], B[0]])), np.tile([0, 1], (n, 1))
    crossed = operators["crossover"](cube, parents, pairs, random_state=rng).get("X")
    mutated = operators["mutation"](cube, Population.new(X=A), random_state=rng).get("X")
    assert ks_2samp(_cross(A, B, rng), crossed).pvalue.min() > 0.005
    assert ks_2samp(_mutate(A, rng), mutated).pvalue.min() > 0.005


def test_reaches_as_good_a_front_as_pymoo(play, loss):
    problem = PROBLEMS.load("zdt1")(dimension=6)

    def score(X):
        return Outcome(X, *problem.minimised(problem.simulate(problem.decode(X)).outputs))

    def own(rng):
        (last,) = islice(evolve(score, rng.random((40, 6)), 40, problem.space, rng), 24, 25)
        return moocore.igd_plus(last.F, ref=problem.front)

    ours = np.median([own(np.random.default_rng(seed)) for seed in range(15)])
    pymoos = np.median([loss(problem, play("nsga2", problem, 1000, seed)) for seed in range(15)])
    assert ours < 1.3 * pymoos < 0.1


def test_a_choice_that_no_parent_has_is_reached():
    space = Space((Variable("x"), Variable("metal", choices=("steel", "tin"))))
    children = offspring(np.array([[0.5, 0.25]]), 200, space, np.random.default_rng(0))
    assert 0.05 < (children[:, 1] == 0.75).mean() < 0.3

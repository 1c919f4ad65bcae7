import moocore
import numpy as np
import pytest
from pymoo.problems import get_problem
from scipy.optimize import minimize_scalar

import surrobench as sb

NAMES = ["zdt1", "zdt2", "zdt3", "zdt4", "zdt6", "dtlz2", "dtlz7"]


def objectives(problem, U):
    return problem.minimised(problem.simulate(problem.decode(np.atleast_2d(U))).outputs)[0]


@pytest.mark.parametrize("name", NAMES)
def test_unshifted_it_is_pymoos_problem(name):
    problem, source = sb.problem(name, shift=False), get_problem(name)
    U = np.random.default_rng(0).random((5, source.n_var))
    expected = source.evaluate(source.xl + U * (source.xu - source.xl))
    np.testing.assert_allclose(objectives(problem, U), expected)


@pytest.mark.parametrize("name", NAMES)
def test_a_shifted_pareto_set_is_off_the_centre_and_the_bounds_and_gives_the_front(name):
    along = 2 if name.startswith("dtlz") else 1
    problem = sb.problem(name, dimension=along + 1, instance=1)
    grid = np.linspace(0, 1, 2001)
    start = grid[objectives(problem, np.c_[np.full((2001, along), 0.3), grid])[:, -1].argmin()]
    best = minimize_scalar(
        lambda u: objectives(problem, [0.3] * along + [u])[0, -1],
        bracket=(start - 1e-3, start, start + 1e-3), method="golden", tol=1e-15,
    ).x  # fmt: skip
    assert 0.1 <= abs(best - 0.5) <= 0.4
    steps = np.meshgrid(*[np.linspace(0, 1, 20_001 if along == 1 else 201)] * along, [best])
    found = moocore.filter_dominated(objectives(problem, np.reshape(steps, (along + 1, -1)).T))
    assert moocore.epsilon_additive(found, ref=problem.front) < (0.003 if along == 1 else 0.03)
    assert moocore.epsilon_additive(problem.front, ref=found) < (0.04 if along == 1 else 0.1)


@pytest.mark.parametrize("count", [2, 3, 5, 8])
def test_dtlz_fronts_reach_their_extremes_with_any_number_of_objectives(count):
    sphere, pieces = (sb.problem(name, objectives=count).front for name in ("dtlz2", "dtlz7"))
    assert max(len(sphere), len(pieces)) <= 1000
    np.testing.assert_allclose(np.linalg.norm(sphere, axis=1), 1)
    np.testing.assert_allclose(np.ptp(sphere, axis=0), 1)
    np.testing.assert_allclose(pieces.max(axis=0), [0.8594] * (count - 1) + [2 * count], atol=1e-4)


def test_more_objectives_than_variables_is_refused():
    with pytest.raises(sb.InputError, match="dimension of 5 or more"):
        sb.problem("dtlz2", dimension=4, objectives=5)

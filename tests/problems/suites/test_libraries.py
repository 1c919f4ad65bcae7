import numpy as np
import pytest
from pymoo.problems import get_problem

import surrobench as sb


def sample(problem):
    designs = problem.decode(np.random.default_rng(0).random((5, problem.space.dimension)))
    outputs = problem.simulate(designs).outputs
    return np.column_stack(list(designs.values())), np.column_stack(list(outputs.values()))


@pytest.mark.parametrize(
    ("name", "options", "outputs"),
    [
        ("mw3", {"n_var": 4}, ["f1", "f2", "g1", "g2"]),
        ("wfg4", {"n_var": 6, "n_obj": 3}, ["f1", "f2", "f3"]),
        ("g5", {}, ["f", "g1", "g2", "h1", "h2", "h3"]),
    ],
)
def test_pymoo_gives_objectives_inequalities_and_equalities(name, options, outputs):
    problem = sb.problem("pymoo", problem=name, **options)
    X, values = sample(problem)
    expected = get_problem(name, **options).evaluate(X, return_values_of=["F", "G", "H"])
    assert [each.name for each in problem.outputs] == outputs
    assert (values == np.hstack(expected)).all()
    assert problem.optimum is None


def test_pymoos_optimum_is_the_published_one():
    assert sb.problem("pymoo", problem="g6").optimum == pytest.approx(-6961.81388)
    assert sb.problem("pymoo", problem="g18").optimum is None
    assert sb.problem("pymoo", problem="himmelblau").optimum is None  # its designs are misshapen


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"problem": "mw33"}, "cannot build 'mw33'"),
        ({"problem": "zdt1", "nvar": 3}, "no option 'nvar'"),
        ({"problem": "wfg1"}, "n_var"),
        ({"problem": "modact"}, "GPL"),
    ],
)
def test_pymoo_refuses(options, message):
    with pytest.raises(sb.InputError, match=message):
        sb.problem("pymoo", **options)


def test_uqtestfuns_agrees_with_our_ishigami():
    pytest.importorskip("uqtestfuns")
    theirs, ours = sb.problem("uqtestfuns", function="ishigami"), sb.problem("ishigami")
    np.testing.assert_allclose(sample(theirs)[1], sample(ours)[1])


def test_uqtestfuns_bounds_a_normal_input_and_asks_for_a_dimension():
    pytest.importorskip("uqtestfuns")
    radius = sb.problem("uqtestfuns", function="Borehole").variables[0]  # N(0.1, 0.0161812²)
    assert (radius.low, radius.high) == pytest.approx((0.05, 0.15), abs=1e-5)
    assert len(sb.problem("uqtestfuns", function="SobolG", dimension=7).variables) == 7
    for function, message in [("SobolG", "give it a dimension"), ("Pistn", "mean 'Piston'")]:
        with pytest.raises(sb.InputError, match=message):
            sb.problem("uqtestfuns", function=function)

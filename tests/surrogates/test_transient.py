import numpy as np
import pytest
from scipy.special import erfc

import surrobench as sb
from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.layout import Layout
from surrobench.core.problem import Problem
from surrobench.core.space import Variable

SHARES = np.arange(1, 21) / 20
DEPTHS = np.linspace(0.2, 2, 6)


def inputs(runs, seed):
    """ln diffusivity, a wall's temperature and a duration."""
    return np.random.default_rng(seed).uniform([-1, 1, 0.5], [1, 1.3, 2], (runs, 3))


def diffusion(X, shares=SHARES):
    reach = np.sqrt(np.exp(X[:, :1]) * X[:, 2:] * shares)
    return X[:, 1, None, None] * erfc(DEPTHS / reach[..., None])


def error(model, function, runs=12):
    X, Z = inputs(runs, 0), inputs(50, 1)
    return np.sqrt(np.mean((model.fit(X, function(X)).predict(Z) - function(Z)) ** 2))


@pytest.mark.parametrize("regressor", [None, "gp"])
def test_finds_the_clock_of_diffusion_and_beats_normalised_time(regressor):
    model = sb.surrogate("transient", stop=2, regressor=regressor)
    assert error(model, diffusion) < error(sb.surrogate("pod"), diffusion) / 10
    assert model.clock_.rates[0] == pytest.approx(1, abs=0.1)


def test_uneven_instants():
    model = sb.surrogate("transient", stop=-1, instants=list(SHARES**2))
    assert error(model, lambda X: diffusion(X, SHARES**2)) < 2e-3


def test_a_fast_oscillation_gets_the_instants_it_needs():
    def ringing(X):
        return X[:, 1:2] * np.sin(20 * X[:, 2:] * np.arange(1, 101) / 100)

    assert error(sb.surrogate("transient", stop=2), ringing, runs=8) < 0.05


def test_is_pod_where_the_duration_does_more_than_stop_the_run():
    def ramp(X):
        return X[:, 1:2] * np.sin(25 * SHARES) + X[:, 2:]

    model = sb.surrogate("transient", stop=2)
    assert error(model, ramp) == error(sb.surrogate("pod"), ramp)
    assert model.clock_ is None


def test_a_problem_supplies_the_duration_and_its_scale():
    variables = (Variable("a", -1, 1), Variable("b", 1, 1.3), Variable("t", 0.5, 2, scale="log"))
    output = Output("y", shape=(20, 6), layout=Layout(SHARES))
    problem = Problem("wall", variables, (output,), dict, transient="t")
    X, Z = inputs(12, 0), inputs(5, 1)
    U, V = (problem.space.encode(dict(zip("abt", each.T, strict=True))) for each in (X, Z))
    declared = sb.surrogate("transient", problem=problem, output="y").fit(U, diffusion(X))
    by_hand = sb.surrogate("transient", stop=2).fit(X, diffusion(X))
    assert declared.predict(V) == pytest.approx(by_hand.predict(Z), abs=1e-4)


def test_the_duration_may_be_the_only_input():
    X = inputs(4, 0) * [0, 0, 1] + [0, 1, 0]
    model = sb.surrogate("transient", stop=0).fit(X[:, 2:], diffusion(X))
    assert model.predict([[0.6]]) == pytest.approx(diffusion(np.array([[0, 1, 0.6]])), abs=2e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"stop": 3}, "3 columns"), ({"stop": 0}, "negative"), ({"stop": 2, "instants": [1]}, "20")],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        error(sb.surrogate("transient", **options), diffusion)

"""`auto`: its process against plain formulas, and its runs against known optima."""

import moocore
import numpy as np
import pytest
from scipy.linalg import expm

import surrobench as sb
from surrobench.core.archive import Archive
from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.space import Space, Variable
from surrobench.strategies.auto.kernel import metric_entries
from surrobench.strategies.auto.likelihood import Fit, derivatives
from surrobench.strategies.auto.polynomial import exact_polynomial
from surrobench.strategies.auto.process import LocalProcess, fit_process
from surrobench.strategies.auto.region import Region
from surrobench.strategies.auto.start import star
from surrobench.strategies.auto.strategy import Auto
from surrobench.strategies.model_based.ask_tell import AskTell

pytestmark = pytest.mark.filterwarnings("error")


def problem(function, dimension, *limits, variables=None, **known):
    """`function` takes points as rows, and gives f or a tuple of f and the limited outputs."""
    variables = variables or tuple(Variable(f"x{j}") for j in range(dimension))
    outputs = Output("f", "min"), *limits

    def simulate(designs):
        values = function(np.column_stack([designs[each.name] for each in variables]))
        return dict(zip((o.name for o in outputs), values if limits else [values], strict=True))

    return Problem("test", variables, outputs, simulate, **known)


def best(oracle):
    history = oracle.history
    return history.F[history.feasible].min()


def valley(X):
    """Rotated, 30 times as long as it is wide, and no polynomial. Its least value is 0."""
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    Z = (X - [0.7, 0.25, 0.6]) @ rotation * [1, 5, 30]
    return (Z**2 * (1 + 0.3 * np.tanh(Z))).sum(axis=1)


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    return rng.normal(0, 0.5, 14), rng.normal(size=(15, 3)), rng.random(15)


def test_the_gradient_of_the_likelihood_matches_differences(sample):
    theta, *data = sample
    steps = 1e-5 * np.eye(len(theta))
    slopes = [(Fit(theta + h, *data).loss - Fit(theta - h, *data).loss) / 2e-5 for h in steps]
    assert derivatives(Fit(theta, *data))[0] == pytest.approx(slopes, abs=1e-6)


def test_predictions_are_those_of_ordinary_kriging(sample):
    theta, X, u = sample
    S = np.zeros((3, 3))
    S[metric_entries(3)] = S.T[metric_entries(3)] = theta[8:]
    new, v = X[:4] + 0.3, np.exp(theta[:7])
    Z = np.vstack([X, new]) @ expm(S / 2)
    Z /= np.sqrt((Z[:15] ** 2).sum() / 15)
    p, r = Z @ Z.T, np.linalg.norm(Z[:, None] - Z, axis=2) / v[6]
    K = v[0] * p + v[1] * (p**2 + 4 * p) + v[2] * (np.outer(*[np.diag(p)] * 2) + p**2 / 2 + 4 * p)
    K += v[3] * np.exp(-(r**2) / 2) + v[4] * (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r)
    system = np.block([[K[:15, :15] + v[5] * np.eye(15), np.ones((15, 1))], [np.ones(15), 0]])
    right = np.vstack([K[:15, 15:], np.ones(4)])
    weights = np.linalg.solve(system, right)

    fit = Fit(theta, X, u)
    mean, std = LocalProcess(np.zeros(3), X, 0, 1, fit, 1).warped(new)
    assert mean == pytest.approx(fit.w @ weights[:15])
    assert std**2 / fit.variance == pytest.approx(np.diag(K)[15:] - (weights * right).sum(axis=0))


def test_the_metric_finds_the_steep_direction():
    X, steep = np.random.default_rng(1).random((30, 4)), np.array([0.5, -0.5, 0.5, 0.5])
    y = 300 * ((X - 0.4) @ steep) ** 2 + np.cosh(X).sum(axis=1)
    metric = fit_process(X, y, X[y.argmin()], False, None).fit.metric
    assert abs(metric.eigenvectors[:, -1] @ steep) > 0.99


def test_a_wild_value_is_left_out_under_noise():
    rng = np.random.default_rng(2)
    X = rng.random((13, 3))
    y = X.sum(axis=1) + rng.normal(0, 0.01, 13)
    y[5] -= 3
    process = fit_process(X, y, X[5], True, None)
    assert process.unwarp(process.warped(X[5:6])[0]) == pytest.approx(X[5].sum(), abs=0.1)


def test_only_an_exact_fit_with_points_to_spare_is_a_polynomial():
    X = np.random.default_rng(3).random((12, 3))
    a, b, c = X.T
    for y, form in [(a - 2 * c, "linear"), (a - b * b, "squares"), (a * b + c, "full")]:
        found = exact_polynomial(X[:11], y[:11])
        assert found.form == form and found.predict(X[11:]) == pytest.approx(y[11:])
    assert exact_polynomial(X, a + 1e-6 * b**3) is None
    assert exact_polynomial(X[:10], (a * b)[:10]) is None
    assert exact_polynomial(X[[0, 1, 2, 3, 3]], np.exp(a)[[0, 1, 2, 3, 3]]) is None


def test_the_search_stops_at_the_region_a_bound_and_a_margin():
    region = Region(np.array([0.5, 0.5, 0.05]), np.diag([10.0, 5, 2]))

    def scores(X):
        return np.column_stack([X @ [-1, -1, 1], 0.56 - X[:, 1]])

    x = region.polish(scores, region.centre, np.ones(3, dtype=bool))
    assert x == pytest.approx([0.5 + 0.1 * (1 - 0.3**2 - 0.1**2) ** 0.5, 0.56, 0], abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_each_step_of_the_design_changes_one_variable(seed):
    kinds = [Variable(f"n{k}", 0, k, type="integer") for k in (1, 2, 3, 9)]
    space = Space((Variable("x"), Variable("metal", choices=("tin", "zinc")), *kinds))
    X = space.snap(star(space, np.random.default_rng(seed)))
    assert ((X[1:] != X[0]) == np.eye(6, dtype=bool)).all()


def test_it_follows_a_narrow_valley_much_further_than_ei(play):
    found = best(play("auto", problem(valley, 3), 60))
    assert found < 1e-5 and found < best(play("ei", problem(valley, 3), 60)) / 100


def test_it_leaves_the_basin_of_its_start(play):
    def wells(X):
        return -sum(k * np.exp(-30 * ((X - at) ** 2).sum(axis=1)) for k, at in [(1, 0.5), (2, 0.1)])

    assert best(play("auto", problem(wells, 2), 50)) < -1.99


def test_it_ends_on_a_curved_limit(play):
    def plate(X):
        return X.sum(axis=1), np.sqrt(X.prod(axis=1))

    assert best(play("auto", problem(plate, 2, Output("g", low=0.3)), 25)) == pytest.approx(0.6)


def test_it_follows_a_rule(play):
    mixture = problem(valley, 3, rules=("x0 + x1 + x2 == 1.55",))
    oracle = play("auto", mixture, 30)
    assert oracle.history.X.sum(axis=1) == pytest.approx(1.55) and best(oracle) < 1e-3


def test_it_nears_an_optimum_at_the_edge_of_failure(play):
    def cliff(X):
        return np.where(X[:, 0] > 0.75, np.nan, np.cosh(X - [0.9, 0.3]).sum(axis=1))

    oracle = play("auto", problem(cliff, 2), 40)
    assert best(oracle) - 1 - np.cosh(0.15) < 1e-3


def test_it_averages_noise_out(play):
    def bowl(X):
        return 10 * ((X - [0.8, 0.3]) ** 2).sum(axis=1)

    X = play("auto", problem(bowl, 2, noise=0.2), 60).history.X
    assert np.median(bowl(X[-20:])) < 0.1


def test_it_finds_the_best_integers_and_choice(play):
    variables = (
        Variable("x"),
        Variable("n", 0, 20, type="integer"),
        Variable("c", choices=(1, 2, 7)),
    )

    def mixed(X):
        return np.cosh(X[:, 0] - X[:, 1] / 30) + np.abs(X[:, 1] - 17) / 9 + (X[:, 2] != 7)

    assert best(play("auto", problem(mixed, 3, variables=variables), 40)) < 1.001


def test_it_needs_no_memory_and_keeps_pending_designs_apart():
    """A new search each round, with three designs in flight, as `suggest` would be used."""
    task, rounds = problem(valley, 3), []
    for seed in range(20):
        search = AskTell(Auto(), Archive(task, 99, 0), np.random.default_rng(seed))
        for results in rounds:
            search.tell(results)
        asked = search.ask(3)
        assert len(np.unique(asked.X.round(3), axis=0)) == 3
        rounds.append(asked.designs | task.simulate(asked.designs).outputs)
    assert min(each["f"].min() for each in rounds) < 1e-2


def test_it_covers_a_constrained_front_in_few_calls(play):
    bnh, reference = sb.problem("bnh"), (140, 50)
    history = play("auto", bnh, 16).history
    found = moocore.hypervolume(history.F[history.feasible], ref=reference)
    assert found > 0.95 * moocore.hypervolume(bnh.front, ref=reference)


def test_worst_keeps_the_calls_in_the_part_of_the_front_that_is_of_interest(play):
    def line(d):
        return {"a": d["x"] + np.expm1(d["y"]), "b": 1 - d["x"]}

    outputs = Output("a", "min", worst=0.3), Output("b", "min")
    F = play("auto", Problem("test", (Variable("x"), Variable("y")), outputs, line), 16).history.F
    assert (F[-8:, 0] < 0.3).sum() >= 7

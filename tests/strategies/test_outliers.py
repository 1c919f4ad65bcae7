"""Mild penalties and heavy tails must not blind a model-based strategy."""

import moocore
import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.strategies.model_based.outliers import LogTail, without_outliers

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(3)


def bowl(x, y):
    return (x - 0.6) ** 2 + (y - 0.4) ** 2


def problem(function, *more):
    variables = sb.Variable("x"), sb.Variable("y")
    return sb.Problem("p", variables, (sb.Output("f", "min"), *more), lambda d: function(**d))


def penalised(value, where="f"):
    """A bowl with a second output h, whose solver gives `value` in one corner of the box."""

    def function(x, y):
        outputs = {"f": bowl(x, y), "h": bowl(x + 0.5, y - 0.4)}
        return outputs | {where: np.where(x + y > 1.25, value, outputs[where])}

    return function


def best(play, name, problem, **options):
    """The median over seeds of log10 of the least feasible f."""
    histories = (play(name, problem, 25, seed, **options).history for seed in SEEDS)
    return np.median([np.log10(h.F[h.feasible].min()) for h in histories])


def test_ei_keeps_its_lead_over_random_search(play):
    failing = problem(penalised(np.nan))
    with_nan = best(play, "ei", failing)
    lead = best(play, "random", failing) - with_nan
    assert lead > 4
    for value in (1e3, 1e30):
        assert best(play, "ei", problem(penalised(value))) < with_nan + lead / 10


def test_ehvi_keeps_its_lead_over_random_search(play):
    def volume(name, value):
        history = play(name, problem(penalised(value), sb.Output("h", "min")), 25).history
        return moocore.hypervolume(history.F[history.feasible], ref=[0.45, 0.45])

    with_nan = volume("ehvi", np.nan)
    assert volume("ehvi", 1e6) > with_nan - (with_nan - volume("random", np.nan)) / 10


@pytest.mark.parametrize(
    ("name", "surrogate"), [("ei", "quadratic"), ("dycors", "rbf"), ("ifr", "gp")]
)
def test_a_penalty_in_a_constraint_gives_the_run_of_a_failure(play, name, surrogate):
    first, second = (
        play(
            name, problem(penalised(value, "h"), sb.Output("h", high=0.3)), 16, design_size=12,
            surrogate=surrogate,
        ).history
        for value in (9999, np.nan)
    )  # fmt: skip
    assert second.failed.any() and not first.failed.any()  # the results still hold the number
    assert np.array_equal(first.X, second.X)


def test_a_penalty_that_grows_with_the_violation(play):
    graded = problem(lambda x, y: {"f": np.where(x + y > 1.25, 1e5 * (x + y), bowl(x, y))})
    assert best(play, "ei", graded) < -6


def test_an_output_that_spans_twelve_decades(play):
    heavy = problem(lambda x, y: {"f": np.expm1(40 * bowl(x, y))})
    assert best(play, "ei", heavy) < best(play, "random", heavy) - 3


def test_predictions_of_heavy_tails_come_back_in_the_users_units():
    def function(x, y):
        return {"f": np.exp(40 * bowl(x, y)), "h": np.exp(30 * (x - 0.6))}

    heavy = problem(function, sb.Output("h", low=0.1, high=0.5))
    runs = heavy.evaluate(sb.suggest(heavy, None, 40))
    row = sb.suggest(heavy, runs, strategy="ei").iloc[0]
    truth = function(row["x"], row["y"])
    assert 0.09 < truth["h"] < 0.55
    assert row["f_predicted"] == pytest.approx(truth["f"], rel=0.5)
    assert row["h_predicted"] == pytest.approx(truth["h"], abs=0.15)


def test_designs_that_lie_on_a_limit_make_no_heavy_tail():
    linear = problem(lambda x, y: {"f": bowl(x, y), "h": x}, sb.Output("h", high=0.5))
    on_limit = 0.5 - 1e-10
    X = np.c_[[0.9, 0.2, on_limit, on_limit, on_limit], [0.5, 0.5, 0.1, 0.4, 0.8]]
    (oracle := sb.Oracle(linear, 5)).evaluate(X)
    assert without_outliers(oracle.history)[1][1] == LogTail()


def test_the_logarithmic_scale_keeps_order_and_is_undone():
    tail, y = LogTail(-1, 0, 0.5), np.array([-1e9, -3, -1, -0.2, 0, 2, 1e12])
    assert (np.diff(tail(y)) > 0).all() and tail(y)[2:5].tolist() == [-1, -0.2, 0]
    assert tail(y)[5] == pytest.approx(0.5 * np.log(5)) and tail.inverse(tail(y)) == pytest.approx(
        y
    )


@pytest.mark.parametrize("name", ["branin", "goldstein-price", "rosenbrock"])
def test_a_converged_run_on_a_clean_problem_is_left_alone(play, name):
    history = play("ei", sb.problem(name), 30).history
    assert without_outliers(history)[0] is history


def test_past_results_that_start_with_a_converged_cluster_are_no_penalties():
    rng = np.random.default_rng(0)
    x, y = np.vstack([[0.6, 0.4] + 1e-5 * rng.normal(size=(20, 2)), rng.random((8, 2))]).T
    runs = pd.DataFrame({"x": x, "y": y, "f": bowl(x, y)})
    assert "feasible_probability" not in sb.suggest(problem(penalised(0)), runs)

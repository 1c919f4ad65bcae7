"""The model-based loop, its models and its maximiser."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from surrobench.core.definition import Output
from surrobench.core.errors import Unsuitable
from surrobench.core.oracle import Oracle
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.strategies.model_based.ask_tell import AskTell
from surrobench.strategies.model_based.ei import ExpectedImprovement
from surrobench.strategies.model_based.loop import Rule
from surrobench.strategies.model_based.maximise import maximise
from surrobench.strategies.model_based.models import fit_models
from surrobench.surrogates.gp.regressor import GaussianProcess

pytestmark = pytest.mark.filterwarnings("error")


def bowl(*limits, extra=(), **known):
    def function(d):
        f = (d["x"] - 0.3) ** 2 + (d["y"] - d.get("speed", 0.6)) ** 2
        return {"f": f, "sum": d["x"] + d["y"]}

    variables = Variable("x"), Variable("y"), *extra
    return Problem("bowl", variables, (Output("f", "min"), *limits), function, **known)


def sampled(problem, count=12):
    oracle = Oracle(problem, 100)
    oracle.evaluate(np.random.default_rng(0).random((count, oracle.dimension)))
    return oracle


def test_believing_keeps_the_mean_and_removes_the_doubt():
    models = fit_models(GaussianProcess(noisy=False), sampled(bowl(), 6).history)
    X = np.array([[0.0, 1.0], [0.5, 0.5]])
    before, after = (m.predict(X, return_std=True) for m in (models, models.believing(X[:1])))
    assert after[0] == pytest.approx(before[0], abs=1e-6)
    assert after[1][0] < 1e-3 * before[1][0]


def test_a_band_is_one_model_and_its_probability_is_of_both_sides():
    oracle = sampled(bowl(Output("sum", low=0.9, high=1.1)), 20)
    models = fit_models(GaussianProcess(noisy=False), oracle.history)
    X = np.array([[0.3, 0.3], [0.5, 0.5], [0.7, 0.7]])
    assert len(models.limits) == 1
    assert models.constraints(X) == pytest.approx(oracle.evaluate(X).G, abs=0.01)
    assert np.exp(models.log_feasibility(X)) == pytest.approx([0, 1, 0], abs=1e-3)


def test_models_are_fitted_to_other_values_without_their_gaps():
    history = sampled(bowl()).history
    values = np.where(np.arange(12) == 3, np.nan, history.X[:, 0])
    other = fit_models(GaussianProcess(), history).fit(values)
    assert other.predict(history.X)[:, 0] == pytest.approx(history.X[:, 0], abs=0.01)


def test_the_maximiser_finds_a_peak_within_bounds_and_skips_known_designs():
    def peak(X):
        return -((X - [0.2, 2]) ** 2).sum(axis=1)

    oracle, rng = sampled(bowl()), np.random.default_rng(0)
    assert maximise(peak, oracle.history, rng)[0] == pytest.approx([0.2, 1], abs=1e-3)
    assert maximise(peak, oracle.history, rng, 0.4, 0.5)[0] == pytest.approx([0.4, 0.5])
    oracle.evaluate([0.4, 0.5])
    assert oracle.is_new(maximise(peak, oracle.history, rng, 0.4, 0.5)).all()


def test_a_batch_is_spread_and_keeps_off_pending_designs():
    search = AskTell(ExpectedImprovement(), sampled(bowl(), 5), np.random.default_rng(0))
    first, second = search.ask(3).X, search.ask(2).X
    assert len(search.models().history) == 5 and len(first) == 3 and len(second) == 2
    assert pdist(np.vstack([first, second])).min() > 0.005


def test_batches_fill_the_budget_exactly_and_carry_predictions(play):
    oracle = play("ei", bowl(), 17, batch=4)
    assert np.bincount(oracle.history.round).tolist() == [6, 4, 4, 3]
    assert all("predicted" in batch for batch in oracle.batches[1:])


def test_a_rule_that_repeats_itself_still_spends_the_budget():
    oracle = Oracle(bowl(), 10)
    Rule(rule=lambda models, history, rng: [0.5, 0.5])(oracle, np.random.default_rng(0))
    assert len(np.unique(oracle.history.X, axis=0)) == 10


def test_a_random_pipeline_with_no_variance_repeats_its_run(play):
    model = make_pipeline(StandardScaler(), ExtraTreesRegressor(2))
    first, second = (play("ei", bowl(), 8, surrogate=model).history.X for _ in range(2))
    assert (first == second).all() and model[-1].random_state is None


class Moody(LinearRegression):
    def __init__(self, fails_on=()):
        super().__init__()
        self.fails_on = fails_on

    def fit(self, X, y):
        if len(X) in self.fails_on:
            raise RuntimeError("did not converge")
        return super().fit(X, y)


def test_a_fit_that_fails_in_one_round_does_not_end_the_run(play):
    oracle = play("ei", bowl(), 10, surrogate=Moody([7]), design_size=6)
    assert ["predicted" in batch for batch in oracle.batches[1:]] == [True, False, True, True]


def test_a_surrogate_that_never_fits_is_not_passed_off_as_working(play):
    with pytest.raises(RuntimeError, match="did not converge"):
        play("ei", bowl(), 10, surrogate=Moody(range(99)))


def test_the_design_grows_to_what_the_surrogate_needs(play):
    problem = bowl(extra=[Variable("z")])
    assert (play("ei", problem, 12, surrogate="quadratic").history.round == 0).sum() == 10
    for budget, size in ((10, None), (50, 8)):
        strategy = ExpectedImprovement(surrogate="quadratic", design_size=size)
        assert "needs 10 points" in strategy.refuses(Oracle(problem, budget))
    assert "at most 5,000" in ExpectedImprovement().refuses(Oracle(problem, 6000))


def test_a_design_that_cannot_determine_the_model_is_told(play):
    problem = bowl(extra=[Variable("z"), Variable("w")])
    with pytest.raises(Unsuitable, match="design"):
        play("ei", problem, 40, surrogate="quadratic", design="factorial", design_size=16)


def test_a_design_that_spans_the_conditions_informs_the_held_case(play):
    problem = bowl(extra=[Variable("speed", held=0.8)])
    history = play("ei", problem, 24, span_conditions=True, design_size=20).history.at_case()
    assert len(history) == 4 and history.F.min() < 1e-3

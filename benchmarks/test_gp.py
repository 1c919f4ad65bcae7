"""CPU time of fitting `gp` and its peers to the borehole function, and of one proposal of `ei`."""

import itertools
import time

import numpy as np
import pytest
from scipy.stats import qmc

import surrobench as sb
from surrobench.core.oracle import Oracle
from surrobench.strategies.model_based.ei import ExpectedImprovement
from surrobench.strategies.model_based.models import fit_models

pytestmark = pytest.mark.benchmark(timer=time.process_time)

# How many designs each is fitted to at each size. The slowest pairs would take many minutes.
DESIGNS = {
    "gp": {100: 5, 273: 3, 1000: 1},
    "sklearn-gp": {100: 5, 273: 3, 1000: 1},
    "egobox-gp": {100: 5, 273: 3},
    "botorch-gp": {100: 5, 273: 3},
    "smt-kriging": {100: 5, 273: 1},
}


def sample(problem, count, seed):
    X = qmc.LatinHypercube(problem.space.dimension, rng=seed).random(count)
    return X, problem.simulate(problem.decode(X)).outputs["f"]


@pytest.mark.parametrize(("name", "size"), [(k, n) for k, sizes in DESIGNS.items() for n in sizes])
def test_fit(benchmark, name, size):
    """The peers are told that the data are exact, which makes them faster; `gp` is not."""
    problem, fitted = sb.problem("borehole"), []
    options = {} if name == "gp" else {"noisy": False}
    seeds = itertools.count()
    benchmark.pedantic(
        lambda model, X, y: fitted.append(model.fit(X, y)),
        setup=lambda: ((sb.surrogate(name, **options), *sample(problem, size, next(seeds))), {}),
        rounds=DESIGNS[name][size],
    )
    X, y = sample(problem, 2000, 99)
    errors = [np.sqrt(np.mean((each.predict(X) - y) ** 2)) / y.std() for each in fitted]
    benchmark.extra_info["nrmse"] = errors
    assert max(errors) < 0.05


def test_proposal_at_1000_calls_and_20_variables(benchmark):
    """Rounds 901 to 1,000 of a run, each a refit and a search."""
    oracle = Oracle(sb.problem("rosenbrock", dimension=20, rotate=True, instance=1), 1000)
    rng, strategy = np.random.default_rng(0), ExpectedImprovement()
    strategy.start(oracle, 899)
    surrogate = sb.surrogate("gp", noisy=False)
    models = fit_models(surrogate, oracle.history)

    def one_round():
        nonlocal models
        models = fit_models(surrogate, oracle.history, models)
        oracle.evaluate(strategy.propose(models, oracle.history, rng))

    one_round()
    benchmark.pedantic(one_round, rounds=100)
    assert oracle.spent == 1000

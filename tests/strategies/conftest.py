from contextlib import suppress

import moocore
import numpy as np
import pytest

from surrobench.core.options import build
from surrobench.core.oracle import Finished, Oracle
from surrobench.strategies import STRATEGIES


@pytest.fixture(scope="session")
def play():
    """Run a registered strategy on a problem; returns the Oracle, with its journal as `batches`."""

    def run(name, problem, budget, seed=0, oracle=None, **options):
        batches = []
        oracle = Oracle(problem, budget, seed, record=batches.append, **(oracle or {}))
        strategy = build(STRATEGIES.load(name), options)
        if reason := getattr(strategy, "refuses", lambda oracle: None)(oracle):
            pytest.skip(f"{name}: {reason}")
        with suppress(Finished):
            strategy(oracle, np.random.default_rng([seed, 1]))
        oracle.batches = batches
        return oracle

    return run


@pytest.fixture(scope="session")
def loss():
    """A run's regret, or with several objectives its IGD+; infinite with no feasible design."""

    def measure(problem, oracle):
        history = oracle.history.at_case()
        F = history.F[history.feasible]
        if not len(F):
            return np.inf
        if F.shape[1] == 1:
            return F.min() - problem.optimum * problem.signs[0]
        front = problem.front * problem.signs
        return moocore.igd_plus(F / np.ptp(front, axis=0), ref=front / np.ptp(front, axis=0))

    return measure

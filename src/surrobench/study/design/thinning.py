"""Keep a model's data small where a folder holds a whole study's calls."""

import moocore
import numpy as np

from surrobench.core.definition import Definition
from surrobench.core.history import Outcome
from surrobench.core.space import Space
from surrobench.core.types import Array, Columns

MOST_ROWS = 400


def thinned(problem: Definition, results: Columns) -> Columns:
    """At most `MOST_ROWS` of the results at each fidelity level, in their order."""
    outcome = Outcome(problem.space.encode(results), *problem.minimised(results))
    costs, kept = problem.costs(results), []
    for own in (np.flatnonzero(costs == cost) for cost in np.unique(costs)):
        at_level = Outcome(outcome.X[own], outcome.F[own], outcome.G[own])
        kept += list(own[useful_rows(at_level, problem.space)])
    rows = sorted(kept)
    return {name: values[rows] for name, values in results.items()}


def useful_rows(outcome: Outcome, space: Space, most: int = MOST_ROWS) -> Array:
    """A quarter are the best designs, and each other is the farthest from those before it."""
    if len(outcome) <= most:
        return np.arange(len(outcome))
    X, F = outcome.X, outcome.F
    good = np.flatnonzero(outcome.feasible & space.contains(X))
    ranks = F[good, 0] if F.shape[1] == 1 or not len(good) else moocore.pareto_rank(F[good])
    shuffled = np.random.default_rng(0).random(len(good))  # a large front is sampled all along
    chosen = list(good[np.lexsort((shuffled, ranks))[: most // 4]]) or [0]
    distance = np.full(len(X), np.inf)
    for k in range(most):
        if k == len(chosen):
            chosen.append(distance.argmax())
        distance = np.minimum(distance, np.linalg.norm(X - X[chosen[k]], axis=1))
    return np.unique(chosen)

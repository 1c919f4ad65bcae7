"""Who leads if the budget is smaller, or if time is what runs out. By medians, with no test."""

import numpy as np
import pandas as pd

from surrobench.core.types import Array
from surrobench.results.base import Contest
from surrobench.results.optimisation.results import OptimisationResults

COSTS = (1e-3, 1e-2, 0.1, 1.0, 10.0, 60.0, 600.0, 3600.0)  # seconds a call
SLACK = 1.25  # with none, the least computing would cost every method its last round


def by_budget(results: OptimisationResults, contest: Contest) -> pd.DataFrame:
    """The leaders after each tenth of the budget."""
    progress = results.progress(contest.problem, contest.measure)
    calls = np.unique(np.ceil(np.linspace(0.1, 1, 10) * progress.shape[1] - 1e-9).astype(int))
    return _leaders(contest, progress[calls])


def by_cost(results: OptimisationResults, contest: Contest, at_once: int = 1) -> pd.DataFrame:
    """The leaders at each of `COSTS`, when all get `SLACK` times what the calls alone take.

    A run spends that time on its own computing too, and can only make `at_once` calls side by
    side if they belong to one round.
    """
    progress, own_seconds, rounds = (
        results.progress(contest.problem, column)
        for column in (contest.measure, "method_seconds", "round")
    )
    turns = _turns(rounds.to_numpy(), at_once)
    allowed = SLACK * np.ceil(progress.shape[1] / at_once)
    nothing = -np.inf if contest.higher_is_better else np.inf
    scores = np.column_stack([np.full(len(progress), nothing), progress])
    made = [(own_seconds.to_numpy() + cost * turns <= cost * allowed).sum(axis=1) for cost in COSTS]
    reached = np.take_along_axis(scores, np.column_stack(made), axis=1)
    return _leaders(contest, pd.DataFrame(reached, index=progress.index, columns=COSTS))


def _turns(rounds: Array, at_once: int) -> Array:
    """How many calls' durations have passed when each call ends, (runs, calls)."""
    call = np.arange(rounds.shape[1])
    opens = np.diff(rounds, axis=1, prepend=-1) != 0
    place = call - np.maximum.accumulate(np.where(opens, call, 0), axis=1)
    return np.cumsum(place % at_once == 0, axis=1)


def _leaders(contest: Contest, scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each column of `scores`: the methods with the best median, and that median."""
    owner, methods = pd.factorize(scores.index.get_level_values("method"))
    values = scores.to_numpy()
    medians = np.array([np.median(values[owner == i], axis=0) for i in range(len(methods))]).T
    loss = contest.loss(medians)
    leads = (loss == loss.min(axis=1, keepdims=True)) & np.isfinite(loss)
    best = medians[np.arange(len(loss)), loss.argmin(axis=1)]
    found = {
        "leaders": [list(methods[row]) for row in leads],
        "median": np.where(leads.any(axis=1), best, np.nan),
    }
    return pd.DataFrame(found, index=scores.columns)

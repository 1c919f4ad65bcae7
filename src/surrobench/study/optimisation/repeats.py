"""Score a run on a noisy simulator: by fresh repeats of the designs that it recommends."""

import numpy as np

from surrobench.core.definition import Definition
from surrobench.core.history import History
from surrobench.storage.journal import Record
from surrobench.study.case import Simulate


def repeats_for(problem: Definition, budget: int) -> tuple[int, int]:
    """(designs, readings of each). Noise adds hypervolume, so every run has as many designs."""
    return (1, 5) if len(problem.objectives) == 1 else (min(max(budget // 4, 2), 10), 2)


def repeated(problem: Definition, history: History, simulate: Simulate) -> Record:
    """The journal's record of the estimates, the recommended rows and their new readings."""
    from surrobench.strategies.model_based.recommend import recommend

    count, readings = repeats_for(problem, history.budget)
    found = recommend(history, count)
    X = np.repeat(history.X[found.rows], readings, axis=0)
    outputs = simulate(problem.decode(X)).outputs if len(X) else {}
    return {
        "type": "recommendation",
        "estimates": (found.estimates * problem.signs).tolist(),
        "likely": found.likely.tolist(),
        "rows": found.rows.tolist(),
        "readings": {
            k: v.reshape(-1, readings).tolist() for k, v in outputs.items() if v.ndim == 1
        },
    }

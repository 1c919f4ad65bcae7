"""For one objective, once local steps converge: the best chance of a much better design.

Plain expected improvement would go on proposing the optimum already found, for ever smaller gains.
So only what lies below a target counts, and each step draws the target anew (Jones 2001).
"""

import numpy as np

from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.model_based.ei import log_ei
from surrobench.strategies.model_based.maximise import maximise
from surrobench.strategies.model_based.models import Models

GAINS = 0.002, 0.2  # the least and most that a target lies below the best, as a share of the range
LEAST_SUCCESS = 0.8  # the chance of an answer that a step must have


def exploring_step(models: Models, history: History, rng: Generator) -> Array:
    """One point of the unit cube. Some design in `history` must be feasible."""
    (model,) = models.objectives
    values = model.warp(history.F[history.feasible, 0])
    target = values.min() - np.exp(rng.uniform(*np.log(GAINS))) * (np.ptp(values) or 1)

    def acquisition(X: Array) -> Array:
        # Where calls fail the model knows least, so a far target would always seem likeliest there.
        risk = np.maximum(np.log(LEAST_SUCCESS) - models.log_success(X), 0)
        gain = log_ei(*model.warped(models.features(X)), target)
        return gain + models.log_feasibility_penalty(X) - 1e9 * risk

    return maximise(acquisition, history, rng)

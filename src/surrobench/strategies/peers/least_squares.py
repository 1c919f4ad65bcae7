"""SciPy's `least_squares`: Gauss–Newton steps in a trust region, on a match's residuals."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import least_squares

from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Generator, Positive
from surrobench.strategies.peers.restarted import Restarted, Search


@dataclass(frozen=True, kw_only=True)
class LeastSquares(Restarted):
    """From the centre of the box, with random restarts.

    Each Jacobian costs a call a variable. Its other settings are SciPy's.
    """

    method: Literal["trf", "dogbox"] = "trf"
    step: Positive | None = None  # of differences, for a solver that prints few digits: try 1e-3

    def refuses(self, oracle: Oracle) -> str | None:
        if not oracle.history.residuals.shape[1]:
            return "it takes one objective, which must be a match with no added noise"
        if oracle.n_constraints or oracle.space.region:
            return "it takes no constraints or rules"
        return None if oracle.space.continuous.all() else "it takes only real variables"

    def search(self, evaluate: Search, start: Array, rng: Generator) -> None:
        def residuals(x: Array) -> Array:
            evaluate(x - 1)
            history = evaluate.oracle.history.at_case()
            found = history.residuals[::-1][np.abs(history.X[::-1] + 1 - x).max(axis=1).argmin()]
            if np.isfinite(found).all():
                return found
            worst = np.nan_to_num(history.residuals)  # as the other peers are told of a failure
            return worst[np.square(worst).sum(axis=1).argmax()]

        # Its `diff_step` is in proportion to x, which must not be near 0.
        least_squares(residuals, start + 1, bounds=(1, 2), method=self.method, diff_step=self.step)

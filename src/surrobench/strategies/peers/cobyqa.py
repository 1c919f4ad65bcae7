"""SciPy's COBYQA (Ragonneau and Zhang): trust-region SQP on interpolating quadratics."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, NonlinearConstraint, minimize

from surrobench.core.types import Array, Generator, NonNegative, Positive
from surrobench.strategies.peers.restarted import Restarted, Search


@dataclass(frozen=True, kw_only=True)
class Cobyqa(Restarted):
    """COBYQA from the centre of the box, with random restarts.

    It takes constraints. It has no setting for noise or integers, which are rounded for it, and of
    past results it can use only the best, as its start.
    """

    radius: Positive = 0.2  # of the first trust region, as a share of each range
    margin: NonNegative = 1e-6  # it aims this far inside constraints, which it nears from outside

    several_objectives = False

    def search(self, evaluate: Search, start: Array, rng: Generator) -> None:
        answers: dict[bytes, Array] = {}

        def values(x: Array) -> Array:  # it asks for the objective and the constraints apart
            if x.tobytes() not in answers:
                answers[x.tobytes()] = evaluate(x)
            return answers[x.tobytes()]

        limits = NonlinearConstraint(lambda x: values(x)[1:], -np.inf, -self.margin)
        minimize(
            lambda x: values(x)[0],
            start,
            method="COBYQA",
            bounds=Bounds(np.zeros(len(start)), np.ones(len(start))),
            constraints=[limits] if evaluate.oracle.n_constraints else [],
            options={"initial_tr_radius": self.radius, "final_tr_radius": self.radius * 5e-7},
        )

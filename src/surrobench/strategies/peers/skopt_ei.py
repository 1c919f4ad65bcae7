"""scikit-optimize."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from skopt import gp_minimize
from skopt.space import Categorical, Integer, Real

from surrobench.core.oracle import Oracle
from surrobench.core.types import Generator
from surrobench.strategies.peers.peer import PROPOSALS_PER_CALL, Axes, Peer


class _Leave(Exception):
    """Ends `gp_minimize` from inside."""


@dataclass(frozen=True, kw_only=True)
class Skopt(Peer):
    """`gp_minimize` with plain EI, told whether the simulator is noisy.

    It cannot be told of a failed call and would propose that design again. So after one, a random
    design is evaluated and it starts anew from all the answers so far.
    """

    requires: ClassVar[dict[str, str]] = {"scikit-optimize": "0.10.2"}
    fit_noise: bool = False  # even on an exact simulator, as `gp_minimize` does by default

    several_objectives = False
    takes_constraints = False

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        axes = Axes(oracle.space)
        dimensions = [
            Categorical(range(k)) if names else Integer(0, k - 1) if k else Real(0.0, 1.0)
            for k, names in axes.kinds()
        ]

        def objective(values: list[float]) -> float:
            outcome = oracle.evaluate(axes.to_unit(values))
            if outcome.failed[0] or not oracle.remaining:
                raise _Leave
            return float(outcome.F[0, 0])

        history = self.answered(oracle, rng)
        while oracle.remaining:
            with suppress(_Leave), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The objective has been evaluated")
                warnings.filterwarnings("ignore", "Predicted variances smaller than 0")
                gp_minimize(
                    objective,
                    dimensions,
                    acq_func="EI",
                    x0=axes.from_unit(history.X[~history.failed]),
                    y0=history.F[~history.failed, 0].tolist(),
                    noise="gaussian" if oracle.noisy or self.fit_noise else 1e-10,  # see its manual
                    n_initial_points=0,
                    n_calls=PROPOSALS_PER_CALL * oracle.remaining,
                    random_state=int(rng.integers(2**31)),
                )
                return
            if oracle.remaining:
                oracle.evaluate(oracle.space.sample(1, rng))
            history = oracle.history.at_case()

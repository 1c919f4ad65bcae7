"""Simulated annealing."""

import math
from dataclasses import dataclass

from scipy.optimize import dual_annealing

from surrobench.core.history import Outcome
from surrobench.core.types import Generator, Positive
from surrobench.strategies.classical.method import Classical
from surrobench.strategies.classical.target import Target


@dataclass(frozen=True, kw_only=True)
class Annealing(Classical):
    """Tsallis's generalised annealing, with no local search, cooled to fit the calls it has.

    SciPy's own first temperature, 5230, would leave a short run a random search.
    """

    last_temperature: Positive = 0.02

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        dimension = target.space.dimension
        sweeps = max(math.ceil(target.calls.left / (2 * dimension)), 1)
        cooling = ((1 + sweeps) ** 1.62 - 1) / (2**1.62 - 1)  # SciPy's schedule
        dual_annealing(
            target.value, [(0, 1)] * dimension, x0=start.X[0], rng=rng, no_local_search=True,
            maxiter=sweeps, initial_temp=self.last_temperature * cooling,
            restart_temp_ratio=0.5 / cooling,
        )  # fmt: skip

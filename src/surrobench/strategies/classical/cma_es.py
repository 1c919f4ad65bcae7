"""The covariance matrix adaptation evolution strategy, from Hansen's `cma`."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from surrobench.core.history import Outcome
from surrobench.core.types import Generator, Positive
from surrobench.strategies.classical.method import Classical
from surrobench.strategies.classical.target import Target
from surrobench.strategies.direct import Population
from surrobench.strategies.evolution import ranking

with warnings.catch_warnings():  # cma adds filters of its own
    import cma


@dataclass(frozen=True, kw_only=True)
class CmaEs(Classical):
    """CMA-ES, whose population doubles at each restart (IPOP).

    It is told only each generation's order: by violation first, then by value.
    """

    population: Population | None = None  # by default 4 + 3 ln(dimension)
    sigma: Positive = 0.25  # the first step size, as a share of each range

    takes_constraints = True

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        dimension = target.space.dimension
        size = self.population or 4 + int(3 * math.log(dimension))
        options = {
            "bounds": [0, 1],
            "popsize": size * 2 ** min(target.calls.restarts, 5),
            "seed": np.nan,  # with `randn`, this keeps it off numpy's global generator
            "randn": lambda *shape: rng.standard_normal(shape),
            "verbose": -9,
            "signals_filename": "",
            "tolx": 1e-7,
            # Ranks never converge, so every test on the values is off.
            "tolfun": 0,
            "tolfunhist": 0,
            "tolstagnation": 0,
        }
        # cma cannot take one variable: give it a second that has no effect.
        search = cma.CMAEvolutionStrategy(
            np.resize(start.X[0], max(dimension, 2)), self.sigma, options
        )
        while not search.stop():
            X = search.ask()
            search.tell(
                X, np.argsort(ranking(target(np.array(X)[:, :dimension]))).astype(float).tolist()
            )

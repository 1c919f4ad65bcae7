"""lq-CMA-ES (Hansen 2019): CMA-ES that ranks most of a generation on a linear or quadratic fit."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from surrobench.core.types import Array, Generator, Positive
from surrobench.strategies.peers.peer import Axes
from surrobench.strategies.peers.restarted import Restarted, Search

with warnings.catch_warnings():  # cma adds filters of its own
    import cma


@dataclass(frozen=True, kw_only=True)
class LqCmaEs(Restarted):
    """The loop of `cma.fmin_lq_surr2`, from the centre; the population doubles at each restart.

    It is told which variables are integers, and its first model is given the past results. It has
    no setting for noise.
    """

    sigma: Positive = 0.2  # the first step size, as a share of each range

    several_objectives = False
    takes_constraints = False

    def search(self, evaluate: Search, start: Array, rng: Generator) -> None:
        oracle = evaluate.oracle
        # cma cannot take one variable: give it a second that has no effect.
        dimension = max(oracle.dimension, 2)
        levels = np.resize(Axes(oracle.space).levels, dimension)
        low, width = np.where(levels, -0.5, 0.0), np.maximum(levels, 1)

        def from_unit(u: Array) -> Array:
            return np.asarray(low + width * np.resize(u, dimension))

        surrogate = cma.fitness_models.SurrogatePopulation(
            lambda x: float(evaluate(((x - low) / width)[: oracle.dimension])[0])
        )
        if not evaluate.restarts:
            known = oracle.history.at_case()
            for row in np.argsort(-known.F[:, 0]):  # it forgets the oldest first
                if not known.failed[row]:
                    surrogate.model.add_data_row(from_unit(known.X[row]), float(known.F[row, 0]))
        options = {
            "bounds": [low.tolist(), (low + width).tolist()],
            "CMA_stds": width.tolist(),
            "integer_variables": np.flatnonzero(levels).tolist(),
            "seed": np.nan,  # with `randn`, this keeps it off numpy's global generator
            "randn": lambda *shape: rng.standard_normal(shape),
            "verbose": -9,
            "signals_filename": "",
        }
        if evaluate.restarts:
            options["popsize"] = (4 + int(3 * math.log(dimension))) * 2 ** min(evaluate.restarts, 9)
        search = cma.CMAEvolutionStrategy(from_unit(start), self.sigma, options)
        while not search.stop():
            X = search.ask()
            search.tell(X, surrogate(X))
            search.inject([surrogate.model.xopt])

"""Runs a pymoo algorithm on points of the unit cube."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM

from surrobench.core.history import Outcome
from surrobench.core.space import Space
from surrobench.core.types import Array, Generator
from surrobench.strategies.evolution import CROSSOVER, ETA, mutate_discrete


def run_pymoo(
    algorithm: Any,
    evaluate: Callable[[Array], Outcome],
    start: Outcome,
    rng: Generator,
    **options: Any,
) -> None:
    """Run `algorithm(**options)` from the population `start`, for as long as it has children.

    pymoo sees one constraint, the violation, which is infinite for a failed call. So a failure
    loses to every success, and its objectives are never read.
    """
    problem = Problem(
        n_var=start.X.shape[1], n_obj=start.F.shape[1], n_ieq_constr=1, xl=0.0, xu=1.0
    )
    search = algorithm(
        pop_size=len(start), sampling=_told(Population.new(X=start.X), start), **options
    )
    search.setup(problem, termination=NoTermination(), seed=int(rng.integers(2**32)))
    search.tell(search.ask())
    while (children := search.ask()) is not None:
        search.tell(_told(children, evaluate(children.get("X"))))


def _told(population: Any, outcome: Outcome) -> Any:
    population.set(F=np.nan_to_num(outcome.F), G=outcome.violation[:, None])
    for each in population:
        each.evaluated.update("FGH")
    return population


def deb_operators(space: Space) -> dict[str, Any]:
    """The crossover and mutation of Deb et al. 2002, as options of a genetic algorithm."""
    return {
        "crossover": SBX(prob=CROSSOVER, eta=ETA),
        "mutation": PM(prob=1.0, eta=ETA),  # by default, of one coordinate in `dimension`
        "repair": _Legal(space),
    }


class _Legal(Repair):
    def __init__(self, space: Space) -> None:
        super().__init__()
        self.space = space

    def _do(self, problem: Any, X: Array, **context: Any) -> Array:
        return mutate_discrete(X, self.space, context["random_state"])

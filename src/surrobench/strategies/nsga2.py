"""NSGA-II on the simulator itself: the baseline that a surrogate has to beat."""

from dataclasses import dataclass

from pymoo.algorithms.moo.nsga2 import NSGA2

from surrobench.core.oracle import Oracle
from surrobench.core.types import Generator
from surrobench.strategies.direct import Calls, Direct, Population, default_population
from surrobench.strategies.evolution import best
from surrobench.strategies.pymoo_adapter import deb_operators, run_pymoo


@dataclass(frozen=True, kw_only=True)
class Nsga2(Direct):
    """pymoo's NSGA-II with the operators of Deb et al. 2002. The design is the first generation."""

    population: Population | None = None  # by default a fifth of the budget, and 40 at most

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        size = self.population or default_population(oracle.budget)
        self.start(oracle, size)
        calls = Calls(oracle, self, size)
        while oracle.remaining:
            with calls.share(1):
                start = best(calls.pool(size, rng), size)
                run_pymoo(NSGA2, calls, start, rng, **deb_operators(oracle.space))
            calls.restart()

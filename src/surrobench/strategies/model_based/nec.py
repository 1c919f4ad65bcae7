"""No evolution control: trust one surrogate for the whole search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from surrobench.core.history import History, Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.direct import Population, default_population
from surrobench.strategies.evolution import best, evolve, front
from surrobench.strategies.model_based.imagined import first_generation, imagine
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models, fit_models
from surrobench.strategies.model_based.response import prepare


@dataclass(frozen=True, kw_only=True)
class NoEvolutionControl(ModelBased):
    """Fits once, runs NSGA-II on the surrogate, and pays to check the final front.

    By default the design takes all of the budget but what that check needs. Every generation's
    front is audited, which gives the curve of Pc.
    """

    population: Population = 40
    generations: Count = 20
    batch: Count = field(default=1, init=False)  # there is only one round

    def default_size(self, oracle: Oracle) -> int:
        checks = min(self.population, default_population(oracle.budget), oracle.budget // 2)
        return oracle.budget - (checks if oracle.n_objectives > 1 else 1)

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        least = self.least_points(oracle)
        self.start(oracle, max(self.default_size(oracle), least))
        while (missing := least - (~oracle.history.failed).sum()) > 0:
            oracle.evaluate(rng.random((missing, oracle.dimension)))
        if not oracle.remaining:
            return
        models = fit_models(prepare(self.surrogate, oracle.noisy, oracle.seed), oracle.history)
        X = first_generation(oracle.history.at_case(), self.population, oracle.design_rng())
        for claimed in self._fronts(models, X, rng):
            oracle.audit(claimed.X, claimed.F)
        oracle.evaluate(claimed.X, predicted=claimed.F)

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        *_, claimed = self._fronts(models, first_generation(history, self.population, rng), rng)
        return claimed.X

    def _fronts(self, models: Models, X: Array, rng: Generator) -> Iterator[Outcome]:
        """Each generation's predicted front, least crowded first; else the least infeasible."""
        search = evolve(partial(imagine, models), X, self.population, models.history.space, rng)
        for population in islice(search, 1, self.generations + 1):
            yield front(population) if population.feasible[0] else best(population, 1)

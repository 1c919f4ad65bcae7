"""No evolution control: trust one surrogate for the whole search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import ClassVar

from surrobench.core.archive import Archive
from surrobench.core.history import History, Outcome, design_rng
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.direct import Population, default_population
from surrobench.strategies.evolution import best, evolve, front
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.predicted import first_generation, predict_outcome
from surrobench.strategies.model_based.spacing import is_unseen


@dataclass(frozen=True, kw_only=True)
class NoEvolutionControl(ModelBased):
    """Fits once, runs NSGA-II on the surrogate, and pays to check the final front.

    By default the design takes all of the budget but what that check needs. Every generation's
    front is audited, which gives the curve of Pc.
    """

    population: Population = 40
    generations: Count = 20
    batch: Count = field(default=1, init=False)
    one_round: ClassVar[bool] = True

    def default_size(self, oracle: Archive) -> int:
        checks = min(self.population, default_population(oracle.budget), oracle.budget // 2)
        return oracle.budget - (checks if oracle.n_objectives > 1 else 1)

    def propose_without_models(self, history: History, rng: Generator) -> Array | None:
        """Random designs in place of failed ones, while the surrogate has too few answers."""
        space = history.space
        missing = self._least_points(space, history.held.size) - (~history.failed).sum()
        for _ in range(1000 if missing > 0 else 0):  # in a discrete space a draw may be all known
            X = space.snap(space.sample(missing, rng))
            if is_unseen(X, history.at_case()).any():
                return X
        return None

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        X = first_generation(history, self.population, design_rng(history.seed))
        for claimed in self._fronts(models, X, rng):
            history.audit(claimed.X, claimed.F)
        return claimed.X

    def _fronts(self, models: Models, X: Array, rng: Generator) -> Iterator[Outcome]:
        """Each generation's predicted front, least crowded first; else the least infeasible."""
        search = evolve(
            partial(predict_outcome, models), X, self.population, models.history.space, rng
        )
        for population in islice(search, 1, self.generations + 1):
            yield front(population) if population.feasible[0] else best(population, 1)

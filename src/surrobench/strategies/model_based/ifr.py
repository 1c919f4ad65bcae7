"""Indirect fitness replacement: evolve on the surrogate, evaluate the best, fit again."""

import math
from dataclasses import dataclass
from itertools import islice

from surrobench.core.archive import Archive
from surrobench.core.history import History, Outcome, design_rng
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.direct import Population
from surrobench.strategies.evolution import best, distinct, evolve, merge
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.predicted import first_generation, predict_outcome
from surrobench.strategies.model_based.spacing import is_unseen
from surrobench.strategies.start import small_design


@dataclass(frozen=True, kw_only=True)
class IndirectFitnessReplacement(ModelBased):
    """Each round runs NSGA-II on the surrogate from the best true designs so far.

    The `infill` best new designs that it met, by rank and then crowding, are evaluated.
    """

    population: Population = 40
    generations: Count = 5
    infill: Count | None = None  # by default, for ten rounds, and the population at most

    def default_size(self, oracle: Archive) -> int:
        return max(oracle.budget // 5, small_design(oracle))

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        met: list[Outcome] = []

        def score(X: Array) -> Outcome:
            met.append(predict_outcome(models, X))
            return met[-1]

        shared = history.state.setdefault("design_rng", design_rng(history.seed))
        X = first_generation(history, self.population, shared)
        list(islice(evolve(score, X, self.population, history.space, rng), self.generations + 1))
        pool = distinct(merge(*met))
        X = best(pool, len(pool)).X
        count = self.infill or min(math.ceil(history.budget * 0.08), self.population)
        return X[is_unseen(X, history)][:count]

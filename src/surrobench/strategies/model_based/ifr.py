"""Indirect fitness replacement: evolve on the surrogate, evaluate the best, fit again."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import islice

from surrobench.core.history import History, Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.direct import Population
from surrobench.strategies.evolution import best, distinct, evolve, merge
from surrobench.strategies.model_based.design_size import small_design
from surrobench.strategies.model_based.imagined import first_generation, imagine, is_unseen
from surrobench.strategies.model_based.loop import ModelBased, Rule
from surrobench.strategies.model_based.models import Models


@dataclass(frozen=True, kw_only=True)
class IndirectFitnessReplacement(ModelBased):
    """Each round runs NSGA-II on the surrogate from the best true designs so far.

    The `infill` best new designs that it met, by rank and then crowding, are evaluated.
    """

    population: Population = 40
    generations: Count = 5
    infill: Count | None = None  # by default, for ten rounds, and the population at most

    def default_size(self, oracle: Oracle) -> int:
        return max(oracle.budget // 5, small_design(oracle))

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        self.start(oracle, max(self.default_size(oracle), self.least_points(oracle)))
        # In a run, unlike in `suggest`, there is a first generation to share with other methods.
        rule = partial(self.propose, shared=oracle.design_rng())
        spanned = self.span_conditions
        Rule(rule=rule, surrogate=self.surrogate, batch=self.batch, span_conditions=spanned)(
            oracle, rng
        )

    def propose(
        self, models: Models, history: History, rng: Generator, shared: Generator | None = None
    ) -> Array:
        met: list[Outcome] = []

        def score(X: Array) -> Outcome:
            met.append(imagine(models, X))
            return met[-1]

        X = first_generation(history, self.population, shared or rng)
        list(islice(evolve(score, X, self.population, history.space, rng), self.generations + 1))
        pool = distinct(merge(*met))
        X = best(pool, len(pool)).X
        count = self.infill or min(math.ceil(history.budget * 0.08), self.population)
        return X[is_unseen(X, history)][:count]

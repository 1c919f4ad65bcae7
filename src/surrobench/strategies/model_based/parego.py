"""ParEGO (Knowles 2006)."""

from dataclasses import dataclass

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.errors import Unsuitable
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.evolution import ideal_and_span
from surrobench.strategies.model_based.ei import improve
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models


@dataclass(frozen=True, kw_only=True)
class Parego(ModelBased):
    """Expected improvement of max(w f) + 0.05 Σ w f, with new random weights w each round."""

    def refuses(self, oracle: Archive) -> str | None:
        if oracle.n_objectives == 1:
            return "it takes several objectives; with one it is ei"
        return super().refuses(oracle)

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        ideal, span = ideal_and_span(history)
        weighted = (history.F - ideal) / span * rng.dirichlet(np.ones(len(ideal)))
        values = weighted.max(axis=1) + 0.05 * weighted.sum(axis=1)
        try:
            return improve(models.fit(values), history, values, rng)
        except Unsuitable:  # a design that spans the conditions has left too few at this case
            return history.X[:0]

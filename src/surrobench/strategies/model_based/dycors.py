"""Dynamic coordinate search (Regis and Shoemaker 2013)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.evolution import mutate_discrete, take
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.predicted import predict_outcome
from surrobench.strategies.model_based.region import Local, trust_region
from surrobench.strategies.model_based.spacing import is_unseen

WEIGHTS = (0.3, 0.5, 0.8, 0.95)  # of the prediction, against the distance to earlier designs


@dataclass(frozen=True, kw_only=True)
class Dycors(Local):
    """Perturbs ever fewer coordinates of the best design.

    It takes the candidate with a low prediction, far from earlier designs.
    """

    surrogate: Any = "rbf"

    def default_size(self, oracle: Archive) -> int:
        return min(2 * (oracle.dimension + 1), max(oracle.budget // 2, 2))

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        dimension = history.space.dimension
        region = trust_region(history, 0.2, 0.2 / 64, 0.2, max(dimension, 5), 2 * (dimension + 1))
        if region.centre is None:
            return history.space.sample(1, rng)
        used = int((history.round > 0).sum())
        progress = math.log(used + 1) / math.log(used + history.remaining + 1 + 1e-9)
        draw = rng.random((min(100 * dimension, 5000), dimension))
        chance = np.maximum(
            min(20 / dimension, 1) * (1 - progress), draw.min(axis=1, keepdims=True)
        )
        X = region.centre + (draw <= chance) * rng.normal(0, region.size, draw.shape)
        X = mutate_discrete(X, history.space, rng)
        if not len(X := X[is_unseen(X, history)]):
            return X
        expected = predict_outcome(models, X)
        expected = take(expected, expected.violation == expected.violation.min())
        distance = cdist(expected.X, history.X).min(axis=1)
        weight = WEIGHTS[used % len(WEIGHTS)]
        score = weight * _unit(expected.F[:, 0]) + (1 - weight) * _unit(-distance)
        return expected.X[score.argmin()]


def _unit(values: Array) -> Array:
    return (values - values.min()) / (np.ptp(values) or 1)

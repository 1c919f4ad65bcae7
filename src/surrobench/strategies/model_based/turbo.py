"""Trust-region Bayesian optimisation (Eriksson et al. 2019), with one region."""

from dataclasses import dataclass

import numpy as np

from surrobench.core.history import History, Outcome
from surrobench.core.types import Array, Generator
from surrobench.strategies.evolution import best
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.predicted import predict_constraints
from surrobench.strategies.model_based.region import Local, trust_region
from surrobench.strategies.model_based.response import Response
from surrobench.strategies.model_based.spacing import is_unseen
from surrobench.surrogates.gp.regressor import Process

CANDIDATES = 400


@dataclass(frozen=True, kw_only=True)
class Turbo(Local):
    """Evaluates the minimum of one posterior sample, in a box shaped by the length scales."""

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        dimension = history.space.dimension
        region = trust_region(history, 0.8, 2**-7, 1.6, max(4, dimension), 2 * dimension)
        if region.centre is None:
            return history.space.sample(1, rng)
        (model,) = models.objectives
        lengths = model.lengths[:dimension] if isinstance(model, Process) else np.ones(dimension)
        low, high = region.box(lengths / np.exp(np.log(lengths).mean()))
        X = rng.uniform(low, high, (CANDIDATES, dimension))
        X = np.where(rng.random(X.shape) < 20 / dimension, X, region.centre)
        X = history.space.snap(X)
        if not len(X := X[is_unseen(X, history)]):
            return X
        sample = _draw(model, models.features(X), rng)
        return best(Outcome(X, sample[:, None], predict_constraints(models, X)), 1).X


def _draw(model: Response, inputs: Array, rng: Generator) -> Array:
    """A joint sample. For a surrogate with no covariance, a smooth field scales its spread."""
    if isinstance(model, Process):
        return model.draw(inputs, rng)
    mean, std = model.warped(inputs)
    frequencies = rng.normal(size=(32, inputs.shape[1])) / (np.ptp(inputs, axis=0) + 1e-12)
    waves = np.cos(2 * inputs @ frequencies.T + rng.uniform(0, 2 * np.pi, 32))
    return mean + std * waves.sum(axis=1) / 4  # 32 cosines have variance 16

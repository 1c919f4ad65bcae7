"""The classical response-surface loop: fit, optimise, validate, shrink."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.errors import Unsuitable
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.evolution import best, mutate_discrete
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.predicted import predict_outcome
from surrobench.strategies.model_based.region import Local, trust_region
from surrobench.surrogates.capabilities import capabilities

APART = 0.01  # of the region's size: an interpolator agrees with itself at any earlier design


@dataclass(frozen=True, kw_only=True)
class Refine(Local):
    """Fits the designs nearest to the best, and checks the surrogates' optimum in a box round it.

    The box halves when checks stop bringing improvement. Where the optimum is a design already
    checked, the emptiest spot of the box is sampled in its place.
    """

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        space, dimension = history.space, history.space.dimension
        region = trust_region(history, 1.0, 1e-3, 2.0, dimension + 1, 2 * dimension)
        if region.centre is None:
            return history.space.sample(1, rng)
        local, (low, high) = _near(models, history, region.centre, region.size), region.box()
        spread = space.snap(rng.uniform(low, high, (200, dimension)))
        optimum = best(predict_outcome(local, np.vstack([region.centre, spread])), 1).X
        for scale in region.size * 0.6 ** np.arange(3, 15):  # a shrinking random search
            X = (optimum + scale * rng.normal(size=(100, dimension))).clip(low, high)
            optimum = best(
                predict_outcome(local, np.vstack([optimum, mutate_discrete(X, space, rng)])), 1
            ).X
        if cdist(optimum, history.X).min() > APART * region.size:
            return optimum
        return spread[cdist(spread, history.X).min(axis=1).argmax()]


def _near(models: Models, history: History, centre: Array, reach: float) -> Models:
    """The models fitted again to the designs within `reach`, or as many as the fit needs."""
    inputs = models.features(centre[None]).shape[1]
    count = max(3 * capabilities(models.surrogate).min_points(inputs) // 2, 5 * inputs)
    distance = np.where(history.failed, np.inf, np.abs(history.X - centre).max(axis=1))
    far = distance > max(reach, np.sort(distance)[:count][-1])
    if (far & ~history.failed).any():
        values = np.hstack([history.F, history.G[:, list(models.limits)]])
        with suppress(Unsuitable):  # these points do not determine it, so all of them must do
            objective, *limits = models.fit(np.where(far[:, None], np.nan, values)).objectives
            limit_of = dict(zip(models.limits, limits, strict=True))
            return replace(models, objectives=(objective,), limits=limit_of)
    return models

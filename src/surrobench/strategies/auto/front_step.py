"""For several objectives: the design expected to add most hypervolume.

It differs from `ehvi` in two ways. It counts only part of the models' deviation, so it exploits
sooner. And its reference point lies just beyond the front that the models predict, not the one
found so far, so that early calls are spread as the final ones should be.
"""

import moocore
import numpy as np

from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.model_based.ehvi import log_expected_gain, reference_point
from surrobench.strategies.model_based.maximise import maximise
from surrobench.strategies.model_based.models import Models

DEVIATION, WIDE_DEVIATION = 0.6, 2.0  # factors on the models' own
MARGIN = 0.1  # of the reference point, as a share of the predicted front's extent
PENALTY = 10  # on ln EHVI, for breaking a constraint by its whole range
WIDE_EVERY = 6  # one step in so many explores, in case the models miss part of the front
LEAST_TRADE = 0.002  # a point that gives up 500 times what it gains does not extend the front
UNIFORM, NEAR, KEPT = 100, 250, 60  # points for the predicted front


def front_step(models: Models, history: History, rng: Generator) -> Array:
    """One point of the unit cube."""
    feasible = history.feasible
    if not feasible.any():
        return maximise(models.log_feasibility_penalty, history, rng)
    F = models.predict(history.X[feasible]) if history.noisy else history.F[feasible]
    on_front = moocore.is_nondominated(F)
    front, extent = F[on_front], np.ptp(history.F[~history.failed], axis=0)
    extent[extent == 0] = 1
    if len(history) % WIDE_EVERY == 0:
        deviation, reference = WIDE_DEVIATION, reference_point(front, history.worst, extent)
    else:
        predicted = predicted_front(models, history.X[feasible][on_front], front, history, rng)
        margin = MARGIN * np.where(np.ptp(predicted, axis=0) > 0, np.ptp(predicted, axis=0), extent)
        deviation, reference = DEVIATION, reference_point(predicted, history.worst, margin)
    log_gain = log_expected_gain(front, reference)

    def log_ehvi(X: Array) -> Array:
        mean, std = models.predict(X, return_std=True)
        return log_gain(mean, deviation * std)

    def acquisition(X: Array) -> Array:
        return log_ehvi(X) + models.log_feasibility_penalty(X)

    constrained = models.with_constraint_margins(log_ehvi)
    found = maximise(acquisition, history, rng, constrained=constrained)
    if constrained is None:
        return found

    def penalised(X: Array) -> Array:
        scores = constrained(X)
        return scores[:, 0] + PENALTY * np.minimum(scores[:, 1:], 0).sum(axis=1)

    # Few random designs may be feasible, so a second search starts from one that is nearly so.
    other = maximise(penalised, history, rng, constrained=constrained)
    return other if acquisition(other)[0] > acquisition(found)[0] else found


def predicted_front(models: Models, X: Array, F: Array, history: History, rng: Generator) -> Array:
    """The objectives of the best trade-offs among the known front `X`, `F` and random designs.

    Some are kept in `history.state`, so that the next step's search goes on from them.
    """
    dimension, kept = X.shape[1], history.state.get("auto front", X)
    if history.promising is not None:
        kept = np.vstack([kept, history.promising])
    parents = rng.choice(np.vstack([X, kept]), NEAR)
    steps = 10 ** rng.uniform(-2.5, -0.2, (NEAR, 1)) * rng.normal(size=parents.shape)
    steps *= rng.random(parents.shape) < rng.uniform(0.2, 1, (NEAR, 1))
    uniform = rng.uniform(-0.2, 1.2, (UNIFORM, dimension))  # so that many land on the bounds
    tried = history.space.snap(np.vstack([kept, parents + steps, uniform]))
    likely = models.log_feasibility(tried) > np.log(0.5)
    X, F = np.vstack([X, tried[likely]]), np.vstack([F, models.predict(tried)[likely]])
    extent = np.ptp(moocore.filter_dominated(F), axis=0)
    scaled = F / np.where(extent > 0, extent, 1)
    best = moocore.is_nondominated(scaled + LEAST_TRADE * scaled.sum(axis=1, keepdims=True))
    X, F = X[best], F[best]
    history.state["auto front"] = X[np.r_[F.argmin(0), F.argmax(0), rng.permutation(len(X))[:KEPT]]]
    return F

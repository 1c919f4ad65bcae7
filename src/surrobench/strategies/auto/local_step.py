"""For one objective: the most promising design in a trust region round the best so far."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.auto.kernel import make_metric
from surrobench.strategies.auto.outputs import Model, features, fit_output
from surrobench.strategies.auto.process import LocalProcess
from surrobench.strategies.auto.region import Region, Scores
from surrobench.strategies.evolution import level_widths
from surrobench.strategies.model_based.polish import is_range, stages
from surrobench.strategies.model_based.spacing import PENDING_RADIUS, is_apart

CANDIDATES = 100
RADIUS = 1.2  # times the distance to the d-th nearest design
# Deviations taken off the objective's mean: always, and more under noise.
EXPLORATION, NOISE_EXPLORATION = 0.6, 1.0
CONSTRAINT_MARGIN = 0.5  # deviations added to a constraint's mean
SLACK = 1e-9  # and a share of its variation, against round-off
FAILURE_DISTANCE = 1.5  # a step is this many times as far from a failed call as from an answer
SAME = 1e-10  # a step shorter than this is none
GLOBAL_EVERY, GLOBAL_FROM = 6, 5  # one step in so many is global, from so many calls a variable
CONVERGING = 0.005  # with d other designs this near to the best, every second step is global


def is_global_turn(history: History, centre: Array) -> bool:
    """Whether the next step is to be a global one instead."""
    turn = len(history) + len(history.pending)
    if is_converging(history, centre):
        return turn % 2 == 0
    return turn % GLOBAL_EVERY == 0 and turn >= GLOBAL_FROM * history.space.dimension


def is_converging(history: History, centre: Array) -> bool:
    near = np.abs(history.X - centre).max(axis=1) < CONVERGING
    return bool(near.sum() > history.space.dimension)


def local_step(
    history: History,
    centre: Array,
    rng: Generator,
    models: list[Any] | None = None,
    shapes: list[Model] | None = None,
) -> Array | None:
    """One point of the unit cube, or None if the region has nothing new to offer.

    By default the `models` are fitted to the history, and also give the region its shape.
    """
    space = history.space
    models = models or [fit_output(history, j, centre) for j in range(1 + history.G.shape[1])]
    if len(history.pending):
        models = [each.expecting(features(space, history.pending)) for each in models]
    region = trust_region(history, shapes or models, centre)
    return best_in_region(history, models, region, rng)


def best_in_region(
    history: History, models: list[Any], region: Region, rng: Generator
) -> Array | None:
    """By the `models` of the objective and then of each constraint; None if it is not new."""
    space = history.space
    X = _candidates(history, region, rng)
    scores = _scores(history, models, region, X)
    values = scores(X)
    best = X[_ranking(values)[0]]
    for free in stages(space):
        best = space.snap(region.polish(scores, best, free)[None])[0]
    X, values = np.vstack([best, X]), np.vstack([scores(best[None]), values])
    order = _ranking(values)
    if space.continuous.all():  # the second best is then only a worse copy of the best
        order = order[:1]
    if not history.noisy:
        order = order[is_apart(X[order], history.X, SAME)]
        order = order[is_apart(X[order], history.pending, PENDING_RADIUS)]
    return X[order[0]] if len(order) else None


def trust_region(history: History, models: list[Model], centre: Array) -> Region:
    """An ellipsoid in the models' mean metric, out to the d-th nearest design; farther with noise.

    Steps that fail gather round the centre, so it shrinks. Steps that succeed leave the others
    behind, so it grows. No radius has to be remembered.
    """
    dimension = history.space.dimension
    processes = [each for each in models if isinstance(each, LocalProcess)]
    if not processes:  # exact polynomials hold everywhere
        return Region(centre, np.eye(dimension) / dimension**0.5)
    inputs = features(history.space, np.vstack([centre, np.unique(history.X, axis=0)]))
    offsets = inputs[1:] - inputs[0]
    transform = make_metric(np.mean([p.fit.theta for p in processes], axis=0), offsets).transform
    distances = np.sort(np.linalg.norm(offsets @ transform, axis=1))
    radius = RADIUS * distances[: int(dimension * processes[0].widening) + 1][-1]
    return Region(centre, transform[:dimension] / max(radius, 1e-12))


def _candidates(history: History, region: Region, rng: Generator) -> Array:
    """Random points of the region, and the centre with one or two discrete variables changed."""
    space, ranges, parts = history.space, is_range(history.space), []
    if ranges.any():
        parts.append(region.sample(CANDIDATES // 4 if space.region else CANDIDATES, ranges, rng))
    if (discrete := ~space.continuous).any():
        shape = CANDIDATES, space.dimension
        steps = rng.choice([-1, 1], shape) * level_widths(space)
        moved = np.where(ranges, region.centre + steps, rng.random(shape))
        changed = discrete & (rng.random(shape) < 1.5 / discrete.sum())
        parts.append(np.where(changed, moved, region.centre))
    return space.snap(np.vstack(parts))


def _scores(history: History, models: list[Model], region: Region, sample: Array) -> Scores:
    """The objective's lower confidence bound, then margins to constraints, rules and failures.

    Each output is in units of how much it varies over the `sample`.
    """
    space, failed, weights = history.space, history.failed, _deviation_weights(history, models[0])

    def bounds(X: Array) -> Array:
        inputs, values = features(space, X), np.empty((len(X), len(models)))
        for j, model in enumerate(models):
            mean, std = model.warped(inputs)
            values[:, j] = mean + weights[j] * std
        return values

    typical = bounds(np.vstack([region.centre, sample[:20]]))
    unit = np.abs(typical - typical[0]).mean(axis=0) + 1e-14
    zero = np.r_[typical[0, 0], [each.warp(np.zeros(1))[0] for each in models[1:]]]
    zero[1:] -= SLACK * unit[1:]
    unit[1:] *= -1
    placed, any_failed = history.X @ region.transform, failed.any()

    def scores(X: Array) -> Array:
        columns = [(bounds(X) - zero) / unit]
        if space.region:
            columns.append(space.region.margins(X))
        if any_failed:
            apart = cdist(X @ region.transform, placed)
            margin = apart[:, failed].min(axis=1) - FAILURE_DISTANCE * apart[:, ~failed].min(axis=1)
            columns.append(margin[:, None])
        return np.concatenate(columns, axis=1)

    return scores


def _deviation_weights(history: History, objective: Model) -> Array:
    """How many deviations to add to the mean of the objective and of each constraint."""
    exploration = EXPLORATION
    if isinstance(objective, LocalProcess):
        exploration += NOISE_EXPLORATION * min(2 * objective.noise_share, 1)
    margins = np.full(history.G.shape[1], CONSTRAINT_MARGIN)
    margins[[j for band in history.bands for j in band]] = 0  # it may be narrower than a deviation
    return np.r_[-exploration, margins]


def _ranking(values: Array) -> Array:
    """Rows, best first: by how far the margins fall short, then by the value."""
    return np.lexsort((values[:, 0], np.maximum(-values[:, 1:] - 1e-6, 0).sum(axis=1)))

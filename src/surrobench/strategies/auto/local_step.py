"""For one objective: the most promising design in a trust region round the best so far."""

import numpy as np
from scipy.spatial.distance import cdist

from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.auto.kernel import make_metric
from surrobench.strategies.auto.outputs import Model, features, fit_output
from surrobench.strategies.auto.process import LocalProcess
from surrobench.strategies.auto.region import Region, Scores

MAX_NEIGHBOURS = 200
CANDIDATES = 100
OPTIMISM = 0.4  # deviations taken off the objective's mean
PENDING_OPTIMISM = 1.5
CAUTION = 0.5  # deviations added to a constraint's mean
SAME = 1e-9  # a step shorter than this is none
FAILURE_DISTANCE = 1.5  # a step is this many times as far from a failed call as from an answer
RADIUS = 1.0
KN = 1.0
NB = 1.0


def local_step(history: History, rng: Generator) -> Array | None:
    """One point of the unit cube, or None if the region has nothing new to offer."""
    space = history.space
    centre = history.X[best_row(history)]
    inputs = features(space, centre[None]).shape[1]
    # As many points as determine a quadratic, and a plane's worth more.
    count = min(int(NB * (inputs + 1) * (inputs + 2) / 2) + inputs, MAX_NEIGHBOURS)
    models = [fit_output(history, j, centre, count) for j in range(1 + history.G.shape[1])]
    if len(history.pending):
        models = [each.expecting(features(space, history.pending)) for each in models]
    region = trust_region(history, models, centre)
    X = _candidates(history, region, rng)
    scores = _scores(history, models, region, X)
    values = scores(X)
    best = X[_ranking(values)[0]]
    # Integers are first searched as reals. Then they are rounded, and the true reals adjust.
    ranges = np.array([not each.choices for each in space.variables])
    for free in [ranges, space.continuous] if (ranges != space.continuous).any() else [ranges]:
        if free.any():
            best = space.snap(region.polish(scores, best, free)[None])[0]
    X, values = np.vstack([best, X]), np.vstack([scores(best[None]), values])
    order = _ranking(values)
    if space.continuous.all():  # the second best is then only a worse copy of the best
        order = order[:1]
    if not history.noisy:
        order = order[is_apart(X[order], history.X, SAME)]
        order = order[is_apart(X[order], history.pending, PENDING_RADIUS)]
    return X[order[0]] if len(order) else None


def best_row(history: History) -> int:
    """The best feasible design, or else the least infeasible."""
    return int(np.lexsort((history.F[:, 0], history.violation))[0])


def trust_region(history: History, models: list[Model], centre: Array) -> Region:
    """An ellipsoid in the models' mean metric, out to the d-th nearest other design.

    Steps that fail gather round the centre, so it shrinks. Steps that succeed leave the others
    behind, so it grows. No radius has to be remembered.
    """
    dimension = history.space.dimension
    thetas = [each.theta for each in models if isinstance(each, LocalProcess)]
    if not thetas:  # exact polynomials hold everywhere
        return Region(centre, np.eye(dimension) / dimension**0.5)
    inputs = features(history.space, np.vstack([centre, history.X]))
    offsets = inputs[1:] - inputs[0]
    transform = make_metric(np.mean(thetas, axis=0), offsets).transform
    distances = np.sort(np.linalg.norm(offsets @ transform, axis=1))
    radius = RADIUS * distances[min(int(KN * dimension), len(distances) - 1)]
    return Region(centre, transform[:dimension] / max(radius, 1e-12))


def _candidates(history: History, region: Region, rng: Generator) -> Array:
    """Random points of the region, and the centre with about one discrete variable changed."""
    space, parts = history.space, []
    if (ranges := np.array([not each.choices for each in space.variables])).any():
        parts.append(region.sample(CANDIDATES, ranges, rng))
    if (discrete := ~space.continuous).any():
        shape = CANDIDATES, space.dimension
        steps = rng.choice([-1, 1], shape) / np.array([each.levels for each in space.variables])
        moved = np.where(ranges, region.centre + steps, rng.random(shape))
        changed = discrete & (rng.random(shape) < 1.5 / discrete.sum())
        parts.append(np.where(changed, moved, region.centre))
    return space.snap(np.vstack(parts))


def _scores(history: History, models: list[Model], region: Region, sample: Array) -> Scores:
    """The objective's lower confidence bound, and the margins of the constraints.

    Each is in units of how much it varies over the `sample`.
    """
    space, banded = history.space, {j for band in history.bands for j in band}
    # A band may be narrower than the deviation, so its two sides take the mean alone.
    weights = [-(PENDING_OPTIMISM if len(history.pending) else OPTIMISM)]
    weights += [0 if j in banded else CAUTION for j in range(len(models) - 1)]

    def bounds(X: Array) -> Array:
        inputs, values = features(space, X), np.empty((len(X), len(models)))
        for j, model in enumerate(models):
            mean, std = model.warped(inputs)
            values[:, j] = mean + weights[j] * std
        return values

    typical = bounds(np.vstack([region.centre, sample[:20]]))
    zero = np.r_[typical[0, 0], [each.warp(np.zeros(1))[0] for each in models[1:]]]
    unit = np.abs(typical - typical[0]).mean(axis=0) + 1e-14
    zero[1:] -= 10 * SLACK * unit[1:]
    unit[1:] *= -1
    failed = history.failed
    placed = history.X @ region.transform

    def scores(X: Array) -> Array:
        values = (bounds(X) - zero) / unit
        if not failed.any():
            return values
        distances = cdist(X @ region.transform, placed)
        margin = distances[:, failed].min(axis=1) - FAILURE_DISTANCE * distances[:, ~failed].min(
            axis=1
        )
        return np.column_stack([values, margin])

    return scores


SLACK = 1e-10


def _ranking(values: Array) -> Array:
    """Rows, best first: by how far the margins fall short, then by the value."""
    return np.lexsort((values[:, 0], np.maximum(-values[:, 1:] - 1e-6, 0).sum(axis=1)))


PENDING_RADIUS = 0.01


def is_apart(X: Array, others: Array, radius: float) -> Array:
    return np.asarray(cdist(X, others, "chebyshev").min(axis=1, initial=np.inf) > radius)

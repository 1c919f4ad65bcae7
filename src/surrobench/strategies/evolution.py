"""NSGA-II (Deb et al. 2002) on whole arrays, for searches on a surrogate.

There a generation of pymoo's costs more than the predictions do. With one objective this is an
elitist genetic algorithm.
"""

from collections.abc import Callable, Iterator

import moocore
import numpy as np

from surrobench.core.history import Outcome
from surrobench.core.space import Space
from surrobench.core.types import Array, Generator

CROSSOVER = 0.9  # probability that two parents are crossed
ETA = 20  # distribution index of crossover and of mutation


def evolve(
    score: Callable[[Array], Outcome], X: Array, size: int, space: Space, rng: Generator
) -> Iterator[Outcome]:
    """Each generation's `size` survivors, best first, without end. The first are from `X`."""
    pool = score(X)
    while True:
        population = best(distinct(pool), size)
        yield population
        pool = merge(population, score(offspring(population.X, size, space, rng)))


def take(points: Outcome, rows: Array) -> Outcome:
    return Outcome(points.X[rows], points.F[rows], points.G[rows])


def merge(*parts: Outcome) -> Outcome:
    return Outcome(*(np.vstack([getattr(part, name) for part in parts]) for name in "XFG"))


def distinct(points: Outcome) -> Outcome:
    """One row for each design."""
    return take(points, np.array(list({x.tobytes(): i for i, x in enumerate(points.X)}.values())))


def best(points: Outcome, count: int) -> Outcome:
    return take(points, ranking(points)[:count])


def front(points: Outcome) -> Outcome:
    """The feasible points that no other dominates, in their order."""
    feasible = take(points, points.feasible)
    return take(feasible, _layers(feasible.F) == 0)


def ideal_and_span(known: Outcome) -> tuple[Array, Array]:
    """Each objective's least value and range over the front, or failing that over all successes."""
    ideal, span = np.zeros(known.F.shape[1]), np.ones(known.F.shape[1])
    for points in (take(known, ~known.failed), front(known)):
        if len(points):
            ideal, ranges = points.F.min(axis=0), np.ptp(points.F, axis=0)
            span = np.where(ranges > 0, ranges, span)
    return ideal, span


def ranking(points: Outcome) -> Array:
    """Rows, best first: by violation (failures last), then Pareto layer, then crowding."""
    violation = points.violation
    feasible = violation == 0
    layer, distance = np.zeros(len(points)), np.zeros(len(points))
    layer[feasible] = _layers(points.F[feasible])
    if points.F.shape[1] > 1 and feasible.any():
        distance[feasible] = crowding(points.F[feasible], layer[feasible])
    return np.lexsort((-distance, layer, violation))


def _layers(F: Array) -> Array:
    if F.shape[1] == 1 or not len(F):
        return np.unique(F[:, 0], return_inverse=True)[1]
    return moocore.pareto_rank(F)


def crowding(F: Array, layer: Array) -> Array:
    """The gaps between a point's two neighbours in its layer, summed over the objectives.

    Each gap is a share of the layer's range. Infinite at the ends of a layer.
    """
    layers = np.sort(layer)
    first, last = np.searchsorted(layers, layers), np.searchsorted(layers, layers, "right") - 1
    distance = np.zeros(len(F))
    for values in F.T:
        order = np.lexsort((values, layer))
        f = values[order]
        gaps = np.zeros(len(F))
        gaps[1:-1] = f[2:] - f[:-2]
        gaps /= np.where(f[last] > f[first], f[last] - f[first], np.inf)
        gaps[first] = gaps[last] = np.inf
        distance[order] += gaps
    return distance


def offspring(X: Array, count: int, space: Space, rng: Generator) -> Array:
    """Children of `X`, which is sorted best first: binary tournaments, crossover, mutation."""
    winners = rng.integers(len(X), size=(2, 2, (count + 1) // 2)).min(axis=0)
    children = _mutate(_cross(X[winners[0]], X[winners[1]], rng)[:count], rng)
    return mutate_discrete(children, space, rng)


def _cross(A: Array, B: Array, rng: Generator) -> Array:
    """Simulated binary crossover, with the spread's distribution cut off at the bounds."""
    middle, half = (A + B) / 2, np.abs(A - B) / 2
    crossed = (rng.random((len(A), 1)) < CROSSOVER) & (rng.random(A.shape) < 0.5) & (half > 1e-14)
    side = np.where(rng.random(A.shape) < 0.5, 1.0, -1.0) * np.array([1, -1])[:, None, None]
    widest = np.maximum(np.where(side > 0, 1 - middle, middle) / np.maximum(half, 1e-14), 1)
    u = rng.random(A.shape) * (2 - widest ** -(ETA + 1))
    spread = np.where(u <= 1, u, 1 / (2 - u)) ** (1 / (ETA + 1))
    return (
        np.where(crossed, middle + side * spread * half, [A, B]).reshape(-1, A.shape[1]).clip(0, 1)
    )


def _mutate(X: Array, rng: Generator) -> Array:
    """Polynomial mutation within the bounds, of one coordinate in `dimension` on average."""
    u, down = rng.random(X.shape), rng.random(X.shape) < 0.5
    step = 1 - (u + (1 - u) * np.where(down, 1 - X, X) ** (ETA + 1)) ** (1 / (ETA + 1))
    mutated = rng.random(X.shape) < min(0.5, 1 / X.shape[1])
    return X + mutated * np.where(down, -step, step)


def mutate_discrete(X: Array, space: Space, rng: Generator) -> Array:
    """Legal designs near `X`, with one discrete coordinate in `dimension` moved by about a level.

    A polynomial mutation is too short to leave one of a few levels.
    """
    if not space.continuous.all():
        moves = rng.normal(0, level_widths(space), X.shape)
        X = X + (rng.random(X.shape) < 1 / space.dimension) * moves
    return space.snap(X)


def level_widths(space: Space) -> Array:
    """The step that reaches each discrete variable's next value; 0 for a real one."""
    return 1 / np.array([each.levels for each in space.variables])

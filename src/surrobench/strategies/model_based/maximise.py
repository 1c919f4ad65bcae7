"""Find the best point of an acquisition: score many candidates, then polish the best."""

import moocore
import numpy as np

from surrobench.core.history import History
from surrobench.core.space import Space
from surrobench.core.types import Array, Generator
from surrobench.strategies.evolution import level_widths
from surrobench.strategies.model_based.polish import Score, polish, polish_constrained, stages
from surrobench.strategies.model_based.spacing import is_unseen

UNIFORM, LOCAL = 150, 250  # candidates
BEYOND = 0.1  # uniform ones are drawn this far past the bounds, so that some land on them


def maximise(
    acquisition: Score,
    history: History,
    rng: Generator,
    low: Array | float = 0.0,
    high: Array | float = 1.0,
    constrained: Score | None = None,
) -> Array:
    """The best legal design between `low` and `high` that is not yet known, (1, dimension).

    The probability of feasibility drops too steeply at a well-known limit for a local search to
    follow it. `constrained` is then what to polish: a score, and columns that must not be negative.
    The space's rules are more such columns.
    """
    space = history.space
    low, high = np.full(space.dimension, low), np.full(space.dimension, high)
    uniform = low + (high - low) * rng.uniform(-BEYOND, 1 + BEYOND, (UNIFORM, space.dimension))
    if space.region:  # most of those land on the rules' edge
        uniform = np.vstack([uniform[: UNIFORM // 3], space.sample(UNIFORM, rng)])
    centres = _best_designs(history)
    if history.promising is not None:
        uniform, centres = (np.vstack([each, history.promising]) for each in (uniform, centres))
    X = space.snap(np.clip(np.vstack([uniform, _near(centres, rng)]), low, high))
    scores = np.nan_to_num(acquisition(X), nan=-np.inf)
    best = X[[scores.argmax()]]
    bounds = np.column_stack([low, high])
    for free in stages(space):
        if constrained or space.region:
            scores_of = _with_rules(constrained or acquisition, space)
            best = polish_constrained(scores_of, best, free, bounds)
            best += _perturb_integers(space, free, rng)
        else:
            best = polish(acquisition, best, free, bounds)
        best = space.snap(np.clip(best, low, high))
    ranked = np.vstack([X, best])[np.argsort(-np.append(scores, acquisition(best)))]
    for x in ranked[:, None]:
        if is_unseen(x, history)[0]:
            return x
    return ranked[:1]


def _with_rules(score: Score, space: Space) -> Score:
    if (region := space.region) is None:
        return score
    return lambda X: np.column_stack([score(X), region.margins(X)])


def _perturb_integers(space: Space, free: Array, rng: Generator) -> Array:
    """Up to a step in each free integer, as the nearest values are often past a limit.

    Of many integers only about one moves, or the rounding would nearly always be a poor one.
    """
    steps = free * level_widths(space)
    if (count := np.count_nonzero(steps)) > 2:
        steps *= rng.random(len(steps)) < 1 / count
    return steps * rng.uniform(-1, 1, len(steps))


def _best_designs(history: History) -> Array:
    """The feasible designs that no other dominates; without any, the least infeasible."""
    if not len(history):
        return np.full((1, history.space.dimension), 0.5)
    feasible = history.feasible
    if not feasible.any():
        return history.X[[history.violation.argmin()]]
    F = history.F[feasible]
    return history.X[feasible][moocore.is_nondominated(F) if F.shape[1] > 1 else [F.argmin()]]


def _near(centres: Array, rng: Generator) -> Array:
    """Steps of all sizes from the centres, each along a random subset of the coordinates."""
    shape = (LOCAL, centres.shape[1])
    size = 10 ** rng.uniform(-2.5, -0.2, (LOCAL, 1))
    draw = rng.random(shape)
    moved = draw <= np.maximum(rng.random((LOCAL, 1)), draw.min(axis=1, keepdims=True))
    return centres[rng.integers(len(centres), size=LOCAL)] + size * moved * rng.normal(size=shape)

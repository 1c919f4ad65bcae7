"""Two methods compared as if no other had run.

Scales and reference fronts that are pooled from all runs move when a third method joins, and can
reverse the order of two. The losses here depend on the pair alone. A difference is called
significant only in the direction that they show, so no third method can reverse it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from surrobench.core.types import Array
from surrobench.metrics.pareto import hypervolume, igd_plus
from surrobench.results.base import Contest, Results
from surrobench.results.optimisation.quality import normalised, objectives, pooled_scales
from surrobench.results.optimisation.results import OptimisationResults

PairLosses = Callable[[str, str], Array]  # of two methods: (2, seeds), NaN where one did not run


def pair_losses(results: Results, contest: Contest) -> PairLosses:
    """Gives the losses that would rank two methods, in the order of `contest.scores`' rows."""
    problem = contest.problem
    if not isinstance(results, OptimisationResults) or problem not in results.scales:
        losses = _by_method(contest.loss(contest.scores))
        return lambda a, b: np.array([losses[a], losses[b]])
    if results.scales[problem].pooled_front:
        return _on_their_own_scales(results, contest)
    runs = contest.among(results.runs).pivot(index="seed", columns="method", values="igd_plus")
    volume, distance = _by_method(contest.scores), _by_method(runs.loc[contest.scores.index])
    return lambda a, b: _losses(
        np.array([volume[a], volume[b]]), lambda: np.array([distance[a], distance[b]])
    )


def _by_method(scores: pd.DataFrame) -> dict[str, Array]:
    return dict(zip(scores.columns, scores.to_numpy(dtype=float).T, strict=True))


def _losses(volumes: Array, distances: Callable[[], Array]) -> Array:
    """Minus the hypervolume, or IGD+ if neither has a median hypervolume above 0."""
    if max(np.median(row[~np.isnan(row)]) for row in volumes) == 0:
        return np.where(np.isfinite(volumes), distances(), -volumes)
    return -volumes


def _on_their_own_scales(results: OptimisationResults, contest: Contest) -> PairLosses:
    problem = results.stored.manifest.problems[contest.problem].definition
    designs, scores = contest.among(results.fronts), _by_method(contest.scores)
    values = objectives(problem, designs)
    rows = designs.groupby(["method", "seed"]).indices
    fronts = {
        method: [values[rows.get((method, seed), [])] for seed in contest.scores.index]
        for method in scores
    }

    def losses(a: str, b: str) -> Array:
        scales = pooled_scales(problem, np.vstack([*fronts[a], *fronts[b]]) * problem.signs)
        unit = [[normalised(front, scales) for front in fronts[method]] for method in (a, b)]
        target, given = normalised(scales.front, scales), np.array([scores[a], scores[b]])
        volumes = [[hypervolume(front) for front in runs] for runs in unit]
        return _losses(
            np.where(np.isfinite(given), volumes, given),  # crashed and absent runs stay so
            lambda: np.array([[igd_plus(front, target) for front in runs] for runs in unit]),
        )

    return losses

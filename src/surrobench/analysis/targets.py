"""The share of targets reached against calls: COCO's empirical run-time distribution (ECDF)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrobench.analysis.standings import once
from surrobench.core.types import Array
from surrobench.metrics.pareto import hypervolume
from surrobench.problems.suites.groups import function_group
from surrobench.results.base import Contest
from surrobench.results.optimisation.quality import normalised
from surrobench.results.optimisation.results import OptimisationResults

COCO_TARGETS = np.logspace(2, -8, 51)  # regrets
GAPS = np.array([0.5, 0.25, 0.1, 0.05, 0.01])  # shares of the way still to go


@dataclass(frozen=True, eq=False)
class Reached:
    """One problem's share of (run, target) pairs reached: a row a call, a column a method."""

    shares: pd.DataFrame
    dimension: int
    group: str | None  # of functions, in one of COCO's suites


@once
def reached(results: OptimisationResults) -> list[Reached]:
    """For each problem that was run. A pair that is never reached stays in the denominator."""
    found = []
    for contest in (each for each in results.contests if not each.scores.empty):
        label = contest.problem
        recorded = results.stored.manifest.problems[label]
        problem = recorded.definition
        group = function_group(problem.name, recorded.options)
        if group and problem.optimum is not None:
            progress, goals = results.progress(label, "regret"), COCO_TARGETS
            losses = progress.to_numpy()
        else:
            losses = contest.loss((progress := results.progress(label)).to_numpy())
            goals = _targets(results, contest, losses)
        # With noise a run may let go of a good design, and then no longer has those targets.
        share = 1 - np.searchsorted(np.sort(goals), losses) / len(goals)
        by_method = pd.DataFrame(share, progress.index, progress.columns).groupby("method").mean()
        found.append(Reached(by_method.T, problem.space.dimension, group))
    return found


def mean_shares(
    problems: Sequence[Reached], methods: list[str], per_variable: bool
) -> pd.DataFrame:
    """Every problem weighs the same. The index is calls, or calls over the number of variables."""
    frames = [
        each.shares[methods].set_axis(each.shares.index / (each.dimension if per_variable else 1))
        for each in problems
    ]
    calls = np.unique(np.concatenate([each.index for each in frames]))
    return sum(each.reindex(calls).ffill().fillna(0) for each in frames) / len(frames)


def _targets(results: OptimisationResults, contest: Contest, losses: Array) -> Array:
    """Five losses, from easy to hard."""
    if contest.floor is not None:
        return contest.loss(contest.floor * 10.0 ** np.arange(6, 1, -1))
    if scales := results.scales.get(contest.problem):
        whole = hypervolume(normalised(scales.front, scales))
        return contest.loss((1 - GAPS) * (whole or math.inf))
    scored = losses[np.isfinite(losses).any(axis=1)]
    if not len(scored):
        return np.full(len(GAPS), -math.inf)
    start = np.median(scored[np.arange(len(scored)), np.isfinite(scored).argmax(axis=1)])
    return scored.min() + GAPS * (start - scored.min())

"""Methods compared over several problems: mean ranks, and the share of targets solved."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from surrobench.analysis.standings import once, summary
from surrobench.analysis.statistics import LEVEL, critical_difference
from surrobench.core.types import Array
from surrobench.metrics.effort import calls_to_target
from surrobench.metrics.pareto import hypervolume
from surrobench.results.base import Contest, Results
from surrobench.results.optimisation.quality import normalised
from surrobench.results.optimisation.results import OptimisationResults

GAPS = np.array([0.5, 0.25, 0.1, 0.05, 0.01])  # shares of the way still to go


@dataclass(frozen=True, eq=False)
class MeanRanks:
    ranks: pd.DataFrame  # a row a problem, a column a method, best first; ties share
    left_out: list[str]  # methods that did not run on every problem
    p: float  # Friedman's; NaN for two methods
    critical_difference: float

    def alike(self) -> list[list[str]]:
        """The longest runs of methods whose mean ranks cannot be told apart."""
        mean = self.ranks.mean()
        reach = math.inf if self.p >= LEVEL else self.critical_difference
        ends = np.searchsorted(mean, mean + reach)
        firsts = np.flatnonzero(np.diff(ends, prepend=0))
        return [list(mean.index[i : ends[i]]) for i in firsts]


@once
def mean_ranks(results: Results) -> MeanRanks | None:
    """Among methods that ran on every problem, if there are two of each.

    Contests on one problem (its outputs, its sample sizes) are not independent evidence, so
    their ranks are averaged and the problem counts once.
    """
    ranked = summary(results).dropna(subset="rank")
    rows = [(c, c.among(ranked).set_index("method")["rank"]) for c in results.contests]
    rows = [(contest, ranks) for contest, ranks in rows if len(ranks)]
    table = pd.DataFrame([r for _, r in rows], index=[c.labels["problem"] for c, _ in rows])
    ranks = table.astype(float).dropna(axis=1).rank(axis=1)
    ranks = ranks.groupby(level=0, sort=False).mean().rank(axis=1)
    problems, methods = ranks.shape
    if problems < 2 or methods < 2:
        return None
    ranks = ranks[ranks.mean().sort_values(kind="stable").index]
    p = math.nan
    if methods > 2:
        differ = np.ptp(ranks.to_numpy()) > 0
        p = float(stats.friedmanchisquare(*ranks.to_numpy().T).pvalue) if differ else 1.0
    left_out = [method for method in table.columns if method not in ranks.columns]
    return MeanRanks(ranks, left_out, p, critical_difference(methods, problems))


def solved(results: OptimisationResults, methods: list[str]) -> pd.DataFrame:
    """The run-time ECDF: the share of (run, target) pairs solved, a row a call, a column a method.

    Every problem weighs the same. A pair that is never solved stays in the denominator.
    """
    budget = max(facts.budget or 0 for facts in results.stored.manifest.problems.values())
    calls, shares = np.arange(1, budget + 1), []
    for contest in results.contests:
        if contest.scores.empty:
            continue
        progress = results.progress(contest.labels["problem"])
        losses = contest.loss(progress.to_numpy())
        goals = _targets(results, contest, losses)
        hits = np.column_stack([calls_to_target(losses, goal) for goal in goals])
        owner = progress.index.get_level_values("method")
        pairs = [np.sort(hits[owner == method], axis=None) for method in methods]
        shares.append([np.searchsorted(own, calls, "right") / len(own) for own in pairs])
    return pd.DataFrame(np.mean(shares, axis=0).T, index=calls, columns=methods)


def _targets(results: OptimisationResults, contest: Contest, losses: Array) -> Array:
    """Five losses, from easy to hard."""
    if contest.floor is not None:
        return contest.loss(contest.floor * 10.0 ** np.arange(6, 1, -1))
    if scales := results.scales.get(contest.labels["problem"]):
        whole = hypervolume(normalised(scales.front, scales))
        return contest.loss((1 - GAPS) * (whole or math.inf))
    scored = losses[np.isfinite(losses).any(axis=1)]
    if not len(scored):
        return np.full(len(GAPS), -math.inf)
    start = np.median(scored[np.arange(len(scored)), np.isfinite(scored).argmax(axis=1)])
    return scored.min() + GAPS * (start - scored.min())

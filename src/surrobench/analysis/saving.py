"""How many calls a method saves against a plain baseline.

The target is the quality that half of the baseline's runs end with or better, and a method's
cost is the call by which half of its runs have reached it. Both are order statistics, so runs
that never get there count in full, and need no invented number of calls.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrobench.analysis.standings import Standings
from surrobench.analysis.statistics import percentile_interval, resamples
from surrobench.core.types import Array
from surrobench.metrics.effort import calls_to_target
from surrobench.results.base import Contest
from surrobench.results.optimisation.results import OptimisationResults


@dataclass(frozen=True)
class Saving:
    """`share` is 1 − calls / baseline_calls; it is −∞ where the target is not reached."""

    target: float  # in the contest's measure
    baseline_calls: float
    calls: float
    reached: int  # runs
    runs: int
    share: float
    low: float  # of a 95 % bootstrap interval, which draws the target anew too
    high: float


def baseline_of(results: OptimisationResults, ranked: Standings) -> str | None:
    """nsga2, else random, else the best method that was given no surrogate."""
    runs = ranked.contest.among(results.runs)
    plain = set(runs.loc[runs["surrogate"] == "", "method"])
    choices = ("nsga2", "random", *ranked.medians)
    return next((m for m in choices if m in plain and m in ranked.medians), None)


def savings(results: OptimisationResults, ranked: Standings) -> dict[str, Saving]:
    """Of each method that ran; none without a baseline that gains something in half its runs.

    Nor are there any on an emulator, whose draws differ from seed to seed and so share no target.
    """
    baseline, contest = baseline_of(results, ranked), ranked.contest
    if baseline is None or contest.drawn:
        return {}
    best = contest.among(results.fronts[["problem", "method", "seed", "evaluation"]])
    gained = best.loc[(best["method"] == baseline) & (best["evaluation"] > 0), "seed"]
    if 2 * gained.nunique() < contest.scores[baseline].count():
        return {}  # there is no target, or past results met it before the first call
    progress = results.progress(contest.problem, contest.measure)
    found = {m: saving(contest, progress.loc[m], progress.loc[baseline]) for m in ranked.medians}
    return {method: each for method, each in found.items() if each}


def saving(contest: Contest, own: pd.DataFrame, baseline: pd.DataFrame) -> Saving | None:
    """From the measure's progress: a row a seed, a column a call."""
    own, baseline = own.sort_index(), baseline.sort_index()
    mine, theirs = contest.loss(own.to_numpy()), contest.loss(baseline.to_numpy())
    # Row 0 is the sample itself. Equal seeds are drawn together, which keeps their pairing.
    paired = own.index.equals(baseline.index)
    my_rows, their_rows = (
        np.vstack([np.arange(len(curves)), resamples(len(curves), stream)])
        for curves, stream in ((mine, 0), (theirs, int(not paired)))
    )
    targets, which = np.unique(_half(theirs[their_rows, -1]), return_inverse=True)
    score = baseline.iloc[:, -1].to_numpy()[np.argmax(theirs[:, -1] == targets[which[0]])]
    if not math.isfinite(score) or (contest.measure == "hypervolume" and score == 0):
        return None
    my_hits, their_hits = (
        np.array([calls_to_target(curves, target) for target in targets])[which[:, None], rows]
        for curves, rows in ((mine, my_rows), (theirs, their_rows))
    )
    calls, baseline_calls = _half(my_hits), _half(their_hits)
    share = 1 - calls / baseline_calls
    return Saving(
        float(max(score, contest.floor or -math.inf)),
        float(baseline_calls[0]),
        float(calls[0]),
        int(np.isfinite(my_hits[0]).sum()),
        len(mine),
        float(share[0]),
        *percentile_interval(share[1:]),
    )


def _half(values: Array) -> Array:
    """For each row, the least value that half of its entries are at or below."""
    return np.sort(values, axis=1)[:, (values.shape[1] - 1) // 2]

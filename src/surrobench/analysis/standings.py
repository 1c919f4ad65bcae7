"""Who leads a contest, and which rivals are truly behind.

The leader is picked from the same scores that then test it. So every pair of methods is tested
and Holm's correction runs over them all: whichever pairs are shown, the chance of any false
difference in a contest is at most 5 %. Where fronts are compared, a difference must also hold as
if only those two methods had run (see `pairs`).

A race has looked at its scores while it ran, so only its own test is used (see `race`).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import combinations
from typing import Literal, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from surrobench.analysis import statistics
from surrobench.analysis.pairs import PairLosses, pair_losses
from surrobench.analysis.race import Race, race_of
from surrobench.core.types import Array
from surrobench.metrics.median import median_interval
from surrobench.results.base import Contest, Results, contest_of

T = TypeVar("T")
R = TypeVar("R", bound=Results)
Test = Literal["paired", "unpaired", "folds", "race"]


@dataclass(frozen=True)
class Gap:
    """How far a method is behind the leader, in the contest's loss (log10 where ratios matter)."""

    size: float
    low: float
    high: float
    confidence: float  # of that interval, for this comparison alone
    p: float  # after Holm's correction; in a race, that of its own test
    shown: int  # +1 if it is significantly behind, −1 if significantly ahead, else 0
    a12: float  # the chance that a run of the leader beats a run of this method
    test: Test
    depends_on_rivals: bool = False  # significant among all methods, but not for the pair alone


@dataclass(frozen=True, eq=False)
class Standings:
    """The methods of one contest in order, and each one's gap to the first."""

    contest: Contest
    medians: dict[str, float]  # of every method that ran, best first
    gaps: dict[str, Gap]  # of all but the leader
    seeds_needed: int  # 0 unless there are too few for any test to reach significance
    race: Race = field(default_factory=dict)  # of every method that ran, if they were raced

    @property
    def leader(self) -> str | None:
        return next(iter(self.medians), None)

    @property
    def is_scored(self) -> bool:
        """Whether there is a leader, and most of its runs have a result."""
        return self.leader is not None and math.isfinite(self.medians[self.leader])

    @property
    def winner(self) -> str | None:
        """The leader, if it is significantly ahead of every rival."""
        ahead = self.gaps and all(gap.shown > 0 for gap in self.gaps.values())
        return self.leader if ahead and self.is_scored else None


def once(function: Callable[[R], T]) -> Callable[[R], T]:
    """Keep the answer for as long as the results live, since many sections ask for it."""
    answers: WeakKeyDictionary[R, T] = WeakKeyDictionary()

    @wraps(function)
    def kept(results: R) -> T:
        if results not in answers:
            answers[results] = function(results)
        return answers[results]

    return kept


summary = once(Results.summary)


@once
def standings(results: Results) -> list[Standings]:
    """Rank the methods of each contest, and test the leader against every rival.

    A contest is a problem or, in an accuracy study, one output, design and sample size of it.

    Parameters
    ----------
    results : What `run` or `load` returned.

    Returns
    -------
    A `Standings` for each contest, in the order of `Results.summary`, with these attributes.

    contest : Its `labels`, its `measure`, and `scores`, a row a seed and a column a method.
    medians : The median score of every method that ran, best first. A run that crashed or found
        no feasible design counts as infinitely bad. A race ranks first by how long a method
        lasted, and a study on an emulator by the mean rank within a seed.
    leader : The first of them, or None if nothing ran.
    winner : The leader if it is significantly ahead of every rival, else None.
    gaps : For each rival, how far it is behind (`size`, from `low` to `high`), `p` after Holm's
        correction, `a12`, and `shown`: +1 if it is significantly behind, −1 if ahead, else 0.
    seeds_needed : 0, or the seeds that are needed if there are too few for any significant result.
    race : In a race, each method's `seeds`, and whether it was `dropped`. `p` and `shown` then come
        from the race's own test, a gap is of the seeds that both ran, and it has no interval.
    """
    found = []
    for contest in results.contests:
        ranked = _by_measure(contest, contest.among(results.runs))
        if contest.raced:
            ranked = _raced(ranked, race_of(results, contest))
        elif contest.tie_break and any(gap.shown for gap in ranked.gaps.values()):
            ranked = _confirmed(ranked, pair_losses(results, contest))
        found.append(ranked)
    return found


def _raced(ranked: Standings, race: Race) -> Standings:
    """The methods that are left come first, and each gap is that of the race."""
    order = sorted(ranked.medians, key=lambda m: race[m].dropped)
    losses, gaps = ranked.contest.loss(ranked.contest.scores[order]), {}
    for method in order[1:]:
        own, rival = losses[[order[0], method]].dropna().to_numpy(dtype=float).T
        with np.errstate(invalid="ignore"):  # each may have crashed on half of the seeds
            size = float(np.median(statistics.differences(rival, own))) if len(own) else math.nan
        a12, record = statistics.a12(own, rival) if len(own) else math.nan, race[method]
        gaps[method] = Gap(
            size, math.nan, math.nan, math.nan, record.p, int(record.dropped), a12, "race"
        )
    return Standings(ranked.contest, {m: ranked.medians[m] for m in order}, gaps, 0, race)


def _confirmed(ranked: Standings, losses: PairLosses) -> Standings:
    """Withdraw each significant difference that the pair does not show on its own."""
    gaps = dict(ranked.gaps)
    for method, gap in ranked.gaps.items():
        if gap.shown:
            own, rival = losses(str(ranked.leader), method)
            p, sign = _Pair(own, rival, folds=0).outcome()
            if sign != gap.shown or p >= statistics.LEVEL:
                p = p if sign == gap.shown else 1.0
                gaps[method] = replace(gap, p=p, shown=0, depends_on_rivals=True)
    return replace(ranked, gaps=gaps)


def _by_measure(contest: Contest, runs: pd.DataFrame) -> Standings:
    if not contest.tie_break:
        return judge(contest)
    second = contest_of(runs, contest.labels, contest.tie_break)
    if max(_medians(contest).values(), default=None) == 0:  # the measure tells nothing
        return judge(
            replace(
                contest,
                measure=second.measure,
                scores=second.scores,
                higher_is_better=False,
                tie_break=None,
            )
        )
    ran = runs[runs["status"] != "skipped"]
    return judge(contest, ran.groupby("method")[contest.tie_break].median().to_dict())


def _medians(contest: Contest) -> dict[str, float]:
    return {str(k): float(np.median(v.dropna())) for k, v in contest.scores.items() if v.count()}


def judge(contest: Contest, tie_breaks: dict[str, float] | None = None) -> Standings:
    """Rank by median, equal medians by the lower of `tie_breaks`, and test the leader's lead."""
    medians = _medians(contest)
    order = sorted(
        medians,
        key=lambda m: (
            contest.precedence(m),
            contest.loss(medians[m]),
            (tie_breaks or {}).get(m, 0),
        ),
    )
    scores, folds = contest.scores, 0
    if contest.folds is not None:
        scores, folds = contest.folds, int(contest.folds.groupby(level=0).size().max())
    losses = contest.loss(scores[order].to_numpy(dtype=float)).T
    pairs = [_Pair(x, y, folds) for x, y in combinations(losses, 2)]  # the leader's come first
    tests = [pair.outcome() for pair in pairs]
    adjusted = statistics.holm([p for p, _ in tests])
    gaps = {
        method: Gap(
            *pair.gap(),
            p=float(p),
            shown=int(sign) if p < statistics.LEVEL else 0,
            a12=statistics.a12(*pair.samples),
            test=pair.test,
        )
        for method, pair, p, (_, sign) in zip(order[1:], pairs, adjusted, tests, strict=False)
    }
    too_few = pairs and min(pair.least_p for pair in pairs) * len(pairs) >= statistics.LEVEL
    needed = statistics.seeds_needed(len(pairs)) if too_few else 0
    return Standings(contest, {method: medians[method] for method in order}, gaps, needed)


class _Pair:
    """The losses of a method and of a rival, NaN where one did not run."""

    def __init__(self, own: Array, rival: Array, folds: int) -> None:
        both = ~np.isnan(own) & ~np.isnan(rival)
        self.samples = own[~np.isnan(own)], rival[~np.isnan(rival)]
        self.behind = statistics.differences(rival[both], own[both])
        shared, sizes = int(both.sum()), [len(each) for each in self.samples]
        # The test follows from which runs were made, never from their scores.
        self.test: Test = "paired" if 3 * shared >= 2 * max(sizes) else "unpaired"
        self.least_p = 2 / (2**shared if self.test == "paired" else math.comb(sum(sizes), sizes[0]))
        self.folds = folds
        if min(folds, shared) > 1:
            self.test, self.least_p = "folds", 0.0

    def outcome(self) -> tuple[float, float]:
        """(p, +1 if the rival is behind)."""
        if self.test == "paired":
            return statistics.signed_rank_test(self.behind)
        if self.test == "unpaired":
            return statistics.rank_sum_test(*reversed(self.samples))
        d = self.behind if np.isfinite(self.behind).all() else np.sign(self.behind)
        return statistics.corrected_t_test(d, self.folds)[0], float(np.sign(d.mean()))

    def gap(self) -> tuple[float, float, float, float]:
        """(size, low, high, confidence)."""
        if self.test == "folds" and np.isfinite(self.behind).all():
            mean, half = self.behind.mean(), statistics.corrected_t_test(self.behind, self.folds)[1]
            return mean, mean - half, mean + half, 1 - statistics.LEVEL
        if self.test != "unpaired":
            with np.errstate(invalid="ignore"):  # each may have crashed on half of the seeds
                return median_interval(self.behind)
        own, rival = (
            np.r_[np.median(x), np.median(x[statistics.resamples(len(x), i)], axis=1)]
            for i, x in enumerate(self.samples)
        )
        gaps = statistics.differences(rival, own)
        fewest = min(self.samples, key=len)  # a bootstrap cannot see past their range
        confidence = min(1 - statistics.LEVEL, median_interval(fewest)[3])
        return float(gaps[0]), *statistics.percentile_interval(gaps[1:]), confidence

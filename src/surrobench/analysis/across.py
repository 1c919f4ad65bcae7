"""Methods compared over several problems: mean ranks, and their tests.

Mean ranks order the methods, but depend on who else ran, so the tests are of one pair at a time.
An exact sign test counts the problems on which each of the two has the better median. All problems
use the same seeds, so a lucky seed can win many similar ones: the lead must therefore hold from
seed to seed as well. Holm's correction runs over all pairs.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from surrobench.analysis import statistics
from surrobench.analysis.pairs import pair_losses
from surrobench.analysis.standings import once, summary
from surrobench.core.types import Array
from surrobench.results.base import Contest, Results


@dataclass(frozen=True, eq=False)
class MeanRanks:
    ranks: pd.DataFrame  # a row a problem, a column a method, best first; ties share
    left_out: list[str]  # methods that did not run on every problem
    p: pd.DataFrame  # of each pair of methods, after Holm's correction
    beats: pd.DataFrame  # whether the row's method is significantly better than the column's
    seeds: int  # the fewest that two methods share
    needed: int  # the fewest problems, or seeds, with which a test can reach significance

    @property
    def winner(self) -> str | None:
        """The method that is significantly better than every other."""
        wins = self.beats.sum(axis=1)
        return str(wins.idxmax()) if wins.max() == len(wins) - 1 else None

    def alike(self) -> list[list[str]]:
        """The longest runs of methods, by mean rank, of which no two can be told apart."""
        differ = (self.beats | self.beats.T).to_numpy()
        ends = [
            max(j for j in range(i + 1, len(differ) + 1) if not differ[i:j, i:j].any())
            for i in range(len(differ))
        ]
        firsts = np.flatnonzero(np.diff(ends, prepend=0)).tolist()
        return [list(self.ranks.columns[i : ends[i]]) for i in firsts]


@once
def mean_ranks(results: Results) -> MeanRanks | None:
    """Among methods that ran on every problem, if there are two of each.

    Contests on one problem (its outputs, its sample sizes) are not independent evidence, so
    their ranks are averaged and the problem counts once.
    """
    ranked = summary(results).dropna(subset="rank")
    rows = [(c, c.among(ranked).set_index("method")["rank"]) for c in results.contests]
    rows = [(contest, ranks) for contest, ranks in rows if len(ranks)]
    table = pd.DataFrame([r for _, r in rows], index=[c.problem for c, _ in rows])
    ranks = table.astype(float).dropna(axis=1).rank(axis=1)
    ranks = ranks.groupby(level=0, sort=False).mean().rank(axis=1)
    problems, methods = ranks.shape
    if problems < 2 or methods < 2:
        return None
    ranks = ranks[ranks.mean().sort_values(kind="stable").index]
    left_out = [method for method in table.columns if method not in ranks.columns]
    names, pairs = list(ranks.columns), list(combinations(range(methods), 2))
    by_problem, by_seed = _leads(
        results, [c for c, _ in rows], [(names[i], names[j]) for i, j in pairs]
    )
    needed = statistics.seeds_needed(len(pairs))
    tests = [_test(a, b[~np.isnan(b)], needed) for a, b in zip(by_problem, by_seed, strict=True)]
    p, lead = np.ones((methods, methods)), np.zeros((methods, methods))
    upper = np.triu_indices(methods, 1)
    p[upper], lead[upper] = statistics.holm([each for each, _ in tests]), [s for _, s in tests]
    p = np.minimum(p, p.T)
    beats = (p < statistics.LEVEL) & (lead - lead.T > 0)
    seeds = int((~np.isnan(by_seed)).sum(axis=1).min())
    return MeanRanks(
        ranks,
        left_out,
        pd.DataFrame(p, names, names),
        pd.DataFrame(beats, names, names),
        seeds,
        needed,
    )


def _leads(
    results: Results, contests: list[Contest], pairs: list[tuple[str, str]]
) -> tuple[Array, Array]:
    """Wins less losses of each pair's first method: (pairs, problems) and (pairs, seeds)."""
    medians, runs = [], []
    for contest in contests:
        losses = pair_losses(results, contest)
        own, rival = np.stack([losses(*pair) for pair in pairs], axis=1)
        medians.append(np.sign(statistics.differences(_medians(rival), _medians(own))))
        runs.append(
            pd.DataFrame(np.sign(statistics.differences(rival, own)).T, contest.scores.index)
        )
    problems = [contest.problem for contest in contests]
    by_problem = pd.DataFrame(medians, problems).groupby(level=0).sum()
    by_run = pd.concat(runs, keys=problems).groupby(level=[0, 1]).mean()
    return by_problem.to_numpy().T, by_run.groupby(level=1).sum(min_count=1).to_numpy().T


def _medians(losses: Array) -> Array:
    return np.array([np.median(row[~np.isnan(row)]) for row in losses])


def _test(by_problem: Array, by_seed: Array, needed: int) -> tuple[float, float]:
    """(p, +1 if the first method leads). Seeds too few for a test of their own must all agree."""
    p, sign = statistics.sign_test(by_problem)
    if len(by_seed) < needed:
        return (p if (np.sign(by_seed) == sign).all() else 1.0), sign
    p_of_seeds, sign_of_seeds = statistics.signed_rank_test(by_seed)
    return (max(p, p_of_seeds) if sign_of_seeds == sign else 1.0), sign

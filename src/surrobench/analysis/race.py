"""A race: methods get one seed after another, until each but one is shown not to be the best.

On each seed a method meets its challenger, the rival with the best record on the seeds before.
With s = +1 if it loses, −1 if it wins and 0 for a tie, the evidence against it is

    E = ∫ 2λ Π (1 + λs) dλ,   over 0 < λ < 1.

If it wins against every rival at least as often as it loses, E is a non-negative supermartingale
that starts at 1: an e-process. By Ville's inequality it ever reaches 40 with a chance of at most
2.5 %, however often it is looked at. The method is then dropped. A false winner needs one of at
most two such errors (two, if methods tie for best), so its chance is at most 5 %.

That needs each s to stay as it was when its seed was run. So two fronts are compared on scales
that come from those two alone, and the race can be replayed from the stored runs at any time.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from surrobench.analysis.statistics import LEVEL, differences
from surrobench.core.types import Array
from surrobench.metrics.pareto import hypervolume, igd_plus
from surrobench.results.base import Contest, Results
from surrobench.results.optimisation.quality import normalised, objectives, pooled_scales
from surrobench.results.optimisation.results import OptimisationResults
from surrobench.results.read import read_results
from surrobench.storage.folder import Stored

ENOUGH_EVIDENCE = 2 / LEVEL
STAKES = (np.arange(20) + 0.5) / 20  # λ, for the midpoint rule
Duel = Callable[[int, int, int], float]  # of (a seed's row, two methods' columns): the first's s


@dataclass
class Record:
    """How a method has done against its challengers."""

    terms: Array = field(default_factory=lambda: STAKES / STAKES.sum())  # of E, one a stake
    evidence: float = 1.0  # the largest E so far
    seeds: int = 0
    won: int = 0
    lost_to: Counter[str] = field(default_factory=Counter)
    dropped: bool = False

    @property
    def p(self) -> float:
        """Valid under optional stopping, and below `LEVEL` once it is dropped."""
        return min(2 / self.evidence, 1.0)

    def add(self, outcome: float, challenger: str) -> None:
        self.terms = self.terms * (1 + STAKES * outcome)
        self.evidence = max(self.evidence, float(self.terms.sum()))
        self.won += outcome < 0
        self.lost_to.update([challenger] * (outcome > 0))

    def losses_to_drop(self) -> int:
        """The fewest further seeds after which it can be dropped."""
        terms, count = self.terms * (1 + STAKES), 1
        while terms.sum() <= ENOUGH_EVIDENCE:
            terms, count = terms * (1 + STAKES), count + 1
        return count


Race = dict[str, Record]  # by method


def race(contest: Contest, duel: Duel | None = None) -> Race:
    """Replay a contest's seeds in order. By default its scores decide who wins a seed."""
    methods, ran = list(contest.scores), contest.scores.notna().to_numpy()
    duel = duel or _by_score(contest)
    records = [Record() for _ in methods]
    net_losses = np.zeros((len(methods), len(methods)))  # of the row's method to the column's
    for row, present in enumerate(ran):
        left = [i for i, record in enumerate(records) if not record.dropped]
        if len(left) < 2 <= len(methods):
            break
        running = [i for i in left if present[i]]
        order = sorted(running, key=lambda i: (net_losses[i, running].sum(), methods[i]))
        outcomes = np.zeros_like(net_losses)
        for a, b in combinations(running, 2):
            outcomes[a, b] = duel(row, a, b)
        outcomes -= outcomes.T
        net_losses += outcomes
        for i in running:
            records[i].seeds += 1
            if len(order) > 1:
                challenger = order[i == order[0]]
                records[i].add(float(outcomes[i, challenger]), methods[challenger])
        beaten = [i for i in left if records[i].evidence > ENOUGH_EVIDENCE]
        for i in beaten if len(beaten) < len(left) else ():  # methods may beat each other in a ring
            records[i].dropped = True
    return dict(zip(methods, records, strict=True))


def race_of(results: Results, contest: Contest) -> Race:
    """The race on one problem of a study."""
    if isinstance(results, OptimisationResults) and contest.problem in results.scales:
        return race(contest, _by_front(results, contest))
    return race(contest)


def next_round(stored: Stored) -> dict[str, tuple[list[str], int]]:
    """By problem: the methods that go on, and for how many seeds before any can be dropped."""
    results, rounds = read_results(stored), {}
    for contest in results.contests:
        left = {m: each for m, each in race_of(results, contest).items() if not each.dropped}
        if left and (len(left) > 1 or len(contest.scores.columns) == 1):
            seeds = min(each.losses_to_drop() for each in left.values())
            rounds[contest.problem] = list(left), seeds
    return rounds


def _sign(losses: Sequence[float] | Array) -> float:
    first, second = np.array(losses, dtype=float)
    return float(np.sign(differences(first, second)))


def _by_score(contest: Contest) -> Duel:
    losses = contest.loss(contest.scores.to_numpy(dtype=float))
    signs = np.sign(differences(losses[:, :, None], losses[:, None, :]))
    return lambda row, a, b: float(signs[row, a, b])


def _by_front(results: OptimisationResults, contest: Contest) -> Duel:
    """By hypervolume, or by IGD+ where both have none."""
    label, scores = contest.problem, contest.scores
    problem, designs = results.stored.problem(label), contest.among(results.fronts)
    values = objectives(problem, designs)
    rows, volumes = designs.groupby(["method", "seed"]).indices, scores.to_numpy(dtype=float)

    def duel(row: int, a: int, b: int) -> float:
        given = volumes[row, [a, b]]
        if -math.inf in given or (given.any() and not results.scales[label].pooled_scales):
            return _sign(-given)
        fronts = [values[rows[scores.columns[i], scores.index[row]]] for i in (a, b)]
        scales = pooled_scales(problem, np.vstack(fronts) * problem.signs)
        unit = [normalised(front, scales) for front in fronts]
        if any(own := [-hypervolume(front) for front in unit]):
            return _sign(own)
        return _sign([igd_plus(front, normalised(scales.front, scales)) for front in unit])

    return duel

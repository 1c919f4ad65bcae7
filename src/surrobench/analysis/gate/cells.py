"""A cell: one method in one contest, before and after. And the calls that its runs need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from surrobench.core.types import Array
from surrobench.metrics.effort import calls_to_target
from surrobench.results.base import Contest

TARGETS_FROM = 0.4  # of the budget; earlier progress is mostly the initial design's luck
NEVER = 1.25  # budgets that a run is charged for a target that it never reaches


@dataclass(frozen=True, eq=False)
class Curves:
    """Losses after each of `calls`, a row a seed."""

    calls: Array
    old: Array
    new: Array
    nothing: float = math.inf  # the loss of a run that has no result yet
    allowance: float = 0.0  # a new run this near to a target has reached it

    def log_calls(self) -> tuple[Array, Array]:
        """For the old and the new runs, the mean log₁₀ of the calls that each target took.

        The targets are the median curve of old and new runs together, so neither is favoured.
        """
        late = self.calls >= TARGETS_FROM * self.calls[-1]
        targets = np.median(np.vstack([self.old, self.new])[:, late], axis=0)
        targets = targets[targets < self.nothing]
        if not len(targets):
            return np.zeros(len(self.old)), np.zeros(len(self.new))
        runs = np.vstack([self.old, self.new - self.allowance])
        steps = np.array([calls_to_target(runs, target) for target in targets])
        charged = np.log10(np.r_[self.calls, NEVER * self.calls[-1]])
        means = charged[np.minimum(steps, len(charged)).astype(int) - 1].mean(axis=0)
        return means[: len(self.old)], means[len(self.old) :]

    def slowed(self, factor: float) -> "Curves":
        """The old runs, against themselves if they needed `factor` times the calls."""
        done = np.abs(np.r_[0, self.calls] - (self.calls // factor)[:, None]).argmin(axis=1)
        return replace(self, new=np.c_[np.full(len(self.old), self.nothing), self.old][:, done])


@dataclass(frozen=True, eq=False)
class Cell:
    contest: Contest
    method: str
    seeds: Sequence[int]
    old: Array  # final scores, a seed each
    new: Array
    margin: float  # on the scale of `contest.loss`
    curves: Curves | None = None  # accuracy studies and baselines of format 1 have none

    @property
    def losses(self) -> tuple[Array, Array]:
        return self.contest.loss(self.old), self.contest.loss(self.new)

    def amount(self, loss: float) -> str:
        return f"{loss:.3g}" if self.contest.floor is None else f"a factor of {10**loss:.3g}"


def by_seed(cells: Sequence[Cell], values: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The mean over cells of their (old, new) values, for each seed.

    Cells with one seed share their random numbers, so the seed is the unit of evidence.
    """
    seed = np.unique(np.concatenate([cell.seeds for cell in cells]), return_inverse=True)[1]
    old, new = (np.bincount(seed, side) / np.bincount(seed) for side in np.hstack(values))
    return old, new

"""The results of a study with strategies."""

from dataclasses import dataclass

import pandas as pd

from surrobench.core.errors import unknown
from surrobench.core.types import Array
from surrobench.metrics.effort import calls_to_target
from surrobench.results.base import Results


@dataclass(frozen=True, eq=False)
class Scales:
    """What all fronts on a problem are scored against, in the user's units and signs."""

    ideal: Array
    nadir: Array
    reference_point: Array
    front: Array  # for IGD+
    pooled_scales: bool  # ideal and nadir come from the runs, so they depend on the rivals
    pooled_front: bool


@dataclass(frozen=True, eq=False, repr=False)
class OptimisationResults(Results):
    """`Results`, with what only strategies have.

    Attributes
    ----------
    curves : A row a call or audit, with the quality so far. With fidelity levels it is a row a
        whole unit of cost, which `evaluation` then counts; a problem's `effort` names that unit.
    fronts : A row for each design that a run recommends.
    scales : By problem with several objectives, what its fronts are scored against.
    """

    curves: pd.DataFrame
    fronts: pd.DataFrame
    scales: dict[str, Scales]

    def progress(self, problem: str, measure: str = "quality") -> pd.DataFrame:
        """A column of `curves` after each call.

        Parameters
        ----------
        problem : Its label.
        measure : The column; by default the measure that ranks the methods.

        Returns
        -------
        A frame with a row a (method, seed) and a column a call. With fidelity levels, a column is
        a unit of cost: one call of the dearest level.
        """
        if problem not in self.stored.manifest.problems:
            raise unknown("problem", problem, self.stored.manifest.problems)
        paid = self.curves[(self.curves["problem"] == problem) & ~self.curves["audit"]]
        budget = self.stored.manifest.problems[problem].budget or 0
        return pd.DataFrame(
            paid[measure].to_numpy().reshape(-1, budget),
            index=pd.MultiIndex.from_frame(paid[["method", "seed"]].iloc[::budget]),
            columns=pd.RangeIndex(1, budget + 1, name="evaluation"),
        )

    def calls_to_target(self, problem: str, target: float) -> pd.Series:
        """The calls, or cost, each run took to reach a value of the problem's measure.

        Parameters
        ----------
        problem : Its label.
        target : The value, such as a regret or a hypervolume.

        Returns
        -------
        A series by (method, seed); infinite for a run that never got there.
        """
        progress = self.progress(problem)
        contest = next(each for each in self.contests if each.problem == problem)
        sign = -1 if contest.higher_is_better else 1
        calls = calls_to_target(sign * progress.to_numpy(), sign * target)
        return pd.Series(calls, index=progress.index, name="calls")

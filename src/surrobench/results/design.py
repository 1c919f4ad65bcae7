"""The results of `optimise`: one run, and the design that it recommends."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from surrobench.core.archive import Archive
from surrobench.core.definition import Definition
from surrobench.core.history import History
from surrobench.results.optimisation import frames
from surrobench.results.optimisation.results import OptimisationResults
from surrobench.storage.folder import Stored, StoredRun
from surrobench.storage.journal import Record
from surrobench.strategies.model_based.recommend import Recommendation
from surrobench.study.design.best import pick, recommended
from surrobench.tabular.columns import beside


@dataclass(frozen=True, eq=False, repr=False)
class DesignResults(OptimisationResults):
    """`OptimisationResults` of one run. With noise, the objectives in `fronts` are estimates.

    Attributes
    ----------
    calls : `evaluations`, after any rows of the table that the run started from. With fidelity
        levels, only those of the dearest.
    history : Those rows as a strategy sees them.
    settled : Whether further calls are unlikely to gain much.
    design : The recommended row of `fronts`; None if no design is feasible.
    picked_by : How that was picked: "best", or from a front "knee", "middle" or "weights".
    """

    calls: pd.DataFrame
    history: History
    settled: bool

    @property
    def problem(self) -> Definition:
        (problem,) = self.problems.values()
        return problem

    @cached_property
    def _pick(self) -> tuple[int, str]:
        problem, weights = self.problem, self.stored.manifest.study["weights"]
        if len(problem.objectives) == 1 or self.fronts.empty:
            return 0, "best"
        F = self.fronts[[each.name for each in problem.objectives]].to_numpy(float) * problem.signs
        wanted = np.flatnonzero(~(problem.worst < F).any(axis=1))
        rows = wanted if len(wanted) else np.arange(len(F))
        row, how = pick(F[rows], weights and np.array(list(weights.values())))
        return int(rows[row]), how

    @property
    def design(self) -> "pd.Series | None":
        return None if self.fronts.empty else self.fronts.iloc[self._pick[0]]

    @property
    def picked_by(self) -> str:
        return self._pick[1]

    def recommendation(self) -> pd.DataFrame:
        """What `optimise` prints: variables, outputs and `evaluation`; a front's `recommended`."""
        problem = self.problem
        names = [each.name for each in problem.variables]
        names += [each.name for each in problem.outputs if not each.shape]
        frame = self.fronts[[*names, "evaluation"]]
        if len(problem.objectives) == 1:
            return frame
        return beside(frame, {"recommended": np.arange(len(frame)) == self._pick[0]})


def _calls(stored: Stored) -> tuple[StoredRun, pd.DataFrame, int]:
    """The run, all that it knows, and how many of those rows come from a table."""
    ((label, facts),) = stored.manifest.problems.items()
    (run,) = stored.runs(label)
    past = len(next(iter(facts.past.values()))) if facts.past else 0
    return run, frames.all_rows(facts.definition, run, facts.past), past


def evaluations(stored: Stored) -> pd.DataFrame:
    """The calls in the folder, with nothing scored. Those of other commands have the number 0."""
    _, calls, past = _calls(stored)
    return calls.iloc[past:].reset_index(drop=True)


def read(stored: Stored) -> DesignResults:
    run, calls, past = _calls(stored)
    problem = stored.problem(run.labels["problem"])
    made = calls.iloc[past:].reset_index(drop=True)
    calls, archive = calls[problem.at_dearest(calls)].reset_index(drop=True), Archive(problem, 1)
    if len(calls):
        archive.add({name: calls[name].to_numpy() for name in calls}, free=True)
    found = recommended(history := archive.history)
    fronts = calls.iloc[found.rows].reset_index(drop=True)
    records = run.records
    if history.noisy:
        records = [*records, _as_record(problem, found, calls)]
        estimates = found.estimates[found.rows] * problem.signs
        fronts[[each.name for each in problem.objectives]] = estimates
        fronts["feasible"] = True
    scored = frames.read(stored, [replace(run, status="done", records=records)])
    advice = [record["settled"] for record in run.records if record["type"] == "advice"]
    runs = scored.runs.assign(status="unfinished" if run.unfinished else "done")
    return DesignResults(
        stored, runs, scored.contests, made, scored.predictions,
        scored.curves, fronts, scored.scales, calls, history, bool(advice and advice[-1]),
        unfinished=int(run.unfinished),
    )  # fmt: skip


def _as_record(problem: Definition, found: Recommendation, calls: pd.DataFrame) -> Record:
    """So that the run is scored by its estimates, or by the truth where the noise was added."""
    names = [each.name for each in problem.objectives if problem.noise]
    return {
        "type": "recommendation",
        "estimates": found.estimates * problem.signs,
        "likely": found.likely,
        "rows": found.rows,
        "readings": {k: calls[f"{k}_noise_free"].to_numpy()[found.rows, None] for k in names},
    }

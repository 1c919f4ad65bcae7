"""A pilot: a few true calls, to which the emulators that a study rehearses on are fitted."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.columns import row_count, rows_of
from surrobench.core.errors import InputError, Interrupted, Unsuitable
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns, Design
from surrobench.designs.space_filling import sobol
from surrobench.processes.worker import DIED, NoAnswer
from surrobench.simulators.lookup import Lookup
from surrobench.storage.files import write_files
from surrobench.study.case import Case, Simulate
from surrobench.study.checked import checked
from surrobench.study.cluster import RESUME
from surrobench.study.design.slots import open_slots, pay
from surrobench.study.optimisation.pilot_record import pilot_file
from surrobench.study.optimisation.plan import past_results
from surrobench.study.runner import count_jobs
from surrobench.study.spec import Study
from surrobench.tabular.export import to_csv

STREAM = ("pilot",)  # whose readings these are, should the simulator be noisy
SPARE = 8  # times as many points as designs are drawn, since discrete designs repeat


@dataclass(frozen=True, eq=False)
class Pilot:
    """Of one problem: the past results that it takes, and the designs that make up the rest."""

    case: Case
    past: Columns
    designs: Columns

    @property
    def size(self) -> int:
        return row_count(self.designs)

    def unpaid(self) -> list[Design]:
        """Those of its designs that the folder does not hold yet."""
        if not (kept := self.case.kept):
            return rows_of(self.designs)
        lookup = Lookup(kept.preview(self.case.problem()), "", STREAM)
        return [each[0] for each in lookup.requests(self.designs) if not lookup.find(each)]

    def cost(self) -> str:
        new, given = len(self.unpaid()), row_count(self.past)
        sources = {"are kept": self.size - new, "come from start_from": given}
        free = ", ".join(f"{count:,} {what}" for what, count in sources.items() if count)
        checks = " Each new kind of failure is checked with 2 more." * bool(new and self.case.kept)
        free = f" ({free})" * bool(free)
        return f"{self.case.label}: the pilot makes {new:,} true calls{free}.{checks}"

    def pay_on_cluster(self, folder: Path, jobs: int | None, scheduler: str) -> None:
        """Make the calls that are lacking on a Dask cluster, so that `calls` finds them kept."""
        if not (self.case.kept and (designs := self.unpaid())):
            return
        with open_slots(self.case.problem(), folder, jobs, scheduler) as slots:
            in_flight: set[Future[Any]] = set()
            while designs or in_flight:
                while designs and len(in_flight) < slots.count():
                    in_flight.add(slots.submit(pay, self.case, designs.pop(0), STREAM))
                done, in_flight = wait(in_flight, return_when=FIRST_COMPLETED)
                try:
                    for each in done:
                        each.result()
                except NoAnswer:
                    raise Interrupted(f"a call of the pilot ended, as {DIED}. {RESUME}") from None

    def calls(self, jobs: int) -> pd.DataFrame:
        """Pay for what is lacking. A row a call: the variables, the outputs and `failure`."""
        problem, parts = self.case.problem(), []
        if self.past:
            failed = np.isnan(np.hstack(problem.minimised(self.past))).all(axis=1)
            parts.append(pd.DataFrame({**self.past, "failure": np.where(failed, "failed", "")}))
        if self.size:
            answers = self._simulator(problem, jobs)(self.designs)
            self.case.require_answer(answers.failure)
            parts.append(pd.DataFrame({**self.designs, **answers.columns()}))
        return pd.concat(parts, ignore_index=True)

    def _simulator(self, problem: Problem, jobs: int) -> Simulate:
        if not (kept := self.case.kept):
            return problem.simulate
        return replace(kept.lookup(problem, STREAM, jobs, jobs), repeats=False).simulate


def pilot_of(study: Study, case: Case) -> Pilot:
    """Nothing is simulated. A larger pilot begins with the designs of a smaller one."""
    problem = case.problem()
    if case.is_table:
        raise InputError(f"{case.label} is emulated from a table already, so it takes no pilot")
    if problem.fidelity:  # an emulator would answer cheap calls with the truth
        raise InputError(
            f"{case.label}: a pilot cannot emulate fidelity levels; fix "
            f"{problem.fidelity.name!r} at {problem.dearest!r}, or leave the pilot out"
        )
    if not (problem.objectives and (dimension := problem.space.dimension)):
        raise InputError(f"{case.label}: a pilot needs an objective, and a variable to choose")
    past = past_results(study, problem) or {}
    size = max(study.pilot_for(dimension) - row_count(past), 0)
    if size and problem.function is None:
        raise InputError(
            f"{case.label} has no simulator to make the {size:,} calls that start_from lacks"
        )
    space, count, rng = problem.space, max(SPARE * size, 1024), np.random.default_rng(0)
    X = space.snap(space.sample(count, rng) if space.region else sobol(count, dimension, rng))
    known = space.encode(past) if past else X[:0]
    return Pilot(case, past, problem.decode(_new_rows(X, known)[:size]))


def run_pilots(
    pilots: Sequence[Pilot], folder: Path, jobs: int | None, scheduler: str | None, quiet: bool
) -> list[Case]:
    """Make the pilots' calls and write them as tables. Returns the cases that emulate them."""
    cases, paying = [each.case for each in pilots], {p.case.label for p in pilots if p.unpaid()}
    with checked(cases, paying, folder, quiet):
        if scheduler:
            for each in pilots:
                each.pay_on_cluster(folder, jobs, scheduler)
        tables = {each.case.label: each.calls(count_jobs(jobs)) for each in pilots}
    write_files(folder, {pilot_file(k): _as_csv(k, calls) for k, calls in tables.items()})
    return [_emulated(case, tables[case.label]) for case in cases]


def _emulated(case: Case, calls: pd.DataFrame) -> Case:
    failed = (calls["failure"] != "").sum()
    made = case.emulated_from({str(k): v.to_numpy() for k, v in calls.items() if k != "failure"})
    try:
        made.problem()
    except Unsuitable as error:
        raise InputError(
            f"{case.label}: {error}; {failed:,} of the pilot's {len(calls):,} calls failed. Make "
            "the pilot larger, which pays only for the new calls"
        ) from None
    return made


def _as_csv(label: str, calls: pd.DataFrame) -> bytes:
    """Laid out like the evaluations of a study."""
    who = pd.DataFrame({"problem": label, "method": "pilot", "evaluation": calls.index + 1})
    return to_csv(who.join(calls)).encode()


def _new_rows(X: Array, known: Array) -> Array:
    """The distinct rows that are not known, in their order."""
    first = np.sort(np.unique(np.vstack([known, X]).round(9), axis=0, return_index=True)[1])
    return X[first[first >= len(known)] - len(known)]

"""A run's journal and manifest. Each command writes both anew, from the log of calls."""

import math
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.core.columns import columns_of
from surrobench.core.hashing import digest
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns
from surrobench.simulators.caller import Caller
from surrobench.simulators.solver import answer_of
from surrobench.storage.calls import Call, Draw, key_of
from surrobench.storage.files import RECORD, REPORT_FILES
from surrobench.storage.folder import MANIFEST, claim, journal_path, open_folder, write_manifest
from surrobench.storage.journal import Journal, open_journal, read_journal
from surrobench.storage.keys import versions
from surrobench.storage.manifest import Manifest, RecordedRun
from surrobench.storage.merge import copy_runs
from surrobench.study.design.known import Known
from surrobench.study.design.plan import Request, weights_of
from surrobench.study.optimisation.run import OptimisationRun

PREFIX = "design-"  # of a journal's name


@dataclass(frozen=True, eq=False)
class Recorder:
    """Writes calls to the journal, and returns them as the strategy is to see them."""

    journal: Journal
    caller: Caller
    start: float  # this thread's CPU time

    @property
    def method_seconds(self) -> float:
        return time.thread_time() - self.start

    def add(self, calls: Sequence[Call], **more: Any) -> dict[str, Array]:
        problem = self.caller.problem
        designs = columns_of(problem.variables, [call.design for call in calls])
        simulated = problem.read_answer(answer_of(calls, self.caller.outputs), len(calls))
        outputs = {name: each for name, each in simulated.outputs.items() if each.ndim == 1}
        observed = _with_noise(problem, calls, outputs)
        record = {"designs": designs, "outputs": outputs, "observed": observed}
        self.journal.write({
            "type": "evaluations",
            **{key: {k: v.tolist() for k, v in each.items()} for key, each in record.items()},
            "failure": simulated.failure, "call_seconds": simulated.seconds,
            "call_folder": simulated.folder, "draws": [call.draw for call in calls],
            "method_seconds": self.method_seconds, **more,
        })  # fmt: skip
        return designs | simulated.outputs | observed


def _with_noise(problem: Problem, calls: Sequence[Call], outputs: Columns) -> dict[str, Array]:
    """The objectives with the noise that the problem adds: the same whenever a call is read."""
    if not problem.noise:
        return {}
    seeds = [list(digest(key_of(call.design), call.draw).encode()) for call in calls]
    count = len(problem.objectives)
    noise = np.array([np.random.default_rng(s).normal(0, problem.noise, count) for s in seeds])
    return {o.name: outputs[o.name] + noise[:, j] for j, o in enumerate(problem.objectives)}


def last_run_calls(folder: Path) -> dict[Draw, str]:
    """Each call that the folder's last run was charged for, in its order, with any failure."""
    records = (r for path in folder.glob(f"runs/{PREFIX}*.jsonl") for r in read_journal(path))
    charged = [each for each in records if "draws" in each and not each.get("free")]
    return {tuple(each["draws"][0]): each["failure"][0] for each in charged}


@dataclass(frozen=True, eq=False)
class OpenRun:
    """A run whose known calls are in its journal. Each table has every variable and output."""

    recorder: Recorder
    past: Columns | None
    free: Sequence[Columns]
    charged: Sequence[Columns]


@contextmanager
def open_run(
    folder: Path, run: OptimisationRun, request: Request, caller: Caller, known: Known
) -> Iterator[OpenRun]:
    """The manifest names the new journal only once that holds every known call."""
    case, key = run.case, PREFIX + uuid.uuid4().hex
    past = run.past and {name: values.tolist() for name, values in run.past.items()}
    facts = case.recorded(budget=max(run.calls, math.ceil(known.spent)), past=past)
    study = {"name": case.label, "weights": weights_of(caller.problem, request.weights)}

    def write() -> None:
        checks = 0 if caller.problem.cheap else caller.log.refresh().checks
        problems = {case.label: replace(facts, checks=checks)}
        runs = [RecordedRun(key, run.recipe, run.labels, "")]
        write_manifest(
            folder, Manifest("design", study, request.command, versions(), problems, runs)
        )

    with open_journal(journal_path(folder, key), run.labels) as journal:
        recorder = Recorder(journal, caller, time.thread_time())
        free = [recorder.add(known.free, free=True)] if known.free else []
        charged = [recorder.add([call]) for call in known.charged]
        write()
        for path in set(folder.glob(f"runs/{PREFIX}*.jsonl")) - {journal.path}:
            path.unlink()
        try:
            yield OpenRun(recorder, run.past, free, charged)
        finally:
            write()


def set_aside(folder: Path, known: Known) -> Path | None:
    """Copy results that this run does not go on from to a results folder inside; returns that.

    A study's journals also stay where they are, so running it again makes no run.
    """
    if not (folder / MANIFEST).exists():
        return None
    is_run = (held := open_folder(folder)).manifest.kind == "design"
    if is_run and not known.dropped:
        return None
    aside = folder / f"{'run' if is_run else 'study'}-{held.fingerprint()[:6]}"
    with claim(aside):
        copy_runs([held], held.manifest, aside)
    for name in (RECORD, *REPORT_FILES, "tables", "figures"):
        if (folder / name).is_dir():
            shutil.copytree(folder / name, aside / name, dirs_exist_ok=True)
        elif (folder / name).exists():
            shutil.copyfile(folder / name, aside / name)
    return aside

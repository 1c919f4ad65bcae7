"""Bring a results folder up to a study: plan it, and make the runs that the folder lacks."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from surrobench.core.errors import InputError
from surrobench.core.hashing import file_digest
from surrobench.designs import DESIGNS
from surrobench.simulators.checks import Revised
from surrobench.storage.calls import open_log
from surrobench.storage.files import REPORT_FILES, require_free
from surrobench.storage.folder import (
    MANIFEST,
    claim,
    journal_path,
    open_folder,
    relative,
    withdraw_manifest,
    write_manifest,
)
from surrobench.storage.journal import peek
from surrobench.storage.keys import key, versions
from surrobench.storage.manifest import Manifest, RecordedRun, to_json
from surrobench.strategies import STRATEGIES
from surrobench.study.case import Case, cases_of
from surrobench.study.entry import parse_entries, parse_entry
from surrobench.study.forecast import forecast, tally
from surrobench.study.optimisation.method import own_surrogate
from surrobench.study.spec import Study
from surrobench.study.task import Plan, Task
from surrobench.surrogates import SURROGATES

MAX_JOBS = 1024


def plan_study(study: Study, cases: Sequence[Case]) -> Plan:
    """Check every entry and list the runs. Nothing is simulated or written."""
    kind = "optimisation" if study.strategies else "accuracy"
    with study.blamed():
        plan: Plan = import_module(f"surrobench.study.{kind}.plan").plan(study, cases)
    return plan


def study_key(study: Study, cases: Sequence[Case], folder: Path, command: str) -> str:
    """A hash of all that a plan and its manifest are made from. No built-in method is imported."""
    codes: list[Any] = [(c.label, c.fingerprint, c.scoring, c.revision) for c in cases]
    lists = (STRATEGIES, study.strategies), (SURROGATES, study.surrogates), (DESIGNS, study.designs)
    for registry, listed in lists:
        for entry in parse_entries(registry.kind, listed, study.base):
            with entry.blamed():
                codes.append((entry.label, entry.code(registry)))
                is_users = not (entry.is_named and entry.source in registry.built_in)
                if registry is STRATEGIES and is_users and (model := own_surrogate(entry)):
                    codes.append(parse_entry("surrogate", model, study.base).code(SURROGATES))
    past = study.start_from and study.base / study.start_from
    table = past and (
        past / "evaluations.csv" if past.is_dir() else Path(str(past).partition("#")[0])
    )
    codes.append(table and table.is_file() and file_digest(table))
    return key(to_json(_as_recorded(study, folder)), command, codes)


def _as_recorded(study: Study, folder: Path) -> dict[str, Any]:
    keys = {key: value for key, value in study if value not in (None, [])}
    return keys | {"base": relative(study.base, folder)}


def pending(plan: Plan, folder: Path) -> list[Task]:
    """The tasks still to run, a seed at a time, so that the first ones foretell the rest."""
    distinct = {task.key: task for task in plan.tasks if not task.skip}
    lacking = [task for key, task in distinct.items() if not peek(journal_path(folder, key))[1]]
    return sorted(lacking, key=lambda task: task.labels["seed"])


def count_jobs(jobs: int | None) -> int:
    if jobs is None:
        from joblib import cpu_count

        return int(cpu_count())
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs = {jobs}: give a number from 1 to {MAX_JOBS}")
    return jobs


def dry_run(study: Study, folder: Path, jobs: int | None) -> list[str]:
    """What `completed` would cost, in sentences. Nothing is simulated or written."""
    with study.blamed():
        cases = [case.kept_in(folder) for case in cases_of(study)]
    plan = plan_study(study, cases)
    return forecast(plan, pending(plan, folder), cases, count_jobs(jobs))


@contextmanager
def completed(
    study: Study,
    folder: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    command: str = "",
    quiet: bool = False,
) -> Iterator[list[Case]]:
    """Make what a folder lacks of a study, and hold the folder. Yields the study's problems."""
    if jobs is not None:
        count_jobs(jobs)
    require_free(folder, REPORT_FILES)
    with study.blamed():
        cases = cases_of(study)
    with ExitStack() as held:
        if claimed := (folder / "locks").is_dir():  # a new one is made only for a sound study
            held.enter_context(claim(folder))
        while True:
            cases = [case.kept_in(folder) for case in cases]
            with study.blamed():
                asked = study_key(study, cases, folder, command)
            manifest, tasks = _if_finished(folder, asked), list[Task]()
            if manifest:
                told = [tally(manifest.runs, [])]
            else:
                plan = plan_study(study, cases)
                tasks = pending(plan, folder)
                told = [] if quiet else forecast(plan, tasks, cases, count_jobs(jobs))
                runs = [RecordedRun(t.key, t.recipe, t.labels, t.skip) for t in plan.tasks]
                written = _as_recorded(study, folder)
                manifest = Manifest(
                    plan.kind, written, command, versions(), plan.problems, runs, asked
                )
            if not claimed:
                claimed = held.enter_context(claim(folder)) is None
            try:
                _make(manifest, tasks, cases, folder, jobs, scheduler, [] if quiet else told)
                break
            except Revised as found:
                if not quiet:
                    print(found.news, file=sys.stderr)
        yield cases


def _if_finished(folder: Path, asked: str) -> Manifest | None:
    if not (folder / MANIFEST).exists() or (manifest := open_folder(folder).manifest).key != asked:
        return None
    whole = all(run.skip or peek(journal_path(folder, run.key))[1] for run in manifest.runs)
    return manifest if whole else None


def _make(
    manifest: Manifest,
    tasks: Sequence[Task],
    cases: Sequence[Case],
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    told: Sequence[str],
) -> None:
    """Check the simulators, run the tasks, and check the simulators again."""
    kept = [(case, case.kept) for case in cases if case.kept]
    paying = {task.labels["problem"] for task in tasks}
    sys.stderr.writelines(f"{line}\n" for line in told)
    try:
        for case, calls in kept:
            calls.begin(case.problem(), case.label in paying, quiet=not told)
        if tasks:
            write_manifest(folder, manifest)
            _execute(tasks, folder.resolve(), jobs, scheduler, quiet=not told)
        for case, calls in kept:
            if case.label in paying:
                calls.end(case.problem())
    except BaseException:
        if any(open_log(folder, calls.identity).revision != calls.revision for _, calls in kept):
            withdraw_manifest(folder)  # its runs have answers that no longer count
        raise
    checks = {case.label: open_log(folder, calls.identity).checks for case, calls in kept}
    problems = {k: replace(v, checks=checks.get(k, 0)) for k, v in manifest.problems.items()}
    write_manifest(folder, replace(manifest, problems=problems))


def _execute(
    tasks: Sequence[Task], folder: Path, jobs: int | None, scheduler: str | None, quiet: bool
) -> None:
    from surrobench.study.cluster import run_on_cluster
    from surrobench.study.pool import run_locally
    from surrobench.study.progress import watching

    with nullcontext() if quiet else watching([journal_path(folder, t.key) for t in tasks]):
        if scheduler:
            run_on_cluster(tasks, folder, jobs, scheduler)
        else:
            run_locally(tasks, folder, count_jobs(jobs))

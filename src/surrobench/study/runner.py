"""Bring a results folder up to a study: plan it, and make the runs that the folder lacks."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
    write_manifest,
)
from surrobench.storage.journal import peek
from surrobench.storage.keys import key, versions
from surrobench.storage.manifest import Manifest, RecordedRun, to_json
from surrobench.strategies import STRATEGIES
from surrobench.study.case import Case, all_kept_in, cases_of
from surrobench.study.checked import checked
from surrobench.study.entry import parse_entries, parse_entry
from surrobench.study.forecast import forecast, rehearsal_forecast, tally
from surrobench.study.optimisation.method import own_surrogate
from surrobench.study.rounds import Judge, raced_runs
from surrobench.study.spec import Study
from surrobench.study.task import Plan, Task
from surrobench.surrogates import SURROGATES
from surrobench.tabular.location import locate_table

if TYPE_CHECKING:  # a finished study needs no pandas
    from surrobench.study.pilot import Pilot

MAX_JOBS = 1024


def plan_study(study: Study, cases: Sequence[Case]) -> Plan:
    """Check every entry and list the runs. Nothing is simulated or written."""
    kind = "optimisation" if study.strategies else "accuracy"
    with study.named_in_errors():
        if kind == "accuracy":
            study.refuse_keys("race", "pilot", because="without strategies")
        plan: Plan = import_module(f"surrobench.study.{kind}.plan").plan(study, cases)
    return plan


def study_key(study: Study, cases: Sequence[Case], folder: Path, command: str) -> str:
    """A hash of all that a plan and its manifest are made from. No built-in method is imported."""
    codes: list[Any] = [(c.label, c.fingerprint, c.scoring, c.revision) for c in cases]
    lists = (STRATEGIES, study.strategies), (SURROGATES, study.surrogates), (DESIGNS, study.designs)
    for registry, listed in lists:
        for entry in parse_entries(registry.kind, listed, study.base):
            with entry.named_in_errors():
                codes.append((entry.label, entry.code(registry)))
                is_users = not (entry.is_named and entry.source in registry.built_in)
                if registry is STRATEGIES and is_users and (model := own_surrogate(entry)):
                    codes.append(parse_entry("surrogate", model, study.base).code(SURROGATES))
    if study.start_from:
        table = locate_table(study.base / study.start_from).file
        codes.append(table.is_file() and file_digest(table))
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
    with study.named_in_errors():
        cases = all_kept_in(cases_of(study), folder)
    plan = plan_study(study, cases)
    if pilots := _pilots(study, cases):
        return rehearsal_forecast(plan, pilots)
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
    judge: Judge | None = None,
) -> Iterator[list[Case]]:
    """Make what a folder lacks of a study, and hold the folder. Yields the study's problems.

    A race needs a `judge`, which says after each round who goes on.
    """
    if study.race and study.strategies and not judge:
        raise InputError("this command cannot run a race; take out 'race'")
    if jobs is not None:
        count_jobs(jobs)
    require_free(folder, REPORT_FILES)
    with study.named_in_errors():
        cases = cases_of(study)
    execute = partial(
        _execute, folder=folder.resolve(), jobs=jobs, scheduler=scheduler, quiet=quiet
    )

    def tell(*lines: str) -> None:
        sys.stderr.writelines(f"{line}\n" for line in lines if not quiet)

    def finished(manifest: Manifest) -> Manifest:
        tell(tally(manifest.runs, []))
        with checked(cases, (), folder, quiet):
            return manifest

    def made(plan: Plan) -> Manifest:
        pilots, simulated = _pilots(study, cases), cases
        if not claimed:  # a new folder is made only for a sound study
            claimed.append(held.enter_context(claim(folder)))
        if pilots:
            from surrobench.study.pilot import run_pilots

            tell(*rehearsal_forecast(plan, pilots))
            simulated = run_pilots(pilots, folder, jobs, scheduler, quiet)
            plan = plan_study(study, simulated)
        tasks = pending(plan, folder)
        if not (quiet or pilots):
            tell(*forecast(plan, tasks, cases, count_jobs(jobs)))
        runs = [RecordedRun(t.key, t.recipe, t.labels, t.skip) for t in plan.tasks]
        written = _as_recorded(study, folder)
        manifest = Manifest(plan.kind, written, command, versions(), plan.problems, runs)
        with checked(simulated, {task.labels["problem"] for task in tasks}, folder, quiet):
            return _make(manifest, tasks, folder, execute, judge if study.race else None)

    with ExitStack() as held:
        is_ours = (folder / "locks").is_dir() or (folder / MANIFEST).exists()
        claimed = [held.enter_context(claim(folder))] if is_ours else []
        while True:
            cases = all_kept_in(cases, folder)
            with study.named_in_errors():
                asked = study_key(study, cases, folder, command)
            try:
                stored = _if_finished(folder, asked)
                manifest = finished(stored) if stored else made(plan_study(study, cases))
                break
            except Revised as found:
                tell(found.news)
        write_manifest(folder, replace(_with_checks(manifest, cases, folder), key=asked))
        yield cases


def _if_finished(folder: Path, asked: str) -> Manifest | None:
    if not (folder / MANIFEST).exists() or (manifest := open_folder(folder).manifest).key != asked:
        return None
    whole = all(run.skip or peek(journal_path(folder, run.key))[1] for run in manifest.runs)
    return manifest if whole else None


def _pilots(study: Study, cases: Sequence[Case]) -> list["Pilot"]:
    if not study.pilot:
        return []
    from surrobench.study.pilot import pilot_of

    with study.named_in_errors():
        return [pilot_of(study, case) for case in cases]


def _make(
    manifest: Manifest,
    tasks: Sequence[Task],
    folder: Path,
    execute: Callable[[Sequence[Task]], None],
    judge: Judge | None,
) -> Manifest:
    """Run the tasks, or those that a race needs. Returns the manifest of the runs that count."""
    waiting = {task.key: task for task in tasks}

    def make(runs: Sequence[RecordedRun]) -> None:
        keys = {run.key for run in runs}
        if due := [waiting.pop(key) for key in list(waiting) if key in keys]:
            write_manifest(folder, manifest)  # an interrupted study reads as unfinished
            execute(due)

    if judge:
        return replace(manifest, runs=raced_runs(manifest, folder, judge, make))
    make(manifest.runs)
    return manifest


def _with_checks(manifest: Manifest, cases: Sequence[Case], folder: Path) -> Manifest:
    checks = {case.label: open_log(folder, case.identity).checks for case in cases if case.kept}
    problems = {k: replace(v, checks=checks.get(k, 0)) for k, v in manifest.problems.items()}
    return replace(manifest, problems=problems)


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

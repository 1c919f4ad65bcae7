"""Plan a study, and run what its results folder still lacks."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

from surrobench.core.errors import InputError
from surrobench.core.problem import Solver
from surrobench.storage.folder import journal_path, write_manifest
from surrobench.storage.journal import peek
from surrobench.study.spec import Study
from surrobench.study.task import Plan, Task, manifest_of

MAX_JOBS = 1024


def plan_study(study: Study) -> Plan:
    """Check every entry and list the runs. Nothing is simulated or written."""
    kind = "optimisation" if study.strategies else "accuracy"
    plan: Plan = import_module(f"surrobench.study.{kind}.plan").plan(study)
    return plan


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


def tally(runs: int, skipped: int, tasks: Sequence[Task] = ()) -> str:
    stored, total = runs - skipped - len(tasks), sum(task.calls for task in tasks)
    cost = f": at most {total:,} simulator calls" if total else ", with no simulator call"
    return f"{len(tasks):,} runs to make ({stored:,} stored, {skipped:,} skipped){cost}."


def forecast(plan: Plan, tasks: Sequence[Task], folder: Path, jobs: int) -> list[str]:
    """What the tasks will cost, in sentences."""
    skipped = sum(bool(task.skip) for task in plan.tasks)
    lines = [tally(len(plan.tasks), skipped, tasks)]
    for case in plan.cases:
        calls = sum(task.calls for task in tasks if task.labels["problem"] == case.label)
        if not calls or not isinstance(solver := case.problem().function, Solver):
            continue
        # Looking for kept calls would make the folder, which a dry run must not.
        if folder.is_dir() and (seconds := solver.within(folder, jobs).typical_seconds()):
            at_once = min(jobs, solver.max_parallel or jobs)
            hours = calls * seconds / 3600
            lines.append(
                f"{case.label}: {calls:,} calls of about {seconds:.3g} s are {hours:.3g} hours "
                f"of solver time, or {hours / at_once:.3g} hours at {at_once} at a time. "
                "Calls that fail or hang have not been timed."
            )
        else:
            lines.append(f"{case.label}: {calls:,} calls; none has been timed yet.")
    return lines


def execute(
    plan: Plan,
    folder: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    command: str = "",
    quiet: bool = False,
) -> None:
    """Bring a claimed folder up to the plan."""
    from surrobench.study.cluster import run_on_cluster
    from surrobench.study.pool import run_locally
    from surrobench.study.progress import watching

    folder, workers = folder.resolve(), count_jobs(jobs)
    tasks = pending(plan, folder)
    if not quiet:
        print(*forecast(plan, tasks, folder, workers), sep="\n", file=sys.stderr)
    if tasks:
        with nullcontext() if quiet else watching([journal_path(folder, t.key) for t in tasks]):
            if scheduler:
                run_on_cluster(tasks, folder, jobs, scheduler)
            else:
                run_locally(tasks, folder, workers)
    # Last of all, so that the folder shows its former study until this one is whole.
    write_manifest(folder, manifest_of(plan, folder, command))

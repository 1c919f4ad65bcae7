"""Spread tasks over the processes of this machine."""

import os
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import cloudpickle

from surrobench.study.journal import open_journal
from surrobench.study.store import journal_path
from surrobench.study.task import Task
from surrobench.study.worker import die_with, perform, perform_pickled, record_crash


def run_locally(tasks: Sequence[Task], folder: Path, jobs: int) -> None:
    if jobs == 1 or len(tasks) == 1:
        for task in tasks:
            perform(task, folder, jobs)
        return
    waiting = deque(tasks)
    while waiting:
        # When a process dies, any task in flight may be to blame: try each of them alone.
        for suspect in _drain(waiting, folder, jobs, min(jobs, len(waiting))):
            if _drain(deque([suspect]), folder, jobs, 1):
                record_death(suspect, folder)


def record_death(task: Task, folder: Path) -> None:
    reason = "its process died: a segmentation fault, a forced exit or too little memory"
    with open_journal(journal_path(folder, task.key), task.labels) as journal:
        record_crash(journal, reason, reason)


def _drain(waiting: deque[Task], folder: Path, jobs: int, workers: int) -> list[Task]:
    """Run tasks until none is left or a worker dies; returns those that were then in flight."""
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    # Unlike joblib.Parallel, the executor leaves the environment alone, and solvers inherit it.
    executor = ProcessPoolExecutor(workers, initializer=die_with, initargs=(os.getpid(),))
    flying: dict[Future[str], Task] = {}
    try:
        while waiting or flying:
            while waiting and len(flying) < 2 * workers:
                try:
                    payload = cloudpickle.dumps(waiting[0])
                except Exception:  # it holds something that cannot leave this process
                    perform(waiting.popleft(), folder, jobs)
                    continue
                future = executor.submit(perform_pickled, payload, folder, jobs)
                flying[future] = waiting.popleft()
            for future in wait(flying, return_when=FIRST_COMPLETED).done:
                if future.result():  # its objects come from a module that only this process has
                    perform(flying[future], folder, jobs)
                del flying[future]
    except BrokenProcessPool:
        pass
    finally:
        executor.shutdown(kill_workers=bool(flying))
    return list(flying.values())

"""Spread tasks over the processes of this machine."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

from surrobench.processes.serve import NotPicklable
from surrobench.processes.waiting import STOP
from surrobench.processes.worker import NoAnswer, Worker
from surrobench.study.task import Task
from surrobench.study.worker import perform, perform_in_worker, record_death


def run_locally(tasks: Sequence[Task], folder: Path, jobs: int) -> None:
    if jobs == 1 or len(tasks) == 1:
        for task in tasks:
            perform(task, folder, jobs)
    else:
        run_with_retry(lambda some: _spread(some, folder, jobs), tasks, folder)


def run_with_retry(
    run: Callable[[Sequence[Task]], list[Task]], tasks: Sequence[Task], folder: Path
) -> None:
    """`run` returns the tasks whose process died. Each is tried again with no other running,
    since another may have been the cause, by using up the memory."""
    for task in run(tasks):
        if run([task]):
            record_death(task, folder)


def _spread(tasks: Sequence[Task], folder: Path, jobs: int) -> list[Task]:
    """Run the tasks, a thread feeding each worker; returns those whose worker died."""
    waiting, stop = deque(tasks), threading.Event()
    died: list[Task] = []
    unpicklable: list[Task] = []

    def feed() -> None:
        while waiting:
            with Worker(own_session=False) as worker:
                for task in _taken(waiting):
                    try:
                        worker.call(perform_in_worker, task, folder, jobs)
                    except NotPicklable:
                        unpicklable.append(task)
                    except NoAnswer:
                        died.append(task)
                        break

    with ThreadPoolExecutor(jobs, initializer=STOP.set, initargs=(stop,)) as threads:
        try:
            for feeder in as_completed([threads.submit(feed) for _ in tasks[:jobs]]):
                feeder.result()
        finally:
            waiting.clear()
            stop.set()
    for task in unpicklable:
        perform(task, folder, jobs)
    return died


def _taken(waiting: deque[Task]) -> Iterator[Task]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()

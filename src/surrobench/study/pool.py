"""Spread tasks over the processes of this machine."""

import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle

from surrobench.storage.folder import journal_path
from surrobench.storage.journal import open_journal
from surrobench.study.serve import READY, descendants, kill
from surrobench.study.task import Task
from surrobench.study.worker import perform, record_crash

_START = (
    "import pickle, sys; sys.path[:], sys.argv[:] = pickle.load(sys.stdin.buffer); "
    "from surrobench.study.serve import serve; serve()"
)


def run_locally(tasks: Sequence[Task], folder: Path, jobs: int) -> None:
    if jobs == 1 or len(tasks) == 1:
        for task in tasks:
            perform(task, folder, jobs)
        return
    # A process may have died of its neighbours' hunger for memory: try its task again, alone.
    for suspect in _spread(tasks, folder, jobs):
        if _spread([suspect], folder, jobs):
            record_death(suspect, folder)


def record_death(task: Task, folder: Path) -> None:
    reason = "its process died: a segmentation fault, a forced exit or too little memory"
    with open_journal(journal_path(folder, task.key), task.labels) as journal:
        record_crash(journal, reason, reason)


def _spread(tasks: Sequence[Task], folder: Path, jobs: int) -> list[Task]:
    """Run the tasks, a thread feeding each worker; returns those whose worker died."""
    waiting = deque(tasks)
    workers: list[_Worker] = []
    fatal: list[Task] = []
    homebound: list[Task] = []  # their objects cannot leave this process, or be loaded in another

    def feed() -> None:
        while waiting:
            workers.append(worker := _Worker())
            with worker:
                for task in _taken(waiting):
                    reply = worker.perform(task, folder, jobs)
                    if isinstance(reply, BaseException):
                        waiting.clear()
                        raise reply
                    if reply is None:
                        fatal.append(task)
                        break
                    if reply:
                        homebound.append(task)

    with ThreadPoolExecutor(jobs) as threads:
        try:
            for feeder in as_completed([threads.submit(feed) for _ in tasks[:jobs]]):
                feeder.result()
        finally:
            waiting.clear()
            for worker in workers:
                worker.kill()
    for task in homebound:
        perform(task, folder, jobs)
    return fatal


def _taken(waiting: deque[Task]) -> Iterator[Task]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


class _Worker(subprocess.Popen[bytes]):
    """A fresh Python that runs `serve`. It shares no open file or state with the user's script."""

    stdin: Any
    stdout: Any

    def __init__(self) -> None:
        words = [sys.executable, "-P", "-c", _START]
        super().__init__(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._send((sys.path, sys.argv))
        for line in self.stdout:
            if line.endswith(READY):
                break

    def perform(self, task: Task, folder: Path, jobs: int) -> str | BaseException | None:
        """Its answer, or None if it died."""
        try:
            payload = cloudpickle.dumps(task)
        except Exception as error:
            return repr(error)
        self._send((payload, folder, jobs))
        try:
            reply: str | BaseException = pickle.load(self.stdout)
        except (EOFError, pickle.UnpicklingError):
            return None
        return reply

    def kill(self) -> None:
        """Itself first, so that it cannot record the death of its solver as a failed design."""
        if self.poll() is None:
            started = descendants(self.pid)
            super().kill()
            kill(started)

    def __exit__(self, *error: object) -> None:
        self._send(None)
        with suppress(OSError):
            super().__exit__(None, None, None)

    def _send(self, message: object) -> None:
        with suppress(OSError):  # that it has died shows in its answer
            self.stdin.write(pickle.dumps(message))
            self.stdin.flush()

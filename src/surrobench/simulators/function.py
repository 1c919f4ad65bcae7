"""A Python function as a simulator, run in processes of its own.

There it can be timed out, may crash or print, has a working folder to itself and need not be
thread-safe. A process serves call after call, so the function is imported once.
"""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from surrobench.core.errors import SimulatorError
from surrobench.core.types import Design
from surrobench.processes.program import LOG, CallFailed, failure_of, pause_if_killed
from surrobench.processes.serve import NotPicklable
from surrobench.processes.worker import IdleWorkers, NoAnswer, Worker
from surrobench.simulators import function_call
from surrobench.simulators.answers import Timed
from surrobench.simulators.sources import Sources


class _FunctionWorker(Worker):
    """A worker that has loaded the function."""

    def __init__(self, load: Callable[[], Callable[..., Any]]) -> None:
        start = time.perf_counter()
        super().__init__(stderr=subprocess.DEVNULL)
        try:
            failure = self.call(function_call.load, load)
        except NotPicklable as error:
            failure = str(error)
        except NoAnswer as error:
            pause_if_killed(error.status)
            failure = f"exit status {error.status}"
        except BaseException:
            self.end()
            raise
        if failure:
            self.end()
            raise SimulatorError(f"the function cannot be loaded in a new process: {failure}")
        self.startup_seconds = time.perf_counter() - start
        self.members_at_start = self.tree.members()


class Isolated:
    """Calls `load()(**design)` in an idle process, or else in a new one."""

    def __init__(
        self, load: Callable[[], Callable[..., Any]], timeout: float | None, guarded: Sources
    ) -> None:
        self.load, self.timeout, self.guarded = load, timeout, guarded
        self._idle: IdleWorkers[_FunctionWorker] = IdleWorkers()

    def __reduce__(self) -> tuple[Any, ...]:
        return Isolated, (self.load, self.timeout, self.guarded)

    def __call__(self, design: Design, folder: Path) -> Timed:
        self.guarded.check()
        worker, reusable = self._idle.take() or _FunctionWorker(self.load), False
        try:
            answer, failure, seconds = worker.call(
                function_call.call, design, str(folder), LOG, timeout=self.timeout
            )
            too_quick_to_fork = seconds < 1e-4
            reusable = too_quick_to_fork or worker.tree.members() <= worker.members_at_start
        except NoAnswer as error:
            pause_if_killed(error.status)
            raise failure_of(error.status, self.timeout, folder) from None
        finally:
            if reusable:  # until a fresh start would add only a tenth to the time that it waited
                self._idle.keep(worker, max(10 * worker.startup_seconds, 1))
            else:
                worker.end()
        if failure:
            raise CallFailed(failure)
        return Timed(answer, seconds)

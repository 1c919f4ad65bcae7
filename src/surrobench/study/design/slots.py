"""Where a run's calls are made: in this process, in processes of their own or on a cluster."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from surrobench.core.columns import columns_of
from surrobench.core.problem import Problem
from surrobench.core.types import Design
from surrobench.processes.serve import NotPicklable
from surrobench.processes.waiting import STOP
from surrobench.processes.worker import Worker
from surrobench.simulators import checks
from surrobench.simulators.solver import CallSolver
from surrobench.storage.calls import Call, Draw
from surrobench.study.case import Case
from surrobench.study.cluster import UNCAPPED, connect


@dataclass(frozen=True)
class Slots:
    submit: Callable[..., Future[Any]]  # of a function and its arguments
    count: Callable[[], int]  # how many may be in flight now


def pay(case: Case, design: Design, stream: Draw) -> Call:
    """Make one call and keep it, in whichever process this is."""
    assert case.kept
    problem = case.problem()
    if problem.noise:  # each reading gets other noise, so each is kept
        problem = replace(problem, noisy=True)
    lookup = case.kept.lookup(problem, stream, UNCAPPED, 1)
    lookup = replace(lookup, repeats=False, keeps_all=True)
    ((_, call),) = lookup.as_finished(columns_of(problem.variables, [design]))
    return call


def look_for_noise(case: Case) -> None:
    """Repeat the first designs. It takes a slot of its own, so that the others need not wait."""
    assert case.kept
    checks.after_paying(case.kept.caller(case.problem()), case.revision)


def most_at_once(problem: Problem, jobs: int) -> int:
    solver = problem.function if isinstance(problem.function, CallSolver) else None
    return 1 if problem.cheap else min(jobs, (solver and solver.max_parallel) or jobs)


@contextmanager
def open_slots(
    problem: Problem, folder: Path, jobs: int | None, scheduler: str | None
) -> Iterator[Slots]:
    """Leaving the block ends the calls that are still in flight."""
    if scheduler:
        with connect(scheduler, folder.resolve()) as cluster:
            limit = most_at_once(problem, jobs or UNCAPPED)
            yield Slots(cluster.submit, lambda: min(sum(cluster.threads), limit))
        return
    # One unless asked, since a design that is chosen with others in flight knows less.
    if (count := most_at_once(problem, jobs or 1)) == 1:
        yield Slots(_at_once, lambda: 1)
        return
    stop = threading.Event()
    with (
        _Processes() as processes,
        ThreadPoolExecutor(count, initializer=STOP.set, initargs=(stop,)) as threads,
    ):
        # A solver's calls are made to run side by side. A function of a batch may not be.
        via = () if isinstance(problem.function, CallSolver) else (processes.call,)
        try:
            yield Slots(lambda *work: threads.submit(*via, *work), lambda: count)
        finally:
            stop.set()


def _at_once(function: Callable[..., Any], *args: Any) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_result(function(*args))
    return future


class _Processes(ExitStack):
    """A worker for each thread that calls at once. Work that cannot leave is done here, in turn."""

    def __init__(self) -> None:
        super().__init__()
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._one_at_a_time = threading.Lock()

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            worker = self._idle.get_nowait()
        except Empty:
            worker = self.enter_context(Worker(own_session=False))
        try:
            with suppress(NotPicklable):
                return worker.call(_single_threaded, function, *args)
        finally:
            if worker.tree.process.poll() is None:
                self._idle.put(worker)
        with self._one_at_a_time:
            return function(*args)


def _single_threaded(function: Callable[..., Any], *args: Any) -> Any:
    with threadpool_limits(1):
        return function(*args)

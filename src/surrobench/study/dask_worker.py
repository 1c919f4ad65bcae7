"""What a thread of a Dask worker does: hand the work to a `Worker` of ours, and wait.

Dask's own process will not do. It is daemonic, so it may not use `multiprocessing`; its nanny has
changed its environment; and if it crashes, Dask blames all the work that is queued on it.
"""

import multiprocessing
import os
import threading
from collections.abc import Mapping
from functools import lru_cache

import psutil

from surrobench.processes.program import pause_if_killed
from surrobench.processes.waiting import STOP, Abandoned
from surrobench.processes.worker import IdleWorkers, NoAnswer, Worker

IDLE_SECONDS = 10
# What `distributed.Nanny` sets where the user has not: in its worker, and in its own process too.
NANNY_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TRIM_THRESHOLD_": "65536",
    "PYTHONHASHSEED": "6640",
}


def own_settings(nanny_pid: int) -> dict[str, str]:
    """Those of the nanny's variables that the user has set for this process.

    A value like the nanny's is the user's only if the nanny's process was started with it.
    """
    at_start = psutil.Process(nanny_pid).environ()
    return {
        name: os.environ[name]
        for name, default in NANNY_SETTINGS.items()
        if name in os.environ and (os.environ[name] != default or at_start.get(name) == default)
    }


def answer(request: bytes, connection: str, client_settings: Mapping[str, str]) -> bytes:
    """The reply to a `Worker`'s request. A process serves one `connection`, so no code is stale."""
    idle = _idle_workers(connection)
    worker = idle.take() or Worker(environment=_environment(client_settings), own_session=False)
    previous = STOP.set(_Cancelled())
    try:
        reply = worker.exchange(request)
    except BaseException as error:
        worker.end()
        if isinstance(error, NoAnswer):
            pause_if_killed(error.status)
        if isinstance(error, Abandoned):
            return b""  # nobody waits for it
        raise
    finally:
        STOP.reset(previous)
    idle.keep(worker, IDLE_SECONDS)
    return reply


@lru_cache
def _idle_workers(connection: str) -> IdleWorkers[Worker]:
    return IdleWorkers()


def _environment(client_settings: Mapping[str, str]) -> dict[str, str | None]:
    nanny = multiprocessing.parent_process()
    settings = {**client_settings, **own_settings((nanny and nanny.pid) or os.getpid())}
    return {name: settings.get(name) for name in NANNY_SETTINGS}


class _Cancelled(threading.Event):
    """Set once this thread's Dask task is no longer wanted, as when its client has gone."""

    def __init__(self) -> None:
        from distributed import get_worker

        super().__init__()
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]

    def is_set(self) -> bool:
        return bool(self._task.state == "cancelled")

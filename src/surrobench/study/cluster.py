"""Run work on a Dask cluster whose workers share the results folder."""

import os
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from surrobench.core.errors import InputError, Interrupted
from surrobench.processes.serve import NotPicklable, pack, unpack
from surrobench.processes.worker import NoAnswer
from surrobench.storage.keys import key
from surrobench.study.dask_worker import own_settings
from surrobench.study.pool import run_with_retry
from surrobench.study.task import Task
from surrobench.study.worker import perform_in_worker

T = TypeVar("T")
UNCAPPED = 1024  # calls in flight when --jobs is not given
GRACE_SECONDS = 20  # with no worker, which is time for one to be restarted
RESUME = "Finished calls are kept, and the same command goes on."


def run_on_cluster(tasks: Sequence[Task], folder: Path, jobs: int | None, address: str) -> None:
    def spread(some: Sequence[Task]) -> list[Task]:
        # One call a worker thread, even if all the runs come to the smallest worker.
        threads = max(min(cluster.threads) // len(some), 1)
        cap = jobs or UNCAPPED
        futures = {cluster.submit(perform_in_worker, t, folder, cap, threads): t for t in some}
        died = []
        for future in as_completed(futures):
            try:
                future.result()
            except NoAnswer:
                died.append(futures[future])
        return died

    with connect(address, folder) as cluster:
        run_with_retry(spread, tasks, folder)


@contextmanager
def connect(address: str, folder: Path) -> Iterator["Cluster"]:
    """The cluster, once it has a worker and all have passed the checks.

    `folder` is the results folder's absolute path. Leaving the block ends unfinished work.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the extra 'cluster': pip install \".[cluster]\""
        ) from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    token, version = folder / "locks" / uuid.uuid4().hex, key()
    settings, closed = own_settings(os.getpid()), threading.Event()

    # Nested functions are pickled whole, so they run even where surrobench is missing or older.
    def fault() -> str:
        if not token.exists():
            return f"does not see the results folder {folder}"
        try:
            from surrobench.storage import keys
        except ImportError:
            return "cannot import this version of surrobench"
        return "" if keys.key() == version else "has another version of surrobench or a library"

    def checked(request: bytes) -> bytes | str:
        if found := fault():  # it may have joined late
            return found
        from surrobench.study.dask_worker import answer

        return answer(request, token.name, settings)

    try:
        token.parent.mkdir(parents=True, exist_ok=True)
        token.touch()
        if not client.nthreads():
            print("Waiting for a worker to join.", file=sys.stderr)
        while not (threads := list(client.nthreads().values())):
            time.sleep(0.5)
        for worker, found in client.run(fault).items():
            if found:
                raise InputError(f"the worker at {worker} {found}")
        cluster = Cluster(client, checked, threads)
        threading.Thread(target=cluster._watch, args=(closed,), daemon=True).start()
        yield cluster
    finally:
        closed.set()
        client.close()
        token.unlink(missing_ok=True)


class Cluster:
    """What `connect` gives. `threads` holds each worker's number of threads, as last seen."""

    def __init__(
        self, client: Any, checked: Callable[[bytes], bytes | str], threads: list[int]
    ) -> None:
        self._client, self._checked, self.threads = client, checked, threads
        self._pending: dict[Future[Any], Any] = {}  # each with its Dask future

    def submit(self, function: Callable[..., T], /, *args: Any) -> Future[T]:
        """Call `function(*args)` on one worker thread, in a process with the user's environment.

        The future cannot be cancelled. Besides the function's own errors, it raises `NoAnswer` if
        the process died, `InputError` if a worker is unfit, and `Interrupted` if none is left.
        """
        try:
            request = pack(function, *args)
        except NotPicklable as error:
            raise InputError(f"work for a cluster must be picklable: {error}") from None
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        if self._client.status != "running":
            raise Interrupted(f"the Dask scheduler has gone. {RESUME}")
        self._pending[future] = remote = self._client.submit(self._checked, request, pure=False)
        # In a thread of its own: fetching a result blocks if its worker has just died.
        settle = threading.Thread(target=self._settle, args=(future, remote), daemon=True)
        remote.add_done_callback(lambda _: settle.start())
        return future

    def _settle(self, future: Future[Any], remote: Any) -> None:
        with suppress(InvalidStateError):  # it was given up for lack of workers
            try:
                future.set_result(_result(remote))
            except BaseException as error:
                future.set_exception(error)
        self._pending.pop(future, None)

    def _watch(self, closed: threading.Event) -> None:
        """Fail the pending work once the cluster has had no worker for `GRACE_SECONDS`."""
        last_seen, warned = time.monotonic(), False
        while not closed.wait(0.5):
            threads = []
            with suppress(Exception):  # the scheduler may have gone too
                threads = list(self._client.nthreads().values())
            if threads:
                self.threads, last_seen, warned = threads, time.monotonic(), False
            elif time.monotonic() - last_seen > GRACE_SECONDS:
                for future in list(self._pending):
                    with suppress(InvalidStateError):
                        future.set_exception(Interrupted(f"every Dask worker has gone. {RESUME}"))
            elif not warned and not closed.is_set():
                print(f"No worker is left; waiting {GRACE_SECONDS} s for one.", file=sys.stderr)
                warned = True


def _result(remote: Any) -> Any:
    from distributed import KilledWorker

    try:
        reply = remote.result()
    except KilledWorker:
        raise NoAnswer from None
    except (CancelledError, OSError) as error:
        raise Interrupted(f"the Dask cluster has dropped the work: {error}. {RESUME}") from None
    if isinstance(reply, str):
        raise InputError(f"a worker {reply}")
    try:
        return unpack(reply)
    except NotPicklable as error:
        raise InputError(f"a worker cannot load the study's objects: {error}") from None

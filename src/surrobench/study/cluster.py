"""Spread tasks over a Dask cluster whose workers share the results folder."""

import sys
import uuid
from collections.abc import Sequence
from pathlib import Path

import cloudpickle

from surrobench.core.errors import InputError
from surrobench.core.hashing import package_digest
from surrobench.study.task import Task
from surrobench.study.worker import perform, record_death

UNCAPPED = 1024  # calls in flight when --jobs is not given


def run_on_cluster(tasks: Sequence[Task], folder: Path, jobs: int | None, address: str) -> None:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError(
            "--scheduler needs the extra 'cluster': pip install \".[cluster]\""
        ) from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    token, version = folder / "locks" / uuid.uuid4().hex, package_digest()

    # Nested functions are pickled whole, so they run even where surrobench is missing or older.
    def complaint() -> str:
        if not token.exists():
            return f"does not see the results folder {folder}"
        try:
            from surrobench.core import hashing
        except ImportError:
            return "cannot import surrobench"
        return "" if hashing.package_digest() == version else "has another version of surrobench"

    def checked(payload: bytes, cap: int) -> str:
        if fault := complaint():  # it may have joined late
            return fault
        try:
            task = cloudpickle.loads(payload)
        except Exception as error:
            return f"cannot load the study's objects: {error!r}"
        perform(task, folder, cap)
        return ""

    try:
        token.touch()
        if not client.nthreads():
            print("Waiting for a worker to join.", file=sys.stderr)
            client.wait_for_workers(1)
        for worker, fault in client.run(complaint).items():
            if fault:
                raise InputError(f"the worker at {worker} {fault}")
        cap = jobs or UNCAPPED
        futures = {client.submit(checked, cloudpickle.dumps(t), cap, pure=False): t for t in tasks}
        for future in as_completed(futures, loop=client.loop):
            try:
                if fault := future.result():
                    raise InputError(f"a worker {fault}")
            except KilledWorker:
                record_death(futures[future], folder)
            future.release()
    finally:
        client.close()
        token.unlink(missing_ok=True)

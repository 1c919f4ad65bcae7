"""Carry out one task, in whichever process it has come to."""

import errno
import faulthandler
import random
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from threadpoolctl import ThreadpoolController

from surrobench.core.errors import SimulatorError, Unsuitable
from surrobench.processes.worker import DIED
from surrobench.storage.folder import journal_path
from surrobench.storage.journal import Journal, open_journal, peek
from surrobench.study.task import Task

# CPU time, thread limits and the global random state belong to a whole process.
_ONE_AT_A_TIME = threading.RLock()


def perform(task: Task, folder: Path, jobs: int, threads: int | None = None) -> None:
    """Run a task to the end of its journal. A crash is recorded there, not raised."""
    path = journal_path(folder, task.key)
    with _ONE_AT_A_TIME, FileLock(folder / "locks" / task.key), redirect_stdout(sys.stderr):
        if peek(path)[1]:  # a worker left over from an earlier command has just finished it
            return
        work = task.prepare(jobs, threads)
        with (
            open_journal(path, task.labels) as journal,
            single_threaded_and_seeded(task.labels["seed"]),
        ):
            try:
                journal.end("done", **work(journal))
            except Unsuitable as error:
                record_crash(journal, str(error), traceback.format_exc(), "skipped")
            except (Exception, SystemExit) as error:
                if isinstance(error, SimulatorError) or _is_storage_error(error, folder):
                    raise
                record_crash(journal, f"{type(error).__name__}: {error}", traceback.format_exc())


def perform_in_worker(task: Task, folder: Path, jobs: int, threads: int | None = None) -> None:
    faulthandler.enable()  # so that a segmentation fault shows where it happened
    perform(task, folder, jobs, threads)


def _is_storage_error(error: BaseException, folder: Path) -> bool:
    """Whether the error is one of the results folder, such as a full disk, and not a method's."""
    if not isinstance(error, OSError):
        return False
    if error.filename:
        return str(folder) in str(error.filename)
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)


def record_crash(journal: Journal, reason: str, details: str, status: str = "crashed") -> None:
    log = journal.path.with_suffix(".log")
    log.write_text(details, encoding="utf-8")
    journal.end(status, reason=reason, log=f"{log.parent.name}/{log.name}")


def record_death(task: Task, folder: Path) -> None:
    with open_journal(journal_path(folder, task.key), task.labels) as journal:
        record_crash(journal, DIED, DIED)


@contextmanager
def single_threaded_and_seeded(seed: int) -> Iterator[None]:
    """One BLAS thread, and global random streams that no other run has touched."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, so look again only after an import."""
    return ThreadpoolController()

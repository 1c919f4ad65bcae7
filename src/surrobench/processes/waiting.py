"""Waits that an interrupted batch gives up, and file locks that die with their process."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from io import FileIO

from filelock import lock_descriptor

# Ctrl-C reaches the main thread only, which passes it on to the calls of its batch through this.
STOP: ContextVar[threading.Event] = ContextVar("stop", default=threading.Event())  # noqa: B039


class Abandoned(BaseException):
    """The batch was interrupted. Not an `Exception`, so that it never counts as a failed design."""


def wait_until(
    ready: Callable[[], object],
    timeout: float | None = None,
    pause: Callable[[float], object] = time.sleep,
) -> bool:
    """Poll `ready`, ever less often, so as to add about 2 % to the wait. False on a timeout."""
    start, stop = time.monotonic(), STOP.get()
    while not stop.is_set():
        if ready():
            return True
        waited = time.monotonic() - start
        if timeout is not None and waited >= timeout:
            return False
        pause(min(0.001 + waited / 25, 0.1))
    raise Abandoned


def _open(path: str) -> FileIO:
    return FileIO(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+")


@contextmanager
def locked(path: str) -> Iterator[FileIO]:
    """The file at `path`, made if need be, once no other thread or process holds it."""
    with _open(path) as file:
        wait_until(lambda: lock_descriptor(file.fileno(), blocking=False))
        yield file


@lru_cache
def _queue(stem: str) -> threading.Lock:
    """One thread of a process polls for a slot, and the others queue behind it."""
    return threading.Lock()


@contextmanager
def slot(stem: str, count: int) -> Iterator[int]:
    """Hold one of the `count` lock files `stem-0`, `stem-1`, ...; yields its number."""
    taken: list[int] = []

    def take() -> bool:
        for i in range(count):
            file = _open(f"{stem}-{i}")
            if lock_descriptor(file.fileno(), blocking=False):
                held.enter_context(file)
                taken.append(i)
                return True
            file.close()
        return False

    with ExitStack() as held:
        with _queue(stem):
            wait_until(take)
        yield taken[0]


def drain(stem: str, count: int, enough: Callable[[], bool]) -> None:
    """Wait until each slot has been free once, or until `enough`."""
    for i in range(count):
        with _open(f"{stem}-{i}") as file:
            wait_until(lambda: enough() or lock_descriptor(file.fileno(), blocking=False))

"""A fresh Python process that is sent pickled work and answers.

A study's runs and a user's `function` are both carried out in these.
"""

import pickle
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from subprocess import PIPE
from typing import IO, Any, Generic, Self, TypeVar

from surrobench.processes.program import Tree
from surrobench.processes.serve import READY, pack, unpack
from surrobench.processes.waiting import wait_until

DIED = "its process died: a segmentation fault, a forced exit or too little memory"
_START = (
    "import os, pickle, sys; requests = open(os.dup(0), 'rb'); "
    "sys.path[:], sys.argv[:] = pickle.load(requests); "
    "from surrobench.processes.serve import serve; serve(requests)"
)


class NoAnswer(Exception):
    """The worker died with this exit `status`. It is None if time ran out, or if it is unknown."""

    def __init__(self, status: int | None = None) -> None:
        super().__init__(status)
        self.status = status


class Worker:
    """It shares no open file or state with this process. `options` are those of `Tree`."""

    def __init__(self, **options: Any) -> None:
        argv = [sys.executable, "-P", "-u", "-c", _START]
        self.tree = Tree(argv, stdin=PIPE, stdout=PIPE, **options)
        self.end = weakref.finalize(self, self.tree.end)
        self._requests: Any = self.tree.process.stdin
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        pipe = self.tree.process.stdout
        threading.Thread(target=_read, args=(pipe, self._replies), daemon=True).start()
        self._send(([str(Path(each).absolute()) for each in sys.path], sys.argv))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        try:
            if error is None:  # a normal exit, in which the user's open files are flushed
                with suppress(OSError):
                    self._requests.close()
                self.tree.wait(10)
        finally:
            self.end()

    def call(self, function: Callable[..., Any], *args: Any, timeout: float | None = None) -> Any:
        """`function(*args)`, called there. Raises what it raised, `NotPicklable` or `NoAnswer`."""
        return unpack(self.exchange(pack(function, *args), timeout))

    def exchange(self, request: bytes, timeout: float | None = None) -> bytes:
        """The reply to a request. After `NoAnswer` the worker is of no use, and must be ended."""
        replies: list[bytes] = []

        def receive(seconds: float) -> None:
            with suppress(Empty):
                replies.append(self._replies.get(timeout=seconds if timeout else 0.05))

        self._send(request)
        wait_until(lambda: replies or self.tree.process.poll() is not None, timeout, receive)
        if not replies:
            raise NoAnswer(self.tree.process.returncode)
        return replies[0]

    def _send(self, message: object) -> None:
        with suppress(OSError):  # it has died, which the wait for its reply finds
            self._requests.write(pickle.dumps(message))
            self._requests.flush()


def _read(pipe: IO[bytes], replies: SimpleQueue[bytes]) -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        any(line.endswith(READY) for line in pipe)
        while True:
            replies.put(pickle.load(pipe))


W = TypeVar("W", bound=Worker)


class IdleWorkers(Generic[W]):
    """Workers that wait for more work. They hold memory, so each waits for a limited time."""

    def __init__(self) -> None:
        self._deadlines: dict[W, float] = {}
        self._lock, self._expiring = threading.Lock(), False

    def take(self) -> W | None:
        with self._lock:
            while self._deadlines:
                worker, _ = self._deadlines.popitem()
                if worker.tree.process.poll() is None:
                    return worker
                worker.end()
        return None

    def keep(self, worker: W, seconds: float) -> None:
        with self._lock:
            self._deadlines[worker] = time.monotonic() + seconds
            if not self._expiring:
                self._expiring = True
                threading.Thread(target=self._expire, daemon=True).start()

    def _expire(self) -> None:
        while True:
            time.sleep(0.25)
            with self._lock:
                for worker in [w for w, end in self._deadlines.items() if end < time.monotonic()]:
                    del self._deadlines[worker]
                    worker.end()
                if not self._deadlines:
                    self._expiring = False
                    return

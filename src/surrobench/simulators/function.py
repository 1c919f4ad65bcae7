"""A Python function as a simulator, run in processes of its own.

There it can be timed out, may crash or print, has a working folder to itself and need not be
thread-safe. A process serves call after call, so the function is imported once.
"""

import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import cloudpickle

from surrobench.core.errors import SimulatorError
from surrobench.core.types import Design
from surrobench.processes.program import LOG, CallFailed, Tree, failure_of, outlive
from surrobench.processes.waiting import wait_until
from surrobench.simulators.answers import Timed
from surrobench.simulators.sources import Sources


class Server:
    """One process that has loaded the function."""

    def __init__(self, load: Callable[[], Callable[..., Any]]) -> None:
        start = time.perf_counter()
        self._connection, theirs = Pipe()
        with theirs:
            script = Path(__file__).with_name("serve.py")
            self.tree = Tree(
                [sys.executable, "-P", "-u", str(script), str(theirs.fileno())],
                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )  # fmt: skip
        self.end = weakref.finalize(self, self.tree.end)
        try:
            paths = [str(Path(each).absolute()) for each in sys.path]
            reply = self.ask((paths, cloudpickle.dumps(load)), None)
            if reply is None or reply[1]:
                outlive(self.tree.process.returncode)
                why = reply[1] if reply else f"exit status {self.tree.process.returncode}"
                raise SimulatorError(f"the function cannot be loaded in a new process: {why}")
        except BaseException:
            self.end()
            raise
        self.startup_seconds = time.perf_counter() - start
        self._own = self.tree.members()

    def ask(self, message: object, timeout: float | None) -> tuple[Any, ...] | None:
        """The reply; None if time ran out or the process has ended."""
        connection, process = self._connection, self.tree.process
        try:
            connection.send(message)
            if not connection.poll(min(timeout or 0.01, 0.01)):  # a quick call needs no more
                wait_until(
                    lambda: connection.poll() or process.poll() is not None,
                    timeout,
                    connection.poll,
                )
            return connection.recv() if connection.poll() else None
        except (EOFError, ConnectionError):
            self.tree.wait(5)
            return None

    def left_children(self) -> bool:
        return bool(self.tree.members() - self._own)


class Isolated:
    """Calls `load()(**design)` in an idle process, or else in a new one."""

    def __init__(
        self, load: Callable[[], Callable[..., Any]], timeout: float | None, guarded: Sources
    ) -> None:
        self.load, self.timeout, self.guarded = load, timeout, guarded
        self._idle: dict[Server, float] = {}  # each with the time at which it is to end
        self._lock, self._reaping = threading.Lock(), False

    def __reduce__(self) -> tuple[Any, ...]:
        return Isolated, (self.load, self.timeout, self.guarded)

    def __call__(self, design: Design, folder: Path) -> Timed:
        self.guarded.check()
        server, reusable = self._take(), False
        try:
            reply = server.ask((design, str(folder), LOG), self.timeout)
            if reply is None:
                outlive(status := server.tree.process.poll())
                raise failure_of(status, self.timeout, folder)
            answer, failure, seconds = reply
            too_quick_to_fork = seconds < 1e-4
            reusable = too_quick_to_fork or not server.left_children()
        finally:
            if reusable:
                self._give_back(server)
            else:
                server.end()
        if failure:
            raise CallFailed(failure)
        return Timed(answer, seconds)

    def _take(self) -> Server:
        with self._lock:
            while self._idle:
                server, _ = self._idle.popitem()
                if server.tree.process.poll() is None:
                    return server
                server.end()
        return Server(self.load)

    def _give_back(self, server: Server) -> None:
        """An idle process holds memory. It waits only until a fresh start costs little beside."""
        with self._lock:
            self._idle[server] = time.monotonic() + max(10 * server.startup_seconds, 1)
            if not self._reaping:
                self._reaping = True
                threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self) -> None:
        while True:
            time.sleep(0.25)
            with self._lock:
                for server in [each for each, end in self._idle.items() if end < time.monotonic()]:
                    del self._idle[server]
                    server.end()
                if not self._idle:
                    self._reaping = False
                    return

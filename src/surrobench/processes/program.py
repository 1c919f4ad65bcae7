"""Run a program so that nothing it starts outlives it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from surrobench.core.errors import SimulatorError
from surrobench.core.text import one_line
from surrobench.processes import watchdog
from surrobench.processes.waiting import wait_until

LOG = "log.txt"  # in a call's folder: all that the solver printed

_watchdog_lock = threading.Lock()


class CallFailed(Exception):
    """A call gave no answer. The message is a short kind to count by, then `: ` and details."""


def _unmarked_environment() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if not name.startswith(watchdog.MARK)}


@cache
def _watchdog_of(pid: int) -> int:
    """The pipe to the watchdog of this process. A forked process starts its own."""
    read, write = os.pipe()
    subprocess.run(
        [sys.executable, "-P", watchdog.__file__], env=_unmarked_environment(),
        stdin=read, stdout=subprocess.DEVNULL, start_new_session=True, check=True,
    )  # fmt: skip
    os.close(read)
    return write


def _tell(kind: str, name: str, begins: bool, leader: int | None = None) -> None:
    if os.name == "posix":
        line = json.dumps([kind, name, begins, leader]) + "\n"
        with _watchdog_lock, suppress(BrokenPipeError):
            os.write(_watchdog_of(os.getpid()), line.encode())


@contextmanager
def scratch(folder: Path, mode: int = 0o777) -> Iterator[Path]:
    """A new folder, which is removed afterwards however this process ends, unless it was moved."""
    _tell("folder", str(folder), True)
    try:
        folder.mkdir(mode)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _tell("folder", str(folder), False)


class Tree:
    """A running program with every process that it starts. Use it in a `with`, or `end` it.

    `environment` adds to this process's; None removes a variable. Without `own_session`, the
    terminal's Ctrl-C and Ctrl-Z reach the program.
    """

    def __init__(
        self,
        argv: Sequence[str],
        environment: Mapping[str, str | None] | None = None,
        own_session: bool = True,
        **popen: Any,
    ) -> None:
        if own_session and os.name != "posix":
            raise SimulatorError("external solvers need Linux or macOS; on Windows, use WSL")
        self._mark = watchdog.MARK + uuid.uuid4().hex
        self._unrelated_pids = set(psutil.pids())
        _tell("tree", self._mark, True)
        wanted = {**_unmarked_environment(), **(environment or {}), self._mark: "1"}
        env = {name: text for name, text in wanted.items() if text is not None}
        if "cwd" in popen:
            env["PWD"] = str(popen["cwd"])
        try:
            self.process = subprocess.Popen(argv, env=env, start_new_session=own_session, **popen)
        except OSError as error:
            _tell("tree", self._mark, False)
            if error.filename != argv[0]:
                raise
            raise SimulatorError(f"cannot start {argv[0]!r}: {error.strerror}") from None
        _tell("tree", self._mark, True, self.process.pid)

    def __enter__(self) -> "Tree":
        return self

    def __exit__(self, *error: object) -> None:
        self.end()

    def wait(self, timeout: float | None) -> bool:
        """Whether the program itself has ended in time."""
        return wait_until(lambda: self.process.poll() is not None, timeout)

    def cpu_seconds(self) -> float:
        return float(sum(psutil.Process(self.process.pid).cpu_times()[:2]))

    def members(self) -> set[psutil.Process]:
        return watchdog.members({self._mark: self.process.pid}, self._unrelated_pids)

    def end(self) -> None:
        watchdog.end({self._mark: self.process.pid}, self._unrelated_pids)
        with suppress(OSError, AttributeError):  # an unrelated pid may have been used again
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        if self.process.stdin:
            with suppress(OSError):
                self.process.stdin.close()
        _tell("tree", self._mark, False)


def run_program(
    argv: Sequence[str],
    folder: Path,
    timeout: float | None = None,
    stdin: Path | None = None,
    environment: Mapping[str, str] | None = None,
    patient: bool = False,
) -> int | None:
    """Run in `folder`, with no shell, adding to its log. The exit status; None on a timeout.

    If `patient`, a program that is still computing gets `timeout` seconds of CPU time, so that
    its answer does not depend on how busy the machine is.
    """
    with (
        (folder / LOG).open("ab") as log,
        (stdin or Path(os.devnull)).open("rb") as given,
        Tree(argv, environment, cwd=folder, stdin=given, stdout=log, stderr=log) as tree,
    ):
        ended, used = tree.wait(timeout), -1.0
        while patient and timeout and not ended and used < (used := tree.cpu_seconds()) < timeout:
            ended = tree.wait(0.5)
        status = tree.process.returncode
    pause_if_killed(status)
    return status


def pause_if_killed(status: int | None) -> None:
    """Pause after a solver was killed from outside.

    A job that is cancelled loses its processes one by one. If this one is next, the solver's
    death must not be recorded first as the failure of a design.
    """
    fatal = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    if any(status in (-each, 128 + each) for each in fatal):
        time.sleep(1)


def failure_of(status: int | None, timeout: float | None, folder: Path) -> CallFailed:
    """Why a program did not end well, with the last line that it printed."""
    if status is None:
        return CallFailed(f"timeout: no answer in {timeout:g} s")
    kind = f"exit status {status}"
    if status < 0:
        kind = f"killed by signal {-status} ({signal.strsignal(-status)})"
    return CallFailed(": ".join([kind, *last_lines(folder, 1)]))


def last_lines(folder: Path, count: int) -> list[str]:
    """The last lines of a call's log that are not blank."""
    with suppress(FileNotFoundError), (folder / LOG).open("rb") as log:
        log.seek(max(log.seek(0, os.SEEK_END) - 8192, 0))
        lines = log.read().decode(errors="replace").splitlines()
        return [short_line(line) for line in lines if line.strip()][-count:]
    return []


def short_line(text: str) -> str:
    return one_line(text.strip()[:240])

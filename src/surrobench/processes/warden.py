"""Finds and ends a solver's processes, even after the process that started them was killed.

Run as a script, this is the warden of one Python process. It reads lines of JSON that tell of
running solvers and scratch folders. The pipe closes however that process ends, `kill -9` too,
and the warden then ends and removes whatever is still listed.
"""

import json
import os
import shutil
import signal
import sys
import time
from contextlib import suppress

import psutil


def members(mark: str, leader: int | None, strangers: set[int]) -> set[psutil.Process]:
    """The living processes of a solver: those in its session, those that left it but inherited
    its `mark` (an environment variable), and all their descendants.

    `strangers` are passed over, and the processes found to be so are added to them.
    """
    found: set[psutil.Process] = set()
    others: dict[psutil.Process, int] = {}
    for pid in set(psutil.pids()) - strangers:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                continue
            others[process] = process.ppid()
            if os.getsid(pid) == leader or mark in _environment(process):
                found.add(process)
    pids = {each.pid for each in found}
    while children := {p for p, parent in others.items() if parent in pids} - found:
        found |= children
        pids |= {each.pid for each in children}
    strangers.update(each.pid for each in others.keys() - found)
    return found


def _environment(process: psutil.Process) -> dict[str, str]:
    """Read again if empty: in the midst of `exec` a process shows no variables or command line."""
    doubts = 0.0
    while not (found := process.environ()) and doubts < 3:
        if process.ppid() in (0, 2):  # the kernel's own threads
            break
        doubts += 1 if process.cmdline() else 0.03
        time.sleep(0.001)
    return found


def end(mark: str, leader: int | None, strangers: set[int]) -> None:
    """SIGTERM, so that a solver can hand back its licence, and after a second SIGKILL."""
    alive = members(mark, leader, strangers)
    _send(alive, signal.SIGTERM)
    start = time.monotonic()
    while alive and (waited := time.monotonic() - start) < 6:  # one may be stuck in the kernel
        if waited > 1:
            _send(alive, signal.SIGKILL)
        time.sleep(0.001 + waited / 10)
        alive = set(filter(_lives, alive)) | members(mark, leader, strangers)


def _send(processes: set[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> None:
    if os.fork():  # no longer a child, so whoever kills a worker's tree spares its warden
        os._exit(0)
    for each in (signal.SIGTERM, signal.SIGHUP):  # a batch system sends these to a whole job
        signal.signal(each, signal.SIG_IGN)
    listed: dict[str, dict[str, int | None]] = {"solver": {}, "folder": {}}
    for line in sys.stdin:
        kind, name, begins, leader = json.loads(line)
        if begins:
            listed[kind][name] = leader
        else:
            listed[kind].pop(name, None)
    for mark, leader in listed["solver"].items():
        end(mark, leader, set())
    for folder in listed["folder"]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()

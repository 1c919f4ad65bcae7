"""Finds and ends a tree of processes, even after the process that started them was killed.

Run as a script, this is the watchdog of one Python process. It reads lines of JSON that tell of
running process trees and scratch folders. The pipe closes however that process ends, `kill -9` too,
and the watchdog then ends and removes whatever is still listed.
"""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

import psutil

MARK = "SURROBENCH_CALL_"  # begins the name of the environment variable that marks a tree
Trees = Mapping[str, int | None]  # by mark, the pid of the first process


def members(trees: Trees, unrelated_pids: set[int]) -> set[psutil.Process]:
    """The living processes in a tree's session or with its mark, and all their descendants.

    A tree that one of them has started is left to that process's own watchdog, so that no solver
    gets a second SIGTERM while it cleans up. `unrelated_pids` are passed over, and added to.
    """
    found: set[psutil.Process] = set()
    others: dict[psutil.Process, int] = {}
    for pid in set(psutil.pids()) - unrelated_pids:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                continue
            others[process] = process.ppid()
            in_session = os.name == "posix" and os.getsid(pid) in trees.values()
            if in_session or (marks := _marks(process)) & trees.keys():
                found.add(process)
            elif marks:
                others[process] = -1  # as if it had no parent
    pids = {each.pid for each in found}
    while children := {p for p, parent in others.items() if parent in pids} - found:
        found |= children
        pids |= {each.pid for each in children}
    unrelated_pids.update(each.pid for each in others.keys() - found)
    return found


def _marks(process: psutil.Process) -> set[str]:
    """Read again if empty: in the midst of `exec` a process shows no variables or command line."""
    attempts = 0.0
    while not (environment := process.environ()) and attempts < 3:
        if process.ppid() in (0, 2):  # the kernel's own threads
            break
        attempts += 1 if process.cmdline() else 0.03
        time.sleep(0.001)
    return {name for name in environment if name.startswith(MARK)}


def end(trees: Trees, unrelated_pids: set[int]) -> None:
    """SIGTERM, so that a solver can hand back its licence, and after a second SIGKILL."""
    alive = members(trees, unrelated_pids)
    # A worker goes first, or it might record the death of its child as a failed design.
    for process in sorted(alive, key=lambda each: each.pid not in trees.values()):
        with suppress(psutil.Error):
            process.terminate()
    start = time.monotonic()
    while alive and (waited := time.monotonic() - start) < 6:  # one may be stuck in the kernel
        for process in alive if waited > 1 else ():
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.001 + waited / 10)
        alive = set(filter(_lives, alive)) | members(trees, unrelated_pids)


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> None:
    if os.fork():  # no longer a child, so whoever kills a worker's tree spares its watchdog
        os._exit(0)
    for each in (signal.SIGTERM, signal.SIGHUP):  # a batch system sends these to a whole job
        signal.signal(each, signal.SIG_IGN)
    listed: dict[str, dict[str, int | None]] = {"tree": {}, "folder": {}}
    for line in sys.stdin:
        kind, name, begins, leader = json.loads(line)
        if begins:
            listed[kind][name] = leader
        else:
            listed[kind].pop(name, None)
    if listed["tree"]:
        end(listed["tree"], set())
    for folder in listed["folder"]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()

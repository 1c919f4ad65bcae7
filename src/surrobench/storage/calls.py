"""The calls that one simulator has been paid for, shared by every run, worker and command.

    calls/<identity>/calls.jsonl   an append-only log of calls, and of what checks found
    calls/<identity>/<name>.npz    a call's array outputs
    calls/<identity>/folders/      the calls' folders that were kept

A line of the log is a call, or has one of these as its `event`:

    begun    a command begins to pay for calls
    checked  a kept design gave the same answer again; `files` is a hash of the solver's files
    noisy    a kept design gave another answer each time
    edited   the simulator has changed, so no earlier call counts
    genuine  a `kind` of failure came again while other designs succeeded
    flaky    a design has both failed and succeeded
    mended   a `kind` of failure did not come again, so those failures do not count
    outage   designs that once succeeded now fail, so failures since the last success do not count

Some events give a new `revision`. It is part of a run's key, so runs are then made again.
"""

import json
import os
import re
import threading
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import lock_descriptor

from surrobench.core.types import Design

QUICK_SECONDS = 1e-3  # such a call is as cheap to repeat as to keep
QUICK_KEPT = 1000  # so no more than about this many of them are kept
SLOW_SECONDS = 0.1  # beyond what a busy machine adds to a quick call
_REASONS = {
    "begun": "another command has used this folder",
    "noisy": "a design that was run twice gave two answers, so the simulator is noisy",
    "edited": "a kept design now gives another answer, so the kept calls no longer count",
    "mended": "a design that failed now succeeds, so such failures no longer count",
    "outage": "the simulator was out of order",
}
Key = tuple[tuple[str, Any], ...]
Draw = tuple[Any, ...]  # tells readings of one design apart: who asked, and for which repeat


@dataclass(frozen=True, eq=False)
class Call:
    """What came of one design."""

    design: Design
    outputs: Mapping[str, Any] = field(default_factory=dict)
    failure: str = ""
    seconds: float = 0.0
    folder: str = ""  # relative to the results folder
    draw: Draw = ()
    check: bool = False  # it was made to check the simulator, and no run is charged for it
    settings: str = ""  # of a failure: a hash of the timeout and all else that might mend it
    began: int = 0  # the number of lines that the log had when the call began
    arrays: str = ""  # the file of its array outputs, relative to the results folder
    array_names: Sequence[str] = ()
    log: Sequence[str] = ()  # the last lines of a failed call

    @property
    def kind(self) -> str:
        """Its failure without the words that hold digits, which differ from call to call."""
        return re.sub(r"\S*\d\S*", "#", self.failure)


def key_of(design: Design) -> Key:
    return tuple(sorted(design.items()))


def new_revision() -> str:
    return uuid.uuid4().hex


class CallLog:
    """What the log's lines add up to. `refresh` reads those that others have added."""

    def __init__(self, results: Path, identity: str) -> None:
        self.results, self.folder = results, results / "calls" / identity
        self._path, self._lock = str(self.folder / "calls.jsonl"), threading.RLock()
        self._reset()

    def _reset(self) -> None:
        self._offset, self._last_line, self.lines = 0, b"", 0
        self.revision = self.revised = self.files = ""  # `revised` tells why
        self.checks = 0  # calls spent on checks
        self.flaky = False  # a design has both failed and succeeded
        self.outage = False
        self._forget_calls()

    def _forget_calls(self) -> None:
        self._index: dict[tuple[Key, Draw | None], Call] = {}
        self.successes: dict[Key, list[Call]] = {}
        self.failures: list[Call] = []
        self.unconfirmed: dict[int, Call] = {}  # by line: failures with no success begun since
        self.genuine: set[str] = set()
        self.repeated: set[Key] = set()  # designs that gave the same answer twice
        self.noisy = self.unchecked = False
        self._count, self._seconds, self._longest = 0, 0.0, 0.0

    @property
    def typical_seconds(self) -> float | None:
        return self._seconds / self._count if self._count else None

    @property
    def is_quick(self) -> bool:
        return self._seconds < self._count * QUICK_SECONDS

    @property
    def is_full(self) -> bool:
        """Whether further quick calls go unkept."""
        return self._count >= QUICK_KEPT and self.is_quick

    @property
    def holds_only_quick_successes(self) -> bool:
        """Whether it is full, and has nothing else that a lookup or a check would need."""
        return (
            self.is_full and self._longest < SLOW_SECONDS and not (self.failures or self.unchecked)
        )

    def find(self, key: Key, draw: Draw | None) -> Call | None:
        """That reading of a design, or with None any, a success before a failure."""
        return self._index.get((key, draw))

    def outputs_of(self, call: Call) -> Mapping[str, Any]:
        """With its arrays, unless their file is lost."""
        if not call.arrays or not (file := self.results / call.arrays).exists():
            return call.outputs
        with np.load(file, allow_pickle=False) as kept:
            return {**call.outputs, **dict(zip(call.array_names, kept.values(), strict=True))}

    def refresh(self) -> "CallLog":
        with self._lock:
            try:
                with open(self._path, "rb") as file:  # noqa: PTH123
                    self._read(file)
            except FileNotFoundError:
                self._reset()
        return self

    def _read(self, file: Any) -> bool:
        """Take in the whole lines that are new. Returns whether the file ends with one."""
        file.seek(self._offset - len(self._last_line))
        if file.read(len(self._last_line)) != self._last_line:  # it is another file now
            self._reset()
            file.seek(0)
        *lines, rest = file.read().split(b"\n")
        for line in lines:
            self._last_line = line + b"\n"
            self._offset += len(self._last_line)
            try:
                record = json.loads(line)
            except ValueError:  # an interruption cut it short
                continue
            self.take(record)
        return not rest

    def append(self, records: Iterable[Mapping[str, Any]]) -> None:
        text = "".join(f"{json.dumps(each)}\n" for each in records).encode()
        if not self.lines:
            self.folder.mkdir(parents=True, exist_ok=True)
        with self._lock, open(self._path, "a+b") as file:  # noqa: PTH123
            lock_descriptor(file.fileno())
            file.write(text if self._read(file) else b"\n" + text)
            file.flush()
            self._read(file)

    def note(self, event: str, **facts: Any) -> None:
        self.append([{"event": event, **facts}])

    def add(self, calls: Iterable[Call]) -> None:
        self.append([record_of(self._without_arrays(each)) for each in calls])

    def _without_arrays(self, call: Call) -> Call:
        if not (arrays := {k: v for k, v in call.outputs.items() if isinstance(v, np.ndarray)}):
            return call
        with (path := self.folder / f"{uuid.uuid4().hex}.npz").open("wb") as file:
            np.savez(file, *arrays.values())
            file.flush()
            os.fsync(file.fileno())  # on the disk before the line that names it
        numbers = {name: value for name, value in call.outputs.items() if name not in arrays}
        name = path.relative_to(self.results).as_posix()
        return replace(call, outputs=numbers, arrays=name, array_names=list(arrays))

    def take(self, record: Mapping[str, Any]) -> None:
        """Add a line's effect, in memory only."""
        self.lines += 1
        if "event" in record:
            self._take_event(record)
            return
        call = Call(**{**record, "draw": tuple(record.get("draw", ()))})
        key = key_of(call.design)
        self.checks += call.check
        if call.failure and (call.check or self.outage):
            return
        if call.failure:
            self.failures.append(call)
            self.unconfirmed[self.lines] = call
        else:
            self.successes.setdefault(key, []).append(call)
            self.unconfirmed = {k: v for k, v in self.unconfirmed.items() if k > call.began}
            self._count, self._seconds = self._count + 1, self._seconds + call.seconds
            self._longest = max(self._longest, call.seconds)
        if not call.check:
            self._index[key, call.draw] = call
            if not call.failure or key not in self.successes:
                self._index[key, None] = call

    def _take_event(self, record: Mapping[str, Any]) -> None:
        if "revision" in record:
            self.revision, self.revised = record["revision"], _REASONS[record["event"]]
        self.files = record.get("files", self.files)
        match record["event"]:
            case "begun":
                self.outage, self.unchecked = False, bool(self.successes)
                if not self.successes:  # the solver may have been mended since
                    self._forget(self.failures)
            case "checked":
                self.unchecked = False
                self.repeated.update(map(key_of, record.get("designs", ())))
            case "noisy":
                self.noisy = True
            case "edited":
                self._forget_calls()
            case "genuine":
                self.genuine.add(record["kind"])
            case "flaky":
                self.flaky = True
            case "mended":
                self._forget([each for each in self.failures if each.kind == record["kind"]])
            case "outage":
                self.outage = True
                self._forget(list(self.unconfirmed.values()))

    def _forget(self, failures: Sequence[Call]) -> None:
        gone = set(failures)
        self._index = {key: call for key, call in self._index.items() if call not in gone}
        self.failures = [each for each in self.failures if each not in gone]
        self.unconfirmed = {k: v for k, v in self.unconfirmed.items() if v not in gone}


def record_of(call: Call) -> dict[str, Any]:
    return {key: value for key, value in vars(call).items() if value and key != "log"}


@lru_cache(maxsize=64)
def _shared_log(results: Path, identity: str) -> CallLog:
    return CallLog(results, identity)


def open_log(results: Path, identity: str) -> CallLog:
    """The log as it stands. A process reads each line once, however many runs it makes."""
    return _shared_log(results.absolute(), identity).refresh()

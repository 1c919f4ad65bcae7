"""A function of one design as a problem's function: with retries, and a folder for each call."""

import errno
import json
import math
import tempfile
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from surrobench.core.columns import rows_of
from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.types import Columns, Design
from surrobench.processes.program import (
    CallFailed,
    last_lines,
    pause_if_killed,
    scratch,
    short_line,
)
from surrobench.processes.serve import NotPicklable, pack, unpack
from surrobench.processes.worker import IdleWorkers, NoAnswer, Worker
from surrobench.simulators.answers import Timed, checked
from surrobench.storage.calls import Call, CallLog

_ONE_AT_A_TIME = threading.RLock()
_IDLE: IdleWorkers[Worker] = IdleWorkers()


@dataclass(frozen=True, eq=False)
class CallSolver:
    """Makes a function of one design the `function` of a `Problem`, so calls can run side by side.

    Parameters
    ----------
    call : Takes a dict of the variables and returns a mapping of the outputs. If it raises, that
        design has failed.
    identity : Stands for all that decides the answers: calls are kept under it. By default, a hash
        of the code and the state of `call`.
    outputs : The `Output`s that it returns.
    folders : Call it as `call(design, folder)`, with an empty folder. Only `CallFailed` then fails
        the design, and any other error stops the study.
    keep : Whose folders stay in the results folder: "failed", "all" or "none".
    retries : Further tries after a failure.
    noisy : The same design gives another answer each time.
    max_parallel : The most calls at once.
    thread_safe : Calls may run in threads of one process. If not, calls that overlap go to
        other processes.
    give_up_after : Failed designs that stop a study while none has ever succeeded.
    settings : All else, such as a timeout, after whose change failed designs are tried again.
    watched : Returns the files whose change may change the answers. By default, those beside
        the source of `call`.
    """

    call: Callable[..., Any]
    identity: str = ""
    _: KW_ONLY
    outputs: Sequence[Output]
    folders: bool = False
    keep: Literal["failed", "all", "none"] = "failed"
    retries: int = 0
    noisy: bool = False
    max_parallel: int | None = None
    thread_safe: bool = False
    give_up_after: int = 10
    settings: Any = None
    watched: Callable[[], Iterable[Path]] | None = None

    def __call__(self, designs: Columns) -> dict[str, Any]:
        return answer_of(list(map(self.run, rows_of(designs))), self.outputs)

    def run(self, design: Design, log: CallLog | None = None) -> Call:
        """Call, and after a failure call again up to `retries` times. Folders go beside `log`."""
        seconds = 0.0
        for attempt in range(self.retries + 1):
            last = attempt == self.retries
            call = self._in_folder(design, log, last) if self.folders else self._in_process(design)
            seconds += call.seconds
            if not call.failure:
                break
        return call if seconds == call.seconds else replace(call, seconds=seconds)

    def _in_process(self, design: Design) -> Call:
        """Two calls never share a process unless that is safe: a later one goes to a worker."""
        if self.thread_safe:
            return _attempt(self.call, design, self.outputs)
        if not _ONE_AT_A_TIME.acquire(blocking=False):
            with suppress(NotPicklable):
                return _in_worker(self.call, design, self.outputs)
            _ONE_AT_A_TIME.acquire()
        try:
            return _attempt(self.call, design, self.outputs)
        finally:
            _ONE_AT_A_TIME.release()

    def _in_folder(self, design: Design, log: CallLog | None, last: bool) -> Call:
        name = uuid.uuid4().hex[:12]
        parent = log.folder if log else Path(tempfile.gettempdir())
        with scratch(parent / f"surrobench-{name}", 0o777 if log else 0o700) as folder:
            start = time.perf_counter()
            try:
                done = self.call(design, folder)
                done = done if isinstance(done, Timed) else Timed(done, time.perf_counter() - start)
                call = Call(design, checked(done.answer, self.outputs), seconds=done.seconds)
            except CallFailed as error:
                seconds = time.perf_counter() - start
                call = Call(design, {}, short_line(str(error)), seconds, log=last_lines(folder, 10))
            wanted = self.keep == "all" or (self.keep == "failed" and call.failure and last)
            if wanted or call.failure:  # if the solver died of a full disk, this write raises
                summary = {"design": design, "failure": call.failure, "seconds": call.seconds}
                (folder / "surrobench-call.json").write_text(json.dumps(summary, indent=2))
            if not (wanted and log):
                return call
            (kept := parent / "folders" / name).parent.mkdir(exist_ok=True)
            folder.rename(kept)
            return replace(call, folder=kept.relative_to(log.results).as_posix())


def _attempt(call: Callable[..., Any], design: Design, outputs: Sequence[Output]) -> Call:
    start, log = time.perf_counter(), []
    try:
        answer = checked(call(dict(design)), outputs)
        return Call(design, answer, seconds=time.perf_counter() - start)
    except InputError:
        raise
    except CallFailed as error:
        reason = str(error)
    except (Exception, SystemExit) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        reason, log = f"{type(error).__name__}: {error}", traceback.format_exc(-3).splitlines()
    return Call(design, {}, short_line(reason), time.perf_counter() - start, log=log)


def _in_worker(call: Callable[..., Any], design: Design, outputs: Sequence[Output]) -> Call:
    request, worker = pack(_attempt, call, design, outputs), _IDLE.take() or Worker()
    try:
        reply = worker.exchange(request)
    except BaseException as error:
        worker.end()
        if not isinstance(error, NoAnswer):
            raise
        pause_if_killed(error.status)
        return Call(design, failure=f"exit status {error.status}")
    _IDLE.keep(worker, seconds=5)
    done: Call = unpack(reply)
    return done


def answer_of(calls: Sequence[Call], outputs: Sequence[Output]) -> dict[str, Any]:
    """Calls as a problem's function returns them."""
    answer: dict[str, Any] = {
        o.name: np.array(
            [np.full(o.shape, math.nan) if c.failure else c.outputs[o.name] for c in calls]
        ).reshape(len(calls), *o.shape)
        for o in outputs
    }
    return answer | {
        "failure": [c.failure for c in calls],
        "call_seconds": [c.seconds for c in calls],
        "call_folder": [c.folder for c in calls],
    }

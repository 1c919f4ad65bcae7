"""A function of one design as a `Solver`: calls run side by side, and are paid for once."""

import errno
import json
import math
import tempfile
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from surrobench.core.definition import Output
from surrobench.core.errors import InputError, SimulatorError
from surrobench.core.hashing import digest, object_digest
from surrobench.core.types import Array, Columns, Design
from surrobench.processes.program import CallFailed, last_lines, scratch, short_line
from surrobench.processes.waiting import STOP, drain, slot
from surrobench.simulators.answers import Timed, checked
from surrobench.storage.calls import QUICK, Call, Store, key_of


@dataclass(frozen=True, eq=False)
class CallSolver:
    """`call(design)` returns a mapping of `outputs`, or raises to fail that design.

    `identity` stands for all that decides the answers; by default it is a hash of `call`'s code
    and state. In a study, successful calls are kept under it and the design, and the calls of a
    batch run in threads. With `folders`, the function is `call(design, folder)`: it gets an empty
    folder, and only a `CallFailed` fails the design, any other error being a fault of ours.
    """

    call: Callable[..., Any]
    identity: str = ""
    _: KW_ONLY
    outputs: Sequence[Output]
    derived: Mapping[str, Callable[[Columns], Array]] = field(default_factory=dict)  # not kept
    folders: bool = False
    keep: Literal["failed", "all", "none"] = "failed"  # whose folders stay
    retries: int = 0
    noisy: bool = False
    max_parallel: int | None = None
    give_up_after: int = 10  # failed designs, while none has ever succeeded
    jobs: int = 1
    threads: int = 1
    store: Store | None = None

    def within(self, folder: Path, jobs: int, threads: int | None = None) -> "CallSolver":
        name = digest(self.identity or object_digest(self.call), self.noisy)
        return replace(
            self, jobs=jobs, threads=threads or jobs, store=Store(Path(folder).resolve(), name)
        )

    def typical_seconds(self) -> float | None:
        return self.store.typical_seconds() if self.store else None

    def __call__(self, designs: Columns) -> dict[str, Any]:
        values = zip(*(column.tolist() for column in designs.values()), strict=True)
        rows = [dict(zip(designs, row, strict=True)) for row in values]
        calls = self._batch(self.store, rows) if self.store else list(map(self._run, rows))
        answer: dict[str, Any] = {
            o.name: np.array(
                [np.full(o.shape, math.nan) if c.failure else c.outputs[o.name] for c in calls]
            ).reshape(len(calls), *o.shape)
            for o in self.outputs
        }
        return answer | {
            **{name: derive(answer) for name, derive in self.derived.items()},
            "failure": [c.failure for c in calls],
            "call_seconds": [c.seconds for c in calls],
            "call_folder": [c.folder for c in calls],
        }

    def _batch(self, store: Store, rows: list[dict[str, Any]]) -> list[Call]:
        with self._keys(store, rows) as keys:
            order = list(range(len(rows)))
            if not store.has_succeeded():  # scattered, as a grid may begin in a failing corner
                order.sort(key=keys.__getitem__)
            threads = 1 if store.quick else min(self.threads, self.max_parallel or self.jobs)
            done = _side_by_side(lambda i: self._shared(store, keys[i], rows[i]), order, threads)
        return [done[i] for i in range(len(rows))]

    @contextmanager
    def _keys(self, store: Store, rows: list[dict[str, Any]]) -> Iterator[list[str]]:
        """Where each call is kept.

        A noisy call belongs to its batch, and is kept only until the batch is handed over. So a
        resumed run finds the calls of the batch that it was killed in, and no other run does.
        """
        if not self.noisy:
            yield [key_of(row) for row in rows]
            return
        batch = "quick" if store.sated else digest(rows)
        with slot(f"{store.path}{batch}", 1_000_000) as number:  # runs may ask the same at once
            keys = [digest(batch, number, i, row) for i, row in enumerate(rows)]
            yield keys
            for key in keys:
                store.discard(key)

    def _shared(self, store: Store, key: str, design: Design) -> Call:
        """The kept call, or a new one. Whoever asks for the same design meanwhile waits for it."""
        if call := store.read(key, self.outputs):
            return call
        slots = f"{store.path}../job"
        with ExitStack() as held:
            if claimed := not store.sated:
                held.enter_context(store.claim(key))
                if call := store.read(key, self.outputs):
                    return call
            if self.max_parallel:
                held.enter_context(slot(f"{store.path}licence", self.max_parallel))
            held.enter_context(slot(slots, self.jobs))
            call = self._run(design)
            if not call.failure:
                if claimed or call.seconds > QUICK:
                    store.write(key, design, call)
                store.note_success(call.seconds)
                return call
        if not store.has_succeeded() and store.note_failure(key) >= self.give_up_after:
            drain(slots, self.jobs, store.has_succeeded)  # failures come back sooner than answers
            if not store.has_succeeded():
                store.forget_failures()
                raise self._never_answered(store, call)
        return call

    def _never_answered(self, store: Store, call: Call) -> SimulatorError:
        lines = [f"the simulator failed on its first {self.give_up_after} designs: {call.failure}"]
        lines += [f"  | {line}" for line in call.log]
        lines += [f"The last call's files are in {store.results / call.folder}"] * bool(call.folder)
        return SimulatorError("\n".join(lines))

    def _run(self, design: Design) -> Call:
        """Call, and after a failure call again up to `retries` times."""
        seconds = 0.0
        for attempt in range(self.retries + 1):
            last = attempt == self.retries
            call = self._in_folder(design, last) if self.folders else self._in_process(design)
            seconds += call.seconds
            if not call.failure:
                break
        return call if seconds == call.seconds else replace(call, seconds=seconds)

    def _in_process(self, design: Design) -> Call:
        start, log = time.perf_counter(), []
        try:
            outputs = checked(self.call(dict(design)), self.outputs)
            return Call(outputs, seconds=time.perf_counter() - start)
        except InputError:
            raise
        except CallFailed as error:
            reason = str(error)
        except (Exception, SystemExit) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            reason, log = f"{type(error).__name__}: {error}", traceback.format_exc(-3).splitlines()
        return Call({}, short_line(reason), time.perf_counter() - start, log=log)

    def _in_folder(self, design: Design, last: bool) -> Call:
        name = uuid.uuid4().hex[:12]
        parent = self.store.folder if self.store else Path(tempfile.gettempdir())
        with scratch(parent / f"surrobench-{name}", 0o777 if self.store else 0o700) as folder:
            start = time.perf_counter()
            try:
                done = self.call(design, folder)
                done = done if isinstance(done, Timed) else Timed(done, time.perf_counter() - start)
                call = Call(checked(done.answer, self.outputs), seconds=done.seconds)
            except CallFailed as error:
                seconds = time.perf_counter() - start
                call = Call({}, short_line(str(error)), seconds, log=last_lines(folder, 10))
            wanted = self.keep == "all" or (self.keep == "failed" and call.failure and last)
            if wanted or call.failure:  # if the solver died of a full disk, this write raises
                summary = {"design": design, "failure": call.failure, "seconds": call.seconds}
                (folder / "surrobench-call.json").write_text(json.dumps(summary, indent=2))
            if not (wanted and self.store):
                return call
            (kept := parent / "folders" / name).parent.mkdir(exist_ok=True)
            folder.rename(kept)
            return replace(call, folder=kept.relative_to(self.store.results).as_posix())


def _side_by_side(work: Callable[[int], Call], order: list[int], threads: int) -> dict[int, Call]:
    """Do the work in threads. The first error, or Ctrl-C, ends all that are running."""
    if threads == 1 or len(order) <= 1:
        return {i: work(i) for i in order}
    stop = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=STOP.set, initargs=(stop,))
    try:
        futures = {pool.submit(work, i): i for i in order}
        return {futures[each]: each.result() for each in as_completed(futures)}
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)

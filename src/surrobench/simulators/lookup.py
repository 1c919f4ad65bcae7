"""The one way to a costly simulator: look each design up, and pay only for those that are new."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from surrobench.core.columns import rows_of
from surrobench.core.errors import SimulatorError
from surrobench.core.hashing import digest
from surrobench.core.problem import Problem, Simulated
from surrobench.core.types import Columns, Design
from surrobench.processes.waiting import STOP, drain, locked, slot
from surrobench.simulators import checks, outages
from surrobench.simulators.caller import Caller
from surrobench.simulators.solver import answer_of
from surrobench.storage.calls import QUICK_SECONDS, SLOW_SECONDS, Call, Draw, Key, key_of

Request = tuple[Design, Key, Draw]


@dataclass(frozen=True, eq=False)
class Lookup:
    """Answers designs from the log of calls, and adds those that it lacks.

    An exact simulator's answer to a design serves everyone. A noisy one's serves only the same
    `stream` (such as a method and a seed), whose k-th visit to a design gets its k-th reading. So a
    run that starts again pays for nothing twice, and no two seeds share a reading.
    """

    caller: Caller
    revision: str  # of the log, when the work was planned
    stream: Draw = ()
    jobs: int = 1  # calls in flight, over all who use the folder
    threads: int = 1  # calls in flight from here
    repeats: bool = True  # repeat the first designs, to look for noise
    as_asked: bool = False  # keep the order, run a repeated design again, and never give up
    keeps_all: bool = False  # however many quick calls there are
    _visits: Counter[Key] = field(default_factory=Counter)

    @property
    def problem(self) -> Problem:
        return self.caller.problem

    def simulate(self, designs: Columns) -> Simulated:
        log = self.caller.log
        if log.holds_only_quick_successes and not (self.caller.solver or self.problem.noisy):
            simulated = self.problem.simulate(designs)  # looking up would cost more than the call
            if not any(simulated.failure) and max(simulated.seconds, default=0) < SLOW_SECONDS:
                return simulated
        calls = dict(self.as_finished(designs))
        return self.simulated([calls[i] for i in range(len(calls))])

    def simulated(self, calls: Sequence[Call]) -> Simulated:
        return self.problem.read_answer(answer_of(calls, self.caller.outputs), len(calls))

    def requests(self, designs: Columns) -> list[Request]:
        requests = []
        for design in rows_of(designs):
            key = key_of(design)
            requests.append((design, key, (*self.stream, self._visits[key])))
            self._visits[key] += 1
        return requests

    def find(self, request: Request) -> Call | None:
        _, key, draw = request
        own = self.problem.noisy or (draw[-1] and self.as_asked)
        call = self.caller.log.find(key, draw if own else None)
        return call and self.caller.whole(call)

    def as_finished(self, designs: Columns) -> Iterator[tuple[int, Call]]:
        """(the row, its call), the kept ones first and then as each ends."""
        requests, log, solver = self.requests(designs), self.caller.log, self.caller.solver
        found = list(map(self.find, requests))
        missing = [i for i, call in enumerate(found) if not call]
        if missing and log.unchecked:
            with self._slot():
                checks.before_paying(self.caller, self.revision)
        yield from ((i, call) for i, call in enumerate(found) if call)
        if not (log.successes or self.as_asked):  # scattered: a grid may begin where all fail
            missing.sort(key=lambda i: digest(requests[i][1]) if solver else i)
        threads = min(self.threads, solver.max_parallel or self.threads) if solver else 1

        def pay(rows: list[int]) -> list[tuple[int, Call]]:
            return list(zip(rows, self._pay([requests[i] for i in rows]), strict=True))

        parts = [[i] for i in missing] if solver else [missing] * bool(missing)
        for done in _in_threads(pay, parts, 1 if log.is_quick else threads):
            yield from done

    def _pay(self, requests: list[Request]) -> list[Call]:
        """Whoever asks for the same designs meanwhile waits, and then finds them."""
        log, solver = self.caller.log, self.caller.solver
        kept = self.keeps_all or self.problem.noisy or not log.is_full
        with ExitStack() as held:
            if shared := kept and (solver or self.problem.noisy or not log.is_quick):
                own = [request[1 : 2 + self.problem.noisy] for request in requests]
                held.enter_context(_claim(log.folder / f"{digest(own)}.lock"))
                log.refresh()
            found = [self.find(each) if shared else None for each in requests]
            new = [request for request, call in zip(requests, found, strict=True) if not call]
            if new and solver:
                held.enter_context(self._slot())
            made = iter(self._call(new, kept) if new else ())
            calls = [call or next(made) for call in found]
        if solver and calls[-1].failure and not self.as_asked:
            self._give_up(calls[-1], solver.give_up_after)
        return calls

    @contextmanager
    def _slot(self) -> Iterator[None]:
        """Wait until one more call may be in flight."""
        folder, solver = self.caller.log.folder, self.caller.solver
        most = solver.max_parallel if solver else None
        with (
            slot(f"{folder}/licence", most) if most else nullcontext(),
            slot(f"{folder.parent}/job", self.jobs),
        ):
            yield

    def _call(self, requests: list[Request], kept: bool) -> list[Call]:
        caller, log = self.caller, self.caller.log
        checks.before_paying(caller, self.revision)
        calls = caller.call([each[0] for each in requests], [each[2] for each in requests])
        if any(call.failure for call in calls):
            calls = outages.log_with_failures(caller, calls)
        elif kept or log.unconfirmed or calls[0].seconds > QUICK_SECONDS:
            log.add(calls)
        if self.repeats:
            checks.after_paying(caller, self.revision)
        return calls

    def _give_up(self, last: Call, limit: int) -> None:
        """Stop if the first designs at a fidelity level have all failed."""
        caller, log = self.caller, self.caller.log
        level = caller.problem.level_of(last.design)

        def has_answered() -> bool:
            log.refresh()
            return caller.has_success_at_level_of(last)

        if caller.has_success_at_level_of(last):
            return
        if sum(caller.problem.level_of(each.design) == level for each in log.failures) >= limit:
            drain(f"{log.folder.parent}/job", self.jobs, has_answered)  # failures come back sooner
            if not has_answered():
                where = f" at the level {level!r}" * bool(caller.problem.levels)
                headline = f"the simulator failed on its first {limit} designs{where}"
                raise SimulatorError(outages.described(headline, last, log))


@contextmanager
def _claim(path: Path) -> Iterator[None]:
    with locked(str(path)):
        yield
    with suppress(OSError):  # whoever still waits will find the calls
        path.unlink()


def _in_threads(
    work: Callable[[list[int]], list[tuple[int, Call]]], parts: list[list[int]], threads: int
) -> Iterator[list[tuple[int, Call]]]:
    """Do the work in threads. The first error, or Ctrl-C, ends all that are running."""
    if threads == 1 or len(parts) <= 1:
        yield from map(work, parts)
        return
    stop = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=STOP.set, initargs=(stop,))
    try:
        yield from (each.result() for each in as_completed(pool.submit(work, p) for p in parts))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)

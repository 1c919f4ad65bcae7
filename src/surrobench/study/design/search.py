"""Spend a run's budget: hand out a design as soon as a slot is free."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.columns import joined, row_count, rows_of
from surrobench.core.oracle import Finished, Oracle
from surrobench.core.problem import Simulated
from surrobench.core.types import Columns, Design, Generator
from surrobench.processes.worker import DIED, NoAnswer
from surrobench.simulators import checks
from surrobench.storage.calls import Call, Draw
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.study.design.known import streams
from surrobench.study.design.record import OpenRun
from surrobench.study.design.slots import Slots, look_for_noise, pay
from surrobench.study.design.stopping import SETTLED, Advice
from surrobench.study.design.thinning import thinned
from surrobench.study.optimisation.method import Strategy
from surrobench.study.optimisation.run import OptimisationRun, run_strategy, spent_text


class Search:
    """`listeners` are called after each call. `archive` holds every result, and the budget."""

    def __init__(
        self,
        run: OptimisationRun,
        opened: OpenRun,
        slots: Slots,
        stop_early: bool,
        listeners: list[Callable[[], None]],
    ) -> None:
        self.run, self.opened, self.slots = run, opened, slots
        self.stop_early, self.listeners = stop_early, listeners
        self.caller, self.seed = opened.recorder.caller, run.labels["seed"]
        self.problem = problem = self.caller.problem
        self.archive = Archive(problem, run.calls, self.seed, past=opened.past)
        for tables, free in ((opened.free, True), (opened.charged, False)):
            if tables:
                self.archive.add(joined(tables), free=free)
        self.advice, self.settled = Advice(), False
        self.started, self.paid, self._spent_before = time.monotonic(), 0, self.archive.spent
        # Each with its place among the designs asked for, its stream and whether it died before.
        self.in_flight: dict[Future[Call], tuple[int, Design, Draw, bool]] = {}
        self.submitting = False  # with one slot, that lasts as long as the call
        self._check: Future[Any] | None = None
        self._streams = streams(self.seed, self.caller.log)

    def spend(self, strategy: Strategy) -> str:
        """Returns why the budget was not spent, or ""."""
        known = sum(each.count for each in (self.archive, *self.archive.cheaper.values()))
        rng = np.random.default_rng([self.seed, 1, known])
        try:
            self._advise()
            if self._goes_on():
                if isinstance(strategy, ModelBased):
                    self._ask_and_tell(strategy, rng)
                else:
                    self._through_oracle(strategy, rng)
            if self.paid:
                self._check_once(least=1)
            if self._check:
                self._check.result()
        except Exception:
            wait(self._busy())  # they are paid for, and each is kept as it ends
            raise
        if not self.archive.remaining:
            return ""
        why = SETTLED if not self._goes_on() else "the strategy has no new design to try"
        return f"ended after {spent_text(self.archive)}: {why}"

    def _goes_on(self) -> bool:
        return self.archive.remaining > 0 and not (self.stop_early and self.settled)

    def _ask_and_tell(self, strategy: ModelBased, rng: Generator) -> None:
        opened = self.opened
        archive = Archive(self.problem, self.run.calls, self.seed, past=opened.past)
        search = strategy.search(archive, rng)
        if opened.free:  # added only now, so that a few do not stand in for the initial design
            free = thinned(self.problem, joined(opened.free))
            archive.add(free, np.zeros(row_count(free)), free=True)
        if opened.charged:
            search.tell(joined(opened.charged), batch=1)
        while True:
            while self._has_room() and self._goes_on() and len(asked := search.ask(1)):
                self._submit(0, rows_of(asked.designs)[0], next(self._streams))
            if not self._busy() and not self.in_flight:
                return
            for _, results in self._next_results():
                search.tell(results)

    def _through_oracle(self, strategy: Strategy, rng: Generator) -> None:
        """Such a strategy waits for each of its batches. It goes on from calls as from a table."""

        def simulate(designs: Columns) -> Simulated:
            waiting, done = list(enumerate(rows_of(designs)))[::-1], dict[int, Columns]()
            while waiting or self.in_flight:
                while waiting and self._has_room() and self._goes_on():
                    self._submit(*waiting.pop(), next(self._streams))
                if not self.in_flight and not self._goes_on():
                    raise Finished(SETTLED)
                done |= self._next_results()
            outputs = joined([done[i] for i in range(len(done))])
            return Simulated(dict(outputs), [""] * len(done), [], [])

        opened, problem = self.opened, self.problem
        known = [*filter(None, [opened.past]), *opened.free, *opened.charged]
        oracle = Oracle(
            replace(problem, noise=0.0, noisy=self.archive.noisy),  # any noise is added already
            self.archive.remaining, self.seed, past=joined(known) if known else None,
            simulate=simulate,
        )  # fmt: skip
        run_strategy(strategy, oracle, rng)

    def _busy(self) -> Sequence[Future[Any]]:
        checking = [self._check] if self._check and not self._check.done() else []
        return [*self.in_flight, *checking]

    def _has_room(self) -> bool:
        return len(self._busy()) < self.slots.count()

    def _submit(self, place: int, design: Design, draw: Draw, again: bool = False) -> None:
        self.submitting = True
        future = self.slots.submit(pay, self.run.case, design, draw)
        self.submitting, self.in_flight[future] = False, (place, design, draw, again)

    def _next_results(self) -> Iterator[tuple[int, Columns]]:
        """Wait for a call to end, or for long enough that a cluster may have grown."""
        done, _ = wait(self._busy(), timeout=5, return_when=FIRST_COMPLETED)
        if self._check and self._check.done():
            self._check.result()
        for future in [each for each in self.in_flight if each in done]:
            place, design, draw, again = self.in_flight.pop(future)
            try:
                call = future.result()
            except NoAnswer:
                if not again:  # another call may have been the cause, by using up the memory
                    self._submit(place, design, draw, again=True)
                    continue
                call = Call(design, {}, DIED, draw=(*draw, 0), settings=self.caller.settings)
                self.caller.log.add([call])
            results = self.opened.recorder.add([call])
            self.archive.add(results)
            self.paid += 1
            self._advise()
            for listener in self.listeners:
                listener()
            yield place, results
        self._check_once(least=checks.REPEATS)

    def _check_once(self, least: int) -> None:
        if self._check or self.problem.cheap:
            return
        self.caller.log.refresh()
        if len(self.caller.answered(self.problem.dearest)) < least:
            return
        self._check = self.slots.submit(look_for_noise, self.run.case)

    def _advise(self) -> None:
        if (settled := self.advice.renewed(self.archive, self.archive.count)) != self.settled:
            self.settled = settled
            self.opened.recorder.journal.write({"type": "advice", "settled": settled})

    @property
    def seconds_left(self) -> float | None:
        """At this command's pace, or before it has one at that of the kept calls."""
        slots, left = self.slots.count(), self.archive.remaining
        if (paid := self.archive.spent - self._spent_before) >= slots:
            return (time.monotonic() - self.started) * left / (paid + len(self.in_flight) / 2)
        typical = self.caller.typical_seconds
        return None if typical is None else typical * math.ceil(left / slots)

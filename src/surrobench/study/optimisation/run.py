"""One optimisation run: a strategy against an Oracle, journalled call by call."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.oracle import Finished, Oracle
from surrobench.core.problem import Problem
from surrobench.core.types import Columns, Generator
from surrobench.storage.calls import Draw
from surrobench.storage.journal import Journal, Record
from surrobench.study.case import Case, Simulate
from surrobench.study.entry import Entry, build_surrogate
from surrobench.study.optimisation.method import Strategy, build_strategy
from surrobench.study.optimisation.repeats import repeated


@dataclass(frozen=True, eq=False)
class OptimisationRun:
    key: str
    recipe: str
    labels: dict[str, Any]
    skip: str
    calls: int  # the budget
    case: Case
    strategy: Entry
    surrogate: Entry | None
    audits: bool
    past: Columns | None

    def prepare(self, jobs: int, threads: int | None) -> Callable[[Journal], dict[str, Any]]:
        problem = self.case.drawn(self.labels["seed"])
        simulator = partial(self.case.simulator, problem, jobs=jobs, threads=threads)
        return partial(self._journalled, problem, self._strategy(problem), simulator)

    def replay(self, simulator: Callable[[Draw], Simulate]) -> None:
        problem, seed = self.case.problem(), self.labels["seed"]
        oracle = Oracle(problem, self.calls, seed, past=self.past, simulate=simulator(self._stream))
        run_strategy(self._strategy(problem), oracle)

    @property
    def _stream(self) -> Draw:
        return self.labels["method"], self.labels["seed"]

    def _strategy(self, problem: Problem) -> Strategy:
        seed = self.labels["seed"]
        model = self.surrogate and build_surrogate(self.surrogate, seed, problem=problem)
        return build_strategy(self.strategy, model)

    def _journalled(
        self,
        problem: Problem,
        strategy: Strategy,
        simulator: Callable[[Draw], Simulate],
        journal: Journal,
    ) -> dict[str, Any]:
        failures: list[str] = []

        def record(batch: Record) -> None:
            failures.extend(batch["failure"])
            journal.write(batch, progress=min(oracle.spent / oracle.budget, 0.99))

        oracle = Oracle(
            problem, self.calls, self.labels["seed"], audits=self.audits, past=self.past,
            record=record, simulate=simulator(self._stream),
        )  # fmt: skip
        run_strategy(strategy, oracle)
        self.case.require_answer(failures)
        seconds = oracle.method_seconds
        if problem.noisy:
            fresh = simulator((*self._stream, "repeats"))
            journal.write(repeated(problem, oracle.history, fresh), progress=0.99)
        short = oracle.shut or "the strategy stopped by itself"
        reason = f"ended after {spent_text(oracle)}: {short}" if oracle.unspent >= 1 else ""
        return {"method_seconds": seconds, "reason": reason}


def spent_text(archive: Archive) -> str:
    return f"a cost of {archive.spent:g}" if archive.levels else f"{archive.spent} calls"


def run_strategy(strategy: Strategy, oracle: Oracle, rng: Generator | None = None) -> None:
    """Until it ends or the Oracle is shut. By default its random stream is that of the seed."""
    try:
        with suppress(Finished):
            strategy(oracle, rng or np.random.default_rng([oracle.seed, 1]))
    finally:
        if oracle.error and not isinstance(oracle.error, Finished):
            raise oracle.error  # the strategy may have swallowed it, or wrapped it in its own

"""One optimisation run: a strategy against an Oracle, journalled and resumable."""

from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from surrobench.core.errors import SimulatorError
from surrobench.core.oracle import Finished, Oracle
from surrobench.core.problem import Problem, Simulated, join
from surrobench.core.types import Columns
from surrobench.storage.journal import Journal, Record
from surrobench.study.entry import Entry, build_surrogate
from surrobench.study.optimisation.method import Strategy, build_strategy
from surrobench.study.task import Case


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

    def prepare(
        self, folder: Path, jobs: int, threads: int | None = None
    ) -> Callable[[Journal], dict[str, Any]]:
        problem = self.case.problem().within(folder, jobs, threads)
        model = self.surrogate and build_surrogate(
            self.surrogate, self.labels["seed"], problem=problem
        )
        return partial(self._optimise, problem, build_strategy(self.strategy, model))

    def _optimise(self, problem: Problem, strategy: Strategy, journal: Journal) -> dict[str, Any]:
        seed, reasons = self.labels["seed"], set()

        def record(batch: Record) -> None:
            reasons.update(batch["failure"])
            journal.write(batch, progress=min(oracle.spent / oracle.budget, 0.99))

        simulate = _replay(problem, journal.earlier)
        oracle = Oracle(
            problem, self.calls, seed, audits=self.audits, past=self.past, record=record,
            simulate=simulate,
        )  # fmt: skip
        try:
            with suppress(Finished):
                strategy(oracle, np.random.default_rng([seed, 1]))
        finally:
            if oracle.error:  # the strategy may have swallowed it, or wrapped it in its own
                raise oracle.error
        if reasons and "" not in reasons and not problem.is_known_to_work():
            raise SimulatorError(
                f"{self.case.label}: all {oracle.spent} calls of a run failed: {min(reasons)}"
            )
        short = oracle.shut or "the strategy stopped by itself"
        reason = f"ended after {oracle.spent} calls: {short}" if oracle.spent < self.calls else ""
        return {"method_seconds": oracle.method_seconds, "reason": reason}


def _replay(problem: Problem, earlier: list[Record]) -> Callable[[Columns], Simulated] | None:
    """`problem.simulate`, but designs that an earlier attempt evaluated are looked up.

    They are found by their exact values, never by position, so a run whose path has changed
    gets no wrong answer. The k-th visit to a noisy design gets the k-th answer it had.
    """
    attempts: list[dict[tuple[Any, ...], deque[Simulated]]] = []
    for record in earlier:
        if record["type"] == "start":
            attempts.append(defaultdict(deque))
        elif record["type"] == "evaluations":
            for i, design in enumerate(zip(*record["designs"].values(), strict=True)):
                attempts[-1][design].append(_answer(record, i))
    known: dict[tuple[Any, ...], deque[Simulated]] = {}
    for attempt in attempts:
        # An attempt with no success at all is not replayed: the simulator may be mended now.
        if any(not answer.failure[0] for seen in attempt.values() for answer in seen):
            known |= {k: seen for k, seen in attempt.items() if len(seen) > len(known.get(k, ()))}
    if not known:
        return None

    def simulate(designs: Columns) -> Simulated:
        keys = zip(*(values.tolist() for values in designs.values()), strict=True)
        answers = [known[key].popleft() if known.get(key) else None for key in keys]
        if missing := [i for i, answer in enumerate(answers) if answer is None]:
            fresh = problem.simulate({name: values[missing] for name, values in designs.items()})
            if len(missing) == len(answers):
                return fresh
            for k, i in enumerate(missing):
                answers[i] = Simulated(
                    {name: v[k : k + 1] for name, v in fresh.outputs.items() if v.ndim == 1},
                    [fresh.failure[k]], [fresh.seconds[k]], [fresh.folder[k]],
                )  # fmt: skip
        return join([answer for answer in answers if answer])

    return simulate


def _answer(record: Record, i: int) -> Simulated:
    return Simulated(
        {name: np.array(values[i : i + 1]) for name, values in record["outputs"].items()},
        [record["failure"][i]],
        [record["call_seconds"][i]],
        [record["call_folder"][i] if "call_folder" in record else ""],
    )

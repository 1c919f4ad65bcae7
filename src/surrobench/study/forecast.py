"""What a study will cost, told before anything is paid."""

import math
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from surrobench.core.fidelity import in_cost, total
from surrobench.core.problem import Simulated
from surrobench.core.text import duration
from surrobench.core.types import Columns
from surrobench.simulators import checks
from surrobench.simulators.caller import Caller
from surrobench.simulators.kept import CHANGED
from surrobench.simulators.lookup import Lookup
from surrobench.simulators.nearby import files_digest
from surrobench.storage.calls import Call, Draw
from surrobench.study.case import Case, Simulate
from surrobench.study.optimisation.repeats import repeats_for
from surrobench.study.rounds import FIRST_ROUND
from surrobench.study.task import Plan, Task
from surrobench.study.worker import single_threaded_and_seeded

if TYPE_CHECKING:
    from surrobench.study.pilot import Pilot

LEAST_SEEDS = 6  # with fewer, no paired test can reach the 5 % level
REPLAY_SECONDS = 5.0  # a problem, or a hundredth of its solver time if that is more


def tally(runs: Sequence[Any], tasks: Sequence[Task]) -> str:
    skipped, total = sum(bool(run.skip) for run in runs), sum(task.calls for task in tasks)
    cost = f": at most {total:,} simulator calls" if total else ", with no simulator call"
    stored = len(runs) - skipped - len(tasks)
    return f"{len(tasks):,} runs to make ({stored:,} stored, {skipped:,} skipped){cost}."


def forecast(plan: Plan, tasks: Sequence[Task], cases: Sequence[Case], jobs: int) -> list[str]:
    """What `tasks`, the pending ones of a plan, will cost, in sentences."""
    lines = [tally(plan.tasks, tasks)]
    for case in cases:
        if tasks and plan.kind == "optimisation" and plan.problems[case.label].definition.levels:
            lines.append(f"{case.label}: {in_cost(case.problem()).replace('Calls', 'calls', 1)}")
        if case.kept:
            own = [task for task in tasks if task.labels["problem"] == case.label and task.calls]
            caller = case.kept.preview(case.problem())
            told = _sentences(caller, own, jobs, plan.kind == "optimisation")
            lines += [f"{case.label}: {each}" for each in told]
    return [*lines, *_seeds(plan, tasks)]


def rehearsal_forecast(plan: Plan, pilots: Sequence["Pilot"]) -> list[str]:
    """As `forecast`, for a study whose only true calls are those of its pilots."""
    runs = sum(not task.skip for task in plan.tasks)
    return [
        *(each.cost() for each in pilots),
        f"Then up to {runs:,} runs are made on emulators, with no true call.",
        *_seeds(plan, []),
    ]


def _seeds(plan: Plan, tasks: Sequence[Task]) -> Iterator[str]:
    seeds, methods = ({task.labels[key] for task in plan.tasks} for key in ("seed", "method"))
    raced = any(each.raced for each in plan.problems.values())
    least = FIRST_ROUND if raced else LEAST_SEEDS
    if plan.kind == "optimisation" and len(seeds) < least and len(methods) > 1:
        yield f"With fewer than {least} seeds, no method can be shown to be best."
    elif raced and tasks and len(seeds) > least:
        last = sorted(seeds)[least - 1]
        sure = sum(task.calls for task in tasks if task.labels["seed"] <= last)
        yield (
            f"This is a race, which may make far fewer: {sure:,} of those calls complete its first "
            f"{least} seeds, and after that only methods that are not beaten go on."
        )


def _sentences(caller: Caller, tasks: Sequence[Task], jobs: int, optimises: bool) -> Iterator[str]:
    log, calls = caller.log, sum(task.calls for task in tasks)
    if not tasks:
        if log.successes and log.files != files_digest(caller.problem):
            yield f"{CHANGED}."
        return
    if (seconds := caller.typical_seconds) is None:
        yield f"{calls:,} calls; none has been timed yet."
    else:
        slots = (
            min(jobs, caller.solver.max_parallel or jobs)
            if caller.solver
            else min(jobs, len(tasks))
        )
        deadline = time.monotonic() + max(REPLAY_SECONDS, calls * seconds / 100)
        replays = [_Replay(caller, deadline, len(tasks) < slots).of(task) for task in tasks]
        yield from _reuse(tasks, replays)
        new = calls - sum(each.reused for each in replays)
        # A run waits for each batch before it asks for the next.
        turns = max(sum(math.ceil(size / slots) for size in each.batches) for each in replays)
        at_once = min(slots, new / max(turns, 1))
        if new:
            side_by_side = f", or {duration(new * seconds / at_once)} at {at_once:.3g} at a time"
            yield (
                f"at most {new:,} new calls, {duration(new * seconds)}"
                f"{side_by_side * (at_once > 1)}. Calls that fail or hang have not been timed."
            )
    yield checks_sentence(caller)
    if optimises:
        repeats = sum(math.prod(repeats_for(caller.problem, task.calls)) for task in tasks)
        when = "as it is noisy" if caller.problem.noisy else "should it prove noisy"
        yield f"{when}, {repeats:,} repeats score the recommended designs, also counted apart."


def _reuse(tasks: Sequence[Task], replays: Sequence["_Replay"]) -> Iterator[str]:
    reused, calls = Counter[str](), Counter[str]()
    for task, replay in zip(tasks, replays, strict=True):
        reused[task.labels["method"]] += replay.reused
        calls[task.labels["method"]] += task.calls
    parts = ", ".join(f"{name} {reused[name]:,} of {calls[name]:,}" for name in calls)
    yield f"kept calls that are reused, at least: {parts}."


def checks_sentence(caller: Caller) -> str:
    log, noisy = caller.log, caller.problem.noisy
    lacking = (max(checks.REPEATS - checks.repeated(caller, each), 0) for each in caller.levels)
    count = 0 if noisy else sum(lacking)
    changed = log.files != files_digest(caller.problem)
    probes = 1 + (0 if not log.successes else checks.PROBES if changed else 1)
    count += len(caller.levels) * probes * (checks.READINGS if noisy else 1)
    return (
        f"up to {count} more calls check the simulator for noise and edits, and 2 each new kind of "
        "failure. They are counted apart."
    )


class _Stop(BaseException):
    """Not an `Exception`, so that a strategy's own handlers let it pass."""


@dataclass
class _Replay:
    """A run on the kept calls alone, which shows how many of them it reuses.

    It ends at the first new design. If `whole`, it goes on with made-up answers, which shows how
    many calls it asks for at a time.
    """

    caller: Caller
    deadline: float
    whole: bool
    reused_cost: float = 0
    batches: list[int] = field(default_factory=list)  # the new designs of each, of full cost
    _met_new_design: bool = False

    @property
    def reused(self) -> int:
        return int(self.reused_cost)

    def of(self, task: Task) -> "_Replay":
        if time.monotonic() < self.deadline:
            # A strategy that crashes is told of when it is run.
            with (
                suppress(_Stop, Exception),
                redirect_stdout(sys.stderr),
                single_threaded_and_seeded(task.labels["seed"]),
            ):
                task.replay(self._simulator)
        # In an accuracy study it also meets the test sample, which is counted on another run.
        self.reused_cost = min(self.reused_cost, task.calls)
        if self.whole and self.batches:  # cut short, it goes on as it ended
            left = task.calls - self.reused - sum(self.batches)
            self.batches += [self.batches[-1]] * (left // self.batches[-1])
        return self

    def _simulator(self, stream: Draw) -> Simulate:
        lookup = Lookup(self.caller, "", stream)

        def simulate(designs: Columns) -> Simulated:
            requests = lookup.requests(designs)
            found = list(map(lookup.find, requests))
            costs, new = self.caller.problem.costs(designs), np.array([not c for c in found])
            if not self._met_new_design:
                self.reused_cost = total([self.reused_cost, *costs[~new]])
            self._met_new_design |= bool(new.any())
            if size := int(np.sum(costs[new] == 1)):
                self.batches.append(size)
            if (self._met_new_design and not self.whole) or time.monotonic() > self.deadline:
                raise _Stop
            made_up = (self._made_up(design) for design, _, _ in requests)
            return lookup.simulated(
                [call or other for call, other in zip(found, made_up, strict=True)]
            )

        return simulate

    def _made_up(self, design: Any) -> Call:
        space = self.caller.problem.space
        value = np.sum((space.encode({k: np.array([v]) for k, v in design.items()}) - 0.4) ** 2)
        return Call(design, {o.name: np.full(o.shape, value) for o in self.caller.outputs})

"""Make calls of a problem's simulator, whichever kind of function it has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from surrobench.core.columns import columns_of
from surrobench.core.definition import Output
from surrobench.core.hashing import digest, object_digest
from surrobench.core.penalties import is_penalty
from surrobench.core.problem import Problem
from surrobench.core.types import Design
from surrobench.simulators.solver import CallSolver
from surrobench.storage.calls import Call, CallLog, Draw


def identity_of(problem: Problem, code: str = "") -> str:
    """What its calls are kept under; "" if they are not worth keeping.

    `code` is a hash of what made a batched function; by default, of that function itself.
    """
    if isinstance(solver := problem.function, CallSolver):
        return digest(solver.identity or object_digest(solver.call))
    if problem.function is None or (problem.cheap and not problem.noisy):
        return ""
    return digest(code or object_digest(problem.function), problem.identity)


@dataclass(frozen=True, eq=False)
class Caller:
    """A problem's simulator, beside the log of its calls."""

    problem: Problem
    log: CallLog

    @cached_property
    def solver(self) -> CallSolver | None:
        """None where the function takes a whole batch."""
        return self.problem.function if isinstance(self.problem.function, CallSolver) else None

    @cached_property
    def outputs(self) -> Sequence[Output]:
        """Those that the simulator itself returns."""
        return [each for each in self.problem.outputs if each.name not in self.problem.derived]

    @cached_property
    def settings(self) -> str:
        """A hash of what may mend a failure without changing a success."""
        tries = self.solver and (self.solver.retries, self.solver.settings)
        wanted = [(each.name, each.shape) for each in self.outputs]
        return digest(tries, wanted, list(self.problem.failed_values))

    @property
    def levels(self) -> list[Any]:
        """The fidelity levels, each of which is checked by itself; without any, [None]."""
        return list(self.problem.levels) or [None]

    def answered(self, level: Any) -> list[Call]:
        """The first success of each design at a level, oldest first."""
        firsts = (calls[0] for calls in list(self.log.successes.values()))
        return [call for call in firsts if self.problem.level_of(call.design) == level]

    def has_success_at_level_of(self, call: Call) -> bool:
        """Whether any design has succeeded at the fidelity level of this call."""
        if not self.problem.levels:
            return bool(self.log.successes)
        return bool(self.answered(self.problem.level_of(call.design)))

    @property
    def typical_seconds(self) -> float | None:
        """Of a call at the dearest level. Until there is one, it follows from the stated costs."""
        for level, cost in reversed(self.problem.levels.items()):
            if calls := self.answered(level):
                return sum(call.seconds for call in calls) / len(calls) / cost
        return self.log.typical_seconds

    def call(self, designs: Sequence[Design], draws: Sequence[Draw]) -> list[Call]:
        """New calls, which are not yet in the log."""
        began = self.log.lines
        if self.solver:
            calls = [self.failed_if_penalty(self.solver.run(each, self.log)) for each in designs]
        else:
            calls = self._call_batch(designs)
        return [
            replace(call, draw=draw, began=began, settings=call.failure and self.settings)
            for call, draw in zip(calls, draws, strict=True)
        ]

    def check(self, design: Design) -> Call:
        """A call that is logged as a check."""
        self.log.add([call := replace(self.call([design], [()])[0], check=True)])
        return call

    def may_repeat(self, call: Call) -> bool:
        """Whether its design is one of this problem, whose variables and rules may have changed."""
        if call.design.keys() != {each.name for each in self.problem.variables}:
            return False
        designs = columns_of(self.problem.variables, [call.design])
        return not (self.problem.rules and self.problem.broken_rules(designs)[0])

    def failed_if_penalty(self, call: Call) -> Call:
        """The call as a failure, if it answered with a penalty value."""
        names = [] if call.failure else [o.name for o in self.outputs if not o.shape]
        values = np.array([call.outputs.get(name, np.nan) for name in names])
        for j in np.flatnonzero(is_penalty(values, self.problem.failed_values)):
            return replace(call, outputs={}, failure=f"penalty value: {names[j]} = {values[j]:g}")
        return call

    def whole(self, call: Call) -> Call | None:
        """A logged call with its arrays; None if it does not answer what is asked now."""
        if call.failure:
            return call if call.settings == self.settings else None
        outputs = self.log.outputs_of(call)
        if all(o.name in outputs and np.shape(outputs[o.name]) == o.shape for o in self.outputs):
            return replace(call, outputs=outputs) if call.arrays else call
        return None

    def _call_batch(self, designs: Sequence[Design]) -> list[Call]:
        simulated = self.problem.simulate(columns_of(self.problem.variables, designs))
        values: dict[str, Any] = {
            name: each if each.ndim > 1 else each.tolist()
            for name, each in simulated.outputs.items()
        }
        return [
            Call(
                design,
                {} if simulated.failure[i] else {name: each[i] for name, each in values.items()},
                simulated.failure[i], simulated.seconds[i], simulated.folder[i],
            )
            for i, design in enumerate(designs)
        ]  # fmt: skip

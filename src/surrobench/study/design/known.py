"""The calls that a folder already holds, and which of them a run's budget is charged for.

Calls that `optimise` made are charged, whatever its strategy, seed or bounds were. Those that a
study or another command paid for are free, like past results.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from surrobench.core.definition import Definition
from surrobench.core.fidelity import in_cost, total
from surrobench.core.space import Variable
from surrobench.core.text import duration
from surrobench.core.types import Columns, Design
from surrobench.simulators.caller import Caller
from surrobench.simulators.kept import CHANGED
from surrobench.simulators.nearby import files_digest
from surrobench.storage.calls import Call, CallLog, Draw
from surrobench.study.forecast import checks_sentence

STREAM = "optimise"


def streams(seed: int, log: CallLog) -> Iterator[Draw]:
    """Who asks for each call of a command. No other call has the same, so a repeat is new."""
    start = f"{log.folder.name[:6]}:{seed}:{log.lines}"
    return ((STREAM, f"{start}:{number}") for number in count())


def _is_charged(call: Call) -> bool:
    return call.draw[:1] == (STREAM,) and isinstance(call.draw[1], str)  # a study's is its seed


@dataclass(frozen=True, eq=False)
class Known:
    charged: list[Call]
    free: list[Call]
    left_out: int  # calls that are no design of the problem as it now stands
    spent: float  # what the charged ones cost
    dropped: int  # answers of the folder's last run that are not among these


def known_calls(caller: Caller, former: Mapping[Draw, str]) -> Known:
    """`former` has the failure, or "", of each call that the last run made. Its order is kept."""
    log, problem = caller.log, caller.problem
    logged = [call for calls in log.successes.values() for call in calls if not call.check]
    if log.successes:  # or else the solver may never have worked
        logged += log.failures
    whole = [caller.whole(call) for call in logged if _is_design(problem, call.design)]
    place = {draw: i for i, draw in enumerate(former)}
    calls = [caller.failed_if_penalty(call) for call in whole if call]
    calls.sort(key=lambda call: (place.get(call.draw, math.inf), call.began))
    free = [call for call in calls if not _is_charged(call)]
    charged = list(filter(_is_charged, calls))
    spent = total(problem.cost_of(call.design) for call in charged)
    dropped = {draw for draw, failure in former.items() if not failure} - {c.draw for c in calls}
    return Known(charged, free, len(logged) - len(calls), spent, len(dropped))


def _is_design(problem: Definition, design: Design) -> bool:
    """Beyond the bounds it still is one: a model can learn from it."""

    def is_legal(variable: Variable, value: object) -> bool:
        if variable.choices:
            return value in variable.choices
        if not isinstance(value, int | float) or (variable.scale == "log" and value <= 0):
            return False
        if variable.levels == 1:
            return value == variable.low
        return variable.type != "integer" or value % 1 == 0

    return len(design) == len(problem.variables) and all(
        each.name in design and is_legal(each, design[each.name]) for each in problem.variables
    )


def new_past_rows(problem: Definition, past: Columns | None, known: Known) -> Columns | None:
    """The rows of a table whose designs are not among the folder's calls, which it may copy."""
    if past is None:
        return None
    names = [each.name for each in problem.variables]
    held = {tuple(call.design[name] for name in names) for call in known.charged + known.free}
    rows = zip(*(past[name].tolist() for name in names), strict=True)
    new = np.array([row not in held for row in rows])
    return {name: values[new] for name, values in past.items()} if new.any() else None


def cost_sentences(
    caller: Caller, known: Known, past: int, budget: int, jobs: int
) -> Iterator[str]:
    """What is charged and what is still to be paid, in sentences."""
    new, seconds = max(int(budget - known.spent), 0), caller.typical_seconds
    spent = f"{known.spent:,g} made earlier" if known.charged else "none made yet"
    if not new:
        yield f"The budget is {budget:,} calls, with {spent}. Raise it to go on."
    else:
        slots = f", {jobs} at a time" * (jobs > 1)
        time = f", {duration(math.ceil(new / jobs) * seconds)} of solver time" if seconds else ""
        yield f"The budget is {budget:,} calls, with {spent}: {new:,} to pay for{slots}{time}."
    if caller.problem.levels:
        yield in_cost(caller.problem)
    free = {"that other commands kept in this folder": len(known.free), "from the table": past}
    if parts := [f"{n:,} {source}" for source, n in free.items() if n]:
        yield f"Results used free of charge: {' and '.join(parts)}."
    if known.left_out:
        yield (
            f"{known.left_out:,} kept calls are neither used nor charged: they have other "
            "variables, choices, fixed values or outputs, or failed under other settings."
        )
    elif known.dropped:
        yield (
            f"{known.dropped:,} calls of this folder's last run do not count: the simulator is not "
            "the same, or a file that its command names has changed."
        )
    if caller.problem.cheap:
        return
    if new:
        yield checks_sentence(caller).replace("up to", "Up to", 1)
    elif caller.log.files != files_digest(caller.problem):
        yield f"{CHANGED.capitalize()}."

"""Fidelity levels: versions of one simulator that differ in accuracy and in the cost of a call."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

from surrobench.core.errors import InputError

if TYPE_CHECKING:
    from surrobench.core.definition import Definition

COST = "cost"  # the column of results that holds what a call took from the budget
COST_DECIMALS = 9  # sums of costs are rounded, so that ten calls at 0.1 cost exactly 1


def total(costs: Iterable[float]) -> float:
    return round(math.fsum(costs), COST_DECIMALS)


def in_cost(problem: "Definition") -> str:
    """What a count of calls means on a problem with fidelity levels."""
    assert problem.fidelity
    *cheaper, _ = (f"{cost:.3g} at {level}" for level, cost in problem.levels.items())
    return (
        f"Calls are counted by cost: 1 at {problem.fidelity.name} = {problem.dearest}, and "
        f"{', '.join(cheaper)}."
    )


def checked_levels(variable: Any) -> tuple[tuple[Any, float], ...]:
    """A `Variable`'s `fidelity` as (level, cost) pairs, cheapest first."""
    if variable.fidelity in (None, (), []):
        return ()
    try:
        costs = dict(variable.fidelity)
    except (TypeError, ValueError):
        costs = {}
    if fault := _fault(variable, costs):
        raise InputError(f"variable {variable.name!r}: {fault}")
    return tuple(sorted(((k, float(v)) for k, v in costs.items()), key=lambda pair: pair[1]))


def _fault(variable: Any, costs: dict[Any, Any]) -> str | None:
    if len(costs) < 2:
        return "a fidelity is two or more levels with their costs, as in { coarse = 0.1, fine = 1 }"
    for level, cost in costs.items():
        if isinstance(cost, bool) or not (isinstance(cost, Real) and 0 < float(cost) < math.inf):
            return f"the cost of the level {level!r} must be a number above 0"
    *_, second, dearest = sorted(costs.values())
    if second == dearest:
        return "one level must cost more than all others, since the dearest is the truth"
    if min(costs.values()) < 1e-6 * dearest:
        return "a level must cost at least a millionth of the dearest"
    ranged = (variable.low, variable.high, variable.held, variable.step) != (0, 1, None, None)
    if ranged or (variable.choices and set(variable.choices) != set(costs)):
        return "give 'fidelity' alone, with no range, step or choices"
    return None

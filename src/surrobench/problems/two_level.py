"""Formulas with a cheap fidelity level, for trying methods that use one."""

from dataclasses import replace
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from annotated_types import Ge, Lt

from surrobench.core.definition import Output
from surrobench.core.errors import InputError
from surrobench.core.options import build
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns
from surrobench.problems import PROBLEMS
from surrobench.problems.formula import Instance, instance_rng

CheapCost: TypeAlias = Annotated[float, Ge(1e-6), Lt(1)]  # as a share of a costly call
SHIFT, SCALE, WAVE = 0.05, 0.9, 0.1


def _level(cheap_cost: float) -> Variable:
    return Variable("level", fidelity={"low": cheap_cost, "high": 1})


def forrester(cheap_cost: CheapCost = 0.05) -> Problem:
    """(6x − 2)² sin(12x − 4), and at the low level half of that plus 10x − 10.

    The levels are exactly related, but have their least values in different basins.
    """

    def function(designs: Columns) -> Columns:
        x = designs["x"]
        f = (6 * x - 2) ** 2 * np.sin(12 * x - 4)
        return {"f": np.where(designs["level"] == "high", f, f / 2 + 10 * x - 10)}

    variables, outputs = (Variable("x", 0, 1), _level(cheap_cost)), (Output("f", "min"),)
    least, greatest = -6.0207400557670825, 16 * np.sin(8)
    return Problem(
        "forrester", variables, outputs, function, cheap=True, optimum=least, span=greatest - least
    )


def two_level(
    base: str = "hartmann3",
    cheap: Literal["good", "misleading"] = "good",
    cheap_cost: CheapCost = 0.05,
    instance: Instance = 0,
    options: dict[str, Any] | None = None,
) -> Problem:
    """The built-in formula `base`, with its `options`, above a cheap level that is made from it.

    A "good" level has the errors of a coarse mesh. It reads each variable 5 % of the way towards a
    corner of the box, shrinks each output by a tenth about its median, and adds a smooth wave of a
    tenth of the output's interquartile range. A "misleading" one also mirrors every variable.
    `instance` draws another corner and wave.
    """
    true: Problem = build(PROBLEMS.load(base), options or {})
    space, rng = true.space, instance_rng("two-level", instance)
    if not (true.cheap and true.function) or true.levels or true.derived:
        raise InputError(f"base: {base!r} is no formula with one level")
    simulate, dimension = true.function, space.dimension
    corner = rng.integers(0, 2, dimension)
    sample = simulate(true.decode(rng.random((256, dimension))))
    names = [each.name for each in true.outputs]
    quartiles = {name: np.nanquantile(sample[name], [0.25, 0.5, 0.75]) for name in names}
    waves = {name: (rng.normal(size=dimension), rng.uniform(0, 2 * np.pi)) for name in names}

    def error(name: str, y: Array, U: Array) -> Array:
        (low, median, high), (slope, phase) = quartiles[name], waves[name]
        wave = np.sin(np.pi * U @ slope / np.linalg.norm(slope) + phase)
        return (SCALE - 1) * (y - median) + WAVE * (high - low) * wave

    def function(designs: Columns) -> Columns:
        U, low = space.encode(designs), designs["level"] == "low"
        seen = 1 - U if cheap == "misleading" else U
        moved = space.decode(seen + SHIFT * (corner - seen))
        given = {each.name: designs[each.name] for each in true.variables}
        answer = simulate(given | {k: np.where(low, v, given[k]) for k, v in moved.items()})
        outputs = {name: np.asarray(answer[name]) for name in names}
        return {**answer, **{k: np.where(low, y + error(k, y, U), y) for k, y in outputs.items()}}

    variables = (*true.variables, _level(cheap_cost))
    return replace(true, name="two-level", variables=variables, function=function)

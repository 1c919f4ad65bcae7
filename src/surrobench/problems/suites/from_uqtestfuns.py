"""The test functions of UQTestFuns (Wicaksono and Hecht 2023), for accuracy studies."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from surrobench.core.errors import InputError, unknown
from surrobench.core.problem import Problem
from surrobench.core.types import Array, NonNegative
from surrobench.problems.formula import formula_problem, numbered, objectives
from surrobench.problems.suites.extra import import_extra

TAIL = 0.001  # of a distribution that is not uniform, left outside the box on each side


def uqtestfuns(
    function: str = "OTLCircuit",  # as uqtestfuns.list_functions() names it
    dimension: Annotated[int, Ge(1), Le(1000)] | None = None,  # where the function has a choice
    noise: NonNegative = 0.0,
) -> Problem:
    """A function of UQTestFuns with one output, f, of x1, x2, ... in the library's order.

    A uniform input keeps its range. Any other spans its 0.1 % to 99.9 % quantiles, and is sampled
    evenly like every variable.
    """
    source = _open(function, dimension)
    if source.output_dimension != 1:
        raise InputError(f"{function} has {source.output_dimension} outputs; choose one with one")
    ranges = [
        (each.lower, each.upper)
        if each.distribution == "uniform"
        else each.icdf(np.array([TAIL, 1 - TAIL]))
        for each in source.prob_input.marginals
    ]

    def f(X: Array) -> Array:
        with np.errstate(all="ignore"):  # what is not finite becomes a failed call
            return np.asarray(_open(function, dimension)(X))

    variables = numbered(*zip(*ranges, strict=True))
    return formula_problem("uqtestfuns", variables, objectives(1), f, noise=noise)


@lru_cache(maxsize=64)
def _open(function: str, dimension: int | None) -> Any:
    library = import_extra("uqtestfuns")
    names = {name.casefold(): name for name in library.list_functions(tabulate=False)}
    if function.casefold() not in names:
        raise unknown("function of uqtestfuns", function, names.values())
    options = {} if dimension is None else {"input_dimension": dimension}
    try:
        return getattr(library, names[function.casefold()])(**options)
    except (TypeError, ValueError) as error:
        advice = "give it a dimension" if dimension is None else "leave out the dimension"
        raise InputError(f"uqtestfuns cannot build {function}; {advice} ({error})") from None

"""Test problems of several objectives with exact fronts: pymoo's ZDT and DTLZ.

The first variables say where a design is along the front. The others say how far it is from it,
and all have one best value x*, on a bound or at the centre of the box. `shift` replaces each of
those by x* + |x − c|, which moves the Pareto set to a point c inside the box and leaves the front
as it is. `instance` = 1, 2, ... draws another c, and implies `shift`.
"""

import math
from itertools import combinations_with_replacement, product
from typing import Annotated, Any, TypeAlias

import numpy as np
from annotated_types import Ge, Le
from pymoo.problems import get_problem

from surrobench.core.errors import InputError
from surrobench.core.problem import Problem
from surrobench.core.types import Array, NonNegative
from surrobench.problems import formula
from surrobench.problems.formula import Dimension, Instance

Objectives: TypeAlias = Annotated[int, Ge(2), Le(8)]
FRONT_POINTS = 1000  # at most


def _problem(
    name: str, source: Any, best: float, front: Array, shift: bool, instance: int, noise: float
) -> Problem:
    variables, f = formula.numbered(source.xl, source.xu), formula.from_pymoo(source)
    along = source.n_obj - 1
    rng = formula.instance_rng(name, instance)
    centre = formula.moved(np.full(source.n_var - along, best), variables[along:], rng)

    def shifted(X: Array) -> Array:
        return f(np.hstack([X[:, :along], best + np.abs(X[:, along:] - centre)]))

    outputs, placed = formula.objectives(source.n_obj), shifted if shift or instance else f
    return formula.formula_problem(name, variables, outputs, placed, front=front, noise=noise)


def _zdt(name: str, dimension: int, shift: bool, instance: int, noise: float) -> Problem:
    source = get_problem(name, n_var=dimension)
    front = source.pareto_front(FRONT_POINTS)  # a formula: only other problems' are downloaded
    return _problem(name, source, 0.0, front, shift, instance, noise)


def zdt1(
    dimension: Dimension = 30, shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0
) -> Problem:
    """The convex front f2 = 1 − √f1."""
    return _zdt("zdt1", dimension, shift, instance, noise)


def zdt2(
    dimension: Dimension = 30, shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0
) -> Problem:
    """The concave front f2 = 1 − f1²."""
    return _zdt("zdt2", dimension, shift, instance, noise)


def zdt3(
    dimension: Dimension = 30, shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0
) -> Problem:
    """The five non-dominated pieces of f2 = 1 − √f1 − f1 sin 10πf1."""
    return _zdt("zdt3", dimension, shift, instance, noise)


def zdt4(
    dimension: Dimension = 10, shift: bool = True, instance: Instance = 0, noise: NonNegative = 0.0
) -> Problem:
    """The front f2 = 1 − √f1 behind many local ones, shifted off the centre of the box."""
    return _zdt("zdt4", dimension, shift, instance, noise)


def zdt6(
    dimension: Dimension = 10, shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0
) -> Problem:
    """The front f2 = 1 − f1², with most designs at one end of it."""
    return _zdt("zdt6", dimension, shift, instance, noise)


def _dtlz(name: str, dimension: int, objectives: int) -> Any:
    if dimension < objectives:
        raise InputError(f"{objectives} objectives need a dimension of {objectives} or more")
    return get_problem(name, n_var=dimension, n_obj=objectives)


def dtlz2(
    dimension: Dimension = 10,
    objectives: Objectives = 3,
    shift: bool = True,
    instance: Instance = 0,
    noise: NonNegative = 0.0,
) -> Problem:
    """The front is the unit sphere's positive part. Shifted off the centre of the box."""
    source, steps = _dtlz("dtlz2", dimension, objectives), 1
    while math.comb(steps + objectives, objectives - 1) <= FRONT_POINTS:
        steps += 1
    cuts = list(combinations_with_replacement(range(steps + 1), objectives - 1))
    lattice = np.diff(cuts, prepend=0, append=steps)  # every way to share `steps` among objectives
    front = lattice / np.linalg.norm(lattice, axis=1, keepdims=True)
    return _problem("dtlz2", source, 0.5, front, shift, instance, noise)


def dtlz7(
    dimension: Dimension = 10,
    objectives: Objectives = 3,
    shift: bool = False,
    instance: Instance = 0,
    noise: NonNegative = 0.0,
) -> Problem:
    """The front of m objectives is the 2^(m − 1) best pieces of fₘ = 2m − Σ fₖ (1 + sin 3πfₖ)."""
    source, along = _dtlz("dtlz7", dimension, objectives), objectives - 1
    count = int(FRONT_POINTS ** (1 / along) + 1e-9)
    # Where f (1 + sin 3πf) is higher than at any smaller f.
    first = np.linspace(0, 0.2514118360, (count + 1) // 2)
    second = np.linspace(0.8594008566, 0.6316265308, count // 2)
    leading = np.array(list(product([*first, *second], repeat=along)))
    front = source.evaluate(np.pad(leading, ((0, 0), (0, dimension - along))))
    return _problem("dtlz7", source, 0.0, front, shift, instance, noise)

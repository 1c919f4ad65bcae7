"""Small design problems with constraints, all but the first from pymoo.

pymoo's constraints are the outputs g1, g2, ...: scaled to about 1, and met when at most 0.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Len
from pymoo.problems import get_problem

from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, NonNegative
from surrobench.problems.formula import (
    formula_problem,
    from_pymoo,
    limits,
    numbered,
    objectives,
    problem_with_optimum,
)
from surrobench.problems.fronts.shipped import shipped_front

Worst: TypeAlias = Annotated[list[float], Len(2, 2)] | None  # of f1 and f2: see `Output.worst`


def point_stress(noise: NonNegative = 0.0) -> Problem:
    """The least thickness t of a plate 20 mm wide that carries 10 kN at no more than 250 MPa."""
    load, width, strength = 1e4, 20.0, 250.0
    t, thinnest = Variable("t", 0.5, 10.0, unit="mm"), load / (width * strength)
    outputs = Output("f", "min", unit="mm"), Output("stress", high=strength, unit="MPa")

    def f(X: Array) -> Array:
        return np.hstack([X, load / (width * X)])

    return formula_problem(
        "point-stress", [t], outputs, f, optimum=thinnest, span=t.high - thinnest, noise=noise
    )


def pressure_vessel(noise: NonNegative = 0.0) -> Problem:
    """The cost of a cylinder with round heads that holds 750 ft³ (Sandgren 1990).

    Plates come in sixteenths of an inch. The often quoted 5885.3 needs plates in between; with
    stock plates the least cost is 6059.714 (Yang et al. 2013).
    """
    variables = [
        Variable("shell", 1, 99, type="integer", unit="in/16"),
        Variable("head", 1, 99, type="integer", unit="in/16"),
        Variable("radius", 10, 200, unit="in"),
        Variable("length", 10, 200, unit="in"),
    ]
    f = from_pymoo(get_problem("pressure_vessel"))
    radius = 13 / 16 / 0.0193  # the most that a shell of 13/16 in can take
    length = 750 * 12**3 / (math.pi * radius**2) - 4 * radius / 3
    optimum = float(f(np.array([[13, 7, radius, length]]))[0, 0])
    return problem_with_optimum("pressure-vessel", variables, f, optimum, 4, noise=noise)


def _problem(
    name: str, noise: float, pymoo_name: str = "", names: Sequence[str] = (), worst: Worst = None
) -> Problem:
    source = get_problem(pymoo_name or name)
    variables = list(map(Variable, names, source.xl, source.xu)) or numbered(source.xl, source.xu)
    outputs = objectives(source.n_obj) + limits(source.n_ieq_constr)
    for j, value in enumerate(worst or ()):
        outputs[j] = replace(outputs[j], worst=value)
    front = shipped_front(name, source.n_obj)
    return formula_problem(name, variables, outputs, from_pymoo(source), front=front, noise=noise)


def welded_beam(noise: NonNegative = 0.0) -> Problem:
    """Cost f1 against end deflection f2 of a welded cantilever (Deb 2001).

    In inches, the weld is h thick and l long, and the bar t deep and b wide. The limits are on
    shear stress, bending stress, h ≤ b and buckling.
    """
    return _problem("welded-beam", noise, "welded_beam", names=("h", "l", "t", "b"))


def car_side_impact(noise: NonNegative = 0.0) -> Problem:
    """Weight f1, pubic force f2 and B-pillar velocity f3 from 7 thicknesses (Jain and Deb 2014)."""
    return _problem("car-side-impact", noise, "carside")


def bnh(noise: NonNegative = 0.0, worst: Worst = None) -> Problem:
    """Two bowls; neither constraint cuts the front (Binh and Korn 1997)."""
    return _problem("bnh", noise, worst=worst)


def osy(noise: NonNegative = 0.0, worst: Worst = None) -> Problem:
    """A front of five pieces, each on other constraints (Osyczka and Kundu 1995)."""
    return _problem("osy", noise, worst=worst)


def tnk(noise: NonNegative = 0.0, worst: Worst = None) -> Problem:
    """The objectives are the variables; the front is pieces of a constraint (Tanaka 1995)."""
    return _problem("tnk", noise, worst=worst)

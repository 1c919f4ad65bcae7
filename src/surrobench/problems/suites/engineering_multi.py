"""Design problems of several objectives from the literature.

Each has the ideal and nadir points of its front, which fix the scale of the hypervolume.
"""

import math
from collections.abc import Sequence

import numpy as np
from pymoo.problems.multi.wrm import WRM

from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, NonNegative
from surrobench.problems.formula import (
    Formula,
    formula_problem,
    from_pymoo,
    limits,
    numbered,
    objectives,
)


def _problem(
    name: str,
    variables: Sequence[Variable],
    f: Formula,
    ranges: Sequence[tuple[float, float]],
    noise: float,
    constraints: int = 0,
) -> Problem:
    """`ranges` are each objective's best and worst value on the front."""
    ideal, nadir = zip(*ranges, strict=True)
    outputs = objectives(len(ranges)) + limits(constraints)
    return formula_problem(name, variables, outputs, f, ideal=ideal, nadir=nadir, noise=noise)


def _polynomials(*outputs: dict[str, float]) -> Formula:
    """Each output is a sum of terms: {"": 2, "13": 5} stands for 2 + 5 x1 x3."""

    def f(X: Array) -> Array:
        def term(factors: str) -> Array:
            return np.asarray(X[:, [int(j) - 1 for j in factors]].prod(axis=1))

        return np.column_stack([sum(c * term(k) for k, c in each.items()) for each in outputs])

    return f


def four_bar_truss(noise: NonNegative = 0.0) -> Problem:
    """Volume f1 against displacement f2, from four areas (RE21 of Tanabe and Ishibuchi 2020)."""
    root2 = math.sqrt(2)

    def f(X: Array) -> Array:
        a, b, c, d = X.T
        volume = 200 * (2 * a + root2 * b + np.sqrt(c) + d)
        return np.column_stack([volume, 0.02 * (1 / a + root2 / b - root2 / c + 1 / d)])

    variables = numbered([1, root2, root2, 1], [3] * 4)
    return _problem(
        "four-bar-truss", variables, f, [(1237.841, 2886.370), (0.00276142, 0.04)], noise
    )


def two_bar_truss(noise: NonNegative = 0.0) -> Problem:
    """Volume f1 against the larger stress f2, which may not pass 100 MPa (Deb 2001).

    The areas start at 0.00001 m² rather than 0, where the stresses have no value.
    """

    def f(X: Array) -> Array:
        left, right, height = X.T
        long, short = np.hypot(4, height), np.hypot(1, height)
        stress = np.maximum(20 * long / left, 80 * short / right) / height
        return np.column_stack([left * long + right * short, stress, stress / 1e5 - 1])

    areas = [Variable(name, 1e-5, 0.01, unit="m²") for name in ("left", "right")]
    variables = [*areas, Variable("height", 1, 3, unit="m")]
    return _problem("two-bar-truss", variables, f, [(0.004, 0.0513870), (8432.74, 1e5)], noise, 1)


def disc_brake(noise: NonNegative = 0.0) -> Problem:
    """Mass f1 against stopping time f2 of a multiple disc brake (Osyczka and Kundu 1995).

    The limits are on the discs' width, the length, pressure, temperature and torque.
    """
    variables = [
        Variable("inner", 55, 80, unit="mm"),
        Variable("outer", 75, 110, unit="mm"),
        Variable("force", 1000, 3000, unit="N"),
        Variable("surfaces", 2, 20, type="integer"),
    ]

    def f(X: Array) -> Array:
        inner, outer, force, surfaces = X.T
        area = outer**2 - inner**2
        arm = (outer**2 + outer * inner + inner**2) / (outer + inner)
        with np.errstate(divide="ignore"):  # a disc of no width is a failed call
            pressure = force / area
        return np.column_stack(
            [
                4.9e-5 * area * (surfaces - 1),
                9.82e6 / (force * surfaces * arm),
                1 - (outer - inner) / 20,
                2.5 * (surfaces + 1) / 30 - 1,
                pressure / (3.14 * 0.4) - 1,
                2.22e-3 * pressure * arm - 1,
                1 - 2.66e-2 * force * surfaces * arm / 900,
            ]
        )

    return _problem("disc-brake", variables, f, [(0.1274, 2.793), (2.07104, 16.6549)], noise, 5)


def vehicle_crash(noise: NonNegative = 0.0) -> Problem:
    """Mass f1, deceleration f2 and toe-board intrusion f3 from 5 thicknesses (Liao et al. 2008)."""
    f = _polynomials(
        {"": 1640.2823, "1": 2.3573285, "2": 2.3220035, "3": 4.5688768, "4": 7.7213633,
         "5": 4.4559504},
        {"": 6.5856, "1": 1.15, "2": -1.0427, "3": 0.9738, "4": 0.8364, "14": -0.3695,
         "15": 0.0861, "24": 0.3628, "11": -0.1106, "33": -0.3437, "44": 0.1764},
        {"": -0.0551, "1": 0.0181, "2": 0.1024, "3": 0.0421, "12": -0.0073, "23": 0.024,
         "24": -0.0118, "34": -0.0204, "35": -0.008, "22": -0.0241, "44": 0.0109},
    )  # fmt: skip
    ranges = [(1661.7078, 1695.2002), (6.1428, 10.7454), (0.0394, 0.264)]
    return _problem("vehicle-crash", numbered([1] * 5, [3] * 5), f, ranges, noise)


def rocket_injector(noise: NonNegative = 0.0) -> Problem:
    """Face temperature f1, combustion length f2, tip temperature f3 (Vaidyanathan et al. 2003).

    The variables are the hydrogen's flow angle and area, the oxygen's area and the tip's thickness.
    They and the objectives are scaled to about 0 to 1.
    """
    f = _polynomials(
        {"": 0.692, "1": 0.477, "2": -0.687, "3": -0.08, "4": -0.065, "11": -0.167, "12": -0.0129,
         "22": 0.0796, "13": -0.0634, "23": -0.0257, "33": 0.0877, "14": -0.0521, "24": 0.00156,
         "34": 0.00198, "44": 0.0184},
        {"": 0.153, "1": -0.322, "2": 0.396, "3": 0.424, "4": 0.0226, "11": 0.175, "12": 0.0185,
         "22": -0.0701, "13": -0.251, "23": 0.179, "33": 0.015, "14": 0.0134, "24": 0.0296,
         "34": 0.0752, "44": 0.0192},
        {"": 0.37, "1": -0.205, "2": 0.0307, "3": 0.108, "4": 1.019, "11": -0.135, "12": 0.0141,
         "22": 0.0998, "13": 0.208, "23": -0.0301, "33": -0.226, "14": 0.353, "34": -0.0497,
         "44": -0.423, "112": 0.202, "113": -0.281, "122": -0.342, "223": -0.245, "233": 0.281,
         "144": -0.184, "123": -0.281},
    )  # fmt: skip
    ranges = [(0.00889341, 0.989491), (0.00488, 0.956588), (-0.4315, 0.987531)]
    return _problem("rocket-injector", numbered([0] * 4, [1] * 4), f, ranges, noise)


def water_resource(noise: NonNegative = 0.0) -> Problem:
    """Five costs of a storm drainage system, under 7 limits (Musselman and Talavage 1980)."""
    source = WRM()
    bounds = [1] * 5 + [1, 1, 50000, 16000, 10000, 2000, 550]  # to scale the constraints
    ranges = [(63840.28, 73450.51), (40.4619, 1350), (285346.9, 2853469), (183750, 6575303)]
    ranges.append((7.22222, 25000))

    def f(X: Array) -> Array:
        return np.asarray(from_pymoo(source)(X) / bounds)

    return _problem("water-resource", numbered(source.xl, source.xu), f, ranges, noise, 7)

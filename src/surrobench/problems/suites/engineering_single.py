"""Design problems of one objective from the literature. Constraints are scaled to about 1."""

import math
from collections.abc import Sequence

import numpy as np

from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, NonNegative
from surrobench.problems.formula import (
    Formula,
    numbered,
    problem_with_optimum,
)


def _problem(
    name: str, variables: Sequence[Variable], f: Formula, best: Sequence[float], noise: float
) -> Problem:
    """`best` is the optimal design, and the columns of `f` after the first are constraints."""
    optimum, *constraints = f(np.array([best], dtype=float))[0].tolist()
    return problem_with_optimum(name, variables, f, optimum, len(constraints), noise=noise)


def three_bar_truss(noise: NonNegative = 0.0) -> Problem:
    """The least volume of a symmetric truss under three stress limits: 263.8958 (Nowacki 1974).

    The areas start at 0.01 rather than 0, where the stresses have no value.
    """

    def f(X: Array) -> Array:
        outer, middle = X.T
        stiffness = math.sqrt(2) * outer**2 + 2 * outer * middle
        stresses = [
            (math.sqrt(2) * outer + middle) / stiffness,
            middle / stiffness,
            1 / (outer + math.sqrt(2) * middle),
        ]
        volume = 100 * (2 * math.sqrt(2) * outer + middle)
        return np.column_stack([volume, *(each - 1 for each in stresses)])

    best = [(3 + math.sqrt(3)) / 6, 1 / math.sqrt(6)]
    variables = [Variable("outer", 0.01, 1), Variable("middle", 0.01, 1)]
    return _problem("three-bar-truss", variables, f, best, noise)


def stepped_cantilever(noise: NonNegative = 0.0) -> Problem:
    """The lightest beam of five square tubes with a limited deflection: 1.340 (Svanberg 1987).

    The variables are the tubes' heights, from the root, each within 1 to 10.
    """
    compliance = np.array([61, 37, 19, 7, 1])

    def f(X: Array) -> Array:
        return np.column_stack([0.0624 * X.sum(axis=1), (compliance / X**3).sum(axis=1) - 1])

    best = compliance**0.25 * (compliance**0.25).sum() ** (1 / 3)
    return _problem("stepped-cantilever", numbered([1] * 5, [10] * 5), f, best.tolist(), noise)


def speed_reducer(noise: NonNegative = 0.0) -> Problem:
    """The lightest gearbox under 11 limits on teeth and shafts: 2996.348 (Golinski 1970)."""
    variables = [
        Variable("face_width", 2.6, 3.6),
        Variable("module", 0.7, 0.8),
        Variable("teeth", 17, 28, type="integer"),
        Variable("length1", 7.3, 8.3),
        Variable("length2", 7.8, 8.3),
        Variable("diameter1", 2.9, 3.9),
        Variable("diameter2", 5.0, 5.5),
    ]

    def moment(length: Array | float, pitch: Array | float, torque_squared: float) -> Array:
        return np.asarray(np.sqrt((745 * length / pitch) ** 2 + torque_squared))

    def f(X: Array) -> Array:
        b, m, z, l1, l2, d1, d2 = X.T
        weight = 0.7854 * b * m**2 * (3.3333 * z**2 + 14.9334 * z - 43.0934)
        weight += 7.4777 * (d1**3 + d2**3) - 1.508 * b * (d1**2 + d2**2)
        weight += 0.7854 * (l1 * d1**2 + l2 * d2**2)
        ratios = [
            27 / (b * m**2 * z),
            397.5 / (b * m**2 * z**2),
            1.93 * l1**3 / (m * z * d1**4),
            1.93 * l2**3 / (m * z * d2**4),
            moment(l1, m * z, 16.9e6) / (110 * d1**3),
            moment(l2, m * z, 157.5e6) / (85 * d2**3),
            m * z / 40,
            5 * m / b,
            b / (12 * m),
            (1.5 * d1 + 1.9) / l1,
            (1.1 * d2 + 1.9) / l2,
        ]
        return np.column_stack([weight, *(each - 1 for each in ratios)])

    shafts = moment(7.3, 0.7 * 17, 16.9e6) / 110, moment(7.8, 0.7 * 17, 157.5e6) / 85
    best = [3.5, 0.7, 17, 7.3, 7.8, *np.cbrt(shafts)]
    return _problem("speed-reducer", variables, f, best, noise)


def gas_compressor(noise: NonNegative = 0.0) -> Problem:
    """The least yearly cost of a gas pipeline: 2964895.4 (Beightler and Phillips 1976).

    x1 is the distance between compressors, x2 the pressure ratio, x3 the pipe's diameter, and x4
    stands for x2² − 1.
    """

    def f(X: Array) -> Array:
        length, ratio, diameter, drop = X.T
        cost = 8.61e5 * np.sqrt(length / drop) * ratio * diameter ** (-2 / 3) + 3.69e4 * diameter
        cost += (7.72e8 * ratio**0.219 - 765.43e6) / length
        return np.column_stack([cost, (drop + 1) / ratio**2 - 1])

    ratio = 1.17828395
    best = [50, ratio, 24.5925901, ratio**2 - 1]
    return _problem("gas-compressor", numbered([20, 1, 20, 0.1], [50, 10, 50, 60]), f, best, noise)


def gear_train(noise: NonNegative = 0.0) -> Problem:
    """Teeth of four gears for a ratio of 1/6.931; least squared error 2.7e-12 (Sandgren 1990)."""

    def f(X: Array) -> Array:
        return (1 / 6.931 - X[:, :1] * X[:, 1:2] / (X[:, 2:3] * X[:, 3:])) ** 2

    variables = [Variable(f"x{j}", 12, 60, type="integer") for j in range(1, 5)]
    return _problem("gear-train", variables, f, [16, 19, 43, 49], noise)

"""Test functions of one objective, with known minima.

`noise` is the standard deviation of what strategies see; they are scored without it.

`shift` and `rotate` turn f(x) into f(x* + R(x − c)): the minimiser x* moves to a point c inside
the box, and R is a rotation about it. The minimum keeps its value, since it is the least over all
of space. `instance` = 1, 2, ... draws another c and R, and implies `shift`.
"""

from collections.abc import Sequence

import numpy as np

from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, NonNegative
from surrobench.problems.formula import (
    Dimension,
    Formula,
    Instance,
    from_pymoo,
    instance_rng,
    moved,
    numbered,
    problem_with_optimum,
    rotation,
)


def _problem(
    name: str,
    f: Formula,
    variables: Sequence[Variable],
    minimiser: Sequence[float] | Array,
    noise: float,
    shift: bool = False,
    instance: int = 0,
    rotate: bool = False,
) -> Problem:
    best = np.array(minimiser, dtype=float)
    optimum = round(f(best[None]).item(), 14) + 0.0  # Ackley's 0 comes out as 4e-16
    rng = instance_rng(name, instance)
    centre = moved(best, variables, rng) if shift or instance else best
    R = rotation(len(best), rng) if rotate else None

    def placed(X: Array) -> Array:
        return f(X + (best - centre) if R is None else best + (X - centre) @ R)

    return problem_with_optimum(name, variables, placed, optimum, noise=noise)


def branin(shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0) -> Problem:
    """(x2 − 5.1 x1²/4π² + 5 x1/π − 6)² + 10 (1 − 1/8π) cos x1 + 10."""

    def f(X: Array) -> Array:
        x, y = X.T
        valley = y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6
        return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10

    variables = numbered([-5, 0], [10, 15])
    return _problem("branin", f, variables, [np.pi, 2.275], noise, shift, instance)


def _wells(steepness: Sequence[Sequence[float]], centres: Sequence[Sequence[int]]) -> Formula:
    """Hartmann's −Σᵢ aᵢ exp(−Σⱼ Aᵢⱼ (xⱼ − Pᵢⱼ)²), with the centres P in units of 1e-4."""
    a, A, P = np.array([1.0, 1.2, 3.0, 3.2]), np.array(steepness), np.array(centres) / 1e4
    return lambda X: -(a * np.exp(-(A * (X[:, None] - P) ** 2).sum(axis=2))).sum(axis=1)


def hartmann3(shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0) -> Problem:
    """Four Gaussian wells in the unit cube."""
    f = _wells(
        [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
    )
    best = [0.114588877, 0.555648895, 0.852546985]
    return _problem("hartmann3", f, numbered([0] * 3, [1] * 3), best, noise, shift, instance)


def hartmann6(shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0) -> Problem:
    """Four Gaussian wells in six variables; the second deepest is the easier to find."""
    f = _wells(
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ],
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ],
    )
    best = [0.201689511, 0.150010692, 0.476873974, 0.275332430, 0.311651617, 0.657300534]
    return _problem("hartmann6", f, numbered([0] * 6, [1] * 6), best, noise, shift, instance)


def six_hump_camel(
    shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0
) -> Problem:
    """(4 − 2.1 x1² + x1⁴/3) x1² + x1 x2 + 4 (x2² − 1) x2²."""

    def f(X: Array) -> Array:
        x, y = X.T
        return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + 4 * (y**2 - 1) * y**2

    best = [0.0898420131, -0.7126564030]
    return _problem("six-hump-camel", f, numbered([-3, -2], [3, 2]), best, noise, shift, instance)


def goldstein_price(
    shift: bool = False, instance: Instance = 0, noise: NonNegative = 0.0
) -> Problem:
    """A polynomial of degree eight that runs from 3 to a million."""

    def f(X: Array) -> Array:
        u, v = X[:, 0] + X[:, 1], 2 * X[:, 0] - 3 * X[:, 1]
        return (1 + (u + 1) ** 2 * (19 - 14 * u + 3 * u**2)) * (
            30 + v**2 * (18 - 16 * v + 3 * v**2)
        )

    variables = numbered([-2, -2], [2, 2])
    return _problem("goldstein-price", f, variables, [0, -1], noise, shift, instance)


def _scalable(name: str, dimension: int) -> tuple[str, Formula, list[Variable], Array]:
    """The name, formula, variables and minimiser of one of pymoo's functions."""
    from pymoo.problems import get_problem

    source = get_problem(name, n_var=dimension)
    return name, from_pymoo(source), numbered(source.xl, source.xu), source.pareto_set().ravel()


def rosenbrock(
    dimension: Dimension = 2,
    shift: bool = False,
    rotate: bool = False,
    instance: Instance = 0,
    noise: NonNegative = 0.0,
) -> Problem:
    """Σ 100 (xⱼ₊₁ − xⱼ²)² + (1 − xⱼ)²."""
    return _problem(*_scalable("rosenbrock", dimension), noise, shift, instance, rotate)


def ackley(
    dimension: Dimension = 2,
    shift: bool = True,
    rotate: bool = False,
    instance: Instance = 0,
    noise: NonNegative = 0.0,
) -> Problem:
    """20 + e − 20 exp(−0.2 √mean(x²)) − exp(mean(cos 2πx)), shifted off the centre of the box."""
    return _problem(*_scalable("ackley", dimension), noise, shift, instance, rotate)


def rastrigin(
    dimension: Dimension = 2,
    shift: bool = True,
    rotate: bool = False,
    instance: Instance = 0,
    noise: NonNegative = 0.0,
) -> Problem:
    """Σ xⱼ² + 10 (1 − cos 2πxⱼ), shifted off the centre of the box."""
    return _problem(*_scalable("rastrigin", dimension), noise, shift, instance, rotate)


def ishigami(noise: NonNegative = 0.0) -> Problem:
    """sin x1 + 7 sin² x2 + 0.1 x3⁴ sin x1: x3 matters only together with x1."""

    def f(X: Array) -> Array:
        return np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2

    variables = numbered([-np.pi] * 3, [np.pi] * 3)
    return _problem("ishigami", f, variables, [-np.pi / 2, 0, np.pi], noise)


def borehole(noise: NonNegative = 0.0) -> Problem:
    """Flow in m³/yr through a borehole between two aquifers (Harper and Gupta 1983)."""

    def f(X: Array) -> Array:
        rw, r, Tu, Hu, Tl, Hl, L, Kw = X.T
        resistance = np.log(r / rw) * (1 / Tu + 1 / Tl) + 2 * L / (rw**2 * Kw)
        return 2 * np.pi * (Hu - Hl) / resistance

    variables = [
        Variable("rw", 0.05, 0.15, unit="m", description="radius of the borehole"),
        Variable("r", 100, 50_000, unit="m", description="radius of influence"),
        Variable("Tu", 63_070, 115_600, unit="m²/yr", description="upper aquifer's transmissivity"),
        Variable("Hu", 990, 1110, unit="m", description="upper aquifer's head"),
        Variable("Tl", 63.1, 116, unit="m²/yr", description="lower aquifer's transmissivity"),
        Variable("Hl", 700, 820, unit="m", description="lower aquifer's head"),
        Variable("L", 1120, 1680, unit="m", description="length of the borehole"),
        Variable("Kw", 9855, 12_045, unit="m/yr", description="conductivity of the borehole"),
    ]
    best = [0.05, 50_000, 63_070, 990, 63.1, 820, 1680, 9855]
    return _problem("borehole", f, variables, best, noise)


def wing_weight(noise: NonNegative = 0.0) -> Problem:
    """Weight in lb of a light aircraft's wing (Forrester, Sóbester and Keane 2008)."""

    def f(X: Array) -> Array:
        Sw, Wfw, A, sweep, q, taper, tc, Nz, Wdg, Wp = X.T
        cos = np.cos(np.radians(sweep))
        planform = Sw**0.758 * (A / cos**2) ** 0.6 * taper**0.04 * (100 * tc / cos) ** -0.3
        return 0.036 * planform * Wfw**0.0035 * q**0.006 * (Nz * Wdg) ** 0.49 + Sw * Wp

    variables = [
        Variable("Sw", 150, 200, unit="ft²", description="wing area"),
        Variable("Wfw", 220, 300, unit="lb", description="fuel in the wing"),
        Variable("A", 6, 10, description="aspect ratio"),
        Variable("sweep", -10, 10, unit="deg"),
        Variable("q", 16, 45, unit="lb/ft²", description="dynamic pressure at cruise"),
        Variable("taper", 0.5, 1),
        Variable("tc", 0.08, 0.18, description="thickness to chord"),
        Variable("Nz", 2.5, 6, description="ultimate load factor"),
        Variable("Wdg", 1700, 2500, unit="lb", description="gross weight"),
        Variable("Wp", 0.025, 0.08, unit="lb/ft²", description="weight of the paint"),
    ]
    best = [150, 220, 6, 0, 16, 0.5, 0.18, 2.5, 1700, 0.025]
    return _problem("wing-weight", f, variables, best, noise)

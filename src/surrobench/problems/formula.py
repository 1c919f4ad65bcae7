"""What the problems that are formulas share: named columns, pymoo's formulas, other instances."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np
from annotated_types import Ge, Le

from surrobench.core.definition import Output
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns, Generator

Formula: TypeAlias = Callable[[Array], Array]  # (points, variables) -> (points, outputs)
Dimension: TypeAlias = Annotated[int, Ge(2), Le(1000)]
Instance: TypeAlias = Annotated[int, Ge(0)]


def formula_problem(
    name: str, variables: Sequence[Variable], outputs: Sequence[Output], f: Formula, **known: Any
) -> Problem:
    """A cheap problem whose outputs are the columns of `f`. `known` are fields of `Problem`."""

    def function(designs: Columns) -> Columns:
        X = np.array([designs[each.name] for each in variables], dtype=float).T
        values = f(X).reshape(len(X), len(outputs))
        return {each.name: values[:, j] for j, each in enumerate(outputs)}

    return Problem(name, tuple(variables), tuple(outputs), function, cheap=True, **known)


def problem_with_optimum(
    name: str,
    variables: Sequence[Variable],
    f: Formula,
    optimum: float,
    constraints: int = 0,
    **known: Any,
) -> Problem:
    """One objective whose least value is known. Further columns of `f` are the constraints."""
    outputs, width = objectives(1) + limits(constraints), span(f, variables, optimum)
    return formula_problem(name, variables, outputs, f, optimum=optimum, span=width, **known)


def from_pymoo(source: Any) -> Formula:
    """A pymoo problem's objectives, then its constraints."""
    return lambda X: np.hstack(source.evaluate(X, return_values_of=["F", "G"]))


def numbered(low: Sequence[float], high: Sequence[float]) -> list[Variable]:
    """Real variables x1, x2, ..."""
    bounds = zip(low, high, strict=True)
    return [Variable(f"x{j}", float(a), float(b)) for j, (a, b) in enumerate(bounds, 1)]


def objectives(count: int) -> list[Output]:
    """f, or f1, f2, ..., to minimise."""
    return [Output("f" if count == 1 else f"f{k}", "min") for k in range(1, count + 1)]


def limits(count: int) -> list[Output]:
    """g1, g2, ..., each met when at most 0."""
    return [Output(f"g{k}", high=0.0) for k in range(1, count + 1)]


def box(variables: Sequence[Variable]) -> tuple[Array, Array]:
    """The lower bounds and the widths."""
    low, high = np.array([(each.low, each.high) for each in variables], dtype=float).T
    return low, high - low


def span(f: Formula, variables: Sequence[Variable], optimum: float) -> float:
    """The range of the first output, estimated on 1024 fixed points and their nearest corners."""
    low, width = box(variables)
    U = np.random.default_rng(0).random((1024, len(low)))
    U = np.vstack([U, U.round()])
    return float(f(low + U * width).reshape(len(U), -1)[:, 0].max() - optimum)


def instance_rng(name: str, instance: int) -> Generator:
    return np.random.default_rng([instance, *name.encode()])


def moved(point: Array, variables: Sequence[Variable], rng: Generator) -> Array:
    """`point` moved by 10 to 30 % of the box in each coordinate, and kept 5 % off the bounds."""
    low, width = box(variables)
    u = (point - low) / width
    step = rng.uniform(0.1, 0.3, len(u)) * np.where(rng.random(len(u)) < 0.5, -1, 1)
    return point + width * np.where(np.abs(u + step - 0.5) <= 0.45, step, -step)


def rotation(dimension: int, rng: Generator) -> Array:
    """A uniformly random orthogonal matrix."""
    Q, R = np.linalg.qr(rng.standard_normal((dimension, dimension)))
    return Q * np.sign(np.diag(R))

"""The rules as functions on the unit cube of the free variables that they name."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.rules.parse import ROUND_OFF, Rule
from surrobench.core.space import Space
from surrobench.core.types import Array

STEP = 1e-7  # of finite differences


class RuledCube:
    """Points `U` are (points, named variables).

    A `relaxed` point is not rounded: its discrete variables lie between their legal values, so
    that the rules have slopes. Each independent equality fixes one `dependent` variable.
    """

    def __init__(self, space: Space, rules: Sequence[Rule], constants: Mapping[str, Any]) -> None:
        self.space, self.rules, self._constants = space, rules, dict(constants)
        self.equal = np.array([each.equal for each in rules])
        self.real = space.continuous
        # The coordinates of the least and the greatest values.
        self.low, self.high = space.snap(np.outer([0.0, 1.0], np.ones(space.dimension)))
        reals = {each.name for each, real in zip(space.variables, self.real, strict=True) if real}
        # Where a real variable can make room, an inequality holds to the last bit.
        self._slacks = [0 if each.names & reals and not each.equal else ROUND_OFF for each in rules]
        with np.errstate(all="ignore"):
            forms = np.array([_linear_form(each, space, constants) for each in rules])
        self._linear = np.isfinite(forms).all(axis=1)
        forms[~self._linear] = 0
        self._A, self._b = forms[:, :-1], forms[:, -1]
        self._fixed_size = np.abs(self._b) + [each.least_size for each in rules]
        self._solve_equalities()

    def values(self, U: Array, relaxed: bool = False) -> dict[str, Any]:
        if not relaxed or self.real.all():
            return self._constants | self.space.decode(U)
        variables = zip(self.space.variables, U.T, strict=True)
        return self._constants | {each.name: each.interpolate(u) for each, u in variables}

    def holds(self, U: Array, relaxed: bool = False) -> Array:
        """(points, rules)."""
        values = self.values(U, relaxed)
        excess, size = self._linear_excess(values)
        holds = np.where(self.equal, np.abs(excess) <= ROUND_OFF * size, excess <= 0)
        # On the edge of an inequality, the order of the additions decides.
        on_edge = (np.abs(excess) <= 2 * ROUND_OFF * size).any(axis=0) & ~self.equal
        for j in np.flatnonzero(on_edge | ~self._linear).tolist():
            holds[:, j] = self.rules[j].holds(values, self._slacks[j])
        return holds

    def obeys(self, U: Array) -> Array:
        return np.asarray(self.holds(U).all(axis=1))

    def excess(self, U: Array, relaxed: bool = False) -> tuple[Array, Array]:
        """Each rule's excess and the size of its terms, both (points, rules)."""
        values = self.values(U, relaxed)
        excess, size = self._linear_excess(values)
        for j in np.flatnonzero(~self._linear).tolist():
            excess[:, j], size[:, j] = self.rules[j].excess(values)
        return excess, size

    def _linear_excess(self, values: Mapping[str, Any]) -> tuple[Array, Array]:
        """Of all linear rules in one product, as they may be many and long; 0 for the others."""
        X = np.array([values[each.name] for each in self.space.variables], float).T
        return X @ self._A.T + self._b, np.abs(X) @ np.abs(self._A.T) + self._fixed_size

    def linearised(self, U: Array) -> tuple[Array, Array, Array]:
        """At relaxed points: the excess, the size, and the slopes (points, rules, variables)."""
        count, dimension = U.shape
        steps = np.where(self.high >= U + STEP, STEP, -STEP)[:, None]
        stencil = U[:, None] + steps * np.eye(dimension + 1, dimension, k=-1)
        both = self.excess(stencil.reshape(-1, dimension), relaxed=True)
        excess, size = (each.reshape(count, dimension + 1, len(self.rules)) for each in both)
        with np.errstate(all="ignore"):
            slopes = (excess[:, 1:] - excess[:, :1]).transpose(0, 2, 1) / steps
        return excess[:, 0], size[:, 0], np.where(np.abs(slopes) < 1e150, slopes, 0)

    def completed(self, U: Array) -> Array:
        """With the dependent variables set by the equalities, as far as their values allow."""
        if not self.dependent:
            return U
        values, U = self.space.decode(U), U.copy()
        solved = np.array(list(values.values()), float).T @ self._weights + self._offsets
        for j, value in zip(self.dependent, solved.T, strict=True):
            each = self.space.variables[j]
            if each.choices:
                listed = np.array(each.choices)
                U[:, j] = each.encode(listed[np.abs(value[:, None] - listed).argmin(axis=1)])
            else:
                U[:, j] = each.encode(value.clip(each.low, each.high)).clip(0, 1)
        return U

    def _solve_equalities(self) -> None:
        """Solve them for the variables with the most values, and of those the widest effect."""
        variables, self.dependent = self.space.variables, list[int]()
        for j in np.flatnonzero(self.equal & ~self._linear).tolist():
            raise InputError(
                f"rule {self.rules[j].text!r}: an equality must be linear in the variables; "
                "compute one of them in the simulator, or write a band such as 0.99 <= … <= 1.01"
            )
        if not self.equal.any():
            return
        widths = np.array([np.ptp(v.decode(np.array([0.0, 1.0]))) for v in variables], float)
        scale = np.abs(self._A[self.equal] * widths).max(axis=1, initial=1e-300)
        A, b = self._A[self.equal] * widths / scale[:, None], self._b[self.equal] / scale

        def preference(j: int) -> tuple[float, bool, float]:
            return -variables[j].levels, variables[j].scale == "log", -np.abs(A[:, j]).max()

        for j in sorted(range(len(variables)), key=preference):
            if np.linalg.matrix_rank(A[:, [*self.dependent, j]], tol=1e-10) > len(self.dependent):
                self.dependent.append(j)
        inverse = -widths[self.dependent, None] * np.linalg.pinv(A[:, self.dependent])
        A[:, self.dependent] = 0
        self._weights, self._offsets = (inverse @ A / widths).T, inverse @ b


def _linear_form(rule: Rule, space: Space, constants: Mapping[str, Any]) -> Array:
    """The excess as a coefficient of each variable, then a constant; NaN if it is not linear."""
    basis = np.eye(space.dimension + 1)
    forms = {each.name: row for each, row in zip(space.variables, basis, strict=False)}
    stack: list[Array] = []
    for step in rule.steps:
        if isinstance(step, str):
            stack.append(forms[step] if step in forms else constants[step] * basis[-1])
        elif not isinstance(step, tuple):
            stack.append(step * basis[-1])
        else:
            function, count = step
            given = stack[-count:]
            numbers = [each[-1] if not each[:-1].any() else np.nan for each in given]
            if function in (np.add, np.subtract, np.negative, np.positive):
                form = function(*given)
            elif function is np.multiply and np.isnan(numbers[1]):
                form = numbers[0] * given[1]
            elif function in (np.multiply, np.divide):
                form = function(given[0], numbers[1])
            else:
                form = (reduce(function, numbers) if count > 1 else function(*numbers)) * basis[-1]
            stack[-count:] = [form]
    return stack[0]

"""The rules as functions on the unit cube of the free variables that they name."""

from collections.abc import Mapping, Sequence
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
        self._solve_equalities()

    def values(self, U: Array, relaxed: bool = False) -> dict[str, Any]:
        if not relaxed or self.real.all():
            return self._constants | self.space.decode(U)
        variables = zip(self.space.variables, U.T, strict=True)
        return self._constants | {each.name: each.interpolate(u) for each, u in variables}

    def holds(self, U: Array, relaxed: bool = False) -> Array:
        """(points, rules)."""
        values, rules = self.values(U, relaxed), zip(self.rules, self._slacks, strict=True)
        return np.column_stack([each.holds(values, slack) for each, slack in rules])

    def obeys(self, U: Array) -> Array:
        return np.asarray(self.holds(U).all(axis=1))

    def excess(self, U: Array, relaxed: bool = False) -> tuple[Array, Array]:
        """Each rule's excess and the size of its terms, both (points, rules)."""
        values = self.values(U, relaxed)
        excess, size = np.array([each.excess(values) for each in self.rules]).transpose(1, 2, 0)
        return excess, size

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
        """Write them as A·values + b = 0, and solve for the variables with the most values."""
        variables, self.dependent = self.space.variables, list[int]()
        if not self.equal.any():
            return
        low, high = np.array([each.decode(np.array([0.0, 1.0])) for each in variables], float).T
        shares = np.random.default_rng(0).random((64, len(low)))
        shares = np.vstack([np.zeros(len(low)), np.eye(len(low)), shares, shares.round()])
        probes = {
            v.name: x for v, x in zip(variables, (low + shares * (high - low)).T, strict=True)
        }
        rows, offsets = [], []
        for rule in (each for each in self.rules if each.equal):
            excess, size = rule.excess(self._constants | probes)
            with np.errstate(all="ignore"):
                row = excess[1 : len(low) + 1] - excess[0]
                linear = (np.abs(excess[0] + shares @ row - excess) <= 1e-10 * size).all()
            if not (linear and np.isfinite(size).all()):
                raise InputError(
                    f"rule {rule.text!r}: an equality must be linear in the variables; compute one "
                    "of them in the simulator, or write a band such as 0.99 <= … <= 1.01"
                )
            scale = np.abs(row).max() or 1
            rows.append(row / scale)
            offsets.append(excess[0] / scale)
        A = np.array(rows)

        def preference(j: int) -> tuple[float, bool, float]:
            return -variables[j].levels, variables[j].scale == "log", -np.abs(A[:, j]).max()

        for j in sorted(range(len(low)), key=preference):
            if np.linalg.matrix_rank(A[:, [*self.dependent, j]], tol=1e-10) > len(self.dependent):
                self.dependent.append(j)
        inverse = -(high - low)[self.dependent, None] * np.linalg.pinv(A[:, self.dependent])
        A[:, self.dependent] = 0
        self._weights = (inverse @ A / (high - low)).T
        self._offsets = low[self.dependent] + inverse @ offsets - low @ self._weights

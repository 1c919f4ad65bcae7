"""Values and finite-difference slopes, for the methods that follow a gradient."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from surrobench.core.history import Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Generator
from surrobench.strategies.classical.method import Classical
from surrobench.strategies.classical.rounding import COARSE, default_step
from surrobench.strategies.classical.target import Target
from surrobench.strategies.evolution import best, level_widths


class Smooth:
    """A target as a function of its `free` coordinates. The others stay as in `start`."""

    def __init__(
        self, target: Target, start: Array, free: Array, step: float | None = None
    ) -> None:
        self.target = target
        self.step = step or default_step(target.calls.oracle)
        self._longest = step or COARSE
        self._start, self._free, self.x0 = start, free, start[free]
        self._steps = np.maximum(self.step, level_widths(target.space))[free]
        # SciPy asks for the objective and the constraints apart, which noise would make two calls.
        self._outcomes: dict[bytes, Outcome] = {}
        self._slopes: dict[bytes, tuple[Array, Array]] = {}

    def points(self, X: Array) -> Array:
        """Whole designs for rows of free coordinates."""
        whole = np.tile(self._start, (len(X), 1))
        whole[:, self._free] = X
        return whole

    def outcome(self, x: Array) -> Outcome:
        if (key := x.tobytes()) not in self._outcomes:
            self._outcomes[key] = self.target.calls(self.points(x[None]))
        return self._outcomes[key]

    def values(self, x: Array) -> tuple[float, Array]:
        """f, and g with the target's margin added."""
        return self.target.numbers(self.target.view(self.outcome(x)))

    def feasible(self, x: Array) -> bool:
        return bool(self.target.view(self.outcome(x)).feasible[0])

    def steps(self, x: Array) -> Array:
        """A step along each axis: forwards, or backwards where that would leave the cube."""
        return np.where(x + self._steps <= 1, self._steps, -self._steps)

    def slopes(self, x: Array) -> tuple[Array, Array]:
        """∇f (dimension,) and ∇g (constraints, dimension), at one call a coordinate."""
        if (key := x.tobytes()) not in self._slopes:
            here = self._row(self.outcome(x))[0]
            J = self._differences(x, here)
            df, dG, rho = J[0], J[1:], self.target.rho
            if rho:  # by the chain rule: a difference of the penalty itself errs by ρ * step
                excess = np.nan_to_num(np.maximum(here[1:] + self.target.margin, 0))
                df, dG = df + 2 * rho * excess @ dG, dG[:0]
            self._slopes[key] = df, dG
        return self._slopes[key]

    def _differences(self, x: Array, here: Array) -> Array:
        """Where a step fails, the opposite one is tried. Where both do, the slope is 0."""
        J = np.full((len(x), len(here)), np.nan)
        for h in () if np.isnan(here[0]) else (self.steps(x), -self.steps(x)):
            todo = np.isnan(J[:, 0]) & (x + h >= 0) & (x + h <= 1)
            if todo.any():
                there = self.target.calls(self.points((x + np.diag(h))[todo]))
                if self._lengthen(np.flatnonzero(todo)[_same(there, self.outcome(x))]):
                    return self._differences(x, here)
                J[todo] = (self._row(there) - here) / h[todo, None]
        return np.nan_to_num(J.T)

    def _lengthen(self, no_effect: Array) -> bool:
        """Lengthen the steps that moved no output, as when an input deck rounds a variable."""
        short = no_effect[self._steps[no_effect] < self._longest]
        self._steps[short] = np.minimum(np.maximum(5 * self._steps[short], 1e-3), self._longest)
        return len(short) > 0

    def _row(self, outcome: Outcome) -> Array:
        scaled = self.target.scaled(outcome)
        return np.hstack([scaled.F, scaled.G])


def _same(many: Outcome, one: Outcome) -> Array:
    return (many.F == one.F).all(axis=1) & (many.G == one.G).all(axis=1)


@dataclass(frozen=True, kw_only=True)
class GradientMethod(Classical):
    """A subclass writes `descend`.

    A first descent also moves the discrete variables that have an order, by the slope to their
    next value. A second holds them. Names change only from one start to the next.
    """

    step: Annotated[float, Gt(0), Le(0.25)] | None = None  # of a range; see default_step

    def descend(self, smooth: Smooth) -> None:
        raise NotImplementedError

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        real = target.space.continuous
        ordered = np.array([not each.unordered for each in target.space.variables])
        if (ordered != real).any():
            with target.calls.share(0.5):
                self.descend(Smooth(target, start.X[0], ordered, self.step))
            start = best(target.view(target.calls.pool(1, rng)), 1)
        if real.any():
            self.descend(Smooth(target, start.X[0], real, self.step))

    def refuses(self, oracle: Oracle) -> str | None:
        if all(each.unordered for each in oracle.space.variables):
            return "it needs a numeric variable to take a gradient along"
        return super().refuses(oracle)

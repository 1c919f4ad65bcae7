"""The problem as a classical method sees it: one objective of order 1, perhaps with a penalty.

A failed call loses to every success. A method that compares designs sees an infinite violation.
One that needs a number gets one above all that it has seen, which is never recorded.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from surrobench.core.history import Outcome
from surrobench.core.types import Array
from surrobench.strategies.direct import Calls
from surrobench.strategies.evolution import take

# To one objective, perhaps with more constraints.
Scalarisation: TypeAlias = Callable[[Outcome], Outcome]

PENALTIES = 10.0 ** np.arange(1, 7)  # the factor ρ of each stage of SUMT
MARGIN = 1e-6  # methods aim this far inside the constraints, since only feasible designs score


def penalised(f: Array, G: Array, rho: float) -> Array:
    """The exterior penalty function f + ρ Σ max(0, g)²."""
    return f + rho * (np.maximum(G, 0) ** 2).sum(axis=-1)


class Target:
    """Evaluates points for one search. With `rho` above 0 the constraints become a penalty.

    The objective and each constraint are divided by their typical size over `design`, so that
    penalties and tolerances mean the same in any units.
    """

    def __init__(self, calls: Calls, scalarise: Scalarisation, rho: float, design: Outcome) -> None:
        self.calls, self.rho, self.space = calls, rho, calls.oracle.space
        # A penalty's minimum lies outside by about 1/ρ. A margin that shrinks more slowly
        # than that brings it inside in the end.
        self.margin = rho**-0.75 if rho else MARGIN
        self._scalarise = scalarise
        sample = scalarise(take(design, ~design.failed))
        self._zero = sample.F.min() if len(sample) else 0.0
        self._f_size = _typical(sample.F - (self._zero if len(sample) > 1 else 0))
        self._g_size = _typical(sample.G)
        self._worst = 0.0

    def scaled(self, outcome: Outcome) -> Outcome:
        """The objective and the constraints, before any penalty."""
        single = self._scalarise(outcome)
        return Outcome(single.X, (single.F - self._zero) / self._f_size, single.G / self._g_size)

    def view(self, outcome: Outcome) -> Outcome:
        scaled = self.scaled(outcome)
        if not self.rho:
            return scaled
        f = penalised(scaled.F[:, 0], scaled.G + self.margin, self.rho)
        return Outcome(scaled.X, f[:, None], scaled.G[:, :0])

    def __call__(self, X: Array) -> Outcome:
        return self.view(self.calls(X))

    def numbers(self, point: Outcome) -> tuple[float, Array]:
        """The objective and the constraints of one viewed point, finite even if it failed."""
        f, g = float(point.F[0, 0]), point.G[0] + self.margin
        if np.isnan(f):
            return self._worst + 1, np.full(len(g), self._worst + 1)
        self._worst = max(self._worst, f, *g)
        return f, g

    def value(self, x: Array) -> float:
        return self.numbers(self(x))[0]


def _typical(values: Array) -> Array:
    """Each column's median size among its values that are not 0; 1 if there are none."""
    return np.array([np.median(np.abs(v[v != 0])) if v.any() else 1.0 for v in values.T])

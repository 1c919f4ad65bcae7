"""What a strategy knows: points of the unit cube, objectives to minimise, constraints <= 0."""

from dataclasses import dataclass, replace

import numpy as np

from surrobench.core.space import Space
from surrobench.core.types import Array


def in_cube(X: Array) -> Array:
    """Which rows are within the bounds, but for round-off. Past results may not be."""
    return np.asarray((np.abs(X - 0.5) < 0.5 + 1e-9).all(axis=1))


@dataclass(frozen=True, eq=False)
class Outcome:
    """Evaluated points, a row each. F and G are NaN where the simulator failed."""

    X: Array  # (points, dimension), moved to legal designs
    F: Array  # (points, objectives)
    G: Array  # (points, constraints)

    def __len__(self) -> int:
        return len(self.X)

    @property
    def failed(self) -> Array:
        return np.asarray(np.isnan(self.F).any(axis=1))

    @property
    def violation(self) -> Array:
        """The sum of the constraints above 0; infinite where the simulator failed."""
        return np.where(self.failed, np.inf, np.maximum(self.G, 0).sum(axis=1))

    @property
    def feasible(self) -> Array:
        return self.violation == 0


@dataclass(frozen=True, eq=False)
class History(Outcome):
    """Every evaluation of a run so far, oldest first."""

    round: Array  # (points,): 0 for the initial design or past results, then one a batch
    conditions: Array  # (points, operating conditions), in their own unit cube
    held: Array  # (operating conditions,): where this case holds them
    space: Space
    budget: int
    remaining: int
    noisy: bool
    bands: tuple[tuple[int, int], ...]  # columns of G that bound one output from below and above

    def at_case(self) -> "History":
        """Only the designs that count: within the bounds and at the held conditions."""
        keep = (np.abs(self.conditions - self.held) < 1e-12).all(axis=1)
        keep &= in_cube(self.X)
        if keep.all():
            return self
        per_point = ("X", "F", "G", "round", "conditions")
        return replace(self, **{name: getattr(self, name)[keep] for name in per_point})

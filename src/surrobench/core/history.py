"""What a strategy knows: points of the unit cube, objectives to minimise, constraints <= 0."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from surrobench.core.space import Space
from surrobench.core.types import Array, Generator


def design_rng(seed: int) -> Generator:
    """A fresh stream for the initial design: the same for every method with this seed."""
    return np.random.default_rng([seed, 0])


@dataclass(frozen=True, eq=False)
class Outcome:
    """Evaluated points, a row each. F and G are all NaN where the simulator failed.

    A past result may lack only some of them. It is no failure, and is not known to be feasible.

    Attributes
    ----------
    X : Points of the unit cube, moved to legal designs, (points, dimension).
    F : Objectives to minimise, (points, objectives).
    G : Constraints to keep <= 0, (points, constraints).
    failed, partial, feasible, violation : One value a point.
    """

    X: Array
    F: Array
    G: Array

    def __len__(self) -> int:
        return len(self.X)

    @property
    def failed(self) -> Array:
        return np.asarray(np.isnan(self.F).all(axis=1) & np.isnan(self.G).all(axis=1))

    @property
    def partial(self) -> Array:
        """Which points lack some of their objectives and constraints, but not all."""
        return np.asarray(np.isnan(self.F.sum(axis=1) + self.G.sum(axis=1)) & ~self.failed)

    @property
    def violation(self) -> Array:
        """The sum of the constraints above 0; infinite where any value is missing."""
        total = np.maximum(self.G, 0).sum(axis=1)
        return np.where(np.isnan(total + self.F.sum(axis=1)), np.inf, total)

    @property
    def feasible(self) -> Array:
        return self.violation == 0


@dataclass(frozen=True, eq=False, kw_only=True)
class History(Outcome):
    """Every evaluation of a run so far, oldest first, and the designs still being simulated.

    Attributes
    ----------
    X : Points of the unit cube, (points, dimension).
    F, G : Objectives to minimise and constraints to keep <= 0, a row a point; NaN for a failure.
    failed, partial, feasible, violation : One value a point.
    outputs : Each output that is a number, by name, in the user's units and signs: (points,).
    residuals : If the only objective is a `Match`, its residuals, (points, terms); NaN where they
        are not known. Otherwise there are no columns.
    round : (points,): 0 for the initial design or past results, then one a batch.
    cost : (points,): what each call took from the budget; 0 for a past result.
    conditions : (points, operating conditions), in their own unit cube.
    held : (operating conditions,): where this case holds them.
    pending : Points that were asked for and have no result yet, (points, dimension).
    space : The variables. `space.snap(X)` gives the nearest legal points, which obey the rules,
        and `space.sample(count, rng)` uniform ones.
    budget, remaining : The run's cost in all, and what is neither spent nor pending.
    noisy : Whether the same design gives another answer each time.
    bands : Pairs of columns of G that bound one output from below and above.
    worst : (objectives,): the worst F that is of interest; NaN where the user gives none.
    promising : Points that a search should start from besides the best of `X`, or None.
    seed : The run's.
    state : A dict for the strategy's own use, the same one throughout a run. A run that goes on
        from a table or a folder starts with an empty one.
    audit : `audit(X, predicted)` checks predictions for the report, as `Oracle.audit` does.
    """

    outputs: dict[str, Array]
    residuals: Array
    round: Array
    cost: Array
    conditions: Array
    held: Array
    pending: Array
    space: Space
    budget: int
    remaining: int
    noisy: bool
    bands: tuple[tuple[int, int], ...]
    worst: Array
    seed: int
    state: dict[str, Any]
    audit: Callable[[Array, Array], None] = field(repr=False)
    promising: Array | None = None

    def at_case(self) -> "History":
        """Only the designs that count: legal, at the held conditions, and not partial."""
        keep = (np.abs(self.conditions - self.held) < 1e-12).all(axis=1)
        keep &= self.space.contains(self.X) & ~self.partial
        if keep.all():
            return self
        rows = {name: getattr(self, name)[keep] for name in _PER_POINT}
        return replace(self, outputs={k: v[keep] for k, v in self.outputs.items()}, **rows)

    def assuming(self, expected: Outcome) -> "History":
        """With one more round, of `expected` results that cost nothing and have no raw outputs."""
        count = len(expected)
        added = (
            expected.X, expected.F, expected.G, np.full(count, self.round.max() + 1),
            np.zeros(count), np.tile(self.held, (count, 1)),
            np.full((count, self.residuals.shape[1]), np.nan),
        )  # fmt: skip
        rows: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), values])
            for name, values in zip(_PER_POINT, added, strict=True)
        }
        outputs = {k: np.r_[v, np.full(count, np.nan)] for k, v in self.outputs.items()}
        return replace(self, outputs=outputs, **rows)


_PER_POINT = ("X", "F", "G", "round", "cost", "conditions", "residuals")

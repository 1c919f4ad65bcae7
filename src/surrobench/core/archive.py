"""The designs of one run, evaluated and pending, and the budget that pays for them."""

from itertools import accumulate
from typing import Any

import numpy as np

from surrobench.core.definition import Definition
from surrobench.core.fidelity import total
from surrobench.core.history import History, Outcome, design_rng
from surrobench.core.penalties import is_penalty
from surrobench.core.types import Array, Columns, Generator

ROUNDING = 0.01  # of a real variable's range: a result this near to a pending design is its result

Key = tuple[Any, ...]  # a design's values, in the user's units


class Archive:
    """All that a strategy may know of a run. It needs no simulator; the `Oracle` adds one.

    The `budget` is a cost. `past` holds earlier results (variables and outputs), which are free.

    With fidelity levels it holds the designs of the dearest one, so that a strategy that knows
    nothing of levels sees no other. Each cheaper level has an archive in `cheaper`, whose calls
    are paid from this one's budget.
    """

    def __init__(
        self, problem: Definition, budget: int, seed: int = 0, *, past: Columns | None = None
    ) -> None:
        self.space = problem.space
        self.dimension = problem.space.dimension
        self.n_objectives = len(problem.objectives)
        self.n_constraints = len(problem.limits)
        self.n_conditions = problem.conditions.dimension
        self.signs = problem.signs  # for options that the user writes in their own signs
        self.worst = problem.worst.copy()
        self.limits = problem.limits  # how each g follows from an output
        self.noisy = problem.noisy or problem.noise > 0
        self.budget, self.seed = budget, seed
        self.spent: float = 0
        self.held = problem.conditions.encode(problem.decode(np.zeros((1, self.dimension))))[0]
        self.pending = np.empty((0, self.dimension + self.n_conditions))  # X, then the conditions
        self._problem = problem
        # One row an evaluation: X, F, G, conditions, the round and residuals, side by side.
        widths = [self.dimension, self.n_objectives, self.n_constraints, self.n_conditions, 1]
        widths.append(problem.match.size if problem.match else 0)
        self._blocks = [
            slice(end - w, end) for w, end in zip(widths, accumulate(widths), strict=True)
        ]
        self._rows = np.empty((64, sum(widths)))
        # Costs and raw outputs are joined only when read, which most fast optimisers never do.
        self._cost = np.empty(0)
        self._outputs = {each.name: np.empty(0) for each in problem.outputs if not each.shape}
        self._unread: list[tuple[list[float], Columns]] = []
        self._count = self.next_round = 0
        self._row_of: dict[Key, int] = {}
        self._state: dict[str, Any] = {}
        self.levels = dict(problem.levels)
        self.cheaper = {k: Archive(problem.at_level(k), 0, seed) for k in list(self.levels)[:-1]}
        self._paid = dict.fromkeys(self.levels, 0)  # calls at each level
        if past is not None:
            self.add(past, free=True)

    @property
    def remaining(self) -> int:
        """How many more calls of full cost the budget pays for, pending ones included."""
        return max(int(self.unspent), 0)

    @property
    def unspent(self) -> float:
        """The budget, less what is spent and less the pending calls at cheaper levels."""
        if not self.cheaper:
            return self.budget - self.spent
        waiting = sum(self.levels[k] * len(each.pending) for k, each in self.cheaper.items())
        return total([self.budget, -self.spent, -waiting])

    @property
    def count(self) -> int:
        """How many results there are at this level."""
        return self._count

    def at_level(self, level: Any) -> "Archive":
        """The archive of a fidelity level. None stands for the dearest."""
        if level is not None and level not in self.levels:
            raise ValueError(f"there is no fidelity level {level!r}; there are {list(self.levels)}")
        return self.cheaper.get(level, self)

    def at_dearest(self, designs: Columns) -> Array:
        return self._problem.at_dearest(designs)

    def _by_level(self, designs: Columns) -> list[tuple[Any, Array]]:
        """Each fidelity level that some of the designs are at, and those rows."""
        assert self._problem.fidelity
        column = designs[self._problem.fidelity.name]
        found = [(level, np.flatnonzero(column == level)) for level in self.levels]
        return [(level, rows) for level, rows in found if len(rows)]

    def mark_pending(self, designs: Columns) -> None:
        """Take note of designs (every variable, in the user's units) that are being simulated."""
        points = self.encode(designs)
        for level, rows in self._by_level(designs) if self.levels else [(None, slice(None))]:
            archive = self.at_level(level)
            archive.pending = np.vstack([archive.pending, points[rows]])

    @property
    def history(self) -> History:
        """A copy of all that is known so far."""
        blocks = (self._rows[: self._count, each].copy() for each in self._blocks)
        X, F, G, conditions, rounds, residuals = blocks
        if self._unread:
            costs, batches = zip(*self._unread, strict=True)
            self._cost, self._unread = np.concatenate([self._cost, *costs]), []
            for name, values in self._outputs.items():
                self._outputs[name] = np.concatenate([values, *(each[name] for each in batches)])
        names = [name for name, _, _ in self.limits]
        bands = tuple((j, j + 1) for j in range(len(names) - 1) if names[j] == names[j + 1])
        at_case = (np.abs(self.pending[:, self.dimension :] - self.held) < 1e-12).all(axis=1)
        return History(
            X, F, G, round=rounds[:, 0].astype(int), cost=self._cost.copy(), conditions=conditions,
            outputs={name: values.copy() for name, values in self._outputs.items()},
            pending=self.pending[at_case, : self.dimension], held=self.held, space=self.space,
            budget=self.budget, remaining=max(self.remaining - len(self.pending), 0),
            noisy=self.noisy, bands=bands, seed=self.seed, state=self._state, audit=self.audit,
            worst=self.worst.copy(), residuals=residuals,
        )  # fmt: skip

    def design_rng(self) -> Generator:
        """A fresh stream for the initial design: the same for every method with this seed."""
        return design_rng(self.seed)

    def is_new(self, X: Array, conditions: Array | None = None) -> Array:
        """Which rows would be paid for: not evaluated yet, and the first of their kind in `X`."""
        new = np.zeros(len(X), dtype=bool)
        X = self._legal(X)
        designs = self.decode(X, self.legal_conditions(X, conditions))
        new[self._fresh(self._keys(designs))] = True
        return new

    def legal_conditions(self, X: Array, conditions: Array | None) -> Array | None:
        """The `conditions` of legal points, but the held ones where they would break a rule."""
        if conditions is None or not self._problem.rules:
            return conditions
        broken = self._problem.broken_rules(self.decode(X, conditions)) != ""
        return np.where(broken[:, None], self.held, conditions)

    def audit(self, X: Array, predicted: Array) -> None:
        """With no simulator there is nothing to check predictions against."""

    def encode(self, designs: Columns) -> Array:
        """The coordinates of designs in the user's units: X, then the conditions."""
        return np.hstack([self.space.encode(designs), self._problem.conditions.encode(designs)])

    def decode(self, X: Array, conditions: Array | None = None) -> dict[str, Array]:
        """Every variable's values, in the user's units."""
        return self._problem.decode(X, conditions)

    def add(self, results: Columns, rounds: Array | None = None, free: bool = False) -> None:
        """Keep results (variables and outputs, in the user's units), by default as one round.

        One with a penalty value has failed. One that lacks some outputs may be evaluated again.
        """
        if not self.levels:
            self._charge(None, 0 if free else len(results[self._problem.variables[0].name]))
            self._add(results, rounds, 0 if free else 1)
        for level, rows in self._by_level(results) if self.levels else ():
            self._charge(level, 0 if free else len(rows))
            own = {name: values[rows] for name, values in results.items()}
            cost = 0 if free else self.levels[level]
            self.at_level(level)._add(own, None if rounds is None else rounds[rows], cost)

    def _add(self, results: Columns, rounds: Array | None, cost: float) -> None:
        points = self.encode(results)
        self._release(points)
        X, conditions = np.hsplit(points, [self.dimension])
        keys, start = self._keys(results), self._count
        absent = np.full(len(X), np.nan)
        outputs = {name: np.array(results.get(name, absent), float) for name in self._outputs}
        failed = np.any([is_penalty(y, self._problem.failed_values) for y in outputs.values()], 0)
        outputs = {name: np.where(failed, np.nan, y) for name, y in outputs.items()}
        self._keep(X, conditions, {**results, **outputs}, [cost] * len(X))
        if rounds is not None and len(X):
            self._rows[start : self._count, self._blocks[4]] = rounds[:, None]
            self.next_round = int(rounds.max()) + 1
        whole = ~Outcome(X, *self._problem.minimised(outputs)).partial
        self._row_of |= {keys[i]: start + i for i in np.flatnonzero(whole)}
        # What a strategy asks for on repeating such a point may differ by round-off.
        repeats = self._keys({**results, **self.space.decode(X)})
        self._row_of |= {
            repeats[i]: start + i for i in np.flatnonzero(whole & self.space.contains(X))
        }

    def _charge(self, level: Any, calls: int) -> None:
        if not self.levels:
            self.spent += calls
            return
        self._paid[list(self.levels)[-1] if level is None else level] += calls
        self.spent = total(self.levels[each] * count for each, count in self._paid.items())

    def _release(self, points: Array) -> None:
        """End the pending designs that `points` answer, and undo the points' round-off."""
        if np.array_equal(points, self.pending):
            self.pending = self.pending[:0]
        real = np.r_[self.space.continuous, self._problem.conditions.continuous]
        for point in points:
            if not len(self.pending):
                break
            gaps = np.abs(self.pending - point)
            distance = np.where(real | (gaps < 1e-12), gaps, np.inf).max(axis=1)
            if distance[nearest := distance.argmin()] < 1e-12:
                point[:] = self.pending[nearest]
            if distance[nearest] < ROUNDING:
                self.pending = np.delete(self.pending, nearest, axis=0)

    def _legal(self, X: Array) -> Array:
        X = np.atleast_2d(np.asarray(X, dtype=float))
        if X.ndim != 2 or X.shape[1] != self.dimension or np.isnan(X).any():
            raise ValueError(f"expected (points, {self.dimension}) numbers, no NaN; got {X.shape}")
        return self.space.snap(X)

    def _keys(self, designs: Columns) -> list[Key]:
        return list(zip(*(designs[v.name].tolist() for v in self._problem.variables), strict=True))

    def _fresh(self, keys: list[Key]) -> list[int]:
        if self.noisy:
            return list(range(len(keys)))
        first: dict[Key, int] = {}
        for i, key in enumerate(keys):
            if key not in self._row_of:
                first.setdefault(key, i)
        return list(first.values())

    def _residuals(self, outputs: Columns) -> Array | float:
        """NaN if a matched array is missing, as it is from a table."""
        if (match := self._problem.match) is None:
            return np.nan
        shapes = (
            k in outputs and outputs[k].shape[1:] == np.shape(v) for k, v in match.targets.items()
        )
        return match.residuals(outputs) if all(shapes) else np.nan

    def _keep(self, X: Array, conditions: Array, outputs: Columns, costs: list[float]) -> None:
        start, end = self._count, self._count + len(X)
        if end > len(self._rows):
            self._rows = np.resize(self._rows, (2 * end, self._rows.shape[1]))
        values: tuple[Any, ...] = (
            X,
            *self._problem.minimised(outputs),
            conditions,
            self.next_round,
            self._residuals(outputs),
        )
        for block, value in zip(self._blocks, values, strict=True):
            self._rows[start:end, block] = value
        self._unread.append((costs, outputs))
        self._count, self.next_round = end, self.next_round + 1

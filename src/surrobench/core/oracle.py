"""The only way a strategy reaches a problem."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from surrobench.core.history import History, Outcome, in_cube
from surrobench.core.problem import Problem, Simulated
from surrobench.core.types import Array, Columns, Generator

MAX_REPEATS = 5000  # designs in a row that were all known already


class Finished(BaseException):
    """The Oracle is shut. Not an `Exception`, so that an optimiser's own handlers let it pass."""


class Oracle:
    """Evaluates points of the unit cube within a budget, and records them.

    A design that was evaluated before is answered for free, unless the problem is noisy.
    `record` receives each batch for the journal. `simulate` stands in for the problem's own, to
    look answers up first. `past` holds earlier results (variables and outputs), which are free.
    """

    def __init__(
        self,
        problem: Problem,
        budget: int,
        seed: int = 0,
        *,
        audits: bool = False,
        past: Columns | None = None,
        record: Callable[[dict[str, Any]], None] = lambda record: None,
        simulate: Callable[[Columns], Simulated] | None = None,
    ) -> None:
        self.space = problem.space
        self.dimension = problem.space.dimension
        self.n_objectives = len(problem.objectives)
        self.n_constraints = len(problem.limits)
        self.n_conditions = problem.conditions.dimension
        self.signs = problem.signs  # for options that the user writes in their own signs
        self.limits = problem.limits  # how each g follows from an output
        self.noisy = problem.noisy or problem.noise > 0
        self.budget, self.seed, self.audits = budget, seed, audits
        self.spent = 0
        self.shut = ""  # why no more evaluations are given
        self.error: BaseException | None = None  # what broke in the simulator or the journal
        self._problem, self._record = problem, record
        self._simulate = simulate or problem.simulate
        self._noise = np.random.default_rng([seed, 2])
        self._held = problem.conditions.encode(problem.decode(np.zeros((1, self.dimension))))[0]
        # One row an evaluation: X, F, G, conditions and the round, side by side.
        widths = [self.dimension, self.n_objectives, self.n_constraints, self.n_conditions, 1]
        self._blocks = [
            slice(end - w, end) for w, end in zip(widths, np.cumsum(widths), strict=True)
        ]
        self._rows = np.empty((64, sum(widths)))
        self._count = self._round = self._repeats = 0
        self._row_of: dict[tuple[Any, ...], int] = {}
        if past is not None:
            X = self.space.encode(past)
            self._keep(X, problem.conditions.encode(past), past, self._keys(past))
            # What a strategy asks for on repeating a past point may differ by round-off.
            echoes = self._keys({**past, **self.space.decode(X)})
            inside = in_cube(X)
            self._row_of |= {key: i for i, key in enumerate(echoes) if inside[i]}
        self._method_seconds, self._resumed = 0.0, time.process_time()

    @property
    def remaining(self) -> int:
        return 0 if self.shut else self.budget - self.spent

    @property
    def method_seconds(self) -> float:
        """CPU time spent outside the Oracle."""
        return self._method_seconds + time.process_time() - self._resumed

    @property
    def history(self) -> History:
        X, F, G, conditions, rounds = (self._rows[: self._count, b].copy() for b in self._blocks)
        names = [name for name, _, _ in self._problem.limits]
        bands = tuple((j, j + 1) for j in range(len(names) - 1) if names[j] == names[j + 1])
        return History(
            X, F, G, rounds[:, 0].astype(int), conditions, self._held,
            self.space, self.budget, self.remaining, self.noisy, bands,
        )  # fmt: skip

    def design_rng(self) -> Generator:
        """A fresh stream for the initial design: the same for every method with this seed."""
        return np.random.default_rng([self.seed, 0])

    def is_new(self, X: Array) -> Array:
        """Which rows would be paid for: not evaluated yet, and the first of their kind in `X`."""
        new = np.zeros(len(X), dtype=bool)
        new[self._fresh(self._keys(self._problem.decode(self._legal(X))))] = True
        return new

    def evaluate(
        self, X: Array, predicted: Array | None = None, conditions: Array | None = None
    ) -> Outcome:
        """Evaluate a batch (points, dimension), or one point.

        `predicted` (points, objectives) is what a surrogate expected. `conditions` (points,
        n_conditions) leaves the held case: such designs cost as much and are not scored. Where
        the budget covers part of the batch, that part is evaluated and `Finished` is raised.
        """
        if self.shut:
            raise Finished(self.shut)
        self._method_seconds = self.method_seconds
        try:
            X = self._legal(X)
            designs = self._problem.decode(X, conditions)
            keys = self._keys(designs)
            fresh = self._fresh(keys)
            paid = fresh[: self.remaining]
            rows = list(range(self._count, self._count + len(X)))
            if paid:
                new = slice(None) if len(paid) == len(X) else paid  # a slice copies nothing
                where = self._held if conditions is None else conditions[new]
                designs = {name: values[new] for name, values in designs.items()}
                expected = self._in_user_signs(predicted, len(X), paid)
                try:
                    outputs = self._pay(designs, expected)
                except BaseException as error:
                    self.error, self.shut = error, "the simulator or the journal broke"
                    raise
                self._keep(X[new], where, outputs, [keys[i] for i in paid])
            self._repeats = 0 if paid else self._repeats + max(len(X), 1)
            self.shut = self._reason_to_shut()
            if len(paid) < len(fresh):
                raise Finished(self.shut)
            answers = self._rows.take(rows if self.noisy else [self._row_of[k] for k in keys], 0)
            return Outcome(X, answers[:, self._blocks[1]], answers[:, self._blocks[2]])
        finally:
            self._resumed = time.process_time()

    def audit(self, X: Array, predicted: Array) -> None:
        """Evaluate for diagnosis only, if audits are on: uncharged, unscored and unanswered."""
        if not self.audits or not len(X):
            return
        self._method_seconds = self.method_seconds
        designs = self._problem.decode(self._legal(X))
        expected = self._in_user_signs(predicted, len(X), list(range(len(X))))
        self._record(self._batch("audit", designs, self._problem.simulate(designs), expected))
        self._resumed = time.process_time()

    def _legal(self, X: Array) -> Array:
        X = np.atleast_2d(np.asarray(X, dtype=float))
        if X.ndim != 2 or X.shape[1] != self.dimension or np.isnan(X).any():
            raise ValueError(f"expected (points, {self.dimension}) numbers, no NaN; got {X.shape}")
        return self.space.snap(X)

    def _keys(self, designs: Columns) -> list[tuple[Any, ...]]:
        return list(zip(*(designs[v.name].tolist() for v in self._problem.variables), strict=True))

    def _fresh(self, keys: list[tuple[Any, ...]]) -> list[int]:
        if self.noisy:
            return list(range(len(keys)))
        first: dict[tuple[Any, ...], int] = {}
        for i, key in enumerate(keys):
            if key not in self._row_of:
                first.setdefault(key, i)
        return list(first.values())

    def _in_user_signs(self, predicted: Array | None, count: int, rows: list[int]) -> Array | None:
        if predicted is None:
            return None
        return np.reshape(predicted, (count, self.n_objectives))[rows] * self._problem.signs

    def _pay(self, designs: Columns, predicted: Array | None) -> Columns:
        """Simulate, charge and record; returns the outputs as the strategy sees them."""
        simulated = self._simulate(designs)
        count = len(simulated.failure)
        self.spent += count
        batch = self._batch("evaluations", designs, simulated, predicted)
        outputs = dict(simulated.outputs)
        if self._problem.noise:
            noise = self._noise.normal(0, self._problem.noise, (count, self.n_objectives))
            for j, each in enumerate(self._problem.objectives):
                outputs[each.name] = outputs[each.name] + noise[:, j]
            batch["observed"] = {o.name: outputs[o.name].tolist() for o in self._problem.objectives}
        self._record(batch)
        return outputs

    def _batch(
        self, kind: str, designs: Columns, simulated: Simulated, predicted: Array | None
    ) -> dict[str, Any]:
        batch = {
            "type": kind,
            "designs": {name: values.tolist() for name, values in designs.items()},
            "outputs": {k: v.tolist() for k, v in simulated.outputs.items() if v.ndim == 1},
            "failure": simulated.failure,
            "call_seconds": simulated.seconds,
            "method_seconds": self._method_seconds,
        }
        if any(simulated.folder):
            batch["call_folder"] = simulated.folder
        if predicted is not None:
            batch["predicted"] = predicted.tolist()
        return batch

    def _keep(
        self, X: Array, conditions: Array, outputs: Columns, keys: list[tuple[Any, ...]]
    ) -> None:
        start, end = self._count, self._count + len(X)
        if end > len(self._rows):
            self._rows = np.resize(self._rows, (2 * end, self._rows.shape[1]))
        values: tuple[Any, ...] = (X, *self._problem.minimised(outputs), conditions, self._round)
        for block, value in zip(self._blocks, values, strict=True):
            self._rows[start:end, block] = value
        self._row_of.update(zip(keys, range(start, end), strict=True))
        self._count, self._round = end, self._round + 1

    def _reason_to_shut(self) -> str:
        if self.spent >= self.budget:
            return "the budget is spent"
        if self._repeats >= MAX_REPEATS:
            return "the strategy only repeated earlier designs"
        if not self.noisy and self._count >= self.space.size:
            tried = np.unique(self.history.at_case().X, axis=0)
            if len(tried) >= self.space.size:
                return f"all {len(tried)} possible designs were evaluated"
        return ""

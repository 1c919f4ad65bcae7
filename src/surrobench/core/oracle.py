"""The only way a strategy reaches a problem."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.history import Outcome
from surrobench.core.problem import Problem, Simulated
from surrobench.core.types import Array, Columns

SPENT = "the budget is spent"
MAX_REPEATS = 5000  # designs in a row that were all known already


class Finished(BaseException):
    """The Oracle is shut. Not an `Exception`, so that an optimiser's own handlers let it pass."""


class Oracle(Archive):
    """Evaluates points of the unit cube within a budget, and records them.

    A design that was evaluated before is answered for free, unless the problem is noisy.

    Parameters
    ----------
    problem : A `Problem`.
    budget : The cost that may be spent. A call costs 1, or less at a cheaper fidelity level.
    seed : Of the initial design, and of any noise that the problem adds.
    audits : Whether `audit` evaluates anything.
    past : Earlier results, an array for each variable and output. They are free.
    record : Receives each evaluated batch, for the journal.
    simulate : Stands in for `problem.simulate`, to look answers up first.

    Attributes
    ----------
    dimension, n_objectives, n_constraints : The size of the problem.
    budget, spent, remaining : The cost in all, so far and still to spend.
    history : A `History` of all that is known, past results included.
    worst : (objectives,): the worst F that is of interest; NaN where the user gives none.
    noisy : Whether the same design gives another answer each time.
    levels : The cost of a call at each fidelity level, cheapest first; empty without levels.
        `history` is that of the dearest, and `at_level(level).history` that of any.
    """

    _problem: Problem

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
        super().__init__(problem, budget, seed, past=past)
        self.audits = audits
        self.shut = ""  # why no more evaluations are given
        self.error: BaseException | None = None  # what broke in the simulator or the journal
        self._record, self._simulate = record, simulate or problem.simulate
        self._noise = np.random.default_rng([seed, 2])
        self._repeats = 0
        self._method_seconds, self._resumed = 0.0, time.process_time()

    @property
    def remaining(self) -> int:
        return 0 if self.shut else super().remaining

    @property
    def method_seconds(self) -> float:
        """CPU time spent outside the Oracle."""
        return self._method_seconds + time.process_time() - self._resumed

    def evaluate(
        self,
        X: Array,
        predicted: Array | None = None,
        conditions: Array | None = None,
        level: Any = None,
    ) -> Outcome:
        """Evaluate points, each moved to the nearest legal design, which obeys the rules.

        Where the budget covers part of the batch, that part is evaluated and `Finished` is raised.

        Parameters
        ----------
        X : A batch (points, dimension), or one point.
        predicted : What a surrogate expected, (points, objectives). It gives the run a Pc curve.
        conditions : (points, n_conditions), to leave the held case. Such designs cost as much and
            are not scored.
        level : One of `levels`; by default the dearest, which alone is scored.

        Returns
        -------
        An `Outcome` with `X`, `F` and `G`, a row a point.
        """
        if self.shut:
            raise Finished(self.shut)
        self._method_seconds = self.method_seconds
        try:
            X, kept = self._legal(X), self if level is None else self.at_level(level)
            conditions = self.legal_conditions(X, conditions)
            designs = kept.decode(X, conditions)
            keys = self._keys(designs)
            fresh, cost = kept._fresh(keys), self.levels.get(level, 1)
            paid = fresh[: max(int((self.budget - self.spent + 1e-8) / cost), 0)]
            rows = list(range(kept._count, kept._count + len(X)))
            if paid:
                new = slice(None) if len(paid) == len(X) else paid  # a slice copies nothing
                where = self.held if conditions is None else conditions[new]
                designs = {name: values[new] for name, values in designs.items()}
                expected = self._in_user_signs(predicted if kept is self else None, len(X), paid)
                try:
                    outputs = self._pay(designs, expected, level)
                except BaseException as error:
                    self.error, self.shut = error, "the simulator or the journal broke"
                    raise
                kept._row_of.update(zip([keys[i] for i in paid], rows, strict=False))
                kept._keep(X[new], where, outputs, [cost] * len(paid))
                if len(kept.pending):
                    where = np.broadcast_to(where, (len(paid), self.n_conditions))
                    kept._release(np.hstack([X[new], where]))
            self._repeats = 0 if paid else self._repeats + max(len(X), 1)
            self.shut = self._reason_to_shut()
            if len(paid) < len(fresh):
                self.shut = self.shut or SPENT  # what is left is less than a call
                raise Finished(self.shut)
            answers = kept._rows.take(rows if self.noisy else [kept._row_of[k] for k in keys], 0)
            return Outcome(X, answers[:, self._blocks[1]], answers[:, self._blocks[2]])
        finally:
            self._resumed = time.process_time()

    def audit(self, X: Array, predicted: Array) -> None:
        """Evaluate for the report only, if audits are on: uncharged, unscored and unanswered.

        Parameters
        ----------
        X : Points of the unit cube, (points, dimension).
        predicted : What a surrogate expected of them, (points, objectives).
        """
        if not self.audits or not len(X):
            return
        self._method_seconds = self.method_seconds
        designs = self._problem.decode(self._legal(X))
        expected = self._in_user_signs(predicted, len(X), list(range(len(X))))
        self._record(self._batch("audit", designs, self._problem.simulate(designs), expected))
        self._resumed = time.process_time()

    def _in_user_signs(self, predicted: Array | None, count: int, rows: list[int]) -> Array | None:
        if predicted is None:
            return None
        return np.reshape(predicted, (count, self.n_objectives))[rows] * self._problem.signs

    def _pay(self, designs: Columns, predicted: Array | None, level: Any) -> Columns:
        """Simulate, charge and record; returns the outputs as the strategy sees them."""
        simulated = self._simulate(designs)
        count = len(simulated.failure)
        self._charge(level, count)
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

    def _reason_to_shut(self) -> str:
        if self.spent >= self.budget:
            return SPENT
        if self._repeats >= MAX_REPEATS:
            return "the strategy only repeated earlier designs"
        if not self.noisy and self._count >= self.space.size:
            tried = np.unique(self.history.at_case().X, axis=0)
            if len(tried) >= self.space.size:
                return f"all {len(tried)} possible designs were evaluated"
        return ""

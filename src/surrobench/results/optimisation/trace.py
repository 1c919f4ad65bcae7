"""A run's journal as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from surrobench.core.definition import Definition
from surrobench.core.history import Outcome
from surrobench.core.types import Array
from surrobench.storage.journal import Record


@dataclass(frozen=True, eq=False)
class Trace:
    """Evaluated designs, a row each, in the user's units and signs."""

    problem: Definition
    values: dict[str, Array]  # variables and outputs, free of any noise that the Oracle added
    observed: dict[str, Array]  # objectives as the strategy saw them, where that differs
    failure: Array
    call_seconds: Array
    call_folder: Array
    predicted: Array  # (points, objectives); NaN where nothing was predicted
    batch: Array  # the number of the record, counting audits too; 0 for free results
    method_seconds: Array
    likely: Array | None = None  # on a noisy simulator: which designs count as feasible
    recommended: Array | None = None  # and the rows that the run is scored on

    def __len__(self) -> int:
        return len(self.failure)

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome(np.empty((len(self), 0)), *self.problem.minimised(self._all_outputs))

    @cached_property
    def seen(self) -> Array:
        """The objectives that the strategy saw, minimised."""
        return self.problem.minimised(self._all_outputs | self.observed)[0]

    @property
    def _all_outputs(self) -> dict[str, Array]:
        return {each.name: self.failure for each in self.problem.outputs} | self.values

    @cached_property
    def at_case(self) -> Array:
        """Which designs are legal, and at the held conditions."""
        return self.problem.counts(self.values)

    @cached_property
    def cost(self) -> Array:
        """What each row took from the budget."""
        return self.problem.costs(self.values) * (self.batch > 0)

    @cached_property
    def scored(self) -> Array:
        return self.at_case & (self.outcome.feasible if self.likely is None else self.likely)

    @cached_property
    def least_violation(self) -> float:
        if self.recommended is not None and len(self.recommended):
            return 0.0
        found = self.outcome.violation[self.at_case]
        # A reading within the limits may be luck.
        return float((found if self.likely is None else found[found > 0]).min(initial=np.inf))

    def columns(self) -> dict[str, Array]:
        if not self.problem.noise:
            return self.values
        noise_free = {f"{name}_noise_free": self.values[name] for name in self.observed}
        return noise_free | self.values | self.observed


def read_trace(
    problem: Definition, records: list[Record], kind: str, past: dict[str, list[Any]] | None = None
) -> Trace:
    """The records of one `kind`, after the past results if there are any."""
    numbered = [
        (0 if r.get("free") else i + 1, r) for i, r in enumerate(records) if r["type"] == kind
    ]
    if past:
        scores = np.hstack(problem.minimised({k: np.array(v) for k, v in past.items()}))
        failure = ["failed" * bool(row) for row in np.isnan(scores).all(axis=1)]
        told = {"designs": past, "outputs": past, "observed": past, "failure": failure}
        numbered.insert(0, (0, told | {"method_seconds": 0.0}))
    chosen = [record for _, record in numbered]
    sizes = np.array([len(record["failure"]) for record in chosen], dtype=int)
    keys = set().union(*chosen)

    def gather(key: str, missing: Any, dtype: Any) -> Array:
        if key not in keys:
            return np.array([missing], dtype=dtype).repeat(sizes.sum(), axis=0)
        values = [v for r in chosen for v in r.get(key) or [missing] * len(r["failure"])]
        return np.array(values, dtype=dtype)

    def column(key: str, name: str, dtype: Any) -> Array:
        return np.array([value for r in chosen for value in r[key][name]], dtype=dtype)

    values = {
        each.name: column("designs", each.name, object if each.unordered else None)
        for each in problem.variables
    } | {
        each.name: column("outputs", each.name, float) for each in problem.outputs if not each.shape
    }
    noisy = problem.objectives if problem.noise else ()
    m = len(problem.objectives)
    return Trace(
        problem,
        values,
        {each.name: column("observed", each.name, float) for each in noisy},
        gather("failure", "", object),
        gather("call_seconds", 0.0, float),
        gather("call_folder", "", object),
        gather("predicted", [np.nan] * m, float).reshape(sizes.sum(), m),
        np.repeat(np.array([i for i, _ in numbered], dtype=int), sizes),
        np.repeat([record["method_seconds"] for record in chosen], sizes),
    )

"""Learn a transient in physical time.

Where one input only says when to stop, the state depends on the other inputs and the time alone.
A run is then a whole line of samples in a space of the same dimension, not one point of it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surrobench.core.errors import InputError
from surrobench.core.types import Array, Count, Share
from surrobench.surrogates.fields.clock import choose_clock
from surrobench.surrogates.fields.pod import Pod
from surrobench.surrogates.fields.spline import Spline
from surrobench.surrogates.make import Spec


class Transient(Pod):
    """Histories, (runs, instants, ...), as modes in space whose coefficients follow a `Clock`.

    Column `stop` of the inputs is each run's duration, and `instants` are the shares of it at
    which the state was saved: by default evenly spread, the last at its end. In a study both come
    from `problem` and `output`, and the inputs are in the unit cube. Without a duration, or where
    normalised time predicts runs left out better, this is `pod`, and `clock_` is None.
    """

    centre = True
    basis = "shared"
    learns_from_histories = True

    def __init__(
        self,
        regressor: Spec | None = None,
        modes: Count | None = None,
        energy: Share | None = None,
        stop: int | None = None,
        instants: Sequence[Share] | None = None,
        problem: Any = None,
        output: Any = None,
    ) -> None:
        self.regressor = regressor
        self.modes = modes
        self.energy = energy
        self.stop = stop
        self.instants = instants
        self.problem = problem
        self.output = output

    def project(self, y: Array) -> Array:
        states = y.reshape(y.shape[0] * y.shape[1], -1) if self.clock_ else y
        return super().project(states).reshape(y.shape)

    def _fit(self, X: Array, y: Array) -> None:
        self.clock_, self.regresses_coefficients = None, True
        found = None
        if y.ndim > 1 and y.shape[1] > 1 and self._find_time(X, y.shape[1]):
            others, durations = self._split(X)
            y = y.reshape(len(y), y.shape[1], -1)
            found = choose_clock(others, durations, self.instants_, y)
        if found is None:
            super()._fit(X, y)
            return
        self.clock_, kept = found
        self.regresses_coefficients = False  # its modes are those of one instant
        rows = self.clock_.rows(others, np.outer(durations, self.instants_[kept]))
        states = y.take(kept, axis=1).reshape(len(rows), -1)
        self._decompose(states)
        C = self.coefficients(states)
        by_spline = self.regressor is None
        self.regression_ = Spline(rows, C, 2, len(kept)) if by_spline else self._regress(rows, C)

    def _predict(self, X: Array, return_std: bool) -> list[Array]:
        if self.clock_:
            others, durations = self._split(X)
            X = self.clock_.rows(others, np.outer(durations, self.instants_))
        return super()._predict(X, return_std)

    def _find_time(self, X: Array, count: int) -> bool:
        """Note which column is the duration, and the instants; False if there are none."""
        self.stop_, self.duration_, instants = self.stop, None, self.instants
        if self.problem is not None and self.problem.transient and self.stop is None:
            name = getattr(self.output, "name", self.output)
            layout = next((o.layout for o in self.problem.outputs if o.name == name), None)
            for j, each in enumerate(self.problem.space.variables):
                if each.name == self.problem.transient and layout and layout.instants is not None:
                    self.stop_, self.duration_, instants = j, each, layout.instants
        if self.stop_ is None:
            return False
        if not -X.shape[1] <= self.stop_ < X.shape[1]:
            raise InputError(f"stop = {self.stop_}, but the inputs have {X.shape[1]} columns")
        self.instants_ = np.arange(1, count + 1) / count if instants is None else np.array(instants)
        if self.instants_.shape != (count,) or (np.diff(self.instants_) <= 0).any():
            raise InputError(f"instants must be {count} increasing shares of a run's duration")
        return True

    def _split(self, X: Array) -> tuple[Array, Array]:
        """The other inputs, and each run's duration."""
        durations, variable = X[:, self.stop_], self.duration_
        if variable is not None and variable.choices:  # features keep the spacing of choices
            durations = min(variable.choices) + durations * np.ptp(variable.choices)
        elif variable is not None:
            durations = variable.decode(durations)
        if (durations < 0).any():
            raise InputError(f"column {self.stop_} is a duration, and cannot be negative")
        return np.delete(X, self.stop_, axis=1), durations  # type: ignore[arg-type]

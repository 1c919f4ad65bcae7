"""What the calls of one run tell about its design: effects, slices and the limits that bind.

Each output gets a Gaussian process. Its intervals come from held-out calls and not from the
process alone, since a search gathers its calls in one place and leaves most of the box unseen.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from surrobench.analysis.sensitivity import COLUMNS, _rows
from surrobench.analysis.sources import TYPICAL, Region, Source, Sources
from surrobench.core.errors import Unsuitable
from surrobench.core.history import Outcome
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array
from surrobench.results.design import DesignResults
from surrobench.strategies.model_based.outliers import without_outliers
from surrobench.strategies.model_based.response import prepare
from surrobench.study.design.thinning import useful_rows
from surrobench.surrogates.validation import Validated, validate

MOST_ROWS, MOST_OUTPUTS = 200, 6
STEP = 0.1  # of a variable's range, to each side of the design
SAMPLES = 1024  # for Sobol indices
POINTS = 41  # along a slice
BINDS = 0.01  # a limit binds within this share of its size, or of the values seen if they span less


@dataclass(frozen=True, eq=False)
class Slice:
    """An output along one variable, the others being the design's."""

    values: Array  # of the variable, in its own units
    predicted: Array
    margin: Array  # half the 95 % interval; infinite far from the calls


@dataclass(frozen=True, eq=False)
class Explanation:
    """Of results that have a `design`."""

    results: DesignResults

    @cached_property
    def design(self) -> pd.Series:
        assert self.results.design is not None
        return self.results.design

    @cached_property
    def point(self) -> Array:
        space = self.results.problem.space
        return space.encode({v.name: np.array([self.design[v.name]]) for v in space.variables})[0]

    @cached_property
    def models(self) -> dict[str, Validated]:
        """Of the objectives and constraints that vary, where there are calls enough to test one."""
        history, problem = self.results.history, self.results.problem
        at_case = (np.abs(history.conditions - history.held) < 1e-12).all(axis=1)
        rows = np.flatnonzero(at_case & ~without_outliers(history)[0].failed)
        rows = rows[
            useful_rows(Outcome(*(a[rows] for a in (history.X, history.F, history.G))), MOST_ROWS)
        ]
        X, models = problem.space.features(history.X[rows]), {}
        names = [each.name for each in problem.objectives] + [k for k, _, _ in problem.limits]
        for name in list(dict.fromkeys(names))[:MOST_OUTPUTS]:
            known = np.isfinite(y := history.outputs[name][rows])
            if known.sum() < max(X.shape[1] + 3, 8) or not np.ptp(y[known]):
                continue
            try:
                model = validate(prepare("gp", history.noisy, 0), X[known], y[known], problem.space)
            except Unsuitable:
                continue
            if model.trials:
                models[name] = model
        return models

    def along(self, output: str, variable: Variable, coordinates: Array | None = None) -> Slice:
        space, model = self.results.problem.space, self.models[output]
        j = space.variables.index(variable)
        if coordinates is None:
            count = POINTS if not variable.choices else int(variable.levels)
            coordinates = (np.arange(count) + 0.5) / count
            coordinates = np.r_[0, coordinates, 1, self.point[j]]
        U = np.tile(self.point, (len(coordinates), 1))
        U[:, j] = coordinates
        U = np.unique(space.snap(U), axis=0)
        X = space.features(U)
        return Slice(variable.decode(U[:, j]), np.ravel(model.model.predict(X)), model.margin(X))

    def effects(self) -> pd.DataFrame:
        """The larger change of each output when one variable moves a `STEP` up or down.

        A variable of few values moves to the next, and a choice among names to any other.
        """
        rows = []
        for output in self.models:
            for variable, u in zip(self.results.problem.space.variables, self.point, strict=True):
                step = max(STEP, 1 / variable.levels)
                moved = self.along(
                    output, variable, None if variable.unordered else u + np.array([-step, step])
                )
                changes = moved.predicted - self.along(output, variable, np.array([u])).predicted
                k = np.abs(changes).argmax()
                rows.append((output, variable.name, moved.values[k], changes[k], moved.margin[k]))
        return pd.DataFrame(rows, columns=["output", "variable", "moved to", "change", "margin"])

    def indices(self) -> pd.DataFrame:
        """Sobol indices over the whole box, as `sensitivity` gives them."""
        problem, models = cast(Problem, self.results.problem), self.models.values()
        space = problem.space

        def predict(U: Array) -> Array:
            return np.column_stack([each.model.predict(space.features(U)) for each in models])

        def margin(U: Array) -> Array:
            return np.column_stack([each.margin(space.features(U)) for each in models])

        typical = np.random.default_rng(0).random((TYPICAL, space.dimension))
        region = Region(problem, list(self.models), problem.decode, space, typical)
        source = Source("gp", predict, margin, 0, np.array([each.r2 for each in models]))
        return pd.DataFrame(_rows(region, source, SAMPLES, Sources(quiet=True)), columns=COLUMNS)

    def limits(self) -> pd.DataFrame:
        """A row for each constraint's limit, and for each bound that the design lies on."""
        problem, history, rows = self.results.problem, self.results.history, []
        for name, bound, factor in problem.limits:
            value, seen = self.design[name], history.outputs[name]
            extent = np.nanmax(seen) - np.nanmin(seen)
            near = BINDS * min(extent, abs(bound) or extent)
            if history.noisy and name in self.models:  # the design keeps its distance on purpose
                X = problem.space.features(self.point[None])
                value = self.models[name].model.predict(X)[0]
                near += min(self.models[name].margin(X)[0], extent)
            slack = np.sign(factor) * (bound - value)
            rows.append((name, "≤" if factor > 0 else "≥", bound, value, slack, slack <= near))
        for each in problem.space.variables:
            for side, bound in () if each.choices else (("≥", each.low), ("≤", each.high)):
                value = self.design[each.name]
                if abs(np.diff(each.encode(np.array([value, bound])))[0]) <= BINDS / 10:
                    rows.append((each.name, side, bound, value, abs(value - bound), True))
        return pd.DataFrame(rows, columns=["of", "is", "limit", "value", "slack", "binds"])

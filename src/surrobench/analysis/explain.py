"""What the calls of one run tell about its design: effects, slices and the limits that bind.

Each output gets a Gaussian process. Its intervals come from held-out calls and not from the
process alone, since a search gathers its calls in one place and leaves most of the box unseen.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import cast

import numpy as np
import pandas as pd

from surrobench.analysis.sensitivity import COLUMNS, index_rows
from surrobench.analysis.sources import TYPICAL, Region, Source, Sources
from surrobench.core.errors import Unsuitable
from surrobench.core.history import Outcome
from surrobench.core.problem import Problem
from surrobench.core.rules.parse import Rule, parse_rules
from surrobench.core.space import Space, Variable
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
    predicted: Array  # NaN where a rule is broken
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
        answered = Outcome(history.X[rows], history.F[rows], history.G[rows])
        rows = rows[useful_rows(answered, problem.space, MOST_ROWS)]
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

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        problem = self.results.problem
        return parse_rules(problem.rules, problem.variables)

    def along(self, output: str, variable: Variable, coordinates: Array | None = None) -> Slice:
        """Where it is one of an equality's variables, the others give way as little as they can."""
        space, model = self.results.problem.space, self.models[output]
        j = space.variables.index(variable)
        if coordinates is None:
            count = int(variable.levels) if variable.choices else POINTS
            coordinates = np.r_[0, (np.arange(count) + 0.5) / count, 1, self.point[j]]
        U = np.tile(self.point, (len(coordinates), 1))
        U[:, j] = coordinates
        tied = any(each.equal and variable.name in each.names for each in self.rules)
        U = np.unique((space if tied else Space(space.variables)).snap(U), axis=0)
        U = U[np.argsort(U[:, j], kind="stable")]
        X, legal = space.features(U), space.contains(U)
        predicted = np.where(legal, np.ravel(model.model.predict(X)), np.nan)
        return Slice(variable.decode(U[:, j]), predicted, model.margin(X))

    def effects(self) -> pd.DataFrame:
        """The largest change of each output when one variable moves up to a `STEP` up or down.

        A variable of few values moves to the next, and a choice among names to any other. The
        change is NaN where the rules allow no such move.
        """
        rows = []
        for output in self.models:
            for variable, u in zip(self.results.problem.space.variables, self.point, strict=True):
                near = u + STEP * np.array([-1, -0.3, 0.3, 1])
                if variable.levels < math.inf:
                    near = np.r_[near, *(variable.neighbour(np.array([u]), s) for s in (-1, 1))]
                moved = self.along(output, variable, None if variable.unordered else near)
                changes = moved.predicted - self.along(output, variable, np.array([u])).predicted
                changes[moved.values == self.design[variable.name]] = np.nan
                sizes = np.nan_to_num(np.abs(changes), nan=-1)
                k = np.lexsort((sizes, sizes > moved.margin))[-1]  # one that is shown, if any is
                rows.append((output, variable.name, moved.values[k], changes[k], moved.margin[k]))
        return pd.DataFrame(rows, columns=["output", "variable", "moved to", "change", "margin"])

    def indices(self) -> pd.DataFrame:
        """Sobol indices over the whole box, as `sensitivity` gives them; none under rules."""
        problem, models = cast(Problem, self.results.problem), self.models.values()
        if (space := problem.space).region:
            return pd.DataFrame(columns=COLUMNS)

        def predict(U: Array) -> Array:
            return np.column_stack([each.model.predict(space.features(U)) for each in models])

        def margin(U: Array) -> Array:
            return np.column_stack([each.margin(space.features(U)) for each in models])

        typical = np.random.default_rng(0).random((TYPICAL, space.dimension))
        region = Region(problem, list(self.models), problem.decode, space, typical)
        source = Source("gp", predict, margin, 0, np.array([each.r2 for each in models]))
        return pd.DataFrame(
            index_rows(region, source, SAMPLES, Sources(quiet=True)), columns=COLUMNS
        )

    def _blocks_a_step(self, output: str, bound: float, factor: float) -> bool:
        """Whether a discrete variable's next value would improve an objective, and break this."""
        problem = self.results.problem
        for variable, u in zip(problem.space.variables, self.point, strict=True):
            if variable.levels == math.inf or variable.unordered or output not in self.models:
                continue
            near = np.concatenate([variable.neighbour(np.array([u]), sign) for sign in (-1, 1)])
            limited = self.along(output, variable, near)
            breaks = np.sign(factor) * (limited.predicted - bound) > limited.margin
            for objective, sign in zip(problem.objectives, problem.signs, strict=True):
                if objective.name in self.models:
                    moved = self.along(objective.name, variable, near)
                    gain = sign * (self.design[objective.name] - moved.predicted)
                    if (breaks & (gain > moved.margin)).any():
                        return True
        return False

    def limits(self) -> pd.DataFrame:
        """A row for each constraint's limit and rule, and each bound that the design lies on."""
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
            binds = slack <= near or self._blocks_a_step(name, bound, factor)
            rows.append((name, "≤" if factor > 0 else "≥", bound, value, slack, binds))
        for text, rules in groupby((r for r in self.rules if not r.equal), lambda r: r.text):
            excess, size = max(rule.excess(self.design) for rule in rules)
            rows.append((text, "", np.nan, np.nan, -excess + 0.0, -excess <= BINDS * size / 2))
        for each in problem.space.variables:
            low, high = each.decode(np.array([0.0, 1.0]))
            for side, bound in () if each.choices else (("≥", low), ("≤", high)):
                value = self.design[each.name]
                if abs(np.diff(each.encode(np.array([value, bound])))[0]) <= BINDS / 10:
                    rows.append((each.name, side, bound, value, abs(value - bound), True))
        return pd.DataFrame(rows, columns=["of", "is", "limit", "value", "slack", "binds"])

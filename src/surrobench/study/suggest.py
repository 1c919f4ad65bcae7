"""The next designs to simulate, for a solver that is driven by hand or through a queue."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.history import History
from surrobench.core.oracle import Oracle
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns
from surrobench.designs import DESIGNS
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models
from surrobench.study.entry import build_surrogate, make_problem, parse_entry
from surrobench.study.optimisation.method import build_strategy, own_surrogate
from surrobench.tabular.columns import find_column, need_column, numbers, read_runs
from surrobench.tabular.reader import read_table

MAX_DESIGNS = 1000
Z_95 = 1.959964

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str] | None


def suggest(
    problem: Any,
    table: Table = None,
    n: int = 1,
    *,
    strategy: Any = None,
    surrogate: Any = None,
    seed: int = 0,
    budget: int | None = None,
) -> pd.DataFrame:
    """The next `n` designs, given the runs so far; fewer if no more are left.

    While `table` is shorter than the strategy's initial design they are the rest of that design,
    and after that one round of the strategy (by default `ei`, or `ehvi` for several objectives).
    Once a model can be fitted, each objective and constraint gets the columns `<name>_predicted`,
    `<name>_low` and `<name>_high`, a 95 % interval. `budget` is the number of runs planned in all.
    """
    if not 1 <= n <= MAX_DESIGNS or seed < 0:
        raise InputError(f"n is from 1 to {MAX_DESIGNS}, and the seed is 0 or more")
    problem = make_problem(problem)
    if not problem.objectives or not problem.space.dimension:
        raise InputError(f"{problem.name}: suggest needs an objective, and a variable to choose")
    loop = _loop(problem, strategy, surrogate)
    finished, running = _runs(problem, table)
    pending = problem.space.encode(running)
    known = np.vstack([problem.space.encode(finished), pending])

    least = loop.least_points(Oracle(problem, 1))
    planned = Oracle(problem, budget or max(10 * problem.space.dimension, 2 * least, 20), seed)
    size = loop.design_size or max(loop.default_size(planned), least)
    oracle = _Told(problem, max(planned.budget, len(known) + n), seed, past=finished)
    oracle.spent, oracle.design_size, oracle.batch = len(known), size, n
    if reason := loop.refuses(oracle):
        raise InputError(f"this strategy cannot take {problem.name}: {reason}")

    X = _rest_of_design(loop, oracle, size if len(known) else max(size, n), known)[:n]
    X = X[oracle.is_new(np.vstack([pending, X]))[len(pending) :]]
    rng = np.random.default_rng([seed, 1, len(known)])
    with threadpool_limits(1):  # the same designs on any number of cores
        try:
            more, models = loop.next_batch(oracle, rng, n - len(X), np.vstack([pending, X]))
        except Unsuitable as error:
            raise InputError(f"the surrogate cannot be fitted to these runs: {error}") from None
        X = np.vstack([X, more])
        frame = pd.DataFrame(problem.decode(X))
        predicted = _predictions(problem, models, finished, X) if models and len(X) else {}
        for name, values in predicted.items():
            while name in frame or any(name == each.name for each in problem.outputs):
                name += "'"
            frame[name] = values
    return frame


class _Told(Oracle):
    """Takes the table's rows for rounds, as rules that shrink a region count those."""

    design_size: int
    batch: int

    @property
    def history(self) -> History:
        history = super().history
        later = np.arange(len(history)) - self.design_size
        return replace(history, round=np.maximum(later // self.batch + 1, 0))


def _loop(problem: Problem, strategy: Any, surrogate: Any) -> ModelBased:
    default = "ei" if len(problem.objectives) == 1 else "ehvi"
    entry, loop = parse_entry("strategy", default if strategy is None else strategy), None
    if own_surrogate(entry) is not None:
        model = None if surrogate is None else build_surrogate(parse_entry("surrogate", surrogate))
        loop = build_strategy(entry, model)
    if not isinstance(loop, ModelBased):
        raise InputError(
            f"suggest needs a model-based strategy such as {default!r}, not {entry.label!r}"
        )
    return loop


def _runs(problem: Problem, table: Table) -> tuple[Columns, Columns]:
    """The finished runs with their outputs, and the designs still running."""
    if table is None or isinstance(table, pd.DataFrame):
        frame, where = pd.DataFrame(table), "the table"
    else:
        blank = Path(table).is_file() and Path(table).stat().st_size <= 4  # a BOM or a line end
        frame, where = pd.DataFrame() if blank else read_table(Path(table)), str(table)
    names = [each.name for each in problem.variables] + [each.name for each in problem.outputs]
    frame = frame.copy() if len(frame) else pd.DataFrame(columns=names)
    try:
        for name in (each.name for each in problem.outputs):  # as printed, with no result added yet
            if f"{name}_predicted" in frame and find_column(frame, name, names) is None:
                frame[name] = math.nan
        for name, match in problem.derived.items():
            if find_column(frame, name, names) is None:
                columns = {k: frame[need_column(frame, k, names)] for k in match.targets}
                frame[name] = match({k: numbers(cells) for k, cells in columns.items()})
        return read_runs(problem, frame)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _rest_of_design(loop: ModelBased, oracle: Oracle, size: int, known: Array) -> Array:
    """The initial design, less the point nearest to each row, which may have been rounded."""
    design = oracle.space.snap(
        DESIGNS.load(loop.design)(size, oracle.dimension, oracle.design_rng())
    )
    if len(known) >= len(design):
        return design[:0]
    return np.delete(design, linear_sum_assignment(cdist(known, design))[1], axis=0)


def _predictions(problem: Problem, models: Models, known: Columns, X: Array) -> dict[str, Array]:
    """In the user's units and signs. An interval is symmetric on the scale that its model chose."""
    scaled = {  # output: its model, and the factor and offset that lead back to it
        problem.limits[j][0]: (model, 1 / problem.limits[j][2], problem.limits[j][1])
        for j, model in models.limits.items()
    } | {
        each.name: (model, sign, 0.0)
        for each, model, sign in zip(
            problem.objectives, models.objectives, problem.signs, strict=True
        )
    }
    columns: dict[str, Array] = {}
    for name in (each.name for each in problem.outputs if each.name in scaled):
        model, factor, offset = scaled[name]
        mean, std = model.warped(models.features(X))
        band = getattr(model, "unwarp", np.asarray)(mean + np.outer([-Z_95, 0, Z_95], std))
        low, middle, high = np.sort(factor * band + offset, axis=0)
        if len(np.unique(known[name][np.isfinite(known[name])])) < 2:  # no scale for an error
            low = high = np.full(len(X), math.nan)
        columns |= {f"{name}_predicted": middle, f"{name}_low": low, f"{name}_high": high}
    if models.limits or models.success:
        columns["feasible_probability"] = np.exp(models.log_feasibility(X))
    return columns

"""The next designs to simulate, for a solver that is driven by hand or through a queue."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from surrobench.core.archive import Archive
from surrobench.core.columns import row_count
from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns
from surrobench.metrics.errors import Z95
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models, _features
from surrobench.strategies.model_based.outliers import LogTail
from surrobench.strategies.model_based.response import Response
from surrobench.study.entry import build_surrogate, make_problem, parse_entry
from surrobench.study.optimisation.method import build_strategy, own_surrogate
from surrobench.surrogates.gp.regressor import Process
from surrobench.surrogates.validation import held_out_half_widths
from surrobench.tabular.columns import find_column, read_runs
from surrobench.tabular.reader import read_table

MAX_DESIGNS = 1000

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
    failed_values: Sequence[float] = (),
) -> pd.DataFrame:
    """The next `n` designs, given the runs so far; fewer if no more are left.

    While `table` is shorter than the strategy's initial design they are the rest of that design,
    and after that they are the strategy's proposals.

    Parameters
    ----------
    problem : A name, a problem file or a `Problem`. It is never simulated.
    table : The runs so far, as a DataFrame or a file. A row with no outputs is still running.
        With none, the designs are a Latin hypercube.
    n : How many designs, up to 1,000.
    strategy : A model-based one: a name, a table of `name` and options, or a `propose` rule. By
        default `auto`.
    surrogate : By default the strategy's own.
    seed : The same seed and table give the same designs.
    budget : The runs planned in all, by which some strategies pace themselves. By default 10 a
        variable, and at least 20.
    failed_values : Numbers that mark a failed run, besides the problem's own.

    Returns
    -------
    A DataFrame with a row a design and a column a variable. Once a model can be fitted, each
    objective and constraint has `<name>_predicted`, and a 95 % interval from `<name>_low` to
    `<name>_high`. `feasible_probability` is added if there are constraints or failures.
    """
    if not 1 <= n <= MAX_DESIGNS or seed < 0:
        raise InputError(f"n is from 1 to {MAX_DESIGNS}, and the seed is 0 or more")
    problem = make_problem(problem)
    problem = replace(problem, failed_values=(*problem.failed_values, *failed_values))
    if not problem.objectives or not problem.space.dimension:
        raise InputError(f"{problem.name}: suggest needs an objective, and a variable to choose")
    loop = _loop(strategy, surrogate)
    finished, running = finished_and_running(problem, table)
    problem = replace(problem, noisy=problem.noisy or _repeats_differ(problem, finished))
    known = row_count(finished) + row_count(running)
    least = loop.least_points(Archive(problem, 1))
    budget = budget or max(10 * problem.space.dimension, 2 * least, 20)
    if reason := loop.refuses(Archive(problem, max(budget, known + n))):
        raise InputError(f"this strategy cannot take {problem.name}: {reason}")

    rng = np.random.default_rng([seed, 1, known])
    if table is None and n > 1 and loop.design_size is None and loop.design in ("lhs", "auto"):
        loop = replace(loop, design_size=n)  # only a whole Latin hypercube fills the space
    search = loop.search(Archive(problem, budget, seed), rng, open_ended=True)
    search.tell(finished, batch=n)
    search.mark_pending(running)
    with threadpool_limits(1):  # the same designs on any number of cores
        try:
            models = search.models()
        except Unsuitable as error:
            raise InputError(f"the surrogate cannot be fitted to these runs: {error}") from None
        asked = search.ask(n)
        frame, predicted = pd.DataFrame(asked.designs), {}
        if models and len(asked) and asked.conditions is None:
            predicted = _predictions(problem, models, search.tails, finished, asked.X)
        for name, values in predicted.items():
            while name in frame or any(name == each.name for each in problem.outputs):
                name += "'"
            frame[name] = values
    return frame


def _repeats_differ(problem: Problem, runs: Columns) -> bool:
    """Whether some design has two answers, which shows noise that the problem may not declare."""
    table = pd.DataFrame({name: values for name, values in runs.items() if values.ndim == 1})
    designs = table.groupby([each.name for each in problem.variables])[list(problem.scored)]
    return bool((designs.max() - designs.min() > 1e-6 * designs.max().abs()).any(axis=None))


def _loop(strategy: Any, surrogate: Any) -> ModelBased:
    entry, loop = parse_entry("strategy", "auto" if strategy is None else strategy), None
    if own_surrogate(entry) is not None:
        model = None if surrogate is None else build_surrogate(parse_entry("surrogate", surrogate))
        loop = build_strategy(entry, model)
    if not isinstance(loop, ModelBased):
        raise InputError(f"suggest needs a model-based strategy like 'auto', not {entry.label!r}")
    return loop


def finished_and_running(problem: Problem, table: Table) -> tuple[Columns, Columns]:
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
        return read_runs(problem, frame)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _predictions(
    problem: Problem, models: Models, tails: list[LogTail], known: Columns, X: Array
) -> dict[str, Array]:
    """In the user's units and signs."""
    # For each output: its model and data, their scale, and the factor and offset that lead back.
    count, scaled, history = len(problem.objectives), {}, models.history
    inputs = _features(history, history.X, history.conditions)
    for j, model in models.limits.items():
        name, bound, factor = problem.limits[j]
        scaled[name] = (model, history.G[:, j], tails[count + j], 1 / factor, bound)
    for j, each in enumerate(problem.objectives):
        scaled[each.name] = (models.objectives[j], history.F[:, j], tails[j], problem.signs[j], 0.0)
    columns: dict[str, Array] = {}
    for name in (each.name for each in problem.outputs if each.name in scaled):
        model, y, tail, factor, offset = scaled[name]
        rows = np.isfinite(y)
        band = _band(model, models.surrogate, inputs[rows], y[rows], models.features(X))
        low, middle, high = np.sort(factor * tail.inverse(band) + offset, axis=0)
        if len(np.unique(known[name][np.isfinite(known[name])])) < 2:  # no scale for an error
            low = high = np.full(len(X), math.nan)
        columns |= {f"{name}_predicted": middle, f"{name}_low": low, f"{name}_high": high}
    if models.limits or models.success:
        columns["feasible_probability"] = np.exp(models.log_feasibility(X))
    return columns


def _band(model: Response, surrogate: Any, X: Array, y: Array, new: Array) -> Array:
    """The low end of a 95 % interval, the prediction and the high end, (3, points).

    Designs that a strategy chose are not like the runs so far. Neither the model's own interval
    nor that of its held-out errors covers enough of them alone, so this one spans both.
    """
    model = model.calibrated() if isinstance(model, Process) else model
    mean, std = model.warped(new)
    low, middle, high = model.unwarp(mean + np.outer([-Z95, 0, Z95], std))
    half = held_out_half_widths(surrogate, X, y, model.predict_with_std(new, noise=False)[1])
    return np.array([np.minimum(low, middle - half), middle, np.maximum(high, middle + half)])

"""`fit`: compare surrogates on a table or a solver, and hand the winners over."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from surrobench.analysis.fit import Fit, Names, require_export, solver_study, table_study
from surrobench.api.reports import Location, results_with_report
from surrobench.api.studies import locate_study
from surrobench.core.errors import InputError
from surrobench.core.problem import Problem
from surrobench.study.entry import is_problem_file
from surrobench.study.runner import completed
from surrobench.study.spec import Study


def fit(
    table: Any,
    inputs: Names = (),
    outputs: Names = (),
    *,
    budget: int | None = None,
    surrogates: Sequence[Any] = (),
    group: Names = (),
    choices: Names = (),
    fidelity: Mapping[str, Sequence[Any]] | None = None,
    failed_values: Sequence[float] = (),
    snapshots: Location | None = None,
    max_points: int = 2000,
    seed: int = 0,
    export: Location | None = None,
    out: Location | None = None,
    jobs: int | None = None,
    report: bool = True,
    quiet: bool = False,
) -> Fit:
    """Find the surrogate to use for each output, by cross-validation.

    Parameters
    ----------
    table : Past runs: a DataFrame, a file or a results folder. With `budget`, a problem instead:
        a problem file, a name or a `Problem`.
    inputs : The table's columns to predict from, by name or by position from 1; or "rest".
    outputs : The columns to predict. Of a problem, by default every output that is a number.
    budget : The calls to spend. Four in five go where the surrogates need them, and the rest to
        random designs, which measure the error. A larger budget in the same `out` adds to them.
    surrogates : Names, tables of `name` and options, or estimators. By default `linear`,
        `polynomial`, `rbf`, `gp`, `random-forest` and `gradient-boosting`.
    group : Rows that agree in these columns are held out together.
    choices : Inputs whose numbers are labels.
    fidelity : A column and its levels, cheapest first: {"mesh": ["coarse", "fine"]}. Only the last
        is scored and predicted. `co-kriging`, which joins the default surrogates, uses them all.
    failed_values : A row with one of these numbers in an output is left out as a failed run.
    snapshots : In place of `outputs`, a .npy file or a table with a field for each row. The default
        surrogates are then `pod`, `linear` and `gp`.
    max_points : A surrogate that states a limit is fitted to at most this many random rows.
    seed : Deals the folds, and draws the calls.
    export : An .onnx file to write the winners to, as `Fit.export` does. If any of the surrogates
        could not be exported, that is told before any work.
    out : The results folder; by default results/<name>. What it holds is not computed again.
    jobs : Processes, and solver calls in flight; by default, all cores.
    report : Write report.html, and the held-out predictions as CSV.
    quiet : Print nothing.

    Returns
    -------
    A `Fit`: its `winners` and `results`, `predict(table)` and `export(path)`.
    """
    study, problem = plan_fit(
        table, inputs, outputs, budget=budget, surrogates=surrogates, group=group, choices=choices,
        failed_values=failed_values, snapshots=snapshots, max_points=max_points, seed=seed,
        fidelity=fidelity, quiet=quiet,
    )  # fmt: skip
    return run_fit(study, problem, out, export, report, jobs=jobs, quiet=quiet)


def plan_fit(
    table: Any, inputs: Names, outputs: Names, *, budget: int | None, **keys: Any
) -> tuple[Study, Problem]:
    """The study that `fit`'s arguments ask for, and its problem."""
    source = os.fspath(table) if isinstance(table, os.PathLike) else table
    if budget is None:
        if is_problem_file(source) or isinstance(source, Problem):
            raise InputError("say how many calls of the solver to spend: --budget N")
        return table_study(table, inputs, outputs, **keys)
    is_file = isinstance(source, str) and Path(source).is_file() and not is_problem_file(source)
    if is_file or hasattr(source, "columns"):
        raise InputError("--budget is for a problem file; a table is fitted as it is")
    for key in ("inputs", "group", "choices", "fidelity", "snapshots", "failed_values"):
        if ({"inputs": inputs} | keys)[key]:
            raise InputError(f"{key!r} is for a table; a problem states its own in its file")
    shared = {key: keys[key] for key in ("surrogates", "max_points", "seed")}
    return solver_study(source, budget, outputs, **shared)


def run_fit(
    study: Study,
    problem: Problem,
    out: Location | None,
    export: Location | None,
    report: bool = True,
    **running: Any,
) -> Fit:
    """Run what `out` lacks of the study, and export. `running` are the options of `completed`."""
    if export is not None:
        require_export(study, problem, Path(export))
    _, folder, _ = locate_study(study, out)
    with completed(study, folder, **running) as cases:
        found = Fit(results_with_report(folder, cases, report), study, problem)
    if export is not None:
        found.export(export)
    return found

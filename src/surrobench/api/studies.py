"""Run a study, or compare surrogates on a table."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surrobench.api.reports import Location, reported
from surrobench.storage.folder import Stored
from surrobench.study.runner import completed
from surrobench.study.spec import Study, read_study

if TYPE_CHECKING:
    from surrobench.analysis.fit import Fit, Names, Table
    from surrobench.results.base import Results


def located(
    study: Study | Location, out: Location | None, seeds: int | None = None
) -> tuple[Study, Path, str]:
    """(the study, its results folder, the command that runs it)."""
    file = None if isinstance(study, Study) else Path(study)
    study = study if isinstance(study, Study) else read_study(Path(study))
    if seeds is not None:
        study = study.changed(seeds=seeds)
    if out is None:
        out = Path("results") / (re.sub(r"[^\w.+ -]", "-", study.name).strip(". ") or "study")
    words = ["surrobench", "run", str(file), *(["--seeds", str(seeds)] if seeds else [])]
    return study, Path(out), shlex.join(words) if file else ""


def run(
    study: Study | Location,
    out: Location | None = None,
    *,
    jobs: int | None = None,
    seeds: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    quiet: bool = False,
) -> "Results":
    """Run what a results folder still lacks of a study, and write its report.

    Parameters
    ----------
    study : A study file, or a `Study`.
    out : The results folder; by default results/<the study's name>.
    jobs : The number of processes, and of solver calls in flight; by default, all cores.
    seeds : A number of seeds, in place of the study's.
    scheduler : The address of a Dask scheduler to run on.
    report : Whether to write report.html, with its tables and figures.
    quiet : Whether to keep the cost and the progress off standard error.

    Returns
    -------
    The `Results`.
    """
    read, folder, command = located(study, out, seeds)
    with completed(
        read, folder, jobs=jobs, scheduler=scheduler, command=command, quiet=quiet, judge=judge
    ) as cases:
        return reported(folder, cases, report)


def judge(so_far: Stored) -> dict[str, tuple[list[str], int]]:
    """Of a race. Its imports are slow, and a finished study does not need them."""
    from surrobench.analysis.race import next_round

    return next_round(so_far)


def fit(
    table: "Table",
    inputs: "Names" = (),
    outputs: "Names" = (),
    *,
    surrogates: Sequence[Any] = (),
    group: "Names" = (),
    choices: "Names" = (),
    failed_values: Sequence[float] = (),
    snapshots: Location | None = None,
    max_points: int = 2000,
    seed: int = 0,
    out: Location | None = None,
    jobs: int | None = None,
    report: bool = True,
    quiet: bool = False,
) -> "Fit":
    """Cross-validate surrogates on a table of past runs.

    Parameters
    ----------
    table : A DataFrame, a table's file or a results folder.
    inputs, outputs : Names of columns. `inputs` may be "rest": all that are no output.
    surrogates : As in a study; by default a set of the usual kinds.
    group : Rows that agree in these columns are held out together.
    choices : Columns to take as labels, even where they hold numbers.
    failed_values : Rows whose outputs hold one of these are left out.
    snapshots : A file with an array output, such as a field, for each row.
    max_points : Surrogates that state a limit are trained on a sample of this many rows.
    seed : Of the folds, and of the surrogates' own random numbers.
    out, jobs, report, quiet : As for `run`.

    Returns
    -------
    A `Fit`, which holds the `results` and predicts with the winners.
    """
    from surrobench.analysis.fit import Fit, table_study

    study, problem = table_study(
        table, inputs, outputs, surrogates=surrogates, group=group, choices=choices,
        failed_values=failed_values, snapshots=snapshots, max_points=max_points, seed=seed,
        quiet=quiet,
    )  # fmt: skip
    return Fit(run(study, out, jobs=jobs, report=report, quiet=quiet), study, problem)

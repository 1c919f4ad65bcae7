"""Run a study."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from surrobench.api.reports import Location, results_with_report
from surrobench.storage.folder import Stored
from surrobench.study.runner import completed
from surrobench.study.spec import Study, read_study

if TYPE_CHECKING:
    from surrobench.results.base import Results


def locate_study(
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
    read, folder, command = locate_study(study, out, seeds)
    with completed(
        read, folder, jobs=jobs, scheduler=scheduler, command=command, quiet=quiet, judge=judge
    ) as cases:
        return results_with_report(folder, cases, report)


def judge(so_far: Stored) -> dict[str, tuple[list[str], int]]:
    """Of a race. Its imports are slow, and a finished study does not need them."""
    from surrobench.analysis.race import next_round

    return next_round(so_far)

"""Freeze a study's scores, and check against them."""

from pathlib import Path
from typing import TYPE_CHECKING

from surrobench.api.reports import Location, open_results
from surrobench.core.errors import InputError

if TYPE_CHECKING:
    from surrobench.analysis.gate.findings import Findings


def baseline(folder: Location, path: Location) -> None:
    """Freeze the study and the scores of a results folder, for `check`.

    Parameters
    ----------
    folder : The results of a finished study.
    path : The JSON file to write.
    """
    from surrobench.analysis.gate.baseline import write_baseline

    results = open_results(folder)
    if results.stored.manifest.kind == "design":
        raise InputError(f"{folder} holds one run of optimise, and a baseline needs a study")
    if results.unfinished:
        raise InputError(f"{folder}: the study is unfinished; run it again to go on")
    write_baseline(results, Path(path))


def check(path: Location, *, jobs: int | None = None, margin: float | None = None) -> "Findings":
    """Run a baseline's study afresh, and raise `AssertionError` on a regression.

    Parameters
    ----------
    path : A file that `baseline` wrote.
    jobs : The number of processes; by default, all cores.
    margin : The least loss that counts. docs/gate.md gives its units and its default.

    Returns
    -------
    The `Findings`, which print as the gate's verdict.
    """
    from surrobench.analysis.gate.check import run_gate

    __tracebackhide__ = True
    findings = run_gate(Path(path), jobs, margin, quiet=True)
    if not findings:
        raise AssertionError(str(findings))
    return findings

"""What `import surrobench` offers: each function joins the layers below."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surrobench.core.errors import InputError
from surrobench.core.fingerprint import digest, file_digest, package_digest
from surrobench.core.problem import Problem
from surrobench.study.entry import make_problem
from surrobench.study.runner import execute, pending, plan_study
from surrobench.study.spec import Study, read_study
from surrobench.study.store import MANIFEST, claim, open_folder
from surrobench.study.task import Plan

if TYPE_CHECKING:
    from surrobench.analysis.gate.findings import Findings
    from surrobench.study.accuracy.fit import Fit, Names, Table
    from surrobench.study.results import Results

Location = str | os.PathLike[str]
_STAMP = ".report"  # lets a finished study keep its report


def problem(name: Any, /, **options: Any) -> Problem:
    """A problem by name or file: `problem("zdt1", dimension=6).evaluate(designs)`."""
    return make_problem(name, **options)


def surrogate(name: Any, /, **options: Any) -> Any:
    """An unfitted scikit-learn regressor: `surrogate("gp").fit(X, y).predict(X_new)`."""
    from surrobench.surrogates.make import make_surrogate

    return make_surrogate(name, **options)


def prepare(
    study: Study | Location, out: Location | None = None, seeds: int | None = None
) -> tuple[Plan, Path, str]:
    """Check a study: (its plan, its results folder, the command that runs it)."""
    file = None if isinstance(study, Study) else Path(study)
    study = study if isinstance(study, Study) else read_study(Path(study))
    if seeds is not None:
        study = study.changed(seeds=seeds)
    try:
        plan = plan_study(study)
    except InputError as error:
        if file is None:
            raise
        raise InputError(f"{file}: {error}") from None
    if out is None:
        out = Path("results") / (re.sub(r"[^\w.+ -]", "-", study.name).strip(". ") or "study")
    words = ["surrobench", "run", str(file), *(["--seeds", str(seeds)] if seeds else [])]
    return plan, Path(out), shlex.join(words) if file else ""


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
    """Run what `out` (by default results/<name>) still lacks of a study, and write the report.

    `jobs` is the number of processes and of solver calls in flight; by default, all cores.
    """
    plan, folder, command = prepare(study, out, seeds)
    return carry_out(plan, folder, command, jobs, scheduler, report, quiet)


def carry_out(
    plan: Plan,
    folder: Path,
    command: str,
    jobs: int | None,
    scheduler: str | None,
    report: bool,
    quiet: bool,
) -> "Results":
    from surrobench.study.results import drawn_like

    with claim(folder):
        stamp = folder / _STAMP
        if pending(plan, folder):
            stamp.unlink(missing_ok=True)
        execute(plan, folder, jobs=jobs, scheduler=scheduler, command=command, quiet=quiet)
        results = load(folder)
        for case in plan.cases:  # a folder holds no code, so the user's drawings need the plan
            results.problems[case.label] = drawn_like(results.problems[case.label], case.problem())
        if report and not (stamp.exists() and stamp.read_text() == _report_inputs(results)):
            _write(results)
    return results


def fit(
    table: "Table",
    inputs: "Names" = (),
    outputs: "Names" = (),
    *,
    surrogates: Sequence[Any] = (),
    group: "Names" = (),
    choices: "Names" = (),
    snapshots: Location | None = None,
    max_points: int = 2000,
    seed: int = 0,
    out: Location | None = None,
    jobs: int | None = None,
    report: bool = True,
    quiet: bool = False,
) -> "Fit":
    """Cross-validate surrogates on a table, in the results folder `out`.

    `inputs` may be "rest". `group` holds rows that agree in those columns out together, and
    `choices` are columns to take as labels.
    """
    from surrobench.study.accuracy.fit import Fit, table_study

    study, problem = table_study(
        table, inputs, outputs, surrogates=surrogates, group=group, choices=choices,
        snapshots=snapshots, max_points=max_points, seed=seed, quiet=quiet,
    )  # fmt: skip
    return Fit(run(study, out, jobs=jobs, report=report, quiet=quiet), study, problem)


def load(folder: Location) -> "Results":
    """The results that a folder holds."""
    from surrobench.study.results import read_results

    return read_results(open_folder(Path(folder)))


def write_report(*folders: Location, out: Location | None = None) -> "Results":
    """Build a folder's report again, or merge several folders into `out` and report on that."""
    from surrobench.study.merge import copy_runs, merged_manifest

    sources = [open_folder(Path(folder)) for folder in folders]
    if not sources or (out is None and len(sources) > 1):
        raise InputError("give one results folder, or several and --out, the folder to merge into")
    target = Path(folders[0] if out is None else out)
    manifest = merged_manifest(sources) if len(sources) > 1 else sources[0].manifest
    with claim(target):
        if out is not None:
            copy_runs(sources, manifest, target)
        results = load(target)
        _write(results)
    return results


def _write(results: "Results") -> None:
    from surrobench.report.build import build_report

    stamp = results.stored.folder / _STAMP
    stamp.unlink(missing_ok=True)
    build_report(results)
    stamp.write_text(_report_inputs(results))


def _report_inputs(results: "Results") -> str:
    """A hash of what a report is made from, and of which of its files are there."""
    folder = results.stored.folder
    parts = [*folder.glob("*.*"), *folder.glob("tables/*"), *folder.glob("figures/*")]
    files = sorted(part.name for part in parts if part.name != _STAMP)
    return digest(file_digest(folder / MANIFEST), package_digest(), files)


def baseline(folder: Location, path: Location) -> None:
    """Freeze the study and the scores of a results folder in a JSON file, for `check`."""
    from surrobench.analysis.gate.baseline import write_baseline

    write_baseline(load(folder), Path(path))


def check(path: Location, *, jobs: int | None = None, margin: float | None = None) -> "Findings":
    """Run a baseline's study afresh, and raise `AssertionError` on a regression."""
    from surrobench.analysis.gate.check import run_gate

    __tracebackhide__ = True
    findings = run_gate(Path(path), jobs, margin, quiet=True)
    if not findings:
        raise AssertionError(str(findings))
    return findings

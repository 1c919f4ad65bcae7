"""What `import surrobench` offers: each function joins the layers below."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surrobench.core.errors import InputError
from surrobench.core.hashing import digest
from surrobench.core.problem import Problem
from surrobench.storage.folder import Stored, claim, open_folder
from surrobench.storage.keys import key
from surrobench.study.case import Case
from surrobench.study.entry import is_problem_file, make_problem
from surrobench.study.runner import completed
from surrobench.study.spec import Study, read_study

if TYPE_CHECKING:
    from surrobench.analysis.fit import Fit, Names, Table
    from surrobench.analysis.gate.findings import Findings
    from surrobench.results.base import Results

Location = str | os.PathLike[str]
_STAMP = ".report"  # lets a finished study keep its report and its ranking


def problem(name: Any, /, **options: Any) -> Problem:
    """A problem by name or file: `problem("zdt1", dimension=6).evaluate(designs)`."""
    return make_problem(name, **options)


def surrogate(name: Any, /, **options: Any) -> Any:
    """An unfitted scikit-learn regressor: `surrogate("gp").fit(X, y).predict(X_new)`."""
    from surrobench.surrogates.make import make_surrogate

    return make_surrogate(name, **options)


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
    """Run what `out` (by default results/<name>) still lacks of a study, and write the report.

    `jobs` is the number of processes and of solver calls in flight; by default, all cores.
    """
    read, folder, command = located(study, out, seeds)
    with completed(
        read, folder, jobs=jobs, scheduler=scheduler, command=command, quiet=quiet
    ) as cases:
        return reported(folder, cases, report)


def reported(folder: Path, cases: Sequence[Case], report: bool) -> "Results":
    """The results of a claimed folder, whose report is written unless it is up to date."""
    from surrobench.results.base import drawn_like

    results = load(folder)
    for case in cases:  # a folder holds no code, so the user's drawings need the study's problems
        if not is_problem_file(case.entry.source):
            results.problems[case.label] = drawn_like(results.problems[case.label], case.problem())
    if report and kept_ranking(folder) is None:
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
    failed_values: Sequence[float] = (),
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
    `choices` are columns to take as labels. Rows whose outputs hold one of `failed_values` are left
    out.
    """
    from surrobench.analysis.fit import Fit, table_study

    study, problem = table_study(
        table, inputs, outputs, surrogates=surrogates, group=group, choices=choices,
        failed_values=failed_values, snapshots=snapshots, max_points=max_points, seed=seed,
        quiet=quiet,
    )  # fmt: skip
    return Fit(run(study, out, jobs=jobs, report=report, quiet=quiet), study, problem)


def load(folder: Location) -> "Results":
    """The results that a folder holds."""
    from surrobench.results.read import read_results

    return read_results(open_folder(Path(folder)))


def write_report(*folders: Location, out: Location | None = None) -> "Results":
    """Build a folder's report again, or merge several folders into `out` and report on that."""
    from surrobench.storage.merge import copy_runs, merged_manifest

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
    from surrobench.report.terminal import ranking

    stamp = results.stored.folder / _STAMP
    stamp.unlink(missing_ok=True)
    build_report(results)
    text = b"" if (results.runs["status"] == "crashed").any() else ranking(results).encode()
    stamp.write_bytes(_report_inputs(results.stored, text) + b"\n" + text)


def kept_ranking(folder: Path) -> str | None:
    """The ranking as text ("" if a run crashed); None unless the report is up to date."""
    if not (folder / _STAMP).exists():
        return None
    inputs, _, text = (folder / _STAMP).read_bytes().partition(b"\n")
    return text.decode() if inputs == _report_inputs(open_folder(folder), text) else None


def _report_inputs(stored: Stored, ranking: bytes) -> bytes:
    """A hash of what a report is made from, of which of its files are there, and of its ranking."""
    folder = stored.folder
    parts = [*folder.glob("*.*"), *folder.glob("tables/*"), *folder.glob("figures/*")]
    files = sorted(part.name for part in parts if not part.name.startswith("."))
    return digest(stored.fingerprint(), key(), files, ranking).encode()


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

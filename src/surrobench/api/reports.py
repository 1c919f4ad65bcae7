"""Open a results folder, and write its report."""

import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from surrobench.core.errors import InputError
from surrobench.core.hashing import digest
from surrobench.storage.folder import MANIFEST, Stored, claim, open_folder
from surrobench.storage.keys import key
from surrobench.study.case import Case
from surrobench.study.entry import is_problem_file

if TYPE_CHECKING:
    from surrobench.results.base import Results

Location = str | os.PathLike[str]
_STAMP = ".report"  # lets a finished study keep its report and its ranking


def open_results(folder: Location) -> "Results":
    from surrobench.results.read import read_results

    return read_results(open_folder(Path(folder)))


def load(folder: Location) -> "Results":
    """Open a results folder. One that is unfinished opens too, and says so on standard error.

    Parameters
    ----------
    folder : What `run`, `fit` or `optimise` wrote, or is still writing.

    Returns
    -------
    Its `Results`.
    """
    if (results := open_results(folder)).unfinished:
        ended = len(results.runs) - results.unfinished
        runs = f": only {ended:,} of its {len(results.runs):,} runs have ended"
        print(f"{folder} is unfinished{runs * (len(results.runs) > 1)}.", file=sys.stderr)
    return results


def results_with_report(folder: Path, cases: Sequence[Case], report: bool) -> "Results":
    """The results of a claimed folder, whose report is written unless it is up to date."""
    from surrobench.results.base import drawn_like

    results = open_results(folder)
    for case in cases:  # a folder holds no code, so the user's drawings need the study's problems
        if not is_problem_file(case.entry.source):
            results.problems[case.label] = drawn_like(results.problems[case.label], case.problem())
    if report and kept_ranking(folder) is None:
        from surrobench.report.build import writing

        with writing(folder):
            _write(results)
    return results


def write_report(
    *folders: Location, out: Location | None = None, methods: str | Sequence[str] | None = None
) -> "Results":
    """Build a folder's report again, even while it is unfinished, or merge several folders.

    Parameters
    ----------
    *folders : Results folders. Several must hold studies whose runs are comparable.
    out : The folder to merge into. With one folder it may be left out.
    methods : Report on these alone, as if no other had run: their labels, as a list or with commas
        between. That report goes into `out` or else a subfolder `methods-…`, and the full one stays
        as it is. Several folders are first merged whole, and the subfolder is then in `out`.

    Returns
    -------
    The `Results` that the report shows.
    """
    return rebuild_report(folders, out, methods)[0]


def rebuild_report(
    folders: Sequence[Location], out: Location | None, methods: str | Sequence[str] | None
) -> tuple["Results", Path]:
    """`write_report`, and the folder that the report is in."""
    if methods is None:
        return (results := _full_report(folders, out)), results.stored.folder
    from surrobench.report.build import build_report, writing
    from surrobench.results.read import read_results
    from surrobench.storage.selection import with_methods
    from surrobench.tabular.export import file_name

    if len(folders) != 1:
        folders, out = [_full_report(folders, out).stored.folder], None
    results = read_results(with_methods(open_folder(Path(folders[0])), methods))
    name = file_name("-".join(["methods", *results.runs["method"].unique()]))
    target = results.stored.folder / name if out is None else Path(out)
    if (target / MANIFEST).exists():
        raise InputError(f"{target} holds results, whose own report would be lost; choose another")
    target.mkdir(parents=True, exist_ok=True)
    with writing(target):
        build_report(results, target)
    return results, target


def _full_report(folders: Sequence[Location], out: Location | None) -> "Results":
    from surrobench.report.build import writing
    from surrobench.storage.merge import copy_runs, merged_manifest

    sources = [open_folder(Path(folder)) for folder in folders]
    if not sources or (out is None and len(sources) > 1):
        raise InputError("give one results folder, or several and --out, the folder to merge into")
    for source in (each for each in sources if each.manifest.kind == "design" and sources[1:]):
        raise InputError(f"{source.folder} holds one run of optimise, and only studies are merged")
    target = Path(folders[0] if out is None else out)
    manifest = merged_manifest(sources) if len(sources) > 1 else sources[0].manifest
    with nullcontext() if out is None else claim(target), writing(target):
        if out is not None:
            copy_runs(sources, manifest, target)
        results = open_results(target)
        _write(results)
    return results


def _write(results: "Results") -> None:
    from surrobench.report.build import build_report
    from surrobench.report.terminal import ranking

    stamp = results.stored.folder / _STAMP
    stamp.unlink(missing_ok=True)
    build_report(results)
    if not results.unfinished:  # or else its journals may have grown since they were read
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

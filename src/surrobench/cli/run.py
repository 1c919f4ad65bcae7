"""`run` and `report`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from surrobench.cli.arguments import Jobs, Out

if TYPE_CHECKING:
    from surrobench.results.base import Results


def run(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY.toml", help="init prints one to start from.")
    ],
    out: Out = None,
    jobs: Jobs = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Repeats of each run, in place of the study's.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the study, tell its cost and stop.")
    ] = False,
) -> None:
    """Run a study, and rank its methods.

    Prints the verdict and writes the report. Runs that the results folder already holds are kept.
    """
    from surrobench.api.reports import kept_ranking, results_with_report
    from surrobench.api.studies import judge, locate_study
    from surrobench.study import runner

    read, folder, command = locate_study(study, out, seeds)
    if dry_run:
        print(*runner.dry_run(read, folder, jobs), sep="\n")
        return
    with runner.completed(
        read, folder, jobs=jobs, scheduler=scheduler, command=command, judge=judge
    ) as cases:
        if ranking := kept_ranking(folder):
            print(ranking)
            _point_to_report(folder)
        else:
            conclude(results_with_report(folder, cases, report=True))


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write; needed to merge several.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Report on these methods alone, in a subfolder. The full report stays.",
        ),
    ] = None,
) -> None:
    """Write a report again, or merge results folders.

    It makes no new run, and works on a study that is still going.
    """
    from surrobench.api.reports import rebuild_report

    conclude(*rebuild_report(folders, out, methods))


def conclude(results: "Results", written_to: Path | None = None) -> None:
    """Print the ranking, and exit with 1 if a run crashed."""
    from surrobench.api.reports import kept_ranking
    from surrobench.report.terminal import ranking

    folder = results.stored.folder
    written_to = written_to or folder
    print(kept_ranking(written_to) or ranking(results))
    crashed = results.runs[results.runs["status"] == "crashed"]
    for row in crashed.drop_duplicates(["problem", "method"]).itertuples():
        where = f"{row.method} on {row.problem}, seed {row.seed}"
        print(f"Crashed: {where}: {row.reason}\n  traceback: {folder / row.log}", file=sys.stderr)
    _point_to_report(written_to)
    if len(crashed):
        raise typer.Exit(1)


def _point_to_report(folder: Path) -> None:
    print(f"Report: {folder / 'report.html'}", file=sys.stderr)

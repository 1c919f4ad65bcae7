"""`evaluate`."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from surrobench.cli.arguments import Jobs, ProblemName, Settings, parse_settings
from surrobench.core.errors import InputError


def evaluate(
    problem: ProblemName,
    designs: Annotated[
        Path, typer.Argument(metavar="DESIGNS.csv", help="A row a design, a column a variable.")
    ],
    settings: Settings = None,
    jobs: Jobs = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where calls are kept. [default: results/<problem>]"),
    ] = None,
) -> None:
    """Simulate the designs in a table.

    Prints each as CSV when its call ends, with its outputs and a column that tells any failure.
    """
    from surrobench.study.case import case_of
    from surrobench.study.entry import parse_entry
    from surrobench.study.evaluate import evaluated
    from surrobench.study.runner import count_jobs
    from surrobench.tabular.columns import designs_to_run
    from surrobench.tabular.export import file_name, to_csv
    from surrobench.tabular.reader import read_table

    data = sys.stdout
    with redirect_stdout(sys.stderr):  # a simulator's own printing is not data
        case = case_of(replace(parse_entry("problem", problem), options=parse_settings(settings)))
        table, folder = read_table(designs), out or Path("results") / file_name(case.label)
        try:
            columns = designs_to_run(case.problem(), table)
        except InputError as error:
            raise InputError(f"{designs}: {error}") from None
        for i, rows in enumerate(evaluated(case, table, columns, folder, count_jobs(jobs))):
            header = to_csv(rows.iloc[:0]) if i else ""
            print(to_csv(rows).removeprefix(header), end="", file=data, flush=True)

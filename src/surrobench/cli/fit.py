"""`fit`."""

import csv
import shlex
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from surrobench.cli.arguments import Jobs, Out
from surrobench.cli.run import conclude
from surrobench.cli.score import FailedValues


def _listing(text: str, metavar: str = "COLUMNS") -> Any:
    return typer.Option(metavar=metavar, help=text)


def _names(given: list[str] | None) -> list[str]:
    """Names between commas; one that holds a comma stands in double quotes."""
    rows = csv.reader(given or [], skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def fit(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A file or a results folder.")],
    inputs: Annotated[list[str] | None, _listing("X,Y, or 'rest' for every other column.")] = None,
    outputs: Annotated[list[str] | None, _listing("A,B: what to predict.")] = None,
    surrogates: Annotated[list[str] | None, _listing("Those to compare.", "NAMES")] = None,
    group: Annotated[list[str] | None, _listing("Hold out together rows alike in these.")] = None,
    choices: Annotated[list[str] | None, _listing("Inputs whose numbers are labels.")] = None,
    failed_value: FailedValues = None,
    predict: Annotated[
        Path | None, _listing("Print the winner's predictions for these rows, as CSV.", "NEW.csv")
    ] = None,
    snapshots: Annotated[
        Path | None, _listing("The output: a field for each row, in .npy or a table.", "FILE")
    ] = None,
    max_points: Annotated[int, _listing("The most rows for a kernel method.", "N")] = 2000,
    seed: Annotated[int, _listing("Deals the folds.", "K")] = 0,
    out: Out = None,
    jobs: Jobs = None,
) -> None:
    """Compare surrogates on your own table by cross-validation."""
    from surrobench import api
    from surrobench.analysis.fit import Fit, new_rows, table_study
    from surrobench.study.runner import completed
    from surrobench.tabular.export import to_csv

    with redirect_stdout(sys.stderr):
        study, problem = table_study(
            table, _names(inputs), _names(outputs), surrogates=_names(surrogates),
            group=_names(group), choices=_names(choices), snapshots=snapshots,
            failed_values=failed_value or (), max_points=max_points, seed=seed,
        )  # fmt: skip
        new = new_rows(problem, predict) if predict else None
        _, folder, _ = api.located(study, out)
        command = shlex.join(["surrobench", *sys.argv[1:]])
        with completed(study, folder, jobs=jobs, command=command) as cases:
            results = api.reported(folder, cases, report=True)
        predicted = None if new is None else Fit(results, study, problem).predict(new)
    if predicted is not None:
        print(to_csv(predicted), end="")
        if outside := predicted["outside"].sum():
            warning = "lie outside the data, where the intervals do not hold"
            print(f"{outside:,} of {len(predicted):,} new rows {warning}.", file=sys.stderr)
    with redirect_stdout(sys.stderr) if predict else nullcontext():
        conclude(results)

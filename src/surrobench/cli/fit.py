"""`fit`."""

import csv
import shlex
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from surrobench.cli.arguments import FailedValues, Jobs, Out
from surrobench.cli.run import conclude
from surrobench.core.errors import InputError


def _listing(text: str, metavar: str = "COLUMNS") -> Any:
    return typer.Option(metavar=metavar, help=text)


def _names(given: list[str] | None) -> list[str]:
    """Names between commas; one that holds a comma stands in double quotes."""
    rows = csv.reader(given or [], skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def fit(
    table: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE", help="A file or a results folder; with --budget, a problem."
        ),
    ],
    inputs: Annotated[list[str] | None, _listing("What to predict from: X,Y, or 'rest'.")] = None,
    outputs: Annotated[list[str] | None, _listing("A,B: what to predict.")] = None,
    surrogates: Annotated[list[str] | None, _listing("The models to compare.", "NAMES")] = None,
    group: Annotated[list[str] | None, _listing("Test rows that agree in these together.")] = None,
    choices: Annotated[list[str] | None, _listing("Inputs whose numbers are only names.")] = None,
    fidelity: Annotated[
        str | None, _listing("A column and its levels, cheapest first.", "COLUMN=A,B")
    ] = None,
    failed_value: FailedValues = None,
    predict: Annotated[
        Path | None, _listing("Print the winner's predictions for these rows, as CSV.", "NEW.csv")
    ] = None,
    export: Annotated[
        Path | None, _listing("Write the winners, for use without surrobench.", "MODEL.onnx")
    ] = None,
    budget: Annotated[
        int | None, _listing("Spend N calls of the problem's solver, and fit to those.", "N")
    ] = None,
    snapshots: Annotated[
        Path | None, _listing("The output: a field for each row, in .npy or a table.", "FILE")
    ] = None,
    max_points: Annotated[int, _listing("The most rows for a slow model, such as gp.", "N")] = 2000,
    seed: Annotated[int, _listing("Sets which rows are held out, and the calls.", "K")] = 0,
    out: Out = None,
    jobs: Jobs = None,
) -> None:
    """Find the best surrogate for a table or a solver.

    Each is tested on rows that it was not fitted to (cross-validation).
    """
    from surrobench.analysis.fit import new_rows
    from surrobench.api.fit import plan_fit, run_fit
    from surrobench.tabular.export import to_csv

    if predict and snapshots:
        raise InputError("snapshots do not fit in a CSV row: predict them in Python, or --export")
    column, _, levels = (fidelity or "").partition("=")
    with redirect_stdout(sys.stderr):
        study, problem = plan_fit(
            table, _names(inputs), _names(outputs), budget=budget, surrogates=_names(surrogates),
            group=_names(group), choices=_names(choices), snapshots=snapshots,
            failed_values=failed_value or (), max_points=max_points, seed=seed,
            fidelity={column.strip(): _names([levels])} if fidelity else None,
        )  # fmt: skip
        new = new_rows(problem, predict) if predict else None
        command = shlex.join(["surrobench", *sys.argv[1:]])
        found = run_fit(study, problem, out, export, jobs=jobs, command=command)
        predicted = None if new is None else found.predict(new)
    if export:
        print(f"Exported: {export}", file=sys.stderr)
    if predicted is not None:
        print(to_csv(predicted), end="")
        if outside := predicted["outside"].sum():
            warning = "lie outside the data, where the intervals do not hold"
            print(f"{outside:,} of {len(predicted):,} new rows {warning}.", file=sys.stderr)
    with redirect_stdout(sys.stderr) if predict else nullcontext():
        conclude(found.results)

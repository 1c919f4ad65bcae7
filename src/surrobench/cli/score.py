"""`score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from surrobench.cli.arguments import FailedValues
from surrobench.core.errors import InputError


def score(
    fronts: Annotated[Path, typer.Argument(metavar="FRONTS.csv", help="A row a design.")],
    objectives: Annotated[
        str,
        typer.Option(metavar="A:min,B:max", help="Their columns, by name or number, with goals."),
    ],
    by: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Score each group of rows that agree in these.")
    ] = "",
    reference_point: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="The worst of each objective that hypervolume counts, in your units.",
        ),
    ] = "",
    reference_front: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The best known designs, for scales and IGD+. [default: the best of all rows]",
        ),
    ] = None,
    failed_value: FailedValues = None,
) -> None:
    """Score fronts that were made elsewhere.

    Prints their hypervolume, IGD+ and other indices as CSV.
    """
    from surrobench.analysis import score as analysis
    from surrobench.tabular.export import to_csv

    goals = {}
    for word in objectives.split(","):
        name, _, goal = map(str.strip, word.rpartition(":") if ":" in word else (word, "", ""))
        if name in goals:
            raise InputError(f"--objectives: {name!r} is given twice")
        goals[name] = goal
    try:
        point = [float(each) for each in reference_point.replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"--reference-point {reference_point}: write numbers, as in 10,10"
        ) from None
    groups = [name.strip() for name in by.split(",") if name.strip()]
    table = analysis.score(
        fronts, goals, groups, point or None, reference_front, failed_value or ()
    )
    print(*table.attrs["notes"], sep="\n", file=sys.stderr)
    if left_out := table["left_out"].sum():
        print(
            f"Rows left out, as infeasible, failed or lacking a number: {left_out}.",
            file=sys.stderr,
        )
    print(to_csv(table), end="")

"""`score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from surrobench.core.errors import InputError

FailedValues = Annotated[
    list[float] | None,
    typer.Option(metavar="V", help="Outputs equal to V are failed runs. May be repeated."),
]


def score(
    fronts: Annotated[Path, typer.Argument(metavar="FRONTS.csv")],
    objectives: Annotated[
        str, typer.Option(metavar="A:min,B:max", help="Columns, by name or else 1, 2, ...")
    ],
    by: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Score each group of rows that agree in these.")
    ] = "",
    reference_point: Annotated[
        str, typer.Option(metavar="A,B", help="In the file's units, which hypervolume then has.")
    ] = "",
    reference_front: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the scales and IGD+. [default: that of all rows]"),
    ] = None,
    failed_value: FailedValues = None,
) -> None:
    """Print the Pareto indices of results made elsewhere, as CSV."""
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

"""`suggest`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from surrobench.cli.arguments import (
    FailedValues,
    ProblemName,
    Seed,
    Settings,
    Strategy,
    Surrogate,
    parse_settings,
)


def suggest(
    problem: ProblemName,
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="TABLE", help="The runs so far. With none, N designs fill the space."
        ),
    ] = None,
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many designs.")] = 1,
    strategy: Strategy = None,
    surrogate: Surrogate = None,
    seed: Seed = 0,
    budget: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Runs planned in all. [default: 10 a variable]"),
    ] = None,
    failed_value: FailedValues = None,
    settings: Settings = None,
) -> None:
    """Suggest the next designs to simulate.

    Prints them as CSV, with their predicted outputs and 95 % intervals. It calls no simulator.
    """
    from surrobench.study import suggest as study
    from surrobench.study.entry import make_problem
    from surrobench.tabular.export import to_csv

    with redirect_stdout(sys.stderr):  # a method's own printing is not data
        built = make_problem(problem, **parse_settings(settings))
        designs = study.suggest(
            built,
            table,
            n,
            strategy=strategy,
            surrogate=surrogate,
            seed=seed,
            budget=budget,
            failed_values=failed_value or (),
        )
        if len(designs) < n:
            print(f"Only {len(designs)} of the possible designs are not in the table yet.")
        elif table and designs.shape[1] == len(built.variables):
            print("There are too few results to predict from, so these designs fill the space.")
    print(to_csv(designs), end="")

"""`evaluate`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from surrobench.cli.arguments import ProblemName, Settings, parse_settings
from surrobench.core.errors import InputError, SimulatorError


def evaluate(
    problem: ProblemName,
    designs: Annotated[Path, typer.Argument(metavar="DESIGNS.csv")],
    settings: Settings = None,
) -> None:
    """Print designs with their outputs and a failure column, as CSV."""
    from surrobench.study.entry import make_problem
    from surrobench.tabular.export import to_csv
    from surrobench.tabular.reader import read_table

    with redirect_stdout(sys.stderr):  # a simulator's own printing is not data
        simulator, table = make_problem(problem, **parse_settings(settings)), read_table(designs)
        try:
            result = simulator.evaluate(table)
        except SimulatorError:
            raise
        except InputError as error:
            raise InputError(f"{designs}: {error}") from None
    print(to_csv(result), end="")

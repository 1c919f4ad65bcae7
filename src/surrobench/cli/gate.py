"""`baseline` and `check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from surrobench.cli.arguments import Jobs

_MARGIN = (
    "The smallest worsening that fails the check, at any call. For hypervolume and best value it "
    "is in their own units; for regret and errors it is a share, so 1 is a doubling. [default: "
    "hypervolume 0.01, best value 1 % of its range, regret 1, errors 0.1; or 10 % more calls]"
)


def baseline(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The results of a finished study.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The JSON file to write.")
    ],
) -> None:
    """Save a study's scores, for check to compare with."""
    from surrobench.api import gate

    gate.baseline(folder, output)
    print(f"Baseline: {output}", file=sys.stderr)


def check(
    file: Annotated[Path, typer.Argument(help="What the command baseline wrote.")],
    jobs: Jobs = None,
    margin: Annotated[float | None, typer.Option(metavar="X", help=_MARGIN)] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the outcome as JUnit XML.")
    ] = None,
) -> None:
    """Check that no method has got worse.

    Runs a baseline's study again, and exits with 1 if a score is significantly worse.
    """
    from surrobench.analysis.gate.check import run_gate

    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
    findings = run_gate(file, jobs, margin)
    print(findings)
    if junit:
        junit.write_bytes(findings.junit())
    if not findings:
        raise typer.Exit(1)

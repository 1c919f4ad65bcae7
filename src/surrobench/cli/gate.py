"""`baseline` and `check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from surrobench.cli.arguments import Jobs

_MARGIN = (
    "The least loss that counts: in the score's own units for hypervolume and best value, and as "
    "a share of the score for regret and errors. It holds along the whole curve. [default: 0.01 "
    "of hypervolume; 1, a doubling, of regret; 0.1 of an error; and a tenth more calls]"
)


def baseline(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")],
) -> None:
    """Freeze a results folder's study, scores and curves, for check."""
    from surrobench import api

    api.baseline(folder, output)
    print(f"Baseline: {output}", file=sys.stderr)


def check(
    file: Path,
    jobs: Jobs = None,
    margin: Annotated[float | None, typer.Option(metavar="X", help=_MARGIN)] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
) -> None:
    """Run a baseline's study afresh; exit with 1 on a regression."""
    from surrobench.analysis.gate.check import run_gate

    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
    findings = run_gate(file, jobs, margin)
    print(findings)
    if junit:
        junit.write_bytes(findings.junit())
    if not findings:
        raise typer.Exit(1)

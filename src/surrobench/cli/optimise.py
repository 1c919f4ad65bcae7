"""`optimise`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from surrobench.cli.arguments import (
    ProblemName,
    Seed,
    Settings,
    Strategy,
    Surrogate,
    parse_settings,
)
from surrobench.core.errors import InputError


def optimise(
    problem: ProblemName,
    budget: Annotated[
        str, typer.Option(metavar="N", help="Calls in all, earlier ones too. 20d is 20 a variable.")
    ],
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Solver calls at once. [default: 1, or a cluster's threads]"
        ),
    ] = None,
    strategy: Strategy = None,
    surrogate: Surrogate = None,
    seed: Seed = 0,
    start_from: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Past results, which cost no budget.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The results folder. [default: results/<problem>]"),
    ] = None,
    weights: Annotated[
        str | None,
        typer.Option(
            metavar="W",
            help="How much each objective counts in picking one design: 2,1 or mass=2,sag=1.",
        ),
    ] = None,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Stop once more calls are unlikely to gain much.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Make the calls on this Dask scheduler.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Tell the cost and stop.")] = False,
    settings: Settings = None,
) -> None:
    """Find the best design within a budget of calls.

    Prints it as CSV, or with several objectives the front of best trade-offs. Give the same command
    again to continue a stopped run, or a larger budget to extend it.
    """
    import shlex
    from contextlib import redirect_stdout

    from surrobench.api import design
    from surrobench.report.terminal import ranking
    from surrobench.study.design import run
    from surrobench.study.design.plan import Request
    from surrobench.tabular.export import to_csv

    request = Request(
        budget=int(budget) if budget.lstrip("-").isdecimal() else budget, strategy=strategy,
        surrogate=surrogate, seed=seed, start_from=start_from, jobs=jobs, scheduler=scheduler,
        weights=None if weights is None else _weights(weights), stop_early=stop_early,
        command=shlex.join(["surrobench", *sys.argv[1:]]),
    )  # fmt: skip
    with redirect_stdout(sys.stderr):  # a simulator's own printing is not data
        case, folder = design.locate_problem(problem, parse_settings(settings), out)
    if dry_run:
        print(*run.dry_run(case, request, folder), sep="\n")
        return
    try:
        results = design.run_request(case, request, folder)
    except KeyboardInterrupt:
        print("Stopped. Finished calls are kept, and the same command goes on.", file=sys.stderr)
        raise
    print(ranking(results), f"Report: {folder / 'report.html'}", sep="\n", file=sys.stderr)
    print(to_csv(results.recommendation()), end="")


def _weights(text: str) -> dict[str, float] | list[float]:
    parts = [each.rpartition("=") for each in text.split(",")]
    try:
        numbers = [float(value) for _, _, value in parts]
    except ValueError:
        raise InputError(f"--weights {text}: write them as 2,1 or as mass=2,sag=1") from None
    names = [name.strip() for name, _, _ in parts]
    return dict(zip(names, numbers, strict=True)) if any(names) else numbers

"""`sensitivity` and `reliability`."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from surrobench.cli.arguments import Jobs, ProblemName, Seed, Settings, parse_settings
from surrobench.core.errors import InputError


def _listing(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=f"{metavar},...", help=text)


Surrogates = Annotated[
    list[str] | None, _listing("--surrogates", "NAME", "Also analyse these models of the problem.")
]
Size = Annotated[
    int | None,
    typer.Option(metavar="N", help="Calls to fit on. [default: 20 a variable, at least 100]"),
]
Simulator = Annotated[bool, typer.Option(help="Analyse the simulator itself too.")]
Folder = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="For the table, the plot and paid calls. [default: results/<problem>]"
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Tell the number of calls and stop.")]


def sensitivity(
    problem: ProblemName,
    outputs: Annotated[
        list[str] | None,
        _listing("--outputs", "NAME", "Those to analyse. [default: objectives and constraints]"),
    ] = None,
    samples: Annotated[
        int | None,
        typer.Option(metavar="N", help="A power of 2. It costs N x (variables + 2) calls."),
    ] = None,
    surrogates: Surrogates = None,
    size: Size = None,
    simulator: Simulator = True,
    seed: Seed = 0,
    settings: Settings = None,
    out: Folder = None,
    jobs: Jobs = None,
    dry_run: DryRun = False,
) -> None:
    """Find which variables matter.

    Prints and plots Sobol indices: each variable's share of the variance of each output.
    """
    from surrobench.analysis.sensitivity import sensitivity as analysis

    _run(
        analysis, problem, settings, out, outputs=_split(outputs), samples=samples,
        surrogates=_split(surrogates), size=size, simulator=simulator, seed=seed, jobs=jobs,
        dry_run=dry_run,
    )  # fmt: skip


def reliability(
    problem: ProblemName,
    scatter: Annotated[
        list[str], _listing("--scatter", "NAME=SIGMA", "Standard deviations, such as 0.1 or 5%.")
    ],
    at: Annotated[
        list[str] | None, _listing("--at", "NAME=VALUE", "The value of each variable.")
    ] = None,
    minimum: Annotated[
        list[str] | None, _listing("--min", "OUTPUT=VALUE", "Fail below this value.")
    ] = None,
    maximum: Annotated[
        list[str] | None, _listing("--max", "OUTPUT=VALUE", "Fail above this value.")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(metavar="N", help="Random designs to try, a call each.")
    ] = None,
    surrogates: Surrogates = None,
    size: Size = None,
    simulator: Simulator = True,
    seed: Seed = 0,
    settings: Settings = None,
    out: Folder = None,
    jobs: Jobs = None,
    dry_run: DryRun = False,
) -> None:
    """Find how often scatter makes a design fail.

    Prints and plots the chance that it breaks each constraint when its inputs vary at random.
    """
    from surrobench.analysis.reliability import reliability as analysis

    _run(
        analysis, problem, settings, out, design=_pairs("--at", at),
        scatter=_pairs("--scatter", scatter), minimum=_pairs("--min", minimum),
        maximum=_pairs("--max", maximum), samples=samples, surrogates=_split(surrogates), size=size,
        simulator=simulator, seed=seed, jobs=jobs, dry_run=dry_run,
    )  # fmt: skip


def _run(
    analysis: Callable[..., Any],
    name: str,
    settings: list[str] | None,
    out: Path | None,
    **arguments: Any,
) -> None:
    from surrobench.report.analyses import write_analysis
    from surrobench.storage.files import require_free
    from surrobench.study.entry import make_problem
    from surrobench.tabular.export import file_name, to_csv

    with redirect_stdout(sys.stderr):  # a simulator's own printing is not data
        problem = make_problem(name, **parse_settings(settings))
        folder = out or Path("results") / file_name(problem.name)
        require_free(folder, [f"{analysis.__name__}.{each}" for each in ("csv", "svg", "pdf")])
        table = analysis(problem, out=folder, **arguments)
    if not arguments["dry_run"]:
        print(to_csv(table), end="")
        print(f"Plot: {write_analysis(analysis.__name__, table, folder)}", file=sys.stderr)


def _split(given: list[str] | None) -> list[str]:
    return [word.strip() for each in given or [] for word in each.split(",") if word.strip()]


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for word in _split(given):
        name, equals, value = (part.strip() for part in word.rpartition("="))
        if not equals or name in pairs:
            raise InputError(f"{flag} {word}: write NAME=VALUE, once for each name")
        pairs[name] = value
    return pairs

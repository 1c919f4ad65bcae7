"""One run that ends in a design."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from surrobench.api.reports import Location, results_with_report
from surrobench.report.live import kept_current
from surrobench.results.design import DesignResults
from surrobench.study.case import Case, case_of
from surrobench.study.design.plan import Request, Weights
from surrobench.study.design.run import optimised
from surrobench.study.entry import parse_entry
from surrobench.tabular.export import file_name


def optimise(
    problem: Any,
    budget: int | str,
    *,
    jobs: int | None = None,
    strategy: Any = None,
    surrogate: Any = None,
    seed: int = 0,
    start_from: Location | None = None,
    out: Location | None = None,
    weights: Weights = None,
    stop_early: bool = False,
    scheduler: str | None = None,
    report: bool = True,
    quiet: bool = False,
) -> DesignResults:
    """Make one run, going on from all the calls in its folder, and recommend a design.

    Parameters
    ----------
    problem : A name, a problem file, a dict of `name` and options, or a `Problem`.
    budget : Calls in all, or so many a variable as in "20d". It is charged for every call that
        `optimise` has made in the folder. Calls of other commands, and checks, are not charged.
    jobs : Calls in flight; by default 1, or with a `scheduler` one for each of its threads.
    strategy : As in a study; by default `auto`.
    surrogate : By default the strategy's own.
    seed : With one job, the same seed gives the same run.
    start_from : A table of past results, which are free and stand in for the initial design.
    out : The results folder; by default results/<the problem's name>.
    weights : For each objective, in order or by name, to pick from a front in place of its knee.
    stop_early : Whether to stop once further calls are unlikely to gain much.
    scheduler : The address of a Dask scheduler, on whose workers the calls are made.
    report : Whether to write report.html. evaluations.csv is always written.
    quiet : Whether to keep the cost and the progress off standard error.

    Returns
    -------
    `Results` with one run. `fronts` holds the best design or the front, `design` the recommended
    row of it, and `evaluations` every call.
    """
    request = Request(
        budget=budget, strategy=strategy, surrogate=surrogate, seed=seed, jobs=jobs,
        start_from=None if start_from is None else Path(start_from), scheduler=scheduler,
        weights=weights, stop_early=stop_early,
    )  # fmt: skip
    case, folder = locate_problem(problem, {}, out)
    return run_request(case, request, folder, report, quiet)


def locate_problem(
    problem: Any, options: dict[str, Any], out: Location | None
) -> tuple[Case, Path]:
    """The problem, and its results folder."""
    entry = parse_entry("problem", problem)
    case = case_of(replace(entry, options={**entry.options, **options}))
    return case, Path("results", file_name(case.label)) if out is None else Path(out)


def run_request(
    case: Case, request: Request, folder: Path, report: bool = True, quiet: bool = False
) -> DesignResults:
    with optimised(case, request, folder, partial(kept_current, folder, report), quiet):
        results = results_with_report(folder, [case], report)
    assert isinstance(results, DesignResults)
    return results

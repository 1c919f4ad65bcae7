"""The share of targets reached against calls: over all problems, and by group of functions."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from surrobench.analysis.targets import mean_shares, reached
from surrobench.report.chart import Axis, Chart, Layer, Panel, even_columns
from surrobench.report.section import Block, Plot
from surrobench.report.sections.progress import STEPS
from surrobench.report.style import crowding, looks
from surrobench.report.table import Table
from surrobench.results.base import stack
from surrobench.results.optimisation.results import OptimisationResults

ALL = "all"
_COCO = "A problem of COCO's with one objective has its 51 targets, regrets from 100 down to 1e-8. "
_FIVE = (
    "regrets a factor of ten apart, or 50 to 99 % of the reference front's "
    "hypervolume. With no known optimum or front they come from the best of all runs, and depend "
    "on the rivals."
)


def shares_by_group(results: OptimisationResults, methods: list[str]) -> dict[str, pd.DataFrame]:
    """Of all problems, and then of each of COCO's groups. For its suites, by calls a variable."""
    problems = reached(results)
    groups = {each.group: [p for p in problems if p.group == each.group] for each in problems}
    if None in groups:
        return {ALL: mean_shares(problems, methods, per_variable=False)}
    groups = {ALL: problems, **(groups if len(groups) > 1 else {})}
    return {str(name): mean_shares(own, methods, per_variable=True) for name, own in groups.items()}


def final_shares(shares: Mapping[str, pd.DataFrame]) -> Table:
    frame = pd.DataFrame({name: each.iloc[-1] for name, each in shares.items()})
    frame = frame.sort_values(ALL, ascending=False, kind="stable").rename_axis("method")
    return Table(
        "targets-reached",
        "Share of targets reached",
        "At the end of the budget, over all problems and by group of functions.",
        frame.reset_index(),
        better=dict.fromkeys(shares, "max"),
    )


def blocks(results: OptimisationResults, methods: list[str]) -> Iterator[Block]:
    shares = shares_by_group(results, methods)
    in_suite = all(each.group for each in reached(results))
    look = looks(results)
    drawn = {method: look[method] for method in methods}
    efforts = {each.effort for each in results.problems.values()}
    unit = efforts.pop() if len(efforts) == 1 else "cost, in calls of the dearest level"
    x = Axis("calls a variable" if in_suite else unit, log=True)
    some_in_suite = any(each.group for each in reached(results))
    how_many = f"{_COCO}Any other has five" if some_in_suite else "Each problem has five targets"
    grey = crowding(len(methods), bands=False)
    yield Plot(
        "targets-solved",
        "Targets reached against calls",
        "The share of all targets that the runs have reached, over all problems (the run-time "
        f"ECDF); higher is better. {how_many}: {_FIVE}{grey}",
        Chart([_panel("", shares[ALL], x, 3.6)], drawn),
    )
    if groups := [_panel(name, each, x, 2.4) for name, each in shares.items() if name != ALL]:
        yield Plot(
            "targets-by-group",
            "Targets reached, by group of functions",
            f"The share of targets that the runs have reached in each of COCO's groups.{grey}",
            Chart(groups, drawn, even_columns(len(groups)), shared="xy"),
        )
    if in_suite:
        yield final_shares(shares)


def _panel(title: str, shares: pd.DataFrame, x: Axis, height: float) -> Panel:
    shares = shares.iloc[np.unique(np.geomspace(1, len(shares), STEPS).round().astype(int)) - 1]
    lines = stack({"method": m, "x": shares.index.values, "y": shares[m].values} for m in shares)
    return Panel([Layer("step", lines)], x, Axis("share reached", limits=(0, None)), title, height)

"""The share of targets reached against calls: over all problems, and by group of functions."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from surrobench.analysis.targets import mean_shares, reached
from surrobench.report.section import Block, Plot
from surrobench.report.style import DRAWN, FAINT, Look, legend, looks, panels
from surrobench.report.table import Table
from surrobench.results.optimisation.results import OptimisationResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL = "all"
_COCO = "A problem of COCO's with one objective has its 51 targets, regrets from 100 down to 1e-8. "
_OTHERS = (
    "Any other has five: regrets a factor of ten apart, or 50 to 99 % of the reference front's "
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
    draw = partial(_draw, looks(results), "calls a variable" if in_suite else "simulator calls")
    grey = f" Grey lines are the methods past the first {DRAWN}." * (len(methods) > DRAWN)
    yield Plot(
        "targets-solved",
        "Targets reached against calls",
        f"The share of runs and targets reached, over all problems (the run-time ECDF). {_COCO}"
        f"{_OTHERS}{grey}",
        partial(draw, {"": shares[ALL]}),
        height=4.0,
    )
    if groups := {name: each for name, each in shares.items() if name != ALL}:
        yield Plot(
            "targets-by-group",
            "Targets reached, by group of functions",
            "As above, for each of COCO's groups.",
            partial(draw, groups),
            height=0.8 + 2.3 * math.ceil(len(groups) / 3),
        )
    if in_suite:
        yield final_shares(shares)


def _draw(
    look: dict[str, Look], unit: str, shares: Mapping[str, pd.DataFrame], figure: "Figure"
) -> None:
    methods = list(next(iter(shares.values())).columns)
    drawn = {method: look[method] for method in methods[:DRAWN]}
    for axes, (name, frame) in zip(panels(figure, len(shares)), shares.items(), strict=True):
        for method in reversed(methods):
            share = frame[method]
            share = share[share.diff().ne(0) | (share.index == share.index[-1])]
            colour, marker, line = drawn.get(method, Look(FAINT, "", "-"))
            axes.step(
                share.index, share, where="post", c=colour, ls=line, marker=marker, markevery=[-1]
            )
        axes.set(xscale="log", xlabel=unit, ylabel="share reached", ylim=(0, None))
        axes.set_title(name.replace(" + ", " +\n"))
    legend(figure, drawn)

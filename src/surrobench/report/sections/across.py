"""Several problems: mean ranks with their tests, and the share of targets solved."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from surrobench.analysis.across import MeanRanks, mean_ranks
from surrobench.report.section import Block, Plot
from surrobench.report.sections import targets
from surrobench.report.sections.ranking import ACROSS
from surrobench.report.style import INK, Look, looks, short
from surrobench.report.table import Table
from surrobench.results.base import Results
from surrobench.results.optimisation.results import OptimisationResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def section(results: Results) -> Iterator[Block]:
    if (found := mean_ranks(results)) is None:
        return
    yield ACROSS
    ranks, look = found.ranks, looks(results)
    yield Plot(
        "critical-difference",
        "Mean ranks",
        "Methods that a black bar joins cannot be told apart. Each pair has an exact sign test "
        "over the problems and a test over the seeds, under Holm's correction. Mean ranks depend "
        "on the rivals.",
        partial(_diagram, found, look),
        height=0.9 + 0.24 * ranks.shape[1],
    )
    columns = {
        "mean rank": ranks.mean(),
        "best rank": ranks.min(),
        "worst rank": ranks.max(),
        "problems led": ranks.eq(ranks.min(axis=1), axis=0).sum(),
        "p": found.p.iloc[0, 1:],
    }
    yield Table(
        "mean-ranks",
        "Ranks over the problems",
        f"By the median on each of {len(ranks)} problems. Methods that tie share their ranks. "
        "p is that of the difference from the first method.",
        pd.DataFrame(columns, ranks.columns).rename_axis("method").reset_index(),
        better={"mean rank": "min"},
        folded=True,
    )
    if isinstance(results, OptimisationResults):
        yield from targets.blocks(results, list(ranks.columns))


def _diagram(found: MeanRanks, look: dict[str, Look], figure: "Figure") -> None:
    axes, mean = figure.subplots(), found.ranks.mean()
    for row, (method, rank) in enumerate(mean.items()):
        axes.plot(rank, row, look[str(method)].marker, color=look[str(method)].colour, markersize=7)
    groups = [group for group in found.alike() if len(group) > 1]
    step = 0.018 * len(mean)
    for i, group in enumerate(groups):
        ends = mean.index.get_loc(group[0]) - 0.2, mean.index.get_loc(group[-1]) + 0.2
        axes.plot([len(mean) + (i + 2) * step] * 2, ends, color=INK, lw=2.5, solid_capstyle="butt")
    axes.set_yticks(range(len(mean)), [short(method) for method in mean.index])
    axes.set_xticks(range(1, len(mean) + 1, 1 + len(mean) // 16))
    axes.set(xlabel="mean rank (1 is best)", xlim=(1 - step, None), ylim=(len(mean) - 0.4, -0.6))

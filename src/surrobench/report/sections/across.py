"""Several problems: mean ranks with their tests, and the share of targets solved."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surrobench.analysis.across import MeanRanks, mean_ranks
from surrobench.report.chart import Axis, Chart, Layer, Panel
from surrobench.report.section import Block, Plot
from surrobench.report.sections import targets
from surrobench.report.sections.ranking import ACROSS
from surrobench.report.style import Look, looks
from surrobench.report.table import Table
from surrobench.results.base import Results
from surrobench.results.optimisation.results import OptimisationResults


def section(results: Results) -> Iterator[Block]:
    if (found := mean_ranks(results)) is None:
        return
    yield ACROSS
    ranks = found.ranks
    too_few = (
        f" With only {len(ranks)} problems no difference can be significant; that takes "
        f"{found.needed}."
    ) * (len(ranks) < found.needed)
    yield Plot(
        "critical-difference",
        "Mean ranks",
        "Each method's rank, averaged over the problems. Methods that a bar on the right joins "
        "cannot be told apart. Each pair has an exact sign test over the problems and a test over "
        "the seeds, under Holm's correction. Mean ranks depend on the rivals." + too_few,
        _diagram(found, looks(results)),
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
        f"p is that of the difference from the first method.{too_few}",
        pd.DataFrame(columns, ranks.columns).rename_axis("method").reset_index(),
        better={"mean rank": "min"},
        folded=True,
    )
    if isinstance(results, OptimisationResults):
        yield from targets.blocks(results, list(ranks.columns))


def _diagram(found: MeanRanks, look: dict[str, Look]) -> Chart:
    mean = found.ranks.mean()
    methods, step = list(mean.index), 0.018 * len(mean)
    groups = [group for group in found.alike() if len(group) > 1]
    x = len(mean) + (np.arange(len(groups)) + 2) * step
    first, last = (np.array([methods.index(group[k]) for group in groups]) for k in (0, -1))
    layers = [
        Layer("link", {"x": x, "y": first - 0.2, "x2": x, "y2": last + 0.2}, size=1.7),
        Layer("dot", {"x": mean, "y": range(len(mean)), "method": methods}, size=1.5),
    ]
    limits = 1 - step, len(mean) + (len(groups) + 2) * step
    across = Axis("mean rank (1 is best)", limits=limits, integer=True)
    panel = Panel(layers, across, Axis(levels=methods), height=0.8 + 0.24 * len(mean))
    return Chart([panel], {method: look[method] for method in methods}, named=True)

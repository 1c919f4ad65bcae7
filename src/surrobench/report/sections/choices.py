"""What to pick in other circumstances: another surrogate, budget or cost of a call."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surrobench.analysis.causes import Grid, grid
from surrobench.analysis.leaders import COSTS, by_budget, by_cost
from surrobench.core.fidelity import in_cost
from surrobench.report.chart import Axis, Chart, Layer, Panel
from surrobench.report.digits import column, percent
from surrobench.report.names import listed, measure_of
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.progress import optimised
from surrobench.report.style import looks
from surrobench.report.table import Table
from surrobench.results.base import Contest
from surrobench.results.optimisation.results import OptimisationResults

AT_ONCE = 8


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, runs in optimised(results):
        if not ranked.gaps:
            continue
        yield chapter_of(name)
        contest, measure = ranked.contest, measure_of(results, ranked.contest)
        if crossed := grid(runs, contest):
            shares = [f"the {cause} {percent(round(s, 2))}" for cause, s in crossed.shares.items()]
            split = (
                f" Of the variance between runs{', in ranks' * crossed.on_ranks}: {listed(shares)}."
            )
            yield Plot(
                f"grid-{name}",
                "Strategy against surrogate",
                f"The median {measure} of each pair; a stronger blue is better."
                + split * bool(shares),
                _cells(results, contest, crossed, runs),
                detail=True,
            )
        if crossed and crossed.shares:
            yield Table(
                f"variance-{name}",
                "Shares of the variance",
                "Of the variance between the runs of the strategies that were crossed with every "
                "surrogate. Pairing is their interaction.",
                pd.DataFrame(crossed.shares.items(), columns=["cause", "share"]),
                folded=True,
            )
        by_level = f" {in_cost(problem)}" if (problem := results.problems[name]).levels else ""
        yield Table(
            f"leaders-by-budget-{name}",
            "Who leads at each budget",
            f"The best median {measure} after so many calls, with no test. These runs were "
            f"planned for the whole budget; one planned for less may do better.{by_level}",
            _leaders(by_budget(results, contest)).rename_axis("calls").reset_index(),
        )
        alone, together = (_leaders(by_cost(results, contest, n)) for n in (1, AT_ONCE))
        together.columns = [f"leader, {AT_ONCE} at once", f"median, {AT_ONCE} at once"]
        alone.insert(0, "a call takes", list(map(_duration, COSTS)))
        yield Table(
            f"leaders-by-cost-{name}",
            "Who leads at each cost of a call",
            "Every method gets a quarter more time than the budget's calls alone would take, and "
            f"pays for its own computing out of it. With {AT_ONCE} calls at once that time is "
            f"{AT_ONCE} times shorter, and only the calls of one round go side by side. The best "
            f"median {measure} when time is up, with no test.{by_level}",
            alone.join(together),
        )


def _leaders(found: pd.DataFrame) -> pd.DataFrame:
    names = [
        f"{len(each)} tie" if len(each) > 2 else listed(each) or None for each in found["leaders"]
    ]
    return pd.DataFrame({"leader": names, "median": found["median"]})


def _duration(seconds: float) -> str:
    unit, size = next(
        each for each in (("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3)) if seconds >= each[1]
    )
    return f"{seconds / size:g} {unit}"


def _cells(
    results: OptimisationResults, contest: Contest, crossed: Grid, runs: pd.DataFrame
) -> Chart:
    medians = crossed.medians.stack()
    loss = contest.loss(medians.to_numpy())
    finite = loss[np.isfinite(loss)] if np.isfinite(loss).any() else np.zeros(1)
    y, x = np.indices(crossed.medians.shape).reshape(2, -1)
    methods = runs.groupby(["strategy", "surrogate"])["method"].first()[medians.index].to_numpy()
    cells = {
        "x": x, "y": y, "method": methods,
        "shade": np.clip((finite.max() - loss) / (np.ptp(finite) or 1), 0, 1),
        "text": np.where(np.isfinite(medians), column(medians), "no result").tolist(),
    }  # fmt: skip
    across = Axis("surrogate", levels=list(crossed.medians.columns))
    down = Axis("strategy", levels=list(crossed.medians.index))
    panel = Panel([Layer("cell", cells)], across, down, height=0.7 + 0.38 * len(down.levels))
    look = looks(results)
    return Chart([panel], {method: look[method] for method in methods}, named=True)

"""What to pick in other circumstances: another surrogate, budget or cost of a call."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from surrobench.analysis.causes import Grid, grid
from surrobench.analysis.leaders import COSTS, by_budget, by_cost
from surrobench.report.digits import column, percent
from surrobench.report.names import listed, measure_of
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.progress import optimised
from surrobench.report.style import COLOURS, GREY, INK, short
from surrobench.report.table import Table
from surrobench.results.base import Contest
from surrobench.results.optimisation.results import OptimisationResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
                f"The median {measure} of each pair; darker is better.{split if shares else ''}",
                partial(_draw, contest, crossed),
                height=max(0.9 + 0.42 * len(crossed.medians), 2.0),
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
        yield Table(
            f"leaders-by-budget-{name}",
            "Who leads at each budget",
            f"The best median {measure} after so many calls, with no test. These runs were "
            "planned for the whole budget; one planned for less may do better.",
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
            f"median {measure} when time is up, with no test.",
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


def _draw(contest: Contest, crossed: Grid, figure: "Figure") -> None:
    rows, columns = crossed.medians.shape
    wide = min(max(columns / 2.5, 1.0), 3.0)
    axes, bars = figure.subplots(1, 2, width_ratios=(wide, 1))
    medians = crossed.medians.to_numpy()
    loss = contest.loss(medians)
    finite = loss[np.isfinite(loss)] if np.isfinite(loss).any() else np.zeros(1)
    merit = np.clip((finite.max() - loss) / (np.ptp(finite) or 1), 0, 1)
    axes.pcolormesh(merit, cmap="Blues", vmin=-0.1, vmax=1.15, edgecolor="white", lw=1)
    texts = column(pd.Series(medians.ravel()))
    for (i, j), value in np.ndenumerate(medians):
        text = texts[i * columns + j] if math.isfinite(value) else "no result"
        colour = "white" if merit[i, j] > 0.6 else INK
        axes.text(j + 0.5, i + 0.5, text, ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(columns) + 0.5, [short(s, 14) for s in crossed.medians.columns])
    axes.set_yticks(np.arange(rows) + 0.5, [short(s, 20) for s in crossed.medians.index])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    axes.grid(False)
    if not crossed.shares:
        bars.set_axis_off()
        return
    shares = 100 * np.array(list(crossed.shares.values()))
    bars.barh(list(crossed.shares), shares, 0.6, color=[*[COLOURS[0]] * 3, GREY])
    bars.set(xlim=(0, 100), xlabel="share of the variance (%)")
    bars.grid(False, axis="y")
    bars.invert_yaxis()

"""Several objectives: the fronts that the methods found, and the shapes along the best."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import moocore
import numpy as np
import pandas as pd

from surrobench.analysis.standings import Standings
from surrobench.core.definition import Definition
from surrobench.core.types import Array
from surrobench.report.digits import number
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.designs import best_designs, objectives, picks
from surrobench.report.sections.progress import optimised
from surrobench.report.style import GREY, INK, Look, chosen, label, legend, looks, panels, short
from surrobench.results.optimisation.quality import normalised
from surrobench.results.optimisation.results import OptimisationResults, Scales

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LINES = 60  # designs in a panel of parallel coordinates


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, runs in optimised(results):
        fronts = results.fronts[results.fronts["problem"] == name]
        if name not in results.scales or fronts.empty:
            continue
        yield chapter_of(name)
        problem, scales = results.problems[name], results.scales[name]
        drawn = {method: looks(results)[method] for method in chosen(results, ranked)}
        some = f" Only {len(drawn)} of the methods are drawn." * (len(drawn) < len(ranked.medians))
        if len(problem.objectives) == 2:
            shapes = " The numbered shapes are among the best designs of all runs."
            yield Plot(
                f"fronts-{name}",
                "Fronts",
                "Attainment surfaces: half of a method's runs found a design at least as good as "
                "any point on its line. A band (of the first and last, where there are many) runs "
                "from what a quarter of the runs attained to what three quarters did."
                f"{shapes if problem.outline else ''}{some}",
                partial(_attainment, problem, scales, fronts, runs, drawn),
                height=5.4 if problem.outline else 4.6,
            )
        else:
            yield Plot(
                f"fronts-{name}",
                "Fronts",
                f"Each line is a design (at most {LINES}) on the front of the method's median run. "
                f"0 is an objective's ideal and 1 its nadir, so lower is better.{some}",
                partial(_parallel, problem, scales, fronts, ranked, drawn),
                height=0.6 + 1.7 * math.ceil(len(drawn) / 2),
            )


def median_seed(ranked: Standings, method: str) -> int:
    """The seed of a typical run: the middle one by score, or the better of the middle two."""
    losses = ranked.contest.loss(ranked.contest.scores[method].dropna())
    return int(losses.sort_values(kind="stable").index[(len(losses) - 1) // 2])


def _attainment(
    problem: Definition,
    scales: Scales,
    fronts: pd.DataFrame,
    runs: pd.DataFrame,
    drawn: dict[str, Look],
    figure: "Figure",
) -> None:
    if problem.outline:
        strip, axes = figure.subplots(2, height_ratios=(1, 5.5))
    else:
        axes = figure.subplots()
    signs, seeds = problem.signs, runs.groupby("method").size()
    surfaces = {}
    for method, own in fronts[fronts["method"].isin(list(drawn))].groupby("method"):
        # A run with no front attains nothing, but still counts.
        sets, found = pd.factorize(own["seed"])
        for share in (0.25, 0.5, 0.75):
            if (needed := math.ceil(share * seeds[method])) <= len(found):
                level = 100 * (needed - 0.5) / len(found)
                points = moocore.eaf(objectives(problem, own) * signs, sets, percentiles=[level])
                surfaces[method, share] = points[np.argsort(points[:, 0]), :2]
    halves = [points for (_, share), points in surfaces.items() if share == 0.5]
    seen = np.vstack([scales.front * signs, *(halves or surfaces.values())])
    edge = seen.max(axis=0) + 0.06 * np.ptp(seen, axis=0)
    x = np.unique(np.r_[edge[0], *(points[:, 0] for points in surfaces.values())])
    x = x[x <= edge[0]]
    banded = list(drawn) if len(drawn) <= 3 else list(drawn)[:: len(drawn) - 1]
    for method, look in reversed(drawn.items()):
        best, worst = (_heights(surfaces.get((method, s)), x, edge) for s in (0.25, 0.75))
        turns = np.diff([best, worst], prepend=np.nan).any(axis=0) | (x == edge[0])
        if method in banded:
            axes.fill_between(
                x[turns] * signs[0], best[turns] * signs[1], worst[turns] * signs[1],
                step="post", color=look.colour, alpha=0.15, lw=0,
            )  # fmt: skip
        if (points := surfaces.get((method, 0.5))) is not None:
            steps = np.vstack([(points[0, 0], edge[1]), points, (edge[0], points[-1, 1])]) * signs
            axes.plot(
                *steps.T, drawstyle="steps-post", color=look.colour, ls=look.line,
                marker=look.marker, markevery=[1, len(steps) // 2, -2],
            )  # fmt: skip
    others = [] if scales.pooled_front else draw_reference(axes, scales)
    axes.set(xlabel=goal_label(problem, 0), ylabel=goal_label(problem, 1))
    if problem.outline:
        _shapes(problem, picks(problem, best_designs(problem, fronts)), strip, axes)
    legend(figure, drawn, others)


def _heights(points: Array | None, x: Array, edge: Array) -> Array:
    """A staircase's second objective at each `x`, cut off at the edge of the picture."""
    if points is None:
        return np.full(len(x), edge[1])
    return np.minimum(
        np.r_[edge[1], points[:, 1]][np.searchsorted(points[:, 0], x, "right")], edge[1]
    )


def draw_reference(axes: "Axes", scales: Scales) -> list[object]:
    """As dots, since a front may have gaps."""
    points = scales.front[np.argsort(scales.front[:, 0])][:: len(scales.front) // 150 + 1]
    name = "front of all runs" if scales.pooled_front else "reference front"
    return list(axes.plot(*points.T, ".", color=INK, markersize=1.6, label=name, zorder=1.5))


def goal_label(problem: Definition, j: int) -> str:
    each = problem.objectives[j]
    return f"{label(each)}, to {'maximise' if each.goal == 'max' else 'minimise'}"


def _shapes(problem: Definition, designs: pd.DataFrame, strip: "Axes", axes: "Axes") -> None:
    """Outlines to one scale in a row above the front, each tied by its number to its place."""
    assert problem.outline
    names = [each.name for each in problem.variables]
    places = objectives(problem, designs)
    for slot, i in enumerate(np.argsort(places[:, 0])):
        design = designs.iloc[i]
        outline = problem.outline(design[names].to_dict())
        width = np.ptp(outline[:, 0])
        x = outline[:, 0] - outline[:, 0].min() + 1.12 * width * slot
        strip.fill(x, outline[:, 1], facecolor="#dfe6ee", edgecolor=INK, lw=0.8)
        values = ", ".join(map(number, places[i]))
        strip.annotate(
            f"no. {design.name}: {values}", (x.mean(), 0), xycoords=("data", "axes fraction"),
            xytext=(0, -3), textcoords="offset points", ha="center", va="top", fontsize=8,
        )  # fmt: skip
        axes.annotate(
            str(design.name), places[i], xytext=tuple(-9 * problem.signs),
            textcoords="offset points", ha="center", va="center", fontsize=8, fontweight="bold",
        )  # fmt: skip
    axes.plot(*places.T, "o", color=INK, markerfacecolor="white", zorder=3)
    strip.set_aspect("equal")
    strip.margins(0.01, 0.15)
    strip.set_axis_off()


def _parallel(
    problem: Definition,
    scales: Scales,
    fronts: pd.DataFrame,
    ranked: Standings,
    drawn: dict[str, Look],
    figure: "Figure",
) -> None:
    from matplotlib.collections import LineCollection

    names = [short(each.name, 14) for each in problem.objectives]
    grid = panels(figure, len(drawn), columns=2, sharex=True, sharey=True)
    for axes, (method, look) in zip(grid, drawn.items(), strict=True):
        own = fronts[(fronts["method"] == method) & (fronts["seed"] == median_seed(ranked, method))]
        values = normalised(objectives(problem, own), scales)[:: len(own) // LINES + 1]
        lines = [list(enumerate(row)) for row in values]
        axes.add_collection(LineCollection(lines, color=look.colour, lw=0.7, alpha=0.6))
        axes.set_xticks(range(len(names)), names)
        axes.grid(axis="x", color=GREY)
        axes.set_title(short(method))
        axes.autoscale()

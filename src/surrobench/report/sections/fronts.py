"""Several objectives: the fronts that the methods found, and the shapes along the best."""

import math
from collections.abc import Iterator

import moocore
import numpy as np
import pandas as pd

from surrobench.analysis.standings import Standings
from surrobench.core.definition import Definition
from surrobench.core.types import Array
from surrobench.report.chart import Axis, Chart, Layer, Panel, axis_of
from surrobench.report.names import settings
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.designs import best_designs, picks
from surrobench.report.sections.progress import optimised
from surrobench.report.style import DRAWN, Look, crowding, ranked_looks
from surrobench.results.base import stack
from surrobench.results.optimisation.quality import normalised, objectives
from surrobench.results.optimisation.results import OptimisationResults, Scales

SHARES = 0.25, 0.5, 0.75  # of a method's runs
LINES = 60  # designs in a panel of parallel coordinates


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, runs in optimised(results):
        fronts = results.fronts[results.fronts["problem"] == name]
        if name not in results.scales or fronts.empty:
            continue
        yield chapter_of(name)
        problem, scales = results.problems[name], results.scales[name]
        methods = ranked_looks(results, ranked)
        if len(problem.objectives) == 2:
            shapes = " The numbered shapes are among the best designs of all runs."
            caption = (
                "The trade-off that each method typically finds: half of its runs found a design "
                "at least as good as any point on its line (the median attainment surface). Its "
                "band runs from what a quarter of the runs attained to what three quarters did."
                f"{crowding(len(methods))}{shapes if problem.outline else ''}"
            )
            chart = _attainment(problem, scales, fronts, runs, methods)
        else:
            caption = (
                f"Each line is a design (at most {LINES}) on the front of the method's median run. "
                "Each objective is scaled so that 0 is its best value on the reference front and 1 "
                f"its worst.{first_few(len(methods))}"
            )
            chart = _parallel(problem, scales, fronts, ranked, methods)
        yield Plot(f"fronts-{name}", "Fronts", caption, chart)


def first_few(methods: int) -> str:
    return f" The first {DRAWN} of the methods are drawn." * (methods > DRAWN)


def median_seed(ranked: Standings, method: str) -> int:
    """The seed of a typical run: the middle one by score, or the better of the middle two."""
    losses = ranked.contest.loss(ranked.contest.scores[method].dropna())
    return int(losses.sort_values(kind="stable").index[(len(losses) - 1) // 2])


def _attainment(
    problem: Definition,
    scales: Scales,
    fronts: pd.DataFrame,
    runs: pd.DataFrame,
    methods: dict[str, Look],
) -> Chart:
    signs, seeds = problem.signs, runs.groupby("method").size()
    surfaces = {}
    for method, own in fronts[fronts["method"].isin(list(methods))].groupby("method"):
        # A run with no front attains nothing, but still counts.
        sets, found = pd.factorize(own["seed"])
        for share in SHARES:
            if (needed := math.ceil(share * seeds[method])) <= len(found):
                level = 100 * (needed - 0.5) / len(found)
                points = moocore.eaf(objectives(problem, own) * signs, sets, percentiles=[level])
                surfaces[method, share] = points[np.argsort(points[:, 0]), :2]
    drawn = list(methods)[:DRAWN]
    halves = [each for (m, share), each in surfaces.items() if share == 0.5 and m in drawn]
    seen = np.vstack([scales.front * signs, *(halves or surfaces.values())])
    edge = seen.max(axis=0) + 0.06 * np.ptp(seen, axis=0)
    stairs = [_stairs(m, [surfaces.get((m, s)) for s in SHARES], edge, signs) for m in methods]
    layers = [Layer("step", pd.concat(stairs))]
    layers += [] if scales.pooled_front else [reference(scales)]
    panels = [Panel(layers, goal_axis(problem, 0), goal_axis(problem, 1), height=4.2)]
    if problem.outline:
        designs = picks(problem, best_designs(problem, fronts))
        x, y = objectives(problem, designs).T
        values = designs[[each.name for each in problem.space.variables]].to_dict("records")
        notes = [settings(each, digits=4) for each in values]
        rings = {"x": x, "y": y, "text": designs.index.astype(str), "note": notes}
        layers.append(Layer("ring", rings, size=1.2))
        panels.insert(0, _shapes(problem, designs.iloc[np.argsort(x)]))
    return Chart(panels, methods)


def _stairs(method: str, surfaces: list[Array | None], edge: Array, signs: Array) -> pd.DataFrame:
    """The middle surface, with the others as its band. They are minimised, and end at `edge`."""
    x = np.unique(np.r_[edge[0], *(each[:, 0] for each in surfaces if each is not None)])
    x = x[x <= edge[0]]
    best, middle, worst = (_heights(each, x, edge) for each in surfaces)
    heights = np.column_stack([np.where(middle < edge[1], middle, np.nan), best, worst])
    stairs = pd.DataFrame(heights * signs[1], columns=["y", "low", "high"])
    return stairs.assign(x=x * signs[0], method=method)[best < edge[1]]


def _heights(points: Array | None, x: Array, edge: Array) -> Array:
    """A staircase's second objective at each `x`, cut off at the edge of the picture."""
    if points is None:
        return np.full(len(x), edge[1])
    return np.minimum(
        np.r_[edge[1], points[:, 1]][np.searchsorted(points[:, 0], x, "right")], edge[1]
    )


def reference(scales: Scales) -> Layer:
    """As dots, since a front may have gaps."""
    x, y = scales.front[np.argsort(scales.front[:, 0])][:: len(scales.front) // 150 + 1].T
    name = "front of all runs" if scales.pooled_front else "reference front"
    return Layer("dot", {"x": x, "y": y}, name, size=0.4)


def goal_axis(problem: Definition, j: int) -> Axis:
    each = problem.objectives[j]
    return Axis(f"{axis_of(each).label}, to {'maximise' if each.goal == 'max' else 'minimise'}")


def _shapes(problem: Definition, designs: pd.DataFrame) -> Panel:
    """Outlines to one scale in a row, each tied by its number to its place on the front."""
    assert problem.outline
    values = designs[[each.name for each in problem.variables]].to_dict("index")
    outlines = {number: problem.outline(design) for number, design in values.items()}
    width = max(np.ptp(each[:, 0]) for each in outlines.values())
    shapes = stack(
        {"group": number, "x": x - x.min() + 1.12 * width * slot, "y": y}
        for slot, (number, (x, y)) in enumerate((k, each.T) for k, each in outlines.items())
    )
    middles = shapes.groupby("group")["x"].mean()
    tall = np.ptp(shapes["y"]) / (width or 1)
    names = {"x": middles, "y": shapes["y"].min() - (0.1 + 0.15 * tall) * width}
    names["text"] = [f"no. {number}" for number in middles.index]
    return Panel([Layer("shape", shapes), Layer("text", names)], height=min(0.6 + tall, 1.4))


def _parallel(
    problem: Definition,
    scales: Scales,
    fronts: pd.DataFrame,
    ranked: Standings,
    methods: dict[str, Look],
) -> Chart:
    across, panels = Axis(levels=[each.name for each in problem.objectives]), []
    for method in methods:
        own = fronts[(fronts["method"] == method) & (fronts["seed"] == median_seed(ranked, method))]
        values = normalised(objectives(problem, own), scales)[:: len(own) // LINES + 1]
        design, objective = np.indices(values.shape).reshape(2, -1)
        lines = {"method": method, "group": design, "x": objective, "y": values.ravel()}
        layers = [Layer("line", lines, line="-", size=0.6)]
        panels.append(Panel(layers, across, Axis("scaled value"), method, 1.9, method))
    return Chart(panels, methods, columns=2, shared="xy")

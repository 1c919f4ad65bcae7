"""One run: the design that it recommends, its front, and how it got there."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from surrobench.report.advice import finding
from surrobench.report.section import Block, Chapter, Plot
from surrobench.report.sections.designs import _draw, _selig
from surrobench.report.style import COLOURS, FAINT, GREY, label, legend, panels
from surrobench.report.table import MAX_ROWS, Table
from surrobench.results.design import DesignResults
from surrobench.storage.calls import Call

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PAIRS = 6


def section(results: DesignResults) -> Iterator[Block]:
    yield Chapter("Recommended design")
    yield finding(results)
    if results.design is not None:
        yield from _found(results, results.design)
    if len(failed := results.evaluations.query("failure != ''")):
        kinds = failed["failure"].map(lambda reason: Call({}, failure=reason).kind)
        groups = failed.groupby(kinds, sort=False)["failure"].agg(calls="size", example="first")
        caption = "By kind. A failed call costs as much as any other. Each is in evaluations.csv."
        yield Table("failures", "Failed calls", caption, groups.nlargest(MAX_ROWS, "calls"))


def _found(results: DesignResults, design: pd.Series) -> Iterator[Block]:
    problem = results.problem
    several, noisy = len(problem.objectives) > 1, results.history.noisy
    if several:
        pairs = list(combinations(problem.objectives, 2))[:MOST_PAIRS]
        caption = "No design on the front is beaten in every objective by a feasible one."
        caption += (
            " The front is drawn at its estimates, and other calls as they were read." * noisy
        )
        height = 4.2 if len(pairs) == 1 else 0.6 + 2.7 * -(-len(pairs) // 3)
        yield Plot("front", "The front", caption, partial(_front, results, pairs), height)
    yield _table(results)
    values = {each.name: design[each.name] for each in problem.variables}
    if problem.outline:
        yield _selig("shape", "The recommended design", problem.outline(values))
    if problem.draw:
        draw = partial(_draw, problem, values)
        yield Plot("design", "The design", "As the problem itself draws it.", draw, foreign=True)
    if results.runs["evaluations"].iloc[0]:
        caption = (
            "The hypervolume of the front so far, with each objective scaled to the front."
            if several
            else f"Each call, and the best feasible {'estimate' if noisy else 'value'} so far."
        )
        yield Plot("progress", "Progress", caption, partial(_progress, results))


def _table(results: DesignResults) -> Table:
    problem, frame = results.problem, results.recommendation()
    shown: list[Any] = [*problem.variables, *(each for each in problem.outputs if not each.shape)]
    noisy = " The objectives are estimates, and other outputs one reading." * results.history.noisy
    if len(problem.objectives) == 1:
        kinds = ["variable"] * len(problem.variables)
        kinds += [each.goal or "output" for each in shown[len(kinds) :]]
        rows = [(e.name, k, frame.at[0, e.name], e.unit) for e, k in zip(shown, kinds, strict=True)]
        frame = pd.DataFrame(rows, columns=["name", "role", "value", "unit"], dtype=object)
        frame = frame if frame["unit"].any() else frame.drop(columns="unit")
        return Table(
            "design", "Its values", f"The CSV file has every digit.{noisy}", frame, digits=6
        )
    picked = int(frame["recommended"].argmax())
    spread = np.linspace(0, len(frame) - 1, MAX_ROWS // 3).round().astype(int)
    first = [frame.columns[-1], "evaluation", *(each.name for each in problem.objectives)]
    frame = frame[[*first, *(name for name in frame if name not in first)]]
    return Table(
        "front", "Designs on the front", f"Evaluation 0 is a past result.{noisy}",
        frame.assign(recommended=np.where(frame["recommended"], "yes", "")), digits=4,
        typeset=sorted({*spread.tolist(), picked}),
    )  # fmt: skip


def _calls(axes: "Axes", calls: pd.DataFrame, x: str, y: str) -> None:
    for feasible, marker, name in ((True, "o", "feasible"), (False, "x", "infeasible")):
        if len(rows := calls[(calls["feasible"] == feasible) & calls[y].notna()]):
            colour = GREY if feasible else "#b4bbc4"
            axes.plot(
                rows[x],
                rows[y],
                marker,
                color=colour,
                ms=3.5,
                label=name,
                rasterized=len(rows) > 2000,
            )


def _mark(axes: "Axes", x: float, y: float) -> None:
    axes.plot(x, y, "*", color=COLOURS[1], ms=15, mec="white", mew=0.6, label="recommended")


def _front(results: DesignResults, pairs: list[tuple[Any, Any]], figure: "Figure") -> None:
    front, design = results.fronts, results.design
    assert design is not None
    for axes, (x, y) in zip(panels(figure, len(pairs)), pairs, strict=True):
        _calls(axes, results.calls, x.name, y.name)
        axes.plot(front[x.name], front[y.name], "o", color=COLOURS[0], label="front")
        _mark(axes, design[x.name], design[y.name])
        axes.set(xlabel=label(x), ylabel=label(y))
        for name, limits in ((x.name, axes.set_xlim), (y.name, axes.set_ylim)):
            low, high = front[name].min(), front[name].max()
            if extent := high - low:  # poor designs would squeeze the front
                low = max(low - 0.5 * extent, min(low, results.calls[name].min()))
                high = min(high + 0.5 * extent, max(high, results.calls[name].max()))
                limits(low - 0.05 * extent, high + 0.05 * extent)
    legend(figure, {}, figure.axes[0].lines)


def _progress(results: DesignResults, figure: "Figure") -> None:
    axes, problem, design = figure.subplots(), results.problem, results.design
    assert design is not None
    calls = results.evaluations[results.evaluations["evaluation"] > 0]
    curve = results.curves.iloc[: len(calls)]
    if len(problem.objectives) > 1:
        axes.step(curve["evaluation"], curve["hypervolume"], where="post", color=COLOURS[0])
        axes.set_ylabel("hypervolume")
    else:
        (objective,), (sign,) = problem.objectives, problem.signs
        _calls(axes, calls, "evaluation", objective.name)
        axes.step(curve["evaluation"], curve["best"], where="post", color=COLOURS[0], label="best")
        _mark(axes, design["evaluation"], design[objective.name])
        axes.set_ylabel(label(objective))
        values = np.r_[calls[objective.name].dropna(), design[objective.name]] * sign
        low, high = values.min(), max(np.quantile(values, 0.9), design[objective.name] * sign)
        if values.max() - low > 5 * (high - low) > 0:  # a few poor calls would squeeze the rest
            axes.set_ylim(*sorted(sign * (low + np.array([-0.1, 2]) * (high - low))))
    for i, call in enumerate(calls.loc[calls["failure"] != "", "evaluation"]):
        axes.axvline(call, color=FAINT, lw=3, zorder=0.6, label="_" * bool(i) + "failed")
    axes.set(xlabel="simulator calls", xlim=(0, None))
    axes.locator_params(axis="x", integer=True)
    legend(figure, {}, axes.get_legend_handles_labels()[0])

"""One run: the design that it recommends, its front, and how it got there."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Output
from surrobench.report.advice import finding
from surrobench.report.chart import Axis, Chart, Layer, Panel, axis_of, even_columns
from surrobench.report.section import Block, Chapter, Plot, Text
from surrobench.report.sections.designs import draw_design, selig_file
from surrobench.report.sections.explorer import of_run
from surrobench.report.style import COLOURS, FAINT, GREY
from surrobench.report.table import MAX_ROWS, Table
from surrobench.results.design import DesignResults
from surrobench.storage.calls import Call

MOST_PAIRS = 6


def section(results: DesignResults) -> Iterator[Block]:
    yield Chapter("Recommended design")
    yield finding(results)
    if results.design is not None:
        yield from _found(results, results.design)
    if len(failed := results.evaluations.query("failure != ''")):
        kinds = failed["failure"].map(lambda reason: Call({}, failure=reason).kind)
        groups = failed.groupby(kinds, sort=False)["failure"].agg(calls="size", example="first")
        caption = "By kind. A failed call costs as much as one that succeeds."
        yield Table("failures", "Failed calls", caption, groups.nlargest(MAX_ROWS, "calls"))
        yield Text("Each failed call is in evaluations.csv.")


def _found(results: DesignResults, design: pd.Series) -> Iterator[Block]:
    problem = results.problem
    several, noisy = len(problem.objectives) > 1, results.history.noisy
    if several:
        pairs = list(combinations(problem.objectives, 2))[:MOST_PAIRS]
        caption = "No design on the front is beaten in every objective by a feasible one."
        caption += (
            " The front is drawn at its estimates, and other calls as they were read." * noisy
        )
        panels = [_front(results, design, x, y, 2.7 if pairs[1:] else 3.8) for x, y in pairs]
        yield Plot("front", "The front", caption, Chart(panels, columns=even_columns(len(pairs))))
    yield _table(results)
    values = {each.name: design[each.name] for each in problem.variables}
    if problem.outline:
        yield selig_file("shape", "The recommended design", problem.outline(values))
    if problem.draw:
        draw = partial(draw_design, problem, values)
        yield Plot("design", "The design", "As the problem itself draws it.", draw, foreign=True)
    yield of_run(results, design)
    if results.runs["evaluations"].iloc[0]:
        caption = (
            "The hypervolume of the front so far: how much of the objectives' space its designs "
            "beat, with each objective scaled to the front. Higher is better."
            if several
            else f"Each call, and the best feasible {'estimate' if noisy else 'value'} so far."
        )
        yield Plot("progress", "Progress", caption, Chart([_progress(results, design)]))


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
            "design",
            "The recommended design",
            f"Its variables and outputs.{noisy}",
            frame,
            digits=6,
        )
    past = " Evaluation 0 is a past result." * bool((frame["evaluation"] == 0).any())
    picked = int(frame["recommended"].argmax())
    spread = np.linspace(0, len(frame) - 1, MAX_ROWS // 3).round().astype(int)
    first = [frame.columns[-1], "evaluation", *(each.name for each in problem.objectives)]
    frame = frame[[*first, *(name for name in frame if name not in first)]]
    return Table(
        "front", "Designs on the front", f"Each is a different trade-off.{past}{noisy}",
        frame.assign(recommended=np.where(frame["recommended"], "yes", "")), digits=4,
        typeset=sorted({*spread.tolist(), picked}),
    )  # fmt: skip


def star(x: float, y: float, name: str = "recommended") -> Layer:
    return Layer("dot", {"x": [x], "y": [y]}, name, COLOURS[1], "*", size=3)


def _dots(calls: pd.DataFrame, x: pd.Series, y: str) -> pd.DataFrame:
    return pd.DataFrame({"x": x, "y": calls[y], "note": "call " + calls["evaluation"].astype(str)})


def _calls(calls: pd.DataFrame, x: pd.Series, y: str) -> list[Layer]:
    dots = _dots(calls, x, y)
    return [
        Layer("ring", dots[~calls["feasible"]], "infeasible", GREY, size=0.7),
        Layer("dot", dots[calls["feasible"]], "feasible", GREY, size=0.8),
    ]


def _front(results: DesignResults, design: pd.Series, x: Output, y: Output, height: float) -> Panel:
    front, calls = results.fronts, results.calls

    def near_the_front(each: Output) -> Axis:
        """Poor designs would squeeze it."""
        low, high = front[each.name].min(), front[each.name].max()
        if not (extent := high - low):
            return axis_of(each)
        low = max(low - 0.5 * extent, min(low, calls[each.name].min()))
        high = min(high + 0.5 * extent, max(high, calls[each.name].max()))
        return replace(axis_of(each), limits=(low - 0.05 * extent, high + 0.05 * extent))

    layers = [
        *_calls(calls, calls[x.name], y.name),
        Layer("dot", _dots(front, front[x.name], y.name), "front", COLOURS[0], size=1.1),
        star(design[x.name], design[y.name]),
    ]
    return Panel(layers, near_the_front(x), near_the_front(y), height=height)


def _progress(results: DesignResults, design: pd.Series) -> Panel:
    problem = results.problem
    calls = results.evaluations[results.evaluations["evaluation"] > 0]
    spent = pd.Series(np.cumsum(problem.costs(calls)), calls["evaluation"])
    curve = results.curves[results.curves["evaluation"] < spent.max() + 1]
    failed = spent[calls["failure"].to_numpy() != ""]
    layers = [Layer("rule", {"x": failed}, "failed", FAINT, size=2)]
    if len(problem.objectives) > 1:
        y, steps = Axis("hypervolume"), {"x": curve["evaluation"], "y": curve["hypervolume"]}
        layers.append(Layer("step", steps, colour=COLOURS[0]))
    else:
        (objective,), (sign,) = problem.objectives, problem.signs
        calls = calls[problem.at_dearest(calls)]
        layers += [
            *_calls(calls, calls["evaluation"].map(spent), objective.name),
            Layer("step", {"x": curve["evaluation"], "y": curve["best"]}, "best", COLOURS[0]),
            star(spent.get(design["evaluation"], 0), design[objective.name]),
        ]
        y = axis_of(objective)
        values = np.r_[calls[objective.name].dropna(), design[objective.name]] * sign
        low, high = values.min(), max(np.quantile(values, 0.9), design[objective.name] * sign)
        if values.max() - low > 5 * (high - low) > 0:  # a few poor calls would squeeze the rest
            ends = sign * (low + np.array([-0.1, 2]) * (high - low))
            y = replace(y, limits=(ends.min(), ends.max()))
    return Panel(layers, Axis(problem.effort, limits=(0, None), integer=True), y, height=3.1)

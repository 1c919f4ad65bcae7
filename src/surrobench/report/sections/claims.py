"""What the surrogates claimed, beside what the simulator then said."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from surrobench.analysis.causes import prediction_errors
from surrobench.analysis.standings import Standings
from surrobench.report.names import measure_of
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.fronts import draw_reference, goal_label, median_seed
from surrobench.report.sections.progress import medians, optimised
from surrobench.report.style import GREY, INK, Look, chosen, legend, looks, panels, short
from surrobench.report.table import Table
from surrobench.results.optimisation.results import OptimisationResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OBJECTIVES = 4  # that get a row of Pc and R²
FALSE_FRONT = {
    "claimed_hypervolume": "claimed hypervolume",
    "checked_hypervolume": "true hypervolume",
    "false_front_gap": "false-front gap",
}


def section(results: OptimisationResults) -> Iterator[Block]:
    for name, ranked, runs in optimised(results):
        claims = results.predictions[results.predictions["problem"] == name]
        claims = claims[claims["true"].notna() & claims["method"].isin(list(ranked.medians))]
        if claims.empty:
            continue
        yield chapter_of(name)
        errors = prediction_errors(results, name).rename("error")
        runs = runs.join(errors, on=["method", "seed"])
        runs = runs[runs["method"].isin(claims["method"].unique())]
        yield _table(results, name, ranked, runs)
        drawn = {m: looks(results)[m] for m in chosen(results, ranked, set(runs["method"]))}
        count = len(results.problems[name].objectives)
        if count == 2:
            yield Plot(
                f"false-fronts-{name}",
                "Predicted against true fronts",
                "The last designs that each method's median run predicted: for nec, the front "
                "it ended with. A line joins each claim to what the simulator then gave, so long "
                "lines are a false front. A claim with no line failed or was infeasible.",
                partial(_false_fronts, results, name, ranked, drawn),
                height=0.9 + 2.1 * math.ceil(len(drawn) / _columns(len(drawn))),
                detail=True,
            )
        yield Plot(
            f"capability-{name}",
            "Prediction capability",
            "How well each round's designs were predicted, as medians over seeds. Pc = 1 − Σ(y − "
            "ŷ)²/Σy² is lenient, so R² stands beside it; triangles on the lower edge are off the "
            "scale. A method that is audited (nec) is shown by generation, from its audits. Small "
            "rounds are pooled with earlier ones, up to ten designs.",
            partial(_capability, results, name, drawn),
            height=0.9 + 1.9 * min(count, OBJECTIVES),
            detail=True,
        )
        if len(drawn) > 1 and len(errors):
            yield Plot(
                f"accuracy-outcome-{name}",
                "Accuracy beside the outcome",
                "A point a run: its prediction error, as in the table of claims, and what it "
                "reached. Methods predict different designs, so one that explores may err more "
                "and still end better.",
                partial(_outcome, results, ranked, runs, drawn),
                detail=True,
            )


def _table(results: OptimisationResults, name: str, ranked: Standings, runs: pd.DataFrame) -> Table:
    measure = ranked.contest.measure
    reached = f"final {measure_of(results, ranked.contest)}"
    names = {"error": "prediction error", measure: reached}
    caption = (
        "Medians over seeds. Prediction error is the RMS error on the designs that a method went "
        "on to evaluate, in standard deviations of all evaluations (so it depends on the rivals)."
    )
    if name in results.scales:
        names = FALSE_FRONT | names
        caption += (
            " Claimed is the hypervolume of its last predictions (for nec, its final front), true "
            "that of the same designs once simulated, and the gap their difference in each run."
        )
    frame = medians(runs, ranked, list(names)).rename(columns=names).reset_index()
    return Table(f"claims-{name}", "What was claimed, and what was got", caption, frame)


def _columns(count: int) -> int:
    return 2 if count in (2, 4) else 3


def _false_fronts(
    results: OptimisationResults,
    name: str,
    ranked: Standings,
    drawn: dict[str, Look],
    figure: "Figure",
) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.lines import Line2D

    problem, claims = results.problems[name], results.predictions
    claims = claims[claims["final"] & (claims["problem"] == name)]
    grid = panels(figure, len(drawn), _columns(len(drawn)), sharex=True, sharey=True)
    for axes, (method, look) in zip(grid, drawn.items(), strict=True):
        own = claims[(claims["method"] == method) & (claims["seed"] == median_seed(ranked, method))]
        own = own.assign(true=own["true"].where(own["feasible"]))
        predicted, true = (own[key].to_numpy().reshape(2, -1).T for key in ("predicted", "true"))
        reference = draw_reference(axes, results.scales[name])
        links = np.stack([predicted, true], axis=1)[np.isfinite(true).all(axis=1)]
        axes.add_collection(LineCollection(list(links), color=GREY, lw=0.5))
        axes.plot(*predicted.T, "o", color=look.colour, markerfacecolor="white", markersize=4)
        axes.plot(*true.T, "o", color=look.colour, markersize=3.5)
        axes.set_title(short(method))
    for axes in grid[-_columns(len(drawn)) :]:
        axes.set_xlabel(goal_label(problem, 0))
    figure.supylabel(goal_label(problem, 1), fontsize="medium")
    keys = [
        Line2D([], [], color=INK, ls="", marker="o", markerfacecolor=face, label=text)
        for face, text in (("white", "claimed"), (INK, "simulated"))
    ]
    legend(figure, {}, keys + reference)


def _capability(
    results: OptimisationResults, name: str, drawn: dict[str, Look], figure: "Figure"
) -> None:
    objectives = results.problems[name].objectives[:OBJECTIVES]
    curves = results.curves[results.curves["problem"] == name]
    curves = curves[curves[f"pc_{objectives[0].name}"].notna()]
    grid = figure.subplots(len(objectives), 2, squeeze=False, sharex=True)
    keys = [f"{index}_{each.name}" for each in objectives for index in ("pc", "r2")]
    for method, look in reversed(drawn.items()):
        own = curves[curves["method"] == method]
        if own.empty:
            continue
        own = own[own["audit"]] if own["audit"].any() else own
        middle = own[keys].groupby(own.groupby("seed").cumcount() + 1).median()
        for axes, key in zip(grid.flat, keys, strict=True):
            values, edge = middle[key], -1.0 if key.startswith("r2") else 0.0
            spots = np.unique(np.geomspace(1, len(values), 8).round().astype(int)) - 1
            marks = {"marker": look.marker, "markevery": list(spots), "markersize": 3.5}
            axes.plot(values.clip(lower=edge), color=look.colour, ls=look.line, lw=1.2, **marks)
            if (below := values[values < edge].clip(lower=edge)).size:
                axes.plot(below, "v", color=look.colour)
    for row, each in zip(grid, objectives, strict=True):
        row[0].set_ylabel(f"Pc of {short(each.name, 22)}")
        row[1].set_ylabel(f"R² of {short(each.name, 22)}")
    for axes in grid[-1]:
        axes.set(xlabel="round, or generation", xscale="log")
        axes.set_xlim(0.9, max(axes.get_xlim()[1], 6))
    legend(figure, drawn)


def _outcome(
    results: OptimisationResults,
    ranked: Standings,
    runs: pd.DataFrame,
    drawn: dict[str, Look],
    figure: "Figure",
) -> None:
    contest, axes = ranked.contest, figure.subplots()
    for method, look in drawn.items():
        own = runs[runs["method"] == method]
        outcome = own[contest.measure].clip(lower=contest.floor)
        axes.plot(own["error"].clip(lower=1e-9), outcome, look.marker, color=look.colour, alpha=0.8)
    axes.set(xlabel="prediction error", ylabel=f"final {measure_of(results, contest)}")
    if runs["error"].notna().any():
        axes.set(xscale="log", yscale="linear" if contest.floor is None else "log")
    legend(figure, {method: look._replace(line="") for method, look in drawn.items()})

"""What the surrogates claimed, beside what the simulator then said."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surrobench.analysis.causes import prediction_errors
from surrobench.analysis.standings import Standings
from surrobench.report.chart import Axis, Chart, Layer, Panel, even_columns
from surrobench.report.digits import number
from surrobench.report.names import measure_of
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.fronts import first_few, goal_axis, median_seed, reference
from surrobench.report.sections.progress import STEPS, medians, optimised
from surrobench.report.sections.seeds import score_axis
from surrobench.report.style import DRAWN, GREY, Look, crowding, ranked_looks
from surrobench.report.table import Table
from surrobench.results.optimisation.results import OptimisationResults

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
        methods = ranked_looks(results, ranked, set(runs["method"]))
        if len(results.problems[name].objectives) == 2:
            yield Plot(
                f"false-fronts-{name}",
                "Predicted against true fronts",
                "The last designs that each method's median run predicted: for nec, the front "
                "it ended with. A line joins each prediction to what the simulator then gave, so "
                "long lines are a false front. A prediction with no line failed or was infeasible."
                + first_few(len(methods)),
                _false_fronts(results, name, ranked, methods),
                detail=True,
            )
        yield Plot(
            f"capability-{name}",
            "Prediction capability",
            "How well each round's designs were predicted before they were simulated, as the "
            "median of a method's runs; 1 is perfect. The prediction capability Pc = 1 − Σ(y − "
            "ŷ)²/Σy² is lenient, so R² stands beside it. Triangles on the lower edge are off the "
            "scale. nec is shown by generation, from the calls that audit it. Small rounds are "
            "pooled with earlier ones, up to ten designs." + crowding(len(methods), bands=False),
            _capability(results, name, methods),
            detail=True,
        )
        if len(methods) > 1 and len(errors):
            yield Plot(
                f"accuracy-outcome-{name}",
                "Accuracy beside the outcome",
                "Each point is a run: the RMS error of its predictions, in standard deviations of "
                "all simulated values, and what it reached. Methods predict different designs, so "
                "one that explores may err more and still end better."
                + crowding(len(methods), bands=False),
                _outcome(results, ranked, runs, methods),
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
    return Table(f"claims-{name}", "What was predicted, and what was got", caption, frame)


def _false_fronts(
    results: OptimisationResults, name: str, ranked: Standings, methods: dict[str, Look]
) -> Chart:
    problem, claims, panels = results.problems[name], results.predictions, []
    claims = claims[claims["final"] & (claims["problem"] == name)]
    front, axes = reference(results.scales[name]), [goal_axis(problem, j) for j in (0, 1)]
    for method in methods:
        own = claims[(claims["method"] == method) & (claims["seed"] == median_seed(ranked, method))]
        own = own.assign(true=own["true"].where(own["feasible"]))
        (x, y), (x2, y2) = (own[key].to_numpy().reshape(2, -1) for key in ("predicted", "true"))
        layers = [
            front,
            Layer("link", {"x": x, "y": y, "x2": x2, "y2": y2}, colour=GREY, size=0.35),
            Layer("ring", {"x": x, "y": y, "method": method}, "predicted", marker="o", size=0.9),
            Layer("dot", {"x": x2, "y": y2, "method": method}, "simulated", marker="o", size=0.9),
        ]
        panels.append(Panel(layers, axes[0], axes[1], method, 2.4, method))
    return Chart(panels, methods, even_columns(min(len(panels), DRAWN)), shared="xy")


def _capability(results: OptimisationResults, name: str, methods: dict[str, Look]) -> Chart:
    objectives = [each.name for each in results.problems[name].objectives[:OBJECTIVES]]
    curves = results.curves[results.curves["problem"] == name]
    curves = curves[curves[f"pc_{objectives[0]}"].notna() & curves["method"].isin(list(methods))]
    curves = curves[curves["audit"] == curves.groupby("method")["audit"].transform("any")]
    rounds = (curves.groupby(["method", "seed"]).cumcount() + 1).rename("x")
    keys = [f"{index}_{each}" for each in objectives for index in ("pc", "r2")]
    middle = curves[keys].groupby([curves["method"], rounds]).median()
    last = max([6, *rounds.nlargest(1)])
    middle = middle[middle.index.isin(np.geomspace(1, last, STEPS).round(), level="x")]
    x, panels = Axis("round, or generation", log=True, limits=(0.9, 1.1 * last)), []
    for each in objectives:
        for index, title, edge in (("pc", "Pc", 0.0), ("r2", "R²", -1.0)):
            values = middle[f"{index}_{each}"]
            lines = values.clip(lower=edge).rename("y").reset_index()
            lines["note"] = [f"in truth {number(k)}" * (k < edge) for k in values]
            below = Layer("dot", lines[lines["note"] != ""], marker="v")
            y = Axis(f"{title} of {each}")
            panels.append(Panel([Layer("line", lines), below], x, y, height=2.1))
    return Chart(panels, methods, columns=2, shared="x")


def _outcome(
    results: OptimisationResults, ranked: Standings, runs: pd.DataFrame, methods: dict[str, Look]
) -> Chart:
    contest = ranked.contest
    dots = {
        "x": runs["error"].clip(lower=1e-9),
        "y": runs[contest.measure].clip(lower=contest.floor),
        "method": runs["method"],
        "note": "seed " + runs["seed"].astype(str),
    }
    x = Axis("prediction error", log=bool(runs["error"].notna().any()))
    return Chart([Panel([Layer("dot", dots)], x, score_axis(results, contest), height=3)], methods)

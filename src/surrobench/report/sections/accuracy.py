"""Errors on unseen points: their table, their ratios to the best single model, and plots."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from surrobench.analysis.choice import choices
from surrobench.core.definition import Output
from surrobench.report.answer import comparison, held_out_table
from surrobench.report.chart import Axis, Chart, Layer, Panel, axis_of, even_columns
from surrobench.report.digits import number
from surrobench.report.section import Block, Chapter, Download, Plot, Text, chapter_of
from surrobench.report.sections import residuals
from surrobench.report.style import crowding, looks
from surrobench.report.table import Table
from surrobench.results.accuracy import AccuracyResults
from surrobench.results.base import Contest
from surrobench.tabular.export import to_csv
from surrobench.tabular.values import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADINGS = {
    "rmse": "RMSE", "nrmse": "NRMSE", "r2": "R²", "max_error": "largest error", "mape": "MAPE %",
    "press": "PRESS", "gmse": "GMSE", "coverage": "coverage", "fit_seconds": "fit (s)",
}  # fmt: skip
MAX_OUTPUTS = 4  # a problem whose predictions are drawn
MAX_PANELS, MAX_COLUMNS = 9, 7


def section(results: AccuracyResults) -> Iterator[Block]:
    if results.is_fit:
        yield Chapter("Verdict")
        yield from (comparison(results, each) for each in choices(results).values())
    done = results.runs[results.runs["status"] == "done"]
    for name, runs in done.groupby("problem", sort=False):
        problem = results.problems[name]
        outputs = [o for o in problem.outputs if not o.shape and (runs["output"] == o.name).any()]
        if not outputs:
            continue
        own_splits = results.stored.manifest.problems[name].own_splits
        yield chapter_of(name)
        if results.is_fit:
            yield Text("The held-out predictions of every surrogate, with their inputs:")
            yield Download("held-out-predictions", "csv", to_csv(held_out_table(results)))
        for i, output in enumerate(outputs):
            own = runs[runs["output"] == output.name]
            yield from _between_levels(results, own)
            yield _errors(name, output, own, own_splits, folded=len(outputs) > MAX_OUTPUTS)
            if i < MAX_OUTPUTS:
                yield residuals.parity(results, output, own)
                yield from residuals.of_fit(results, output, own) if results.is_fit else ()
        if len(outputs) > MAX_OUTPUTS:
            yield Text(
                f"The first {MAX_OUTPUTS} outputs are drawn; the key 'outputs' picks others."
            )
        yield from _learning(results, name, runs[runs["output"].isin([o.name for o in outputs])])
        if problem.draw_fit:
            title = "Held-out predictions of the best surrogate on each task"
            draw = partial(_draw_fit, results, name, runs)
            yield Plot(f"fit-{name}", title, "Drawn by the problem.", draw, 4.8, foreign=True)
    if tables := [*_relative(results, "rmse"), *_relative(results, "gmse")]:
        yield Chapter("Errors relative to the best single model")
        yield from tables


def _medians(runs: pd.DataFrame) -> pd.DataFrame:
    keys = ["design", "size", "method"]
    return runs.groupby(keys, sort=False)[list(HEADINGS)].median().reset_index()


def _errors(
    problem: str, output: Output, runs: pd.DataFrame, own_splits: bool, folded: bool
) -> Table:
    frame = _medians(runs).dropna(axis=1, how="all")
    frame = frame.drop(columns=["size", "press", "gmse"] if own_splits else "mape", errors="ignore")
    frame = frame.drop(
        columns=[k for k in ("design", "size") if runs[k].nunique() == 1 and k in frame]
    )
    failed = runs.groupby(["design", "size", "seed"])["failures"].max().max()
    caption = (
        "On points that the model did not see; medians over the seeds that ran, if several. NRMSE "
        "is RMSE over the output's standard deviation. Coverage is the share of true values inside "
        "the model's own 95 % interval. "
        + ("PRESS and GMSE are the sum and the mean of the squared leave-one-out errors on the "
           "training points, at fixed hyperparameters. " if "gmse" in frame else "")
        + (f"Points that failed or lacked this output were left out: at most {failed:,} a run."
           if failed else "")
    )  # fmt: skip
    return Table(
        f"errors-{problem}-{output.name}",
        f"Errors in {axis_of(output).label}",
        caption.strip(),
        frame.rename(columns=HEADINGS),
        better={HEADINGS[k]: "min" for k in ("rmse", "max_error", "gmse") if k in frame},
        within=[k for k in ("design", "size") if k in frame],
        folded=folded,
    )


def _between_levels(results: AccuracyResults, runs: pd.DataFrame) -> Iterator[Text]:
    """On a grid: how much worse the best model is between levels than random folds say.

    Levels that are left out hold only some of the rows, so both are scored on those.
    """
    random, *others = runs["design"].unique()
    if random != "random folds":
        return
    problem, output = runs["problem"].iloc[0], runs["output"].iloc[0]
    points = results.predictions
    points = points[(points["problem"] == problem) & (points["output"] == output)]
    squares = (points["true"] - points["predicted"]) ** 2
    for design in others:
        rows = np.unique(points["row"][points["design"] == design]).tolist()
        among = squares[points["row"].isin(rows)]
        means = among.groupby([points["design"], points["method"]], observed=True).mean()
        near, between = np.sqrt(means[random]), np.sqrt(means[design])
        if near.min() > 0:
            yield Text(
                f"The test '{design}' scores {len(rows):,} of {points['row'].nunique():,} rows "
                f"(rows {listed(rows)}). On those, the least RMSE of {output} is "
                f"{number(near.min())} on random folds ({near.idxmin()}), and "
                f"{number(between.min())} with a level left out at a time ({between.idxmin()}): "
                f"{number(between.min() / near.min(), 2)} times as much.",
                "note" if between.min() > 1.5 * near.min() else "plain",
            )


def _ratios(contest: Contest, runs: pd.DataFrame, measure: str) -> pd.Series:
    """Each method's median over that of the best that is no ensemble."""
    floor = contest.floor or 0
    if measure == contest.measure:
        medians = contest.scores.median()
    else:
        medians, floor = runs.groupby("method")[measure].median(), floor**2
    ensembles = runs.loc[runs["ensemble"], "method"]
    best = medians[~medians.index.isin(ensembles)].min()
    return medians / (best if best > floor else math.nan)  # a ratio to round-off means nothing


def _relative(results: AccuracyResults, measure: str) -> Iterator[Table]:
    rows = {c.name: _ratios(c, c.among(results.runs), measure) for c in results.contests}
    ratios = pd.DataFrame(rows).T.reindex(columns=results.runs["method"].unique())
    ratios = ratios.dropna(how="all").dropna(axis=1, how="all")
    if ratios.shape[1] < 2:
        return
    if len(ratios) > 1:
        mean = np.exp(np.log(ratios).mean(skipna=False)).to_frame("geometric mean").T
        ratios = pd.concat([mean, ratios])
    caption = {
        "rmse": "The median error on unseen points, over the least of a model that is no ensemble. "
        "A case that one fits exactly is left out, and a method that misses a case has no mean. "
        "A case is a problem, an output, the way its points were sampled, and their number.",
        "gmse": "The median leave-one-out mean square error, over the least of a model that is no "
        "ensemble. It flatters an ensemble whose weights were chosen on it.",
    }[measure]
    for k, start in enumerate(range(0, ratios.shape[1], MAX_COLUMNS)):
        part = ratios.iloc[:, start : start + MAX_COLUMNS]
        yield Table(
            f"relative-{measure}" + (f"-{k + 1}" if k else ""),
            f"Relative {HEADINGS[measure]}" + (", continued" if k else ""),
            caption,
            part.reset_index(names="case"),
            folded=measure != "rmse",
        )


def _learning(results: AccuracyResults, problem: str, runs: pd.DataFrame) -> Iterator[Plot]:
    groups = runs.groupby(["output", "design"], sort=False)
    curves = [part for _, part in groups if part["size"].nunique() > 1]
    if not curves:
        return
    panels = [_learning_curves(part, 2.4 if curves[1:] else 3.4) for part in curves[:MAX_PANELS]]
    ranks = runs.groupby(["output", "design", "size"])["rmse"].rank()
    look, order = looks(results), ranks.groupby(runs["method"]).mean().sort_values().index
    cut = f" The first {MAX_PANELS} of {len(curves)}." if len(curves) > MAX_PANELS else ""
    yield Plot(
        f"learning-{problem}",
        "Learning curves",
        "The RMSE on unseen points against the number of training points. A line is the median "
        f"of a method's runs, and its band holds the middle half.{crowding(len(order))}{cut}",
        Chart(panels, {method: look[method] for method in order}, even_columns(len(panels))),
    )


def _learning_curves(runs: pd.DataFrame, height: float) -> Panel:
    errors = runs.groupby(["method", runs["size"].rename("x")])["rmse"]
    shares = {"low": 0.25, "y": 0.5, "high": 0.75}
    lines = pd.DataFrame({key: errors.quantile(share) for key, share in shares.items()})
    x, y = Axis("training points", log=True), Axis("RMSE", log=bool((runs["rmse"] > 0).all()))
    title = f"{runs['output'].iloc[0]}, {runs['design'].iloc[0]}"
    return Panel([Layer("line", lines.reset_index())], x, y, title, height)


def _draw_fit(results: AccuracyResults, problem: str, runs: pd.DataFrame, figure: "Figure") -> None:
    """The hook gets the variables, `design`, `method`, `output`, `true` and `predicted`."""
    runs = runs[runs.index.isin(results.samples)]
    best = runs.loc[runs.groupby(["design", "output"], sort=False)["rmse"].idxmin()]
    parts = [
        pd.DataFrame(results.samples[i]).assign(**run[["design", "method", "output"]])
        for i, run in best.iterrows()
    ]
    if draw := results.problems[problem].draw_fit:
        draw(figure, pd.concat(parts, ignore_index=True))

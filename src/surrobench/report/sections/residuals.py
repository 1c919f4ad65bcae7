"""Where surrogates err on unseen points: against the truth, against each input, and worst."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surrobench.analysis.choice import choices, held_out_rows
from surrobench.core.definition import Output
from surrobench.core.types import Array
from surrobench.report.chart import Axis, Chart, Layer, Panel, axis_of, even_columns, places
from surrobench.report.section import Block, Plot
from surrobench.report.style import GREY, looks
from surrobench.report.table import Table
from surrobench.results.accuracy import AccuracyResults
from surrobench.tabular.columns import beside

DOTS, INPUTS, ROWS = 500, 12, 10  # the most in a panel, in a figure, and in the table of the worst
ZERO = Layer("rule", {"y": [0]}, colour=GREY, size=0.7)
ERROR = "true − predicted"


def diagonal(values: Array) -> Layer:
    low, high = [np.min(values)], [np.max(values)]
    return Layer("link", {"x": low, "y": low, "x2": high, "y2": high}, colour=GREY, size=0.7)


def parity(results: AccuracyResults, output: Output, runs: pd.DataFrame) -> Plot:
    """The three best methods at the largest size of the first design, in their first seed."""
    runs = runs[runs["design"] == runs["design"].iloc[0]]
    runs = runs[runs["size"] == runs["size"].max()]
    best = runs.groupby("method")["rmse"].median().nsmallest(3).index
    if results.is_fit:  # the chosen one first
        best = choices(results)[output.name].rmse[runs["design"].iloc[0]].dropna().index[:3]
    shown = runs.drop_duplicates("method").set_index("method", drop=False).loc[best]
    first, name = shown.iloc[0], axis_of(output).label
    points = {method: _dots(results, _held_out(results, run)) for method, run in shown.iterrows()}
    true, predicted, panels = Axis(f"true {name}"), Axis(f"predicted {name}"), []
    for method, own in points.items():
        pairs = Layer("dot", own.rename(columns={"true": "x", "predicted": "y"}), size=0.75)
        left = Layer("dot", own.rename(columns={"predicted": "x", "error": "y"}), size=0.75)
        panels += [
            Panel([diagonal(own["true"]), pairs], true, predicted, method, 2.3, method),
            Panel([ZERO, left], predicted, Axis(ERROR), f"errors of {method}", 2.3, method),
        ]
    look, seed = looks(results), f", seed {first['seed']}" * (not results.is_fit)
    return Plot(
        f"parity-{first['problem']}-{output.name}",
        f"Predicted against true {output.name}",
        f"The best surrogates on unseen points ({first['design']}, {first['size']} points{seed}). "
        "A perfect one lies on the grey lines; a pattern in the errors is something it missed."
        + _sampled(len(_held_out(results, first))),
        Chart(panels, {method: look[method] for method in points}, columns=2),
    )


def of_fit(results: AccuracyResults, output: Output, runs: pd.DataFrame) -> Iterator[Block]:
    """The errors of the surrogate that `fit` chose."""
    choice = choices(results)[output.name]
    runs = runs[runs["method"] == choice.method]
    run = runs[runs["design"] == choice.test].iloc[0]
    rows = _held_out(results, run)
    dots, inputs = _dots(results, rows), results.inputs_of(run.name)
    variables = results.problems[run["problem"]].space.variables
    panels = []
    for each in variables[:INPUTS]:
        frame = dots.assign(x=places(each, inputs.loc[dots.index, each.name]), y=dots["error"])
        layers = [ZERO, Layer("dot", frame, size=0.75)]
        panels.append(Panel(layers, axis_of(each), Axis(ERROR), height=2.1, method=choice.method))
    methods = {choice.method: looks(results)[choice.method]}
    yield Plot(
        f"errors-by-input-{output.name}",
        f"Errors in {output.name} against each input",
        f"Of {choice.method}, the chosen surrogate, on rows that it did not see ({choice.test}). "
        "Where the points spread or leave the grey line, it is less to be trusted."
        + _sampled(len(rows))
        + f" These are the first {INPUTS} inputs." * (len(variables) > INPUTS),
        Chart(panels, methods, even_columns(len(panels)), shared="y"),
    )
    yield _worst_rows(results, output, runs, [each.name for each in variables])


def _worst_rows(
    results: AccuracyResults, output: Output, runs: pd.DataFrame, names: list[str]
) -> Table:
    parts, noun = [], _noun(results)
    for i, run in runs.iterrows():
        rows = _held_out(results, run)
        added = {noun: rows["row"], "true": rows["true"], "predicted": rows["predicted"]}
        added |= {ERROR: rows["error"]} | ({"test": run["design"]} if len(runs) > 1 else {})
        part = beside(results.inputs_of(i)[names], added)
        parts.append(part[[*added, *part.columns[: len(names)]]])
    frame = pd.concat(parts).sort_values(ERROR, key=abs, ascending=False, kind="stable")
    return Table(
        f"worst-rows-{output.name}",
        f"Where {output.name} is predicted worst",
        f"The {noun}s with the largest errors of {runs['method'].iloc[0]} when they were held out"
        f"{f', in {output.unit}' * bool(output.unit)}. Check them for a bad run, or add runs near "
        "them.",
        frame.drop_duplicates(noun).head(ROWS),
        digits=4,
        alike=("true", "predicted"),
    )


def _noun(results: AccuracyResults) -> str:
    """What the numbers of the held-out points count."""
    return ("call" if len(results.evaluations) else "row") if results.is_fit else "test point"


def _held_out(results: AccuracyResults, run: pd.Series) -> pd.DataFrame:
    rows = held_out_rows(results, run["output"], run["method"])
    for key in ("seed", "size", "problem", "design"):
        rows = rows[rows[key] == run[key]]
    return rows.assign(error=rows["true"] - rows["predicted"]).reset_index(drop=True)


def _dots(results: AccuracyResults, rows: pd.DataFrame) -> pd.DataFrame:
    """The worst rows, and an even sample of the rest."""
    order = np.argsort(-rows["error"].abs().to_numpy())
    rows = rows.iloc[np.union1d(order[: DOTS // 10], order[:: 1 + len(order) // DOTS])]
    notes = f"{_noun(results)} " + rows["row"].astype(str)
    return rows[["method", "true", "predicted", "error"]].assign(note=notes)


def _sampled(count: int) -> str:
    sample = f" Of {count:,} points, the {DOTS // 10} worst and a sample of the rest are drawn."
    return sample * (count >= DOTS)

"""Array outputs: where the error comes from, and what a prediction looks like."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from surrobench.metrics.prediction import r_squared
from surrobench.report import field_plots
from surrobench.report.section import Block, Plot, Text, chapter_of
from surrobench.report.style import DRAWN, Look, crowding, looks
from surrobench.report.table import Table
from surrobench.results.accuracy import AccuracyResults

ERRORS = {
    "rmse": "RMSE", "truncation_rmse": "truncation", "regression_rmse": "regression",
    "peak_error": "at the peak", "max_error": "largest", "nrmse": "relative",
    "coverage": "coverage", "modes": "modes",
}  # fmt: skip


def section(results: AccuracyResults) -> Iterator[Block]:
    if "truncation_rmse" not in results.runs:
        return
    done = results.runs[results.runs["peak_error"].notna()]
    for (problem, output), runs in done.groupby(["problem", "output"], sort=False):
        yield chapter_of(problem)
        name = f"{problem}-{output}"
        samples = _samples(results, runs)
        yield _errors(name, output, runs, next(iter(samples.values()))["unit"])
        for method, sample in samples.items():
            if (source := sample["learned_from"]) != output:
                yield Text(
                    f"{method} learned {output} from {source}, which holds earlier instants of the "
                    "same training runs. Methods without this note saw only the last.",
                    "note",
                )
        yield from _plots(name, output, dict(list(samples.items())[:DRAWN]), looks(results))


def _samples(results: AccuracyResults, runs: pd.DataFrame) -> dict[str, Any]:
    """Each method's sample from one and the same training set, the largest; best method first."""
    first = runs.loc[runs["size"].idxmax()]
    alike = runs[(runs["design"] == first["design"]) & (runs["size"] == first["size"])]
    alike = alike.assign(typical=alike.groupby("method")["rmse"].transform("median"))
    methods = alike[alike["seed"] == first["seed"]].sort_values("typical", kind="stable")["method"]
    return {method: results.samples[row] for row, method in methods.items()}


def _errors(name: str, output: str, runs: pd.DataFrame, unit: str) -> Table:
    keys = [key for key in ("design", "size") if runs[key].nunique() > 1]
    frame = runs.groupby([*keys, "method"], sort=False)[list(ERRORS)].median().reset_index()
    frame = frame.sort_values([*keys, "rmse"]).rename(columns=ERRORS)
    frame["modes"] = frame["modes"].round().astype("Int64")
    frame["truncation"] = frame["truncation"].mask(frame["truncation"] < 1e-6 * frame["RMSE"], 0)
    unit = {"°C": "K"}.get(unit, unit) or "the output's unit"
    return Table(
        f"field-errors-{name}",
        f"Errors of {output}",
        f"Medians over training sets, in {unit}. Truncation is what the modes cannot show of the "
        "test runs, and regression the rest; their squares add up to that of the RMSE in each set. "
        "At the peak: the RMS error of each run's largest value. Relative: RMSE over the test "
        "runs' own variation, so that their mean would score 1. Coverage: the share of values "
        "within 1.96 of the model's own standard deviations, which should be 0.95.",
        frame,
        better=dict.fromkeys(("RMSE", "at the peak", "largest"), "min"),
        within=keys,
    )


def _plots(
    name: str, output: str, samples: dict[str, Any], look: dict[str, Look]
) -> Iterator[Block]:
    best, methods = next(iter(samples.values())), {method: look[method] for method in samples}
    if "field" in best:
        yield Plot(
            f"fields-{name}",
            f"True, predicted and error fields of {output}",
            "The first test run at its last instant. Errors are predicted less true.",
            partial(field_plots.fields, samples=samples),
            height=1.4 * ((len(samples) + 3) // 2),
        )
    else:
        yield Plot(
            f"histories-{name}",
            f"A test run of {output}",
            "The simulation with each method's prediction, and their errors. A band is the 95 % "
            "interval that the method's errors on all test runs set, and should mostly hold zero. "
            "A dotted line is the error that its modes would leave with exact coefficients."
            + crowding(len(samples)),
            field_plots.curves(samples, methods),
        )
    if "training" in best:
        yield Plot(
            f"training-{name}",
            f"Training histories of {next(iter(best['curves']))}",
            "Runs differ in duration. Time is divided by it, to give snapshots of one length.",
            field_plots.training(best),
        )
    yield Plot(
        f"singular-values-{name}",
        f"Singular values of {output}",
        "Of the training snapshots, over the largest. Without centring the first mode is "
        "mostly the mean, so its large share says little of how runs differ.",
        field_plots.singular_values(best),
    )
    found = {m: s["coefficients"] for m, s in samples.items() if "coefficients" in s}
    if found := {m: pairs for m, pairs in found.items() if np.size(pairs["test"])}:
        yield Plot(
            f"coefficients-{name}",
            f"The first coefficient of {output}",
            "Predicted against true, standardised. With a basis a probe, of the first probe.",
            field_plots.coefficients(found, methods),
        )
        yield _coefficient_scores(name, output, found)


def _coefficient_scores(name: str, output: str, found: dict[str, Any]) -> Table:
    rows = [
        {"method": method}
        | {
            f"mode {j + 1}, {part}": score
            for part, pair in pairs.items()
            for j, score in enumerate(r_squared(*np.array(pair)))
        }
        for method, pairs in found.items()
    ]
    frame = pd.DataFrame(rows)
    return Table(
        f"coefficients-{name}",
        f"R² of the leading coefficients of {output}",
        "With the largest training set. Far lower on test runs means overfitting.",
        frame[["method", *sorted(frame.columns[1:])]],
        folded=True,
    )

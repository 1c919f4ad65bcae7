"""Refit the chosen surrogates, and predict new rows within intervals that held-out errors set."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from surrobench.analysis.choice import Choice, held_out_rows
from surrobench.core.columns import row_count
from surrobench.core.errors import InputError
from surrobench.core.problem import Problem, Split
from surrobench.core.types import Array, Columns
from surrobench.results.accuracy import AccuracyResults
from surrobench.study.accuracy import model as models
from surrobench.study.accuracy.samples import usable
from surrobench.study.accuracy.splits import cheaper_tables, left_out, whole_table
from surrobench.surrogates.held_out import fitted
from surrobench.surrogates.tuning import subsample
from surrobench.surrogates.validation import (
    Conformal,
    Trial,
    Validated,
    ValidatedField,
    interval_names,
)
from surrobench.tabular.columns import beside, read_designs

MAX_PROBES = 2000  # held-out rows a fold whose distance to the training rows is measured


def refit(
    problem: Problem, splits: Sequence[Split], results: AccuracyResults, choice: Choice, model: Any
) -> Validated | ValidatedField:
    """`model` fitted to all the rows that `splits` were dealt from, with its errors on those."""
    output, known = choice.output, usable(whole_table(splits[0].folds[0]), choice.output)
    X, y = models.features(problem.space, known), known[output]
    if y.ndim > 1:
        return _refit_field(problem, results, choice, model, X, y)
    limit = models.row_limit(model, results.stored.manifest.study.get("max_points"))
    cheaper = cheaper_tables(splits[0].folds[0][0], whole=True)
    model = models.with_cheaper(model, problem.space, cheaper, output, limit)
    tested = held_out_rows(results, output, choice.method).groupby("design")
    trials = [
        _trial(problem, split, output, tested.get_group(split.name))
        for split in splits
        if split.name in tested.groups
    ]
    trials.sort(key=lambda each: -each.rmse)
    return Validated(fitted(model, *subsample(X, y, limit)), X, trials)


def _trial(problem: Problem, split: Split, output: str, rows: pd.DataFrame) -> Trial:
    distances = []
    for fold in split.folds:
        train, test = (models.features(problem.space, usable(each, output)) for each in fold)
        distances.append(KDTree(train).query(test[:MAX_PROBES])[0])
    axes = [j for j, v in enumerate(problem.space.variables) if left_out(v.name) == split.name]
    errors, std = (rows["true"] - rows["predicted"]).to_numpy(), rows["std"].to_numpy()
    return Trial(split.name, errors, std, np.concatenate(distances), tuple(axes))


def _refit_field(
    problem: Problem, results: AccuracyResults, choice: Choice, model: Any, X: Array, y: Array
) -> ValidatedField:
    """Its interval is that of its hardest test."""
    from surrobench.study.accuracy.fields import for_arrays

    runs = results.runs
    own = runs[(runs["output"] == choice.output) & (runs["method"] == choice.method)]
    interval = Conformal(**results.samples[own["rmse"].idxmax()]["interval"])
    whole = for_arrays(model, problem, choice.output)
    whole.fit(X, y)
    return ValidatedField(whole, interval)


def read_new(problem: Problem, table: pd.DataFrame) -> dict[str, Array]:
    """The inputs of the rows to predict. An empty cell or an unknown choice is NaN or None."""
    designs = read_designs(problem, table, gaps=True)
    if table.empty:
        raise InputError("there are no rows to predict")
    return designs


def _against_ranges(problem: Problem, designs: Columns) -> tuple[Array, Array]:
    """Which rows can be predicted, and why each lies beyond the inputs' ranges, if it does."""
    able, why = (
        np.ones(row_count(designs), dtype=bool),
        np.full(row_count(designs), "", dtype=object),
    )
    for each in problem.variables:
        values = designs[each.name]
        if each.choices:
            lost = pd.isna(values)
            why[lost] = f"{each.name} is not one of the table's choices"
        else:
            lost = ~np.isfinite(values) | ((values <= 0) & (each.scale == "log"))
            low, high = (each.low, each.high) if each.held is None else (each.held, each.held)
            beyond = (values < low) | (values > high)
            why[beyond & able] = f"{each.name} is beyond {low:g} to {high:g}"
            why[np.isnan(values)] = f"{each.name} is missing"
        able &= ~lost
    return able, why


def predict_arrays(
    problem: Problem, chosen: Mapping[str, Validated | ValidatedField], table: pd.DataFrame
) -> dict[str, Array]:
    """For each output y: `y`, `y_low` and `y_high`, NaN in a row that cannot be predicted."""
    designs = read_new(problem, table)
    able, found = _against_ranges(problem, designs)[0], dict[str, Array]()
    X = models.features(problem.space, {name: values[able] for name, values in designs.items()})
    for output in (each for each in problem.outputs if each.name in chosen):
        columns = np.full((3, len(table), *output.shape), math.nan)
        if able.any():
            mean, half = chosen[output.name].predict(X)
            columns[:, able] = mean, mean - half, mean + half
        found |= dict(zip(interval_names(output.name), columns, strict=True))
    return found


def predict_rows(
    problem: Problem,
    chosen: Mapping[str, Any],
    methods: Mapping[str, str],
    table: pd.DataFrame,
    failed: Array,
) -> pd.DataFrame:
    """`table` with each output's prediction, its interval and its surrogate, and `outside`.

    `failed` has the features of the solver's calls that failed.
    """
    predicted, designs = predict_arrays(problem, chosen, table), read_new(problem, table)
    able, why = _against_ranges(problem, designs)
    inside = np.flatnonzero(able & (why == ""))
    X = models.features(problem.space, {name: values[inside] for name, values in designs.items()})
    added: dict[str, Any] = {}
    for output, validated in chosen.items():
        added |= {name: predicted[name] for name in interval_names(output)}
        added[f"{output}_surrogate"] = methods[output]
        if len(inside):
            why[inside[validated.support.is_far(X)]] = "far from every row"
        if len(inside) and len(failed):
            nearer = KDTree(failed).query(X)[0] < KDTree(validated.X).query(X)[0]
            why[inside[nearer]] = "the nearest call failed"
    return beside(table, added | {"outside": why != "", "outside_reason": why})

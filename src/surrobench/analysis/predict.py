"""Predict new rows with the surrogate that won, within intervals that its held-out errors set."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from surrobench.core.errors import InputError
from surrobench.core.problem import Problem, Split
from surrobench.core.types import Array, Columns
from surrobench.results.base import Results
from surrobench.study.accuracy import model as models
from surrobench.study.accuracy.samples import length, splits_of, usable
from surrobench.study.accuracy.table import left_out, whole_table
from surrobench.study.entry import Entry, build_surrogate
from surrobench.surrogates.held_out import fitted, predictions
from surrobench.surrogates.tuning import subsample
from surrobench.surrogates.validation import half_widths
from surrobench.tabular.columns import beside, read_designs

MAX_PROBES = 2000  # held-out rows a fold whose distance to the training rows is measured


def read_new(problem: Problem, table: pd.DataFrame) -> dict[str, Array]:
    """The inputs of the rows to predict. An empty cell or an unknown choice is NaN or None."""
    designs = read_designs(problem, table, gaps=True)
    if table.empty:
        raise InputError("there are no rows to predict")
    return designs


def _standing(problem: Problem, designs: Columns) -> tuple[Array, Array]:
    """Which rows can be predicted, and why each lies beyond the table's ranges, if it does."""
    able, why = np.ones(length(designs), dtype=bool), np.full(length(designs), "", dtype=object)
    for each in problem.variables:
        values = designs[each.name]
        if each.choices:
            lost = pd.isna(values)
            why[lost] = f"{each.name} is not one of the table's choices"
        else:
            lost = ~np.isfinite(values) | ((values <= 0) & (each.scale == "log"))
            beyond = (values < each.low) | (values > each.high)
            why[beyond & able] = f"{each.name} is beyond {each.low:g} to {each.high:g}"
            why[np.isnan(values)] = f"{each.name} is missing"
        able &= ~lost
    return able, why


def winner(results: Results, output: str, split: str) -> pd.Series | None:
    """The row of `results.runs` with the least error."""
    runs = results.runs
    done = runs[(runs["output"] == output) & (runs["design"] == split) & (runs["status"] == "done")]
    return done.loc[done["rmse"].idxmin()] if len(done) else None


def _evidence(
    results: Results, output: str, splits: Sequence[Split], data: Columns, new: Columns
) -> tuple[list[Split], str]:
    """The splits that resemble the new rows, and the surrogate to use.

    On a grid, new rows may lie between levels, and the hardest such split then chooses.
    """
    between = {left_out(k) for k, values in new.items() if not np.isin(values, data[k]).all()}
    like = [splits[0], *(split for split in splits[1:] if split.name in between)]
    won = [best for s in like if (best := winner(results, output, s.name)) is not None]
    if not won:
        first = results.runs[results.runs["output"] == output].iloc[0]
        why = f"{first['method']}: {first['reason']}"
        raise InputError(f"no surrogate could be fitted to {output}, so none can predict it; {why}")
    return like, max(won[1:] or won, key=lambda each: each["rmse"])["method"]


def _half_widths(
    results: Results, output: str, method: str, like: list[Split], std: Array
) -> Array:
    """The widest that any of the splits gives, since each may test rows that the others do not."""
    rows = results.predictions
    rows = rows[(rows["output"] == output) & (rows["method"] == method)]
    parts = rows[rows["design"].isin([each.name for each in like])].groupby("design", observed=True)
    held_out = [((p["true"] - p["predicted"]).to_numpy(), p["std"].to_numpy()) for _, p in parts]
    return np.max([half_widths(*each, std) for each in held_out], axis=0)


def _reach(problem: Problem, splits: list[Split], output: str) -> float:
    """How far any held-out row lay from its training rows. No error was measured further out."""
    reach = 0.0
    for fold in (fold for split in splits for fold in split.folds):
        train, test = (models.features(problem.space, usable(each, output)) for each in fold)
        reach = KDTree(train).query(test[:MAX_PROBES])[0].max(initial=reach)
    return reach * (1 + 1e-9)


def predict_rows(
    problem: Problem, results: Results, surrogates: Mapping[str, Entry], table: pd.DataFrame
) -> pd.DataFrame:
    """`table` with each output's prediction, its interval and its surrogate, and `outside`."""
    designs = read_new(problem, table)
    able, why = _standing(problem, designs)
    new = {name: values[able] for name, values in designs.items()}
    inside = {name: values[why == ""] for name, values in designs.items()}
    seed = int(results.runs["seed"].iloc[0])
    splits = splits_of(problem, seed)
    data = whole_table(splits[0])
    added: dict[str, Any] = {}
    for output in (each.name for each in problem.outputs):
        like, method = _evidence(results, output, splits, data, inside)
        columns = np.full((3, len(table)), math.nan)
        if able.any():
            known, X_new = usable(data, output), models.features(problem.space, new)
            X = models.features(problem.space, known)
            model = build_surrogate(surrogates[method], seed, problem=problem, output=output)
            limit = models.row_limit(model, results.stored.manifest.study.get("max_points"))
            mean, std = predictions(fitted(model, *subsample(X, known[output], limit)), X_new)
            half = _half_widths(results, output, method, like, std)
            columns[:, able] = mean, mean - half, mean + half
            far = np.flatnonzero(able)[KDTree(X).query(X_new)[0] > _reach(problem, like, output)]
            why[far] = [reason or "far from every row" for reason in why[far]]
        added |= dict(zip([output, f"{output}_low", f"{output}_high"], columns, strict=True))
        added[f"{output}_surrogate"] = method
    return beside(table, added | {"outside": why != "", "outside_reason": why})

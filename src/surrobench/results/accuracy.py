"""Stored accuracy runs as the frames of `Results`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.errors import InputError
from surrobench.core.space import Space
from surrobench.core.types import Array
from surrobench.metrics.errors import coverage, errors, rmse
from surrobench.results.base import Contest, Results, contest_of, stack
from surrobench.storage.folder import Stored, StoredRun, journal_path

CONTEST = ["problem", "output", "design", "size"]
SCORES = (
    "rmse", "nrmse", "r2", "max_error", "fit_seconds", "mape", "press", "gmse", "coverage",
    "points", "failures",
)  # fmt: skip
_PREDICTED = ("row", "fold", "true", "predicted", "std")


@dataclass(frozen=True, eq=False, repr=False)
class AccuracyResults(Results):
    """The results of a study without strategies."""

    samples: dict[int, Any]  # by row of `runs`: what was kept to draw an array output or a map
    # Whether they answer `fit`: one set of rows, held out in turn, and one surrogate to choose.
    is_fit: bool
    inputs: dict[int, Array]  # by row of `runs`, of a fit: see `inputs_of`
    box_std: dict[int, Array]  # likewise, on a solver: the model's deviations over the box
    ranges: dict[str, tuple[float, float]]  # of each output of a fit: its least and greatest value

    def inputs_of(self, run: int) -> pd.DataFrame:
        """The variables at each held-out row of one of a fit's `runs`."""
        variables = self.stored.problem(self.runs.loc[run, "problem"]).variables
        columns = {}
        for each, values in zip(variables, self.inputs[run].T, strict=True):
            if each.choices:
                columns[each.name] = [each.choices[int(k)] for k in values]
            else:
                columns[each.name] = values.astype(int) if each.type == "integer" else values
        return pd.DataFrame(columns)


def read(stored: Stored) -> AccuracyResults:
    rows: list[dict[str, Any]] = []
    predictions, evaluations, by_fold, samples = [], [], {}, {}
    inputs, box_std, ranges = {}, {}, {}
    of_fit: list[bool] = []
    for label in stored.manifest.problems:
        problem, runs = stored.problem(label), list(stored.runs(label))
        for run in runs:
            scalar = run.status == "done" and "sample" not in run.end
            kept = _load(stored, run.key) if scalar else {}
            if scalar:
                who = {k: v for k, v in run.labels.items() if k != "surrogate"}
                predictions.append(who | {name: kept[name] for name in _PREDICTED})
                by_fold[len(rows)] = _fold_errors(kept)
            if sample := run.end.get("sample") or _designs(problem, kept):
                samples[len(rows)] = sample
                by_fold.setdefault(len(rows), dict(enumerate(sample.get("fold_rmse", ()), 1)))
            if run.status == "done":
                of_fit.append("range" in run.end)
            if "range" in run.end:
                ranges[run.labels["output"]] = tuple(run.end["range"])
            if "values" in kept:
                inputs[len(rows)] = kept["values"]
            if "box_std" in kept:
                box_std[len(rows)] = kept["box_std"]
            rows.append(_row(run, kept))
        evaluations.append(stack(_evaluations(problem, runs)))
    table = pd.DataFrame(rows).astype({"points": "Int64", "failures": "Int64"})
    alone = len(table[["problem", "size", "seed"]].drop_duplicates()) == 1
    return AccuracyResults(
        stored,
        runs=table,
        contests=[_contest(part, by_fold) for _, part in table.groupby(CONTEST, sort=False)],
        evaluations=pd.concat(evaluations, ignore_index=True),
        predictions=stack(predictions),
        samples=samples,
        is_fit=alone and set(of_fit) == {True},
        inputs=inputs,
        box_std=box_std,
        ranges=ranges,
    )


def _load(stored: Stored, key: str) -> dict[str, Array]:
    journal = journal_path(stored.folder, key)
    try:
        with np.load(journal.with_suffix(".npz")) as kept:
            return dict(kept)
    except Exception:
        raise InputError(
            f"the predictions of {journal} are lost; delete it, and that run is made again"
        ) from None


def _row(run: StoredRun, kept: dict[str, Array]) -> dict[str, Any]:
    scores = dict.fromkeys(SCORES, math.nan) | run.end.get("scores", {})
    scores["failures"] = next((r["failures"] for r in run.records if r["type"] == "data"), math.nan)
    if kept:
        scores |= errors(kept["true"], kept["predicted"])
        if np.isfinite(kept["std"]).any():
            scores["coverage"] = coverage(kept["true"], kept["predicted"], kept["std"])
    told = {"ensemble": run.end.get("ensemble", False), "reason": run.reason}
    told["log"] = run.end.get("log", "")
    return run.labels | {"status": run.status} | scores | told


def _fold_errors(kept: dict[str, Array]) -> dict[int, float]:
    folds = {int(k): kept["fold"] == k for k in np.unique(kept["fold"])}
    return {k: rmse(kept["true"][rows], kept["predicted"][rows]) for k, rows in folds.items()}


def _designs(problem: Definition, kept: dict[str, Array]) -> dict[str, Array]:
    """The test designs with their predictions, which were kept if the problem draws them."""
    if "inputs" not in kept:
        return {}
    seen = (problem.space.variables + problem.conditions.variables)[: kept["inputs"].shape[1]]
    return Space(seen).decode(kept["inputs"]) | {k: kept[k] for k in ("true", "predicted")}


def _evaluations(problem: Definition, runs: list[StoredRun]) -> Iterator[dict[str, Any]]:
    """Each method's simulated points, once for all its outputs."""
    taken = {each.name for each in problem.variables} | {each.name for each in problem.outputs}
    seen = set()
    for run in runs:
        who = {key: run.labels[key] for key in ("problem", "method", "design", "size", "seed")}
        records = [each for each in run.records if each["type"] == "evaluations"]
        if records and "design" in records[0]:  # a fit's calls, which belong to no one surrogate
            who |= dict.fromkeys(("method", "design"), records[0]["design"])
        if not records or tuple(who.values()) in seen:
            continue
        seen.add(tuple(who.values()))
        count = 0
        for record in records:
            labels = who | {
                "role": np.array(role) if type(role := record["role"]) is list else role
            }
            columns = {k: np.array(v) for k, v in record["columns"].items()}
            failure = columns.pop("failure")
            yield (
                {f"{k} (study)" if k in taken else k: v for k, v in labels.items()}
                | {"evaluation": count + 1 + np.arange(len(failure)), "failure": failure}
                | columns
            )
            count += len(failure)


def _contest(runs: pd.DataFrame, by_fold: dict[int, dict[int, float]]) -> Contest:
    """Errors below a billionth of the output's spread are round-off, and count as equal."""
    spread = (runs["rmse"] / runs["nrmse"]).median() if runs["nrmse"].gt(0).any() else 1.0
    floor = 10.0 ** round(math.log10(spread) - 9)
    contest = contest_of(runs, runs[CONTEST].iloc[:1].to_dict("records")[0], "rmse", floor=floor)
    folds = [
        (run.seed, fold, run.method, error)
        for run in runs.itertuples()
        if len(by_fold.get(run.Index, ())) > 1
        for fold, error in by_fold[run.Index].items()
    ]
    if not folds:
        return contest
    long = pd.DataFrame(folds, columns=["seed", "fold", "method", "rmse"])
    wide = long.pivot(index=["seed", "fold"], columns="method", values="rmse")
    return replace(contest, folds=wide.reindex(columns=contest.scores.columns, fill_value=math.inf))

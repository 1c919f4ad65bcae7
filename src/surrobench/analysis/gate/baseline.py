"""A baseline: a small JSON file of a study, its scales, and its scores and curves, seed by seed."""

import json
import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from surrobench.analysis.gate.evidence import seeds_needed
from surrobench.core.errors import InputError
from surrobench.core.options import validate
from surrobench.core.problem import Problem
from surrobench.results.base import Contest, Results
from surrobench.results.optimisation.results import OptimisationResults
from surrobench.storage.folder import relative
from surrobench.study.case import cases_of
from surrobench.study.runner import plan_study
from surrobench.study.spec import Study

FORMAT = 2  # format 1 has no curves
CHECKPOINTS = 40  # the most that a curve keeps, evenly spaced in the logarithm of calls
PROBES = 8  # designs a problem, evaluated again to see whether its outputs have drifted

Score = float | Literal["crashed", "infeasible"]


class Probe(BaseModel):
    design: dict[str, Any]
    outputs: dict[str, float]


class FrozenProblem(BaseModel):
    optimum: float | None = None
    ideal: list[float] | None = None
    nadir: list[float] | None = None
    probes: list[Probe]


class FrozenContest(BaseModel):
    labels: dict[str, Any]
    measure: str
    higher_is_better: bool
    floor: float | None
    scores: dict[str, dict[int, Score]]  # by method and seed; a skipped method has none
    calls: list[int] = []
    curves: dict[str, dict[int, list[float | None]]] = {}  # the score after each of `calls`


class Baseline(BaseModel):
    format: int
    versions: dict[str, str]
    study: dict[str, Any]  # its `base` is relative to the baseline file
    problems: dict[str, FrozenProblem]
    contests: list[FrozenContest]

    @property
    def cells(self) -> int:
        return sum(bool(scores) for each in self.contests for scores in each.scores.values())


def write_baseline(results: Results, path: Path) -> Baseline:
    manifest, folder = results.stored.manifest, results.stored.folder
    study = dict(manifest.study)
    if "problems" not in study:
        raise InputError(f"{folder} was not made by one study, so it cannot be run again")
    if '{"python object": ' in json.dumps(study):
        raise InputError(
            f"the study in {folder} holds Python objects, which a file cannot; "
            'name them as "file.py:object" and run it again'
        )
    if any(facts.own_splits for facts in manifest.problems.values()):
        raise InputError(
            f"{folder}: a table, or a problem with training sets of its own, has no independent "
            "seeds for the gate to compare"
        )
    try:
        again = Study(**(study | {"base": folder / study["base"]}))
        plan_study(again, cases := cases_of(again))
    except InputError as error:
        raise InputError(
            f"the study in {folder} cannot be run again: {error}. If the folder was moved, run the "
            "study with it as --out, which computes nothing twice"
        ) from None
    study["base"] = relative(folder / study["base"], path.parent)
    tables = {case.label: case.problem() for case in cases if case.is_table}
    baseline = Baseline(
        format=FORMAT,
        versions=manifest.versions,
        study=study,
        problems={k: _freeze_problem(results, k, tables.get(k)) for k in manifest.problems},
        contests=[freeze_contest(results, each) for each in results.contests],
    )
    require_enough_seeds(baseline, folder)
    if path.exists() and '"contests"' not in path.read_text(encoding="utf-8", errors="replace"):
        raise InputError(f"{path} exists and is not a baseline; choose another file")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_layout(baseline.model_dump(mode="json")) + "\n", encoding="utf-8")
    return baseline


def read_baseline(path: Path) -> Baseline:
    try:
        data = json.loads(path.read_bytes())
        version = data["format"]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a baseline; write one with surrobench baseline") from None
    if version not in range(1, FORMAT + 1):
        raise InputError(f"{path} has format {version}, and this is {FORMAT}; upgrade surrobench")
    baseline = validate(Baseline, data, str(path))
    require_enough_seeds(baseline, path)
    return baseline


def require_enough_seeds(baseline: Baseline, where: Path) -> None:
    if not baseline.cells:
        raise InputError(f"{where}: no run has a score, so there is nothing to guard")
    seeds = min(len(scores) for c in baseline.contests for scores in c.scores.values() if scores)
    if seeds < (needed := seeds_needed(baseline.cells)):
        raise InputError(
            f"{where}: with so few seeds ({seeds}) the gate could never fail; this study needs at "
            f"least {needed} seeds, and 20 are better (surrobench run --seeds 20)"
        )


def freeze_contest(results: Results, contest: Contest) -> FrozenContest:
    runs = contest.among(results.runs)
    scores: dict[str, dict[int, Score]] = {method: {} for method in runs["method"]}
    for run in runs[runs["status"] != "skipped"].itertuples():
        value = contest.scores.at[run.seed, run.method]
        lost: Score = "crashed" if run.status == "crashed" else "infeasible"
        scores[run.method][run.seed] = float(f"{value:.10g}") if math.isfinite(value) else lost
    frozen = FrozenContest(
        labels=json.loads(pd.Series(contest.labels, dtype=object).to_json()),
        measure=contest.measure,
        higher_is_better=contest.higher_is_better,
        floor=contest.floor,
        scores=scores,
    )
    if isinstance(results, OptimisationResults) and not contest.scores.empty:
        progress = results.progress(contest.problem, contest.measure)
        steps = np.unique(np.geomspace(1, progress.shape[1], CHECKPOINTS).round().astype(int))
        frozen.calls = progress.columns[steps - 1].tolist()
        digits = 10 if contest.measure == "best" else 5  # the best value may have a large offset
        for (method, seed), curve in zip(
            progress.index, progress.to_numpy()[:, steps - 1], strict=True
        ):
            frozen.curves.setdefault(method, {})[int(seed)] = [
                float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in curve
            ]
    return frozen


def _freeze_problem(results: Results, label: str, emulator: Problem | None) -> FrozenProblem:
    """Runs on an emulator saw draws of it. A table's probes are of its best estimate."""
    problem = results.stored.problem(label)
    frozen = FrozenProblem(optimum=problem.optimum, probes=[])
    if isinstance(results, OptimisationResults) and (scales := results.scales.get(label)):
        frozen.ideal, frozen.nadir = scales.ideal.tolist(), scales.nadir.tolist()
    if problem.noisy or results.evaluations.empty or results.stored.manifest.problems[label].pilot:
        return frozen
    rows = results.evaluations.query("problem == @label and failure == ''")
    variables = [each.name for each in problem.variables]
    columns = {
        each.name: f"{each.name}_noise_free" if problem.noise and each.goal else each.name
        for each in problem.outputs
        if not each.shape
    }
    picks = np.unique(np.linspace(0, len(rows) - 1, min(PROBES, len(rows))).astype(int))
    rows = emulator.evaluate(rows.iloc[picks][variables]) if emulator else rows.iloc[picks]
    for row in rows.to_dict("records"):
        outputs = {name: row[column] for name, column in columns.items()}
        frozen.probes.append(Probe(design={name: row[name] for name in variables}, outputs=outputs))
    return frozen


def _layout(value: Any, indent: str = "") -> str:
    """JSON with each innermost list or object on a line of its own, so that it diffs by cell."""
    items = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(items, list) or not any(isinstance(each, dict | list) for each in items):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{inner}{_layout(key)}: {_layout(each, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _layout(each, inner) for each in value) + f"\n{indent}]"

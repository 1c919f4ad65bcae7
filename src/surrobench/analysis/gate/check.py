"""Run a baseline's study afresh, in an empty folder, and say what has moved."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from surrobench.analysis.gate.baseline import Baseline, Probe, freeze_contest, read_baseline
from surrobench.analysis.gate.compare import compare
from surrobench.analysis.gate.findings import Finding, Findings
from surrobench.core.errors import InputError, SimulatorError
from surrobench.core.problem import Problem
from surrobench.results.base import contest_of
from surrobench.results.read import read_results
from surrobench.storage.folder import Stored, open_folder
from surrobench.study.case import Simulate
from surrobench.study.runner import completed, count_jobs
from surrobench.study.spec import Study
from surrobench.tabular.columns import read_designs

DRIFT = 1e-6  # of an output's largest size among the probes


def run_gate(
    path: Path, jobs: int | None = None, margin: float | None = None, quiet: bool = False
) -> Findings:
    if margin is not None and not 0 <= margin < math.inf:
        raise InputError(f"margin = {margin}: give a number, 0 or more")
    baseline = read_baseline(path)
    findings: list[Finding] = []
    with TemporaryDirectory(prefix="surrobench-") as scratch:
        try:
            study = Study(
                **(baseline.study | {"base": path.parent / baseline.study.get("base", "")})
            )
            judge = partial(_next_round, baseline)
            with completed(study, Path(scratch), jobs=jobs, quiet=quiet, judge=judge) as cases:
                for case in (each for each in cases if each.label in baseline.problems):
                    probes, problem = baseline.problems[case.label].probes, case.problem()
                    simulate = case.simulator(problem, ("gate",), count_jobs(jobs), None)
                    findings += _drift(case.label, problem, simulate, probes)
                findings += _compare_runs(baseline, open_folder(Path(scratch)), margin)
        except SimulatorError as error:
            findings.append(Finding(study.name, "simulator", "failed", str(error)))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return Findings(study.name, findings)


def _next_round(baseline: Baseline, so_far: Stored) -> dict[str, tuple[list[str], int]]:
    """A race is not run anew, which could drop other methods: each gets the seeds that it had."""
    rounds = {}
    for contest in baseline.contests:
        label = contest.labels["problem"]
        dealt = {r.labels["seed"] for r in so_far.manifest.runs if r.labels["problem"] == label}
        lacking = {
            m: n for m, scores in contest.scores.items() if (n := len(scores.keys() - dealt))
        }
        if lacking and label in so_far.manifest.problems:
            rounds[label] = list(lacking), min(lacking.values())
    return rounds


def _drift(
    label: str, problem: Problem, simulate: Simulate, probes: list[Probe]
) -> Iterator[Finding]:
    if not probes:
        return
    old = pd.DataFrame([each.outputs for each in probes])
    try:
        designs = pd.DataFrame([each.design for each in probes])
        table = pd.DataFrame(simulate(read_designs(problem, designs)).columns())
    except SimulatorError:
        raise
    except InputError as error:
        yield Finding(label, "outputs", "failed", f"its variables have changed: {error}")
        return
    new = table.reindex(columns=old.columns)
    change = ((new - old).abs() / old.abs().max().replace(0, 1)).fillna(math.inf).to_numpy()
    i, j = np.unravel_index(change.argmax(), change.shape)
    if change[i, j] > DRIFT:
        now = table["failure"].iloc[i] or f"{new.iat[i, j]:.9g}"
        text = (
            f"drifted: {old.columns[j]} was {old.iat[i, j]:.9g} and is {now} at {probes[i].design}"
        )
        yield Finding(label, "outputs", "failed", text)
    else:
        yield Finding(label, "outputs", "ok", f"unchanged at {len(probes)} designs")


def _compare_runs(baseline: Baseline, stored: Stored, margin: float | None) -> list[Finding]:
    """Score the fresh runs on the baseline's scales and by its measures."""
    problems = stored.manifest.problems
    for label in problems.keys() & baseline.problems.keys():
        scales = baseline.problems[label].model_dump(exclude={"probes"})
        definition = replace(problems[label].definition, **scales)
        problems[label] = replace(problems[label], definition=definition)
    results = read_results(stored)
    fresh, reasons = [], {}
    for contest in results.contests:
        runs = contest.among(results.runs)
        old = next((each for each in baseline.contests if each.labels == contest.labels), None)
        if old and old.measure != contest.measure and old.measure in runs:
            contest = contest_of(runs, old.labels, old.measure, old.higher_is_better, old.floor)
        fresh.append(freeze_contest(results, contest))
        for run in runs[runs["status"] != "done"].itertuples():
            reasons[contest.name, run.method] = f"{run.status}: {run.reason}"
    return compare(baseline, fresh, reasons, margin)

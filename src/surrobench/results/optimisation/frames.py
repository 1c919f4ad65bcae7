"""Stored optimisation runs as the frames of `Results`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.fidelity import COST, total
from surrobench.core.types import Array
from surrobench.metrics.pareto import spacing, spread
from surrobench.results.base import Contest, contest_of, stack
from surrobench.results.optimisation import claims, quality
from surrobench.results.optimisation.noisy import estimated
from surrobench.results.optimisation.results import OptimisationResults, Scales
from surrobench.results.optimisation.trace import Trace, read_trace
from surrobench.storage.folder import UNFINISHED, Stored, StoredRun

Block = dict[str, Any]


@dataclass(frozen=True, eq=False)
class _Run:
    labels: dict[str, Any]
    status: str
    reason: str
    end: dict[str, Any]
    trace: Trace  # past results first, then what the run paid for
    audits: Trace
    scored: Trace  # `trace` as it is scored, which differs on a noisy simulator
    repeats: int  # calls for that score

    @cached_property
    def who(self) -> Block:
        return {key: self.labels[key] for key in ("problem", "method", "seed")}

    @cached_property
    def free(self) -> int:
        """How many rows are past results."""
        return int(np.sum(self.trace.batch == 0))

    @cached_property
    def rounds(self) -> Array:
        """The round of each row, counted from 1; 0 for past results."""
        return np.cumsum(np.diff(self.trace.batch, prepend=0) > 0)

    @cached_property
    def result(self) -> Array:
        """Rows of its front or best design. A crashed run has none."""
        return quality.chosen(self.scored) if self.status == "done" else np.empty(0, dtype=int)


def read(stored: Stored, instead: Sequence[StoredRun] = ()) -> OptimisationResults:
    """`instead` stands in for the runs of a folder that has one problem."""
    frames: dict[str, list[pd.DataFrame]] = {}
    contests, scales = [], {}
    for label, facts in stored.manifest.problems.items():
        problem = stored.problem(label)
        runs = [_open(problem, run, facts.past) for run in instead or stored.runs(label)]
        # A method that gave up on some seeds alone must not be judged by the others only.
        able = {run.labels["method"] for run in runs if run.status != "skipped"}
        runs = [
            replace(run, status="crashed")
            if run.status == "skipped" and run.labels["method"] in able and run.reason != UNFINISHED
            else run
            for run in runs
        ]
        if len(problem.objectives) > 1:
            scales[label] = quality.scales_of(
                problem, [r.scored for r in runs if r.status == "done"]
            )
        contest, parts = _score(problem, runs, facts.budget or 0, scales.get(label))
        waiting = any(run.status == "skipped" and run.reason == UNFINISHED for run in runs)
        contests.append(replace(contest, raced=facts.raced, drawn=facts.drawn, unfinished=waiting))
        for name, part in parts.items():
            frames.setdefault(name, []).append(part)
    joined = {
        name: pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
        for name, parts in frames.items()
    }
    return OptimisationResults(stored, contests=contests, scales=scales, **joined)


def all_rows(
    problem: Definition, run: StoredRun, past: dict[str, list[Any]] | None
) -> pd.DataFrame:
    """A run's `evaluations`, with the free results before them."""
    opened = _open(problem, run, past)
    return stack([_designs(opened, opened.trace, np.arange(len(opened.trace)))])


def _open(problem: Definition, run: StoredRun, past: dict[str, list[Any]] | None) -> _Run:
    trace = read_trace(problem, run.records, "evaluations", past)
    audits = read_trace(problem, run.records, "audit")
    scored, repeats = trace, 0
    for record in (each for each in run.records[-1:] if each["type"] == "recommendation"):
        scored = estimated(trace, record)
        repeats = max(map(np.size, record["readings"].values()), default=0)
    return _Run(run.labels, run.status, run.reason, run.end, trace, audits, scored, repeats)


def _score(
    problem: Definition, runs: list[_Run], budget: int, scales: Scales | None
) -> tuple[Contest, dict[str, pd.DataFrame]]:
    ran = [run for run in runs if run.status != "skipped"]
    floor = quality.regret_floor(problem, [run.trace for run in runs])
    curves = {
        r: quality.front_so_far(r.scored, scales)
        if scales
        else quality.best_so_far(r.scored, floor)
        for r in ran
    }
    table = pd.DataFrame([_row(run, curves.get(run), scales) for run in runs])
    if scales:
        fronts = [run.scored.outcome.F[run.result] for run in ran]
        shares = quality.shares_by_seed(fronts, [run.labels["seed"] for run in ran])
        table.loc[table["status"] != "skipped", "onvgr"] = shares
    contest = _contest(problem, table, floor)
    return contest, {
        "runs": table,
        "evaluations": stack(_designs(r, r.trace, np.arange(r.free, len(r.trace))) for r in runs),
        "fronts": stack(_designs(run, run.scored, run.result) for run in runs),
        "curves": stack(_curve(run, curves[run], contest.measure, budget) for run in ran),
        "predictions": stack(block for run in runs for block in _predictions(run)),
    }


def _contest(problem: Definition, table: pd.DataFrame, floor: float) -> Contest:
    labels = {"problem": table["problem"].iloc[0]}
    if len(problem.objectives) > 1:  # fronts beyond the reference point all have hypervolume 0
        return contest_of(table, labels, "hypervolume", higher_is_better=True, tie_break="igd_plus")
    if problem.optimum is not None and not problem.noisy and not (table["regret"] < 0).any():
        return contest_of(table, labels, "regret", floor=floor)
    return contest_of(table, labels, "best", higher_is_better=bool((problem.signs < 0).any()))


def _row(run: _Run, curve: dict[str, Array] | None, scales: Scales | None) -> Block:
    trace, paid = run.trace, slice(run.free, None)
    names = ("hypervolume", "igd_plus") if scales else ("best", "regret")
    # A crashed run scores what a run has before its first call: the worst there is.
    at = -1 if run.status == "done" else 0
    scores = {name: curve[name][at] if curve else math.nan for name in names}
    if scales:
        front = quality.normalised(run.scored.outcome.F[run.result] * trace.problem.signs, scales)
        scores |= {"onvgr": math.nan, "hyperarea": scores["hypervolume"]}
        scores |= {"spacing": spacing(front), "spread": spread(front)}
        scores |= claims.false_front(trace, scales)
    violation = run.scored.least_violation if curve else math.nan
    return run.labels | {
        "status": run.status,
        "evaluations": len(trace) - run.free,
        **({COST: total(trace.cost)} if trace.problem.levels else {}),
        "failures": int(np.sum(trace.failure[paid] != "")),
        "method_seconds": run.end.get("method_seconds", trace.method_seconds.max(initial=0)),
        "simulator_seconds": trace.call_seconds.sum(),
        **scores,
        "feasible": bool(violation == 0),
        "violation": violation,
        "rounds": run.rounds.max(initial=0),
        "audits": len(run.audits),
        "repeats": run.repeats,
        "reason": _reason(run, violation),
        "log": run.end.get("log", ""),
    }


def _reason(run: _Run, violation: float) -> str:
    """Why a run is not what its label promises, if it is not."""
    if run.status != "done":
        return run.reason
    if violation == math.inf:
        return "found no feasible design: no call that counts was answered"
    if violation > 0:
        return f"found no feasible design (least violation {violation:.3g})"
    one_batch = not run.free and run.rounds.max() == 1 and not len(claims.claimed(run.trace))
    if run.labels["surrogate"] and one_batch and not run.reason:
        return "spent the whole budget on the initial design, and never used the surrogate"
    return run.reason


def _designs(run: _Run, trace: Trace, rows: Array) -> Block:
    columns = {
        "evaluation": np.maximum(np.arange(len(trace)) + 1 - run.free, 0),
        "failure": trace.failure,
        **trace.columns(),
        **({COST: trace.cost} if trace.problem.levels else {}),
        "feasible": trace.outcome.feasible if trace.likely is None else trace.likely,
        "round": run.rounds,
        "call_seconds": trace.call_seconds,
        "call_folder": trace.call_folder,
    }
    return run.who | {name: values[rows] for name, values in columns.items()}


def _curve(run: _Run, curve: dict[str, Array], measure: str, budget: int) -> Block:
    """A row for each call up to the budget, the last value carried forward, and for each audit.

    With fidelity levels it is a row for each whole unit of cost, after the calls that it pays for.
    """
    trace, audits, costs = run.trace, run.audits, run.trace.cost[run.free :]
    units = np.ceil(np.cumsum(costs) - 1e-8).astype(int)  # the budget that each call needs
    audit_ends = np.flatnonzero(np.diff(audits.batch, append=-1))
    audited_after = np.searchsorted(trace.batch[run.free :], audits.batch[audit_ends])
    evaluation = np.r_[np.arange(1, budget + 1), np.r_[0, units][audited_after]]
    paid = np.r_[np.searchsorted(units, evaluation[:budget], "right"), audited_after]
    at = run.free + paid  # into arrays that start before the first row
    columns = {
        "evaluation": evaluation,
        "audit": np.arange(len(evaluation)) >= budget,
        "round": np.r_[0, run.rounds][at],
        "method_seconds": np.r_[0, trace.method_seconds][at],
    }
    columns |= {name: values[at * (run.status == "done")] for name, values in curve.items()}
    columns["quality"] = columns[measure]
    pairs = zip(("pc", "r2"), claims.capability(trace), claims.capability(audits), strict=True)
    for index, of_calls, of_audits in pairs:
        values = np.vstack([np.full((budget, of_calls.shape[1]), math.nan), of_audits[audit_ends]])
        values[units[costs == 1] - 1] = of_calls[run.free :][costs == 1]
        columns |= {
            f"{index}_{o.name}": values[:, j] for j, o in enumerate(trace.problem.objectives)
        }
    order = np.argsort(evaluation, kind="stable")
    steps = {"step": np.arange(1, len(order) + 1)}
    return run.who | steps | {name: values[order] for name, values in columns.items()}


def _predictions(run: _Run) -> list[Block]:
    """A row for each predicted design and objective."""
    blocks = []
    for trace in (run.trace, run.audits):
        rows = claims.claimed(trace)
        final = np.isin(rows, claims.final_claim(trace)) & (trace is run.trace)
        blocks += [
            run.who | {
                "audit": trace is run.audits,
                "batch": trace.batch[rows],
                "point": rows,
                "final": final,
                "feasible": trace.scored[rows],
                "output": each.name,
                "true": trace.values[each.name][rows],
                "predicted": trace.predicted[rows, j],
            }
            for j, each in enumerate(trace.problem.objectives)
        ]  # fmt: skip
    return blocks

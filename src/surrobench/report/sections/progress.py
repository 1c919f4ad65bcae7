"""Optimisation: what each method reached and spent, and how its quality grew with the calls."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from surrobench.analysis.saving import baseline_of, savings
from surrobench.analysis.standings import Standings, standings
from surrobench.core.fidelity import COST, in_cost
from surrobench.report.chart import Axis, Chart, Layer, Panel
from surrobench.report.digits import number
from surrobench.report.names import direction, measure_of
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.sections.seeds import score_axis
from surrobench.report.style import DRAWN, crowding, ranked_looks
from surrobench.report.table import Table
from surrobench.results.base import stack
from surrobench.results.optimisation.results import OptimisationResults

STEPS = 200  # along a curve; more could not be seen
INDICES: dict[str, tuple[str, Literal["min", "max"]]] = {
    "hypervolume": ("hypervolume", "max"),
    "igd_plus": ("IGD+", "min"),
    "onvgr": ("ONVGR", "max"),
    "spacing": ("spacing", "min"),
    "spread": ("spread", "max"),
}


def optimised(results: OptimisationResults) -> Iterator[tuple[str, Standings, pd.DataFrame]]:
    """(problem, standings, runs that were not skipped) wherever a strategy ran."""
    for ranked in standings(results):
        if ranked.medians:
            runs = ranked.contest.among(results.runs)
            yield ranked.contest.problem, ranked, runs[runs["status"] != "skipped"]


def medians(runs: pd.DataFrame, ranked: Standings, columns: list[str]) -> pd.DataFrame:
    """A row a method among `runs`, best first."""
    found = runs.groupby("method")[columns].median()
    return found.loc[[method for method in ranked.medians if method in found.index]]


def section(results: OptimisationResults) -> Iterator[Block]:
    for problem, ranked, runs in optimised(results):
        yield chapter_of(problem)
        if problem in results.scales:
            yield _indices(results, problem, ranked, runs)
        if np.isfinite(list(ranked.medians.values())).any():
            yield _plot(results, problem, ranked)
        yield _effort(results, problem, ranked, runs)


def _indices(
    results: OptimisationResults, problem: str, ranked: Standings, runs: pd.DataFrame
) -> Table:
    scales = results.scales[problem]
    # Merged folders may have seeds on which a method had no rival to share the front with.
    contested = runs.groupby("seed")["method"].transform("size") == len(ranked.medians)
    runs = runs.assign(onvgr=runs["onvgr"].where(contested))
    pooled = {"onvgr": True, "igd_plus": scales.pooled_front}
    names = {k: v[0] + "*" * pooled.get(k, scales.pooled_scales) for k, v in INDICES.items()}
    return Table(
        f"indices-{problem}",
        "Quality of the fronts",
        "Medians over seeds, in normalised objectives; bold is best, italic worst. Hypervolume "
        "(the hyperarea) and IGD+ measure nearness to the reference front. ONVGR is a method's "
        "share of the front of all methods, spacing the unevenness of its points, and spread their "
        "extent. * depends on which rivals ran.",
        medians(runs, ranked, list(INDICES)).rename(columns=names).reset_index(),
        better={names[key]: better for key, (_, better) in INDICES.items()},
    )


def _effort(
    results: OptimisationResults, problem: str, ranked: Standings, runs: pd.DataFrame
) -> Table:
    names = {"evaluations": "calls", "rounds": "rounds", "method_seconds": "own CPU (s)"}
    caption = "Medians over seeds. Own CPU is time outside the simulator."
    if (definition := results.problems[problem]).levels:
        names = {COST: "cost"} | names | {"evaluations": "calls at all levels"}
        caption += f" {in_cost(definition)}"
    if runs["audits"].any():
        names["audits"] = "audit calls"
        caption += " Audits only check predictions: they are not charged, and no method sees them."
    frame = medians(runs, ranked, list(names)).rename(columns=names)
    totals = runs.groupby("method")[["failures", "evaluations"]].sum()
    frame.insert(1, "failed (%)", 100 * totals["failures"] / totals["evaluations"])
    if saved := savings(results, ranked):
        rows = {
            method: (s.calls, f"{s.reached} of {s.runs}", 100 * s.share, 100 * s.low, 100 * s.high)
            for method, s in saved.items()
        }
        columns = ["calls to target", "runs on target", "saving (%)", "low", "high"]
        added = pd.DataFrame(rows.values(), index=list(rows), columns=columns)
        frame = frame.join(added.replace([np.inf, -np.inf], np.nan).round(0))
        if runs.groupby("method").size().min() < 6:
            frame = frame.drop(columns=["low", "high"])
        caption += (
            f" The target is the {measure_of(results, ranked.contest)} that half the runs of "
            f"{baseline_of(results, ranked)} reach, {number(next(iter(saved.values())).target)}. "
            "Calls to target is the call by which half of a method's runs have reached it, and a "
            "dash means never. From six seeds on, low and high are the saving's 95 % bootstrap "
            "interval, which has no low end if the method might never get there."
        )
    return Table(f"effort-{problem}", "Effort, and calls saved", caption, frame.reset_index())


def _plot(results: OptimisationResults, problem: str, ranked: Standings) -> Plot:
    contest, methods = ranked.contest, ranked_looks(results, ranked)
    progress, measure = results.progress(problem, contest.measure), measure_of(results, contest)
    calls = np.unique(np.linspace(1, progress.shape[1], STEPS).round().astype(int))
    curves = []
    for method in methods:
        runs = np.maximum(progress.loc[method].to_numpy()[:, calls - 1], contest.floor or -np.inf)
        curves.append({
            "method": method, "x": calls, "y": np.median(runs, axis=0),
            "low": np.quantile(runs, 0.25, axis=0, method="lower"),
            "high": np.quantile(runs, 0.75, axis=0, method="higher"),
        })  # fmt: skip
    y = score_axis(results, contest)
    if not y.log:
        y = replace(y, limits=_zoom(progress.loc[list(methods)[:DRAWN]], contest.higher_is_better))
    x = Axis(results.stored.problem(problem).effort, limits=(0, None), integer=True)
    return Plot(
        f"progress-{problem}",
        "Quality against calls",
        f"The {measure} of the designs simulated so far ({direction(contest)}). A line is the "
        "median of a method's runs, and its band holds the middle half of them."
        + crowding(len(methods)),
        Chart([Panel([Layer("line", stack(curves))], x, y, height=3.8)], methods),
    )


def _zoom(progress: pd.DataFrame, higher_is_better: bool) -> tuple[float | None, float | None]:
    """Limits that cut off the first tenth's poor values, which would squeeze all that follows."""
    late = progress.iloc[:, progress.shape[1] // 10 :].to_numpy()
    if not len(late := late[np.isfinite(late)]) or not np.ptp(late):
        return None, None
    low, high = np.quantile(late, [0.02, 1] if higher_is_better else [0, 0.98])
    pad = 0.04 * (high - low or np.ptp(late))
    return low - pad, high + pad

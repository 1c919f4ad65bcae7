"""Optimisation: what each method reached and spent, and how its quality grew with the calls."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from surrobench.analysis.saving import baseline_of, savings
from surrobench.analysis.standings import Standings, standings
from surrobench.report.digits import number
from surrobench.report.names import direction, measure_of
from surrobench.report.section import Block, Plot, chapter_of
from surrobench.report.style import DRAWN, FAINT, chosen, label, legend, looks
from surrobench.report.table import Table
from surrobench.results.optimisation.results import OptimisationResults

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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
            yield ranked.contest.labels["problem"], ranked, runs[runs["status"] != "skipped"]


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


def _plot(results: OptimisationResults, problem: str, ranked: Standings) -> Plot:
    return Plot(
        f"progress-{problem}",
        "Quality against calls",
        f"The {measure_of(results, ranked.contest)} of what has truly been evaluated so far "
        f"({direction(ranked.contest)}). A line is the median over seeds, and its band holds the "
        "middle half of them."
        + f" Grey lines are the methods past the first {DRAWN}."
        * (len(ranked.medians) > DRAWN),
        partial(_draw, results, problem, ranked),
        height=4.2,
    )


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
        "(the hyperarea) and IGD+ measure nearness to the true front. ONVGR is a method's share "
        "of the front of all methods, spacing the unevenness of its points, and spread their "
        "extent. * depends on which rivals ran.",
        medians(runs, ranked, list(INDICES)).rename(columns=names).reset_index(),
        better={names[key]: better for key, (_, better) in INDICES.items()},
    )


def _effort(
    results: OptimisationResults, problem: str, ranked: Standings, runs: pd.DataFrame
) -> Table:
    names = {"evaluations": "calls", "rounds": "rounds", "method_seconds": "own CPU (s)"}
    caption = "Medians over seeds. Own CPU is time outside the simulator."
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
            "interval."
        )
    return Table(f"effort-{problem}", "Effort, and calls saved", caption, frame.reset_index())


def _zoom(axes: "Axes", progress: pd.DataFrame, higher_is_better: bool) -> None:
    """Cut off the first tenth's poor values, which would squeeze all that follows."""
    late = progress.iloc[:, progress.shape[1] // 10 :].to_numpy()
    if len(late := late[np.isfinite(late)]) and np.ptp(late):
        low, high = np.quantile(late, [0.02, 1] if higher_is_better else [0, 0.98])
        pad = 0.04 * (high - low or np.ptp(late))
        axes.set_ylim(low - pad, high + pad)


def _draw(results: OptimisationResults, problem: str, ranked: Standings, figure: "Figure") -> None:
    contest, axes = ranked.contest, figure.subplots()
    progress, look = results.progress(problem, contest.measure), looks(results)
    calls = np.unique(np.linspace(1, progress.shape[1], STEPS).round().astype(int))
    drawn = {method: look[method] for method in chosen(results, ranked)}
    for i, method in reversed(list(enumerate(ranked.medians))):  # the leader on top
        curves = np.maximum(progress.loc[method].to_numpy()[:, calls - 1], contest.floor or -np.inf)
        line = np.median(curves, axis=0)
        if method not in drawn:
            axes.plot(calls, line, color=FAINT, lw=1, zorder=0.9)
            continue
        colour, marker, dashes = drawn[method]
        low = np.quantile(curves, 0.25, axis=0, method="lower")
        high = np.quantile(curves, 0.75, axis=0, method="higher")
        axes.fill_between(
            calls, low, high, color=colour, alpha=0.15 if len(drawn) < 5 else 0.09, lw=0
        )
        every = max(len(calls) // 6, 1)
        marked = slice(len(calls) - 1 - i * every // DRAWN % every, None, -every)
        axes.plot(calls, line, color=colour, ls=dashes, marker=marker, markevery=marked)
    if contest.floor is not None:
        axes.set_yscale("log")
    else:
        _zoom(axes, progress.loc[list(drawn)], contest.higher_is_better)
    objective = results.stored.problem(problem).objectives[0]
    ylabel = label(objective) if contest.measure == "best" else measure_of(results, contest)
    axes.set(xlabel="simulator calls", ylabel=ylabel, xlim=(0, None))
    axes.locator_params(axis="x", integer=True)
    legend(figure, drawn)

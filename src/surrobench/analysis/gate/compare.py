"""Compare fresh scores with a baseline's, cell by cell. A cell is a method in one contest."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from surrobench.analysis.gate import evidence
from surrobench.analysis.gate.baseline import Baseline, FrozenContest, Score
from surrobench.analysis.gate.cells import Cell, Curves
from surrobench.analysis.gate.findings import Finding
from surrobench.analysis.gate.pooled import judge_curves, judge_methods
from surrobench.analysis.statistics import holm
from surrobench.core.types import Array
from surrobench.results.base import Contest


def compare(
    baseline: Baseline,
    new: Sequence[FrozenContest],
    reasons: dict[tuple[str, str], str],
    margin: float | None = None,
) -> list[Finding]:
    """`reasons` tells, by contest name and method, why a fresh run crashed or was skipped."""
    findings, cells = [], []
    fresh = {_blank(each).name: each for each in new}
    for frozen in baseline.contests:
        contest = _blank(frozen)
        rerun = fresh.get(contest.name)
        for method, scores in frozen.scores.items():
            now = rerun.scores.get(method, {}) if rerun else {}
            why = reasons.get((contest.name, method), "not in the study")
            crashes = [list(each.values()).count("crashed") for each in (scores, now)]
            if lacking := len(scores.keys() - now.keys()):
                text = f"{lacking} of {len(scores)} runs are missing: {why}"
                findings.append(Finding(contest.name, method, "failed", text))
            elif crashes[1] > crashes[0]:
                text = (
                    f"{crashes[1]} of {len(now)} runs crashed, against {crashes[0]} before: {why}"
                )
                findings.append(Finding(contest.name, method, "failed", text))
            elif scores and rerun:
                cells.append(_cell(frozen, rerun, method, margin))
    known = {(_blank(each).name, method) for each in baseline.contests for method in each.scores}
    text = "missing from the baseline; write the baseline again"
    for name, each in fresh.items():
        findings += [
            Finding(name, m, "failed", text) for m in each.scores if (name, m) not in known
        ]
    return [*findings, *_judge(cells), *(judge_methods(cells) if baseline.format > 1 else ())]


def _cell(old: FrozenContest, new: FrozenContest, method: str, given: float | None) -> Cell:
    contest, seeds, margin = _blank(old), list(old.scores[method]), _margin(old, given)
    scores = [_values([each.scores[method][s] for s in seeds], contest) for each in (old, new)]
    curves = None
    if method in old.curves and old.calls == new.calls:
        before, after = (
            contest.loss(np.array([_values(each.curves[method][s], contest) for s in seeds]))
            for each in (old, new)
        )
        nothing = 0.0 if old.measure == "hypervolume" else math.inf
        curves = Curves(np.array(old.calls), before, after, nothing, 0 if given is None else margin)
    return Cell(contest, method, seeds, scores[0], scores[1], margin, curves)


def _blank(frozen: FrozenContest) -> Contest:
    return Contest(
        frozen.labels, frozen.measure, pd.DataFrame(), frozen.higher_is_better, frozen.floor
    )


def _values(scores: Sequence[Score | None], contest: Contest) -> Array:
    worst = -math.inf if contest.higher_is_better else math.inf
    return np.array([each if isinstance(each, float) else worst for each in scores])


def _margin(frozen: FrozenContest, given: float | None) -> float:
    """The least loss that matters. It is a share of the score where ratios matter."""
    if frozen.floor is not None:
        default = 1.0 if frozen.measure == "regret" else 0.1
        return math.log10(1 + (default if given is None else given))
    if given is not None:
        return given
    if frozen.measure == "hypervolume":
        return 0.01
    scores = [s for each in frozen.scores.values() for s in each.values() if isinstance(s, float)]
    return max(0.01 * float(np.ptp(scores)), 1e-6 * float(np.abs(scores).min())) if scores else 0.0


def _judge(cells: list[Cell]) -> Iterator[Finding]:
    if not cells:
        return
    tails = [evidence.bad_tail(*cell.losses, cell.margin) for cell in cells]
    p_tail = holm([p for _, p in tails])
    p_worse = holm([evidence.p_worse(*cell.losses) for cell in cells])
    p_better = holm([evidence.p_worse(*cell.losses[::-1]) for cell in cells])
    curves = judge_curves(cells)
    for i, cell in enumerate(cells):
        status, calls = curves.get(cell, ("ok", ""))
        before, after = (float(cell.contest.loss(np.median(each))) for each in (cell.old, cell.new))
        moved = 0.0 if before == after else after - before
        name, measure = cell.contest.name, cell.contest.measure
        text = f"median {measure} {np.median(cell.old):.4g} -> {np.median(cell.new):.4g}"
        if (floor := cell.contest.floor) and min(np.median(cell.old), np.median(cell.new)) < floor:
            text += f" (under {floor:.3g} counts as that)"
        if moved:
            text += f", {'worse' if moved > 0 else 'better'} by {cell.amount(abs(moved))}"
        if p_worse[i] <= evidence.LEVEL and moved > cell.margin:
            yield Finding(name, cell.method, "failed", f"{text} (p = {p_worse[i]:.1g})")
        elif p_tail[i] <= evidence.LEVEL:
            tail = f"{tails[i][0]} of {len(cell.new)} runs are worse than any sound one before"
            yield Finding(name, cell.method, "failed", f"{text}; {tail} (p = {p_tail[i]:.1g})")
        elif status == "failed":
            yield Finding(name, cell.method, status, f"{text}; {calls}")
        elif p_better[i] <= evidence.LEVEL and -moved > cell.margin:
            yield Finding(name, cell.method, "improved", f"{text} (p = {p_better[i]:.1g})")
        else:
            yield Finding(
                name,
                cell.method,
                status,
                f"{text}; {calls or _smallest_loss_caught(cell, len(cells))}",
            )


def _smallest_loss_caught(cell: Cell, cells: int) -> str:
    caught = evidence.smallest_caught(cell.losses[0], cell.margin, evidence.LEVEL / cells)
    if caught > (np.median(cell.old) if cell.contest.measure == "hypervolume" else 1e300):
        return "its scores are too poor or too scattered for any loss to be caught, but for a crash"
    return f"the smallest loss that could have been caught is {cell.amount(caught)}"

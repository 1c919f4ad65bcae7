"""Compare fresh scores with a baseline's, cell by cell. A cell is a method in one contest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surrobench.analysis.gate import evidence
from surrobench.analysis.gate.baseline import FrozenContest, Score
from surrobench.analysis.gate.findings import Finding
from surrobench.analysis.statistics import holm
from surrobench.core.types import Array
from surrobench.results.base import Contest


@dataclass(frozen=True, eq=False)
class _Cell:
    contest: Contest
    method: str
    old: Array  # scores, a seed each
    new: Array
    margin: float  # on the scale of `contest.loss`

    @property
    def losses(self) -> tuple[Array, Array]:
        return self.contest.loss(self.old), self.contest.loss(self.new)

    def amount(self, loss: float) -> str:
        return f"{loss:.3g}" if self.contest.floor is None else f"a factor of {10**loss:.3g}"


def compare(
    old: Sequence[FrozenContest],
    new: Sequence[FrozenContest],
    reasons: dict[tuple[str, str], str],
    margin: float | None = None,
) -> list[Finding]:
    """`reasons` tells, by contest name and method, why a fresh run crashed or was skipped."""
    findings, cells = [], []
    fresh = {_blank(each).name: each.scores for each in new}
    for frozen in old:
        contest = _blank(frozen)
        rerun = fresh.pop(contest.name, {})
        for method, scores in frozen.scores.items():
            now, why = (
                rerun.get(method, {}),
                reasons.get((contest.name, method), "not in the study"),
            )
            crashes = [list(each.values()).count("crashed") for each in (scores, now)]
            if lacking := len(scores.keys() - now.keys()):
                text = f"{lacking} of {len(scores)} runs are missing: {why}"
                findings.append(Finding(contest.name, method, "failed", text))
            elif crashes[1] > crashes[0]:
                text = (
                    f"{crashes[1]} of {len(now)} runs crashed, against {crashes[0]} before: {why}"
                )
                findings.append(Finding(contest.name, method, "failed", text))
            elif scores:
                before, after = _values(scores, contest), _values(now, contest)
                cells.append(_Cell(contest, method, before, after, _margin(frozen, margin)))
        fresh[contest.name] = {k: v for k, v in rerun.items() if k not in frozen.scores}
    for name, methods in fresh.items():
        text = "missing from the baseline; write the baseline again"
        findings += [Finding(name, method, "failed", text) for method in methods]
    return findings + list(_judge(cells))


def _blank(frozen: FrozenContest) -> Contest:
    return Contest(
        frozen.labels, frozen.measure, pd.DataFrame(), frozen.higher_is_better, frozen.floor
    )


def _values(scores: dict[int, Score], contest: Contest) -> Array:
    worst = -math.inf if contest.higher_is_better else math.inf
    return np.array([worst if isinstance(each, str) else each for each in scores.values()])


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


def _judge(cells: list[_Cell]) -> Iterator[Finding]:
    if not cells:
        return
    tails = [evidence.bad_tail(*cell.losses, cell.margin) for cell in cells]
    p_tail = holm([p for _, p in tails])
    p_worse = holm([evidence.p_worse(*cell.losses) for cell in cells])
    p_better = holm([evidence.p_worse(*cell.losses[::-1]) for cell in cells])
    for i, cell in enumerate(cells):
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
        elif p_better[i] <= evidence.LEVEL and -moved > cell.margin:
            yield Finding(name, cell.method, "improved", f"{text} (p = {p_better[i]:.1g})")
        else:
            yield Finding(name, cell.method, "ok", f"{text}; {_reach(cell, len(cells))}")


def _reach(cell: _Cell, cells: int) -> str:
    caught = evidence.smallest_caught(cell.losses[0], cell.margin, cells)
    if caught > (np.median(cell.old) if cell.contest.measure == "hypervolume" else 1e300):
        return "its scores are too poor or too scattered for any loss to be caught, but for a crash"
    return f"the smallest loss that could have been caught is {cell.amount(caught)}"

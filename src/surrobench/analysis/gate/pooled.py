"""Tests of whole curves, and of all the cells of a method together.

A final score is noisy: regret may differ by decades from seed to seed. The calls that a run needs
to reach a quality vary far less, and mean the same on every problem, so they can be averaged.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surrobench.analysis.gate import evidence
from surrobench.analysis.gate.cells import Cell, Curves, by_seed
from surrobench.analysis.gate.findings import Finding, Status
from surrobench.analysis.statistics import holm
from surrobench.core.types import Array

LEVEL = evidence.LEVEL / 2  # for the cells, and again for the methods
MORE_CALLS = 1.1  # the least factor that counts
FACTORS = (1.15, 1.2, 1.25, 1.3, 1.4, 1.5, 1.75, 2, 3, 5, 10)  # tried, to say what could be caught


@dataclass(frozen=True, eq=False)
class _Group:
    """Cells that are tested as one. Their values are log₁₀ of calls or, with no curves, errors."""

    cells: Sequence[Cell]

    @property
    def has_curves(self) -> bool:
        return self.cells[0].curves is not None

    @property
    def margin(self) -> float:
        return math.log10(MORE_CALLS) if self.has_curves else self.cells[0].margin

    def values(self) -> tuple[Array, Array]:
        return by_seed(
            self.cells, [c.curves.log_calls() if c.curves else c.losses for c in self.cells]
        )

    def changed(self, change: Callable[[Curves], Curves]) -> "_Group":
        return _Group([replace(c, curves=c.curves and change(c.curves)) for c in self.cells])

    def shift(self, old: Array, new: Array) -> float:
        typical = np.mean if self.has_curves else np.median  # an error may be infinite
        before, after = float(typical(old)), float(typical(new))
        return 0.0 if before == after else after - before


def judge_curves(cells: Sequence[Cell]) -> dict[Cell, tuple[Status, str]]:
    """For each cell that has curves, whether it needs more calls."""
    with_curves = [cell for cell in cells if cell.curves]
    return dict(zip(with_curves, _judge([_Group([cell]) for cell in with_curves]), strict=True))


def judge_methods(cells: Sequence[Cell]) -> Iterator[Finding]:
    """For each method with several cells, whether it is worse in all of them together."""
    methods: dict[str, list[Cell]] = {}
    for cell in cells:
        if cell.curves or (cell.contest.measure == "rmse" and np.isfinite(np.median(cell.old))):
            methods.setdefault(cell.method, []).append(cell)
    groups = [_Group(own) for own in methods.values() if len(own) > 1]
    for group, (status, text) in zip(groups, _judge(groups), strict=True):
        text = f"over {len(group.cells)} cells, {text}"
        yield Finding("all problems", group.cells[0].method, status, text)


def _judge(groups: Sequence[_Group]) -> Iterator[tuple[Status, str]]:
    forward = [group.values() for group in groups]
    swapped = [g.changed(lambda c: replace(c, old=c.new, new=c.old)).values() for g in groups]
    backward = [
        pair if g.has_curves else pair[::-1] for g, pair in zip(groups, swapped, strict=True)
    ]
    p_worse, p_better = (
        holm([evidence.p_worse(*pair) for pair in each]) for each in (forward, backward)
    )
    for i, group in enumerate(groups):
        moved = group.shift(*group.changed(lambda c: replace(c, allowance=0.0)).values())
        text = f"{10**moved:.2f} times the {'calls' if group.has_curves else 'error'}"
        if p_worse[i] <= LEVEL and group.shift(*forward[i]) > group.margin:
            yield "failed", f"{text} (p = {p_worse[i]:.1g})"
        elif p_better[i] <= LEVEL and group.shift(*backward[i]) > group.margin:
            yield "improved", f"{text} (p = {p_better[i]:.1g})"
        else:
            yield "ok", f"{text}; {_smallest_loss_caught(group, LEVEL / len(groups))}"


def _smallest_loss_caught(group: _Group, level: float) -> str:
    """The least loss that would have failed this test, had every run lost that much."""
    told = "the smallest loss that could have been caught is"
    if not group.has_curves:
        caught = evidence.smallest_caught(group.values()[0], group.margin, level)
        if math.isfinite(caught):
            return f"{told} {10**caught:.3g} times the error"
        return "its seeds are too few for this test to catch any loss"
    for factor in FACTORS:
        old, new = group.changed(partial(Curves.slowed, factor=factor)).values()
        if group.shift(old, new) > group.margin and evidence.p_worse(old, new) <= level:
            return f"{told} {factor:g} times the calls"
    return f"even {FACTORS[-1]} times the calls would not show in its curves"

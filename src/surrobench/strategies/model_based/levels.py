"""A run that chooses the fidelity level of each call, and which cheap design to check next."""

import math
from dataclasses import replace
from typing import Any

import moocore
import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array
from surrobench.strategies.model_based.ask_tell import Asked, AskTell
from surrobench.strategies.model_based.ehvi import NEAR, expected_gain, reference_point
from surrobench.strategies.model_based.spacing import is_apart

DISTINCT = 0.02  # designs that are nearer in every coordinate are checked after all others
SAME = 1e-4  # and these are one design, which a user's table may have rounded
MOST_CHEAP_CALLS = 300  # of a search, since its models grow slow
FILLING = 0.4  # the share of them that is the initial design


class LevelSearch(AskTell):
    """Subclasses say in `next_call` what to simulate, and at which level."""

    def next_call(self) -> Asked:
        """One design, which is then pending; or none, if there is no more to ask."""
        raise NotImplementedError

    def ask(self, n: int | None = None) -> Asked:
        count = self.strategy.batch if n is None else n
        parts: list[Asked] = []
        while len(parts) < count:
            if self.open_ended:
                self._make_room(2)
            if self.room < 1 or not len(asked := self.next_call()):
                break
            parts.append(asked)
        return _joined(parts or [self.nothing()])

    @property
    def room(self) -> float:
        """The budget that is neither spent nor pending."""
        return self.archive.unspent - len(self.archive.pending)

    def affords(self, level: Any) -> bool:
        """Whether a cheap call leaves enough for one that is scored."""
        return self.room - self.archive.levels[level] > 1 - 1e-8

    def calls_at(self, level: Any) -> int:
        """Answered, failed or pending."""
        archive = self.archive.at_level(level)
        return archive.count + len(archive.pending)

    def at(self, level: Any, X: Array, predicted: Array | None = None) -> Asked:
        """Ask for `X` at a level; None stands for the dearest."""
        archive = self.archive.at_level(level)
        archive.pending = np.vstack([archive.pending, self._at_held_conditions(X)])
        return Asked(archive.decode(X), X, None, predicted, (level,) * len(X))

    def nothing(self) -> Asked:
        return self.at(None, np.empty((0, self.archive.dimension)))

    def at_dearest(self) -> Asked:
        """The strategy's own step, which knows nothing of cheaper levels."""
        return super().ask(1)

    def cheap_search(self, level: Any, calls: int) -> AskTell:
        """The strategy's run of so many `calls` on a cheaper level alone."""
        least = max(self.archive.dimension + 1, self._least)
        size = self.strategy.design_size or max(int(FILLING * calls), least)
        strategy = replace(self.strategy, design_size=size)
        return AskTell(strategy, self.archive.at_level(level), self.rng, open_ended=True)

    def search_at(self, level: Any, search: AskTell, calls: int) -> Asked:
        """The next step of a `cheap_search`, while it has calls left."""
        if self.calls_at(level) >= calls or not self.affords(level):
            return self.nothing()
        asked = search.ask(1)
        return replace(asked, predicted=None, levels=(level,) * len(asked))


def cheap_calls(archive: Archive, level: Any, each: int, share: float) -> int:
    """So many for `each` variable, or what a costly call pays for; at most a budget's `share`."""
    cost = archive.levels[level]
    paid = min(share * archive.budget, archive.budget - 1) / cost
    return int(min(max(each * archive.dimension, 1 / cost), MOST_CHEAP_CALLS, paid) + 1e-8)


def _joined(parts: list[Asked]) -> Asked:
    designs = {k: np.concatenate([each.designs[k] for each in parts]) for k in parts[0].designs}
    known = [each.predicted for each in parts if each.predicted is not None]
    predicted = None
    if known:
        unknown = np.full(known[0].shape, math.nan)
        predicted = np.vstack([unknown if p.predicted is None else p.predicted for p in parts])
    levels = tuple(level for each in parts for level in each.levels or (None,) * len(each))
    return Asked(designs, np.vstack([each.X for each in parts]), None, predicted, levels)


def unchecked(cheap: History, costly: History) -> Array:
    """Which cheap designs were answered, and are neither evaluated nor pending at the dearest."""
    return ~cheap.failed & is_apart(cheap.X, np.vstack([costly.X, costly.pending]), SAME)


def extent(front: Array) -> Array:
    return np.where(np.ptp(front, axis=0) > 0, np.ptp(front, axis=0), 1)


def next_to_check(cheap: History, costly: History) -> Array:
    """The best unchecked design by its cheap values, (1, dimension); no row if there is none.

    Of several objectives it is the one that adds most hypervolume to those already checked. Once
    none adds any, the next best front follows. Each failed check doubles the distance that is kept
    from them.
    """
    left = unchecked(cheap, costly)
    clear = left & is_apart(
        cheap.X, costly.X[costly.failed], DISTINCT * 2.0 ** min(costly.failed.sum(), 4)
    )
    left = clear if clear.any() else left
    distinct = left & is_apart(cheap.X, np.vstack([costly.X, costly.pending]), DISTINCT)
    F, feasible = cheap.F, cheap.feasible
    if F.shape[1] > 1 and (left & feasible).any():
        checked = (
            feasible
            & ~unchecked(cheap, costly)
            & is_apart(cheap.X, costly.X[~costly.feasible], SAME)
        )
        front = moocore.filter_dominated(F[feasible])
        size = extent(front)
        reference = reference_point(front, cheap.worst, NEAR * size)
        covered = F[checked & (reference >= F).all(axis=1)]
        rows = np.flatnonzero(left & feasible)
        if len(covered):
            gain = expected_gain(moocore.filter_dominated(covered), reference)
            added = gain(F[rows], np.tile(1e-9 * size, (len(rows), 1)))
        else:
            added = np.maximum(reference - F[rows], 0).prod(axis=1)
        if added.max() > 1e-7 * size.prod():
            return cheap.X[rows[[added.argmax()]]]
    rank = np.full(len(F), np.inf)
    if feasible.any():
        rank[feasible] = moocore.pareto_rank(F[feasible]) if F.shape[1] > 1 else F[feasible, 0]
    order = np.lexsort((rank, cheap.violation, ~distinct))
    return cheap.X[order[left[order]][:1]]

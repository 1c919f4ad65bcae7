"""One run of a model-based strategy: ask for designs, and tell their results."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from surrobench.core.archive import Archive
from surrobench.core.errors import Unsuitable
from surrobench.core.history import History
from surrobench.core.types import Array, Columns, Generator
from surrobench.strategies.model_based.models import Models, fit_models
from surrobench.strategies.model_based.outliers import LogTail, restore, without_outliers
from surrobench.strategies.model_based.response import prepare
from surrobench.strategies.model_based.spacing import PENDING_RADIUS, is_apart

if TYPE_CHECKING:
    from surrobench.strategies.model_based.loop import ModelBased

MAX_FAULTS = 10  # a surrogate that fails this often before its first fit is taken to be broken


@dataclass(frozen=True, eq=False)
class Asked:
    """Designs to simulate, a row each."""

    designs: dict[str, Array]  # every variable, in the user's units
    X: Array  # (points, dimension)
    conditions: Array | None  # (points, operating conditions), where a design spans them
    predicted: Array | None  # (points, objectives), to minimise; None if no model was fitted
    levels: tuple[Any, ...] = ()  # the fidelity level of each; empty or None for the dearest

    def __len__(self) -> int:
        return len(self.X)


class AskTell:
    """Chooses designs by a `strategy`, from the results and pending designs in its `archive`.

    The first designs are the initial design. Free past results replace it. Each design that was
    told or marked pending before the first `ask` replaces its nearest point. The models are fitted
    only when a proposal needs them, starting from the last fit.

    With `open_ended` the budget only paces the strategy, and grows to cover whatever is asked.
    """

    def __init__(
        self,
        strategy: "ModelBased",
        archive: Archive,
        rng: Generator | None = None,
        *,
        open_ended: bool = False,
    ) -> None:
        self.strategy, self.archive, self.open_ended = strategy, archive, open_ended
        self.rng = rng or np.random.default_rng([archive.seed, 1])
        self._least = strategy.least_points(archive)
        size = strategy.design_size or max(strategy.default_size(archive), self._least)
        self._design_size = size if open_ended else min(size, archive.budget)
        if len(archive.history):
            self._design_size = 0
        self._surrogate = prepare(strategy.surrogate, archive.noisy, archive.seed)
        self._queue: Array | None = None  # chosen and not yet asked for: X, then the conditions
        self._models: Models | None = None
        self.tails: list[LogTail] = []  # the scale on which they model each column of F, then of G
        self._fitted_values, self._faults = np.empty((0, 0)), 0
        self._ever_fitted = self._proposed = False

    def ask(self, n: int | None = None) -> Asked:
        """`n` new designs, which are pending until told; by default the strategy's own round.

        There are fewer when the budget, the space or the strategy has no more.
        """
        archive, dimension = self.archive, self.archive.dimension
        if self.open_ended:
            self._make_room(n or self.strategy.batch)
        room = archive.remaining - len(archive.pending)
        if self._queue is None:
            self._queue = self._initial_design(n or 0)
        queue, models = self._unknown(self._queue), None
        count = min(room, (len(queue) or self.strategy.batch) if n is None else n)
        if len(queue) < count and not (self.strategy.one_round and self._proposed):
            X, models = self._propose(count - len(queue), queue[:, :dimension], n is None)
            queue = np.vstack([queue, self._at_held_conditions(X)])
        points, self._queue = np.split(queue, [max(room if n is None else count, 0)])
        X, conditions = points[:, :dimension].copy(), points[:, dimension:]
        spanned = conditions if (conditions != archive.held).any() else None
        predicted = None
        if models and len(X) and spanned is None:
            predicted = restore(models.predict(X), self.tails)
        archive.pending = np.vstack([archive.pending, points])
        return Asked(archive.decode(X, spanned), X, spanned, predicted)

    def _make_room(self, calls: int) -> None:
        """Raise the budget, so that it pays for so many more calls."""
        archive = self.archive
        archive.budget += max(math.ceil(len(archive.pending) + calls - archive.unspent), 0)

    def tell(self, results: Columns, batch: int | None = None) -> None:
        """Keep and charge results: every variable and output, in the user's units.

        They may come in any order, and need not have been asked for. A failed call has NaN in
        every output. Beyond the initial design they count as one round, or as rounds of `batch`.
        """
        known, count = len(self.archive.history), len(next(iter(results.values())))
        if count:
            place = np.cumsum(self.archive.at_dearest(results)) - 1
            later = place - max(self._design_size - known, 0)
            rounds = max(self.archive.next_round, 1) + later // (batch or count)
            self.archive.add(results, np.where(later < 0, 0, rounds))

    def mark_pending(self, designs: Columns) -> None:
        """Take note of designs (every variable, in the user's units) that others are running."""
        self.archive.mark_pending(designs)

    def models(self) -> Models | None:
        """The models of the results so far; None while there are too few to fit the surrogate."""
        return self._fit(*without_outliers(self.archive.history))

    def _fit(self, history: History, tails: list[LogTail]) -> Models | None:
        values, before = np.hstack([history.F, history.G]), self._fitted_values
        if len(values) != len(before):
            # A new penalty or scale changes earlier values, and the last fit is then no guide.
            same = np.array_equal(values[: len(before)], before, equal_nan=True)
            last, self._models = self._models if same else None, None
            self._fitted_values, self.tails = values, tails
            if np.isfinite(values).sum(axis=0).min() >= self._least:
                self._models = fit_models(self._surrogate, history, last)
                self._ever_fitted = True
        return self._models

    def _initial_design(self, asked: int) -> Array:
        """The design, less the point nearest to each known one, which may have been rounded."""
        archive, history = self.archive, self.archive.history
        known = np.vstack([np.hstack([history.X, history.conditions]), archive.pending])
        if not self._design_size:
            return known[:0]
        size = self._design_size if len(known) else max(self._design_size, asked)
        if not self.open_ended:
            size = min(size, archive.budget)
        X, conditions = self.strategy.initial_design(archive, size, not self.open_ended)
        X = archive.space.snap(X)
        design = self._at_held_conditions(X) if conditions is None else np.hstack([X, conditions])
        self._design_size = len(design)
        if len(known) >= len(design):
            return design[:0]
        return np.delete(design, linear_sum_assignment(cdist(known, design))[1], axis=0)

    def _propose(self, count: int, queued: Array, own_round: bool) -> tuple[Array, Models | None]:
        """At least `count` new designs. The models take those chosen so far to be as predicted."""
        history, tails = without_outliers(self.archive.history)
        models, believing, believed = None, None, 0
        chosen = np.vstack([history.pending, queued])
        waiting = len(chosen)
        while len(chosen) < waiting + count:
            known = replace(history, pending=chosen)
            proposed = self.strategy.propose_without_models(known, self.rng)
            if proposed is None and (models := self._fit_if_possible(history, tails)):
                believing = believing or models
                if len(chosen) > believed:
                    believing, believed = believing.believing(chosen[believed:]), len(chosen)
                at_case = replace(
                    believing.history.at_case(), pending=chosen, remaining=history.remaining
                )
                proposed = self.strategy.propose(believing, at_case, self.rng)
                self._proposed = True
                if own_round and self.strategy.one_round:
                    return self._new(chosen, proposed), models
            added = chosen[:0] if proposed is None else self._new(chosen, proposed)
            if not history.noisy:
                added = _spaced(added, chosen, among_themselves=not own_round)
            if not len(added) and not len(added := self._farthest(chosen)):
                break
            chosen = np.vstack([chosen, added])
        return chosen[waiting:], models

    def _fit_if_possible(self, history: History, tails: list[LogTail]) -> Models | None:
        """More data often mend a fit that failed, so until then the designs only fill the space."""
        try:
            return self._fit(history, tails)
        except Exception as error:
            self._faults += 1
            only_design = not (history.round.any() or history.failed.any() or len(history.pending))
            if isinstance(error, Unsuitable) and only_design:
                raise Unsuitable(
                    f"the initial design does not suit its surrogate: {error}"
                ) from error
            last_round = self.strategy.one_round or history.remaining <= self.strategy.batch
            if not self._ever_fitted and (self._faults >= MAX_FAULTS or last_round):
                raise
        return None

    def _at_held_conditions(self, X: Array) -> Array:
        return np.hstack([X, np.tile(self.archive.held, (len(X), 1))])

    def _unknown(self, points: Array) -> Array:
        """Those that are neither evaluated nor pending."""
        if not len(points):
            return points
        both = np.hsplit(np.vstack([self.archive.pending, points]), [self.archive.dimension])
        return points[self.archive.is_new(*both)[len(self.archive.pending) :]]

    def _new(self, chosen: Array, proposed: Array) -> Array:
        """The legal designs for `proposed` that are neither evaluated nor chosen."""
        archive, X = self.archive, np.atleast_2d(proposed)
        if X.shape[1:] != (archive.dimension,):
            raise ValueError(f"propose must return (points, {archive.dimension}); got {X.shape}")
        return archive.space.snap(X[archive.is_new(np.vstack([chosen, X]))[len(chosen) :]])

    def _farthest(self, chosen: Array) -> Array:
        """The new design, of some random ones, that is farthest from all others, if any is new."""
        known = np.vstack([self.archive.history.X, chosen])
        for count in (100, 20 * len(known) + 100):  # the second finds a discrete space's last ones
            X = self._new(chosen, self.archive.space.sample(count, self.rng))
            if len(X):
                return X[[cdist(X, known).min(axis=1, initial=np.inf).argmax()]]
        return X


def _spaced(X: Array, chosen: Array, among_themselves: bool) -> Array:
    """The rows that keep their distance from the `chosen` designs, and if asked from each other.

    A strategy that sizes its own round, as `ifr` does, also spaces it in its own way.
    """
    X = X[is_apart(X, chosen, PENDING_RADIUS)]
    if not among_themselves:
        return X
    kept = X[:0]
    while len(X):
        kept, X = np.vstack([kept, X[:1]]), X[is_apart(X, X[:1], PENDING_RADIUS)]
    return kept

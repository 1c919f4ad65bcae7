"""Peers that search from one starting point, and are restarted until the budget is spent."""

import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from surrobench.core.history import Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Generator
from surrobench.strategies.peers.peer import Peer

REPEATS_PER_VARIABLE = 20  # so many known designs in a row end a search: only rounding is left


class _SearchOver(BaseException):
    """Leaves a library's search. Not an `Exception`, so that the library lets it pass."""


def with_failures_filled(outcome: Outcome) -> Array:
    """F and G side by side. A failed call has each column's worst value so far, or 0 if none."""
    values = np.hstack([outcome.F, outcome.G])
    answered = values[~outcome.failed]
    values[outcome.failed] = answered.max(axis=0) if len(answered) else 0.0
    return values


class Search:
    """What one search calls for the objective and then the constraints, all finite."""

    def __init__(self, oracle: Oracle, restarts: int) -> None:
        self.oracle, self.restarts = oracle, restarts
        self._repeats = 0

    def __call__(self, x: Array) -> Array:
        oracle, spent = self.oracle, self.oracle.spent
        if self._repeats > REPEATS_PER_VARIABLE * oracle.dimension or np.isnan(x).any():
            raise _SearchOver
        outcome = oracle.evaluate(x)
        self._repeats = 0 if oracle.spent > spent else self._repeats + 1
        if not oracle.remaining:
            raise _SearchOver
        if outcome.failed[0]:
            return np.asarray(with_failures_filled(oracle.history.at_case()).max(axis=0))
        return np.concatenate([outcome.F[0], outcome.G[0]])


@dataclass(frozen=True, kw_only=True)
class Restarted(Peer):
    """A subclass writes `search`. The first starts from the best design known, or from the centre
    of the box if there is none, and each later one from a random design."""

    design: str = "centre"  # or a design of experiments; `design_size` alone asks for "lhs"

    def __post_init__(self) -> None:
        self.check_versions()
        self._experiments()

    def _experiments(self) -> Peer:
        design = "lhs" if self.design == "centre" else self.design
        return Peer(
            design=design, design_size=self.design_size, span_conditions=self.span_conditions
        )

    def search(self, evaluate: Search, start: Array, rng: Generator) -> None:
        """Minimise from `start`, a point of the unit cube, and return on convergence."""
        raise NotImplementedError

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        if self.design != "centre" or self.design_size:
            self._experiments().answered(oracle, rng)
        known, start = oracle.history.at_case(), np.full(oracle.dimension, 0.5)
        if not known.failed.all():
            start = known.X[np.lexsort((known.F[:, 0], known.violation))[0]].clip(0, 1)
        restarts = 0
        while oracle.remaining:
            with suppress(_SearchOver), warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")  # of flat values and ill-conditioned models
                self.search(Search(oracle, restarts), start, rng)
            candidates = oracle.space.sample(64, rng)
            start, restarts = candidates[oracle.is_new(candidates).argmax()], restarts + 1

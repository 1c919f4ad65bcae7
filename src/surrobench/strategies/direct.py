"""What the strategies that search on the simulator itself share: restarts and stall termination."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Ge, Le

from surrobench.core.history import Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Count, Generator, Positive
from surrobench.strategies.evolution import front, merge, take
from surrobench.strategies.start import Start

MAX_IDLE = 120  # designs in a row that were all known: the search has nowhere left to go

Population: TypeAlias = Annotated[int, Ge(4), Le(10_000)]


def default_population(budget: int) -> int:
    """A fifth of the budget, from 4 to 40: enough generations to learn from."""
    return min(max(budget // 5, 4), 40)


@dataclass(frozen=True, kw_only=True)
class Direct(Start):
    """The options of a strategy that uses no surrogate."""

    stall: Count | None = None  # end the run when this many generations brought no progress
    stall_tolerance: Positive = 1e-6


class Stall:
    """Tells when the best designs have stopped moving, which need not be at an optimum.

    Each generation, every objective is averaged over the elite: all feasible designs so far that
    none dominates. The search has stalled when the moving average of that over `window`
    generations changes by less than tolerance * (|average| + 0.001 * its value at the start).
    """

    def __init__(self, known: Outcome, generation: int, window: int, tolerance: float) -> None:
        self._elite, self._generation, self._tolerance = front(known), generation, tolerance
        self._means: deque[Array] = deque(maxlen=window + 1)
        self._floor: Array | None = None
        self._calls = 0

    def reached(self, new: Outcome, calls: int) -> bool:
        """Take in the outcome of `calls` more true evaluations."""
        self._elite = front(merge(self._elite, new))
        generations, self._calls = divmod(self._calls + calls, self._generation)
        if not len(self._elite) or not generations:
            return False
        self._means.extend([np.unique(self._elite.F, axis=0).mean(axis=0)] * generations)
        means = np.array(self._means)
        if self._floor is None:
            self._floor = 1e-3 * np.abs(means[0])
        if len(means) != self._means.maxlen:
            return False
        now, before = means[1:].mean(axis=0), means[:-1].mean(axis=0)
        return bool((np.abs(now - before) <= self._tolerance * (np.abs(now) + self._floor)).all())


class _Over(BaseException):
    """Leaves a library's search. Not an `Exception`, so that the library lets it pass."""


class Calls:
    """The Oracle's `evaluate`, able to end one search and leave the run to start another.

    `generation` is how many calls count as one for stall termination.
    """

    def __init__(self, oracle: Oracle, options: Direct, generation: int) -> None:
        self.oracle, self.restarts = oracle, 0
        self._idle, self._until, self._forgotten = 0, float(oracle.budget), 0
        self._stall = None
        if options.stall:
            known = oracle.history.at_case()
            self._stall = Stall(known, generation, options.stall, options.stall_tolerance)

    @property
    def left(self) -> float:
        return self._until - self.oracle.spent

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Ends its block once that has used a `fraction` of the calls left, or only repeats."""
        outer = self._until
        self._idle, self._until = 0, self.oracle.spent + fraction * self.left
        with suppress(_Over):
            yield
        self._until = outer

    def __call__(self, X: Array) -> Outcome:
        if self.left <= 0 or self._idle > MAX_IDLE or np.isnan(X).any():
            raise _Over
        return self._evaluate(X)

    def restart(self) -> None:
        self.restarts += 1
        self._forgotten = len(self.oracle.history.at_case())

    def pool(self, size: int, rng: Generator) -> Outcome:
        """The designs since the last restart, made up to `size` with new uniform ones."""
        history = self.oracle.history.at_case()
        known = take(history, np.arange(self._forgotten, len(history)))
        if len(known) >= size:
            return known
        X = self.oracle.space.sample(size + 64, rng)
        new_first = np.argsort(~self.oracle.is_new(X), kind="stable")
        return merge(known, self._evaluate(X[new_first[: size - len(known)]]))

    def _evaluate(self, X: Array) -> Outcome:
        before = self.oracle.spent
        outcome = self.oracle.evaluate(X)
        paid = math.ceil(self.oracle.spent - before)
        self._idle = 0 if paid else self._idle + len(outcome)
        if self._stall and paid and self._stall.reached(outcome, paid):
            self.oracle.shut = self.oracle.shut or "the search stalled"
        return outcome

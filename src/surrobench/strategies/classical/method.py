"""The driver of every classical method: design, scalarisation, penalty stages and restarts."""

import math
from dataclasses import dataclass
from typing import ClassVar

from surrobench.core.history import Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Count, Generator
from surrobench.strategies.classical.scalarise import Scalarised
from surrobench.strategies.classical.target import PENALTIES, Scalarisation, Target
from surrobench.strategies.direct import Calls, Direct, Population
from surrobench.strategies.evolution import best


@dataclass(frozen=True, kw_only=True)
class Classical(Scalarised, Direct):
    """A method that moves one design. A subclass writes `search`.

    The first search starts from the best of the initial design, each later one from a new
    uniform point. Under a penalty (SUMT) a search is a sequence of them, ρ growing tenfold.
    """

    penalty: bool = False  # use SUMT even if the method has its own way with constraints
    starts: Count | None = None  # how many searches at most; by default, as the budget allows

    takes_constraints: ClassVar[bool] = False

    def __post_init__(self) -> None:
        Direct.__post_init__(self)
        Scalarised.__post_init__(self)

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        """Minimise `target` from `start` (sorted best first), and return on convergence."""
        raise NotImplementedError

    def members(self, oracle: Oracle) -> int:
        """How many designs a search starts from."""
        return 1

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        size, step = self.members(oracle), oracle.dimension + 1
        default = size if size > 1 else max(min(2 * step, oracle.budget // 5), 1)
        design = self.start(oracle, default).at_case()
        calls = Calls(oracle, self, size if size > 1 else step)
        while oracle.remaining and calls.restarts != self.starts:
            for scalarise, share in self.scalarisations(oracle, not calls.restarts, rng):
                with calls.share(share):
                    self._minimise(calls, scalarise, design, rng)
            calls.restart()

    def _minimise(
        self, calls: Calls, scalarise: Scalarisation, design: Outcome, rng: Generator
    ) -> None:
        sumt = scalarise(design).G.shape[1] and (self.penalty or not self.takes_constraints)
        penalties = PENALTIES if sumt else [0.0]
        size = self.members(calls.oracle)
        for done, rho in enumerate(penalties):
            with calls.share(1 / (len(penalties) - done)):
                target = Target(calls, scalarise, rho, design)
                start = best(target.view(calls.pool(size, rng)), size)
                if not start.failed.all():
                    self.search(target, start, rng)


@dataclass(frozen=True, kw_only=True)
class PopulationMethod(Classical):
    """A method that moves many designs, and compares them by violation first, then by value."""

    population: Population | None = None  # by default √budget, and 100 at most

    takes_constraints = True

    def members(self, oracle: Oracle) -> int:
        return self.population or min(max(math.isqrt(oracle.budget), 4), 100)

"""Uniform random search: the control that every strategy must beat."""

from dataclasses import dataclass

from surrobench.core.oracle import Oracle
from surrobench.core.types import Generator
from surrobench.strategies.start import Start


@dataclass(frozen=True, kw_only=True)
class RandomSearch(Start):
    """Independent uniform designs, after an initial design if one is asked for."""

    design: str = "monte-carlo"

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        self.start(oracle, oracle.budget)
        while oracle.remaining:
            oracle.evaluate(oracle.space.sample(oracle.remaining, rng))

"""Methods that draw new designs from an archive of the best so far."""

from dataclasses import dataclass

import numpy as np

from surrobench.core.history import Outcome
from surrobench.core.types import Generator, Positive, Share
from surrobench.strategies.classical.method import PopulationMethod
from surrobench.strategies.classical.target import Target
from surrobench.strategies.evolution import best, merge


@dataclass(frozen=True, kw_only=True)
class AntColony(PopulationMethod):
    """Ant colony optimisation for real variables (Socha and Dorigo 2008).

    An ant follows the member of rank r, of k, with weight exp(-(r/(k locality))²/2), and lands
    in a Gaussian around it, `spread` times as wide as its mean distance to the other members.
    """

    locality: Positive = 0.1
    spread: Positive = 0.85

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        archive, size = start, len(start)
        weights = np.exp(-0.5 * (np.arange(size) / (size * self.locality)) ** 2)
        while np.ptp(archive.X, axis=0).max() > 1e-7:
            guides = archive.X[rng.choice(size, 2, p=weights / weights.sum())]
            widths = np.abs(guides[:, None] - archive.X).sum(axis=1) / (size - 1)
            ants = target(rng.normal(guides, self.spread * widths))
            archive = best(merge(archive, ants), size)


@dataclass(frozen=True, kw_only=True)
class HarmonySearch(PopulationMethod):
    """Harmony search (Geem et al. 2001): one new design at a time replaces the worst, if better.

    Each coordinate is a random member's with probability `recall`, and then moved by up to
    `bandwidth` of its range with probability `adjust`. Otherwise it is uniform.
    """

    recall: Share = 0.9
    adjust: Share = 0.3
    bandwidth: Positive = 0.02

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        memory, (size, dimension) = start, start.X.shape
        while True:
            recalled, adjusted, pitch, uniform = rng.random((4, dimension))
            x = memory.X[rng.integers(size, size=dimension), np.arange(dimension)]
            x = x + (adjusted < self.adjust) * self.bandwidth * (2 * pitch - 1)
            memory = best(merge(memory, target(np.where(recalled < self.recall, x, uniform))), size)

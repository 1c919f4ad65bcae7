"""Methods that breed or move a whole population each generation."""

from dataclasses import dataclass
from typing import Literal

from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO

from surrobench.core.history import Outcome
from surrobench.core.types import Count, Generator, Positive, Share
from surrobench.strategies.classical.method import PopulationMethod
from surrobench.strategies.classical.scipy_gradient import sqp
from surrobench.strategies.classical.smooth import Smooth
from surrobench.strategies.classical.target import Target
from surrobench.strategies.evolution import best, merge, offspring
from surrobench.strategies.pymoo_adapter import deb_operators, run_pymoo


@dataclass(frozen=True, kw_only=True)
class GeneticAlgorithm(PopulationMethod):
    """An elitist genetic algorithm with the operators of `nsga2`."""

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        run_pymoo(GA, target, start, rng, **deb_operators(target.space))


@dataclass(frozen=True, kw_only=True)
class DifferentialEvolution(PopulationMethod):
    """DE/base/1/bin: a base design plus a scaled difference of two others."""

    base: Literal["best", "rand"] = "best"
    scale: Positive = 0.5
    crossover: Share = 0.7

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        variant = f"DE/{self.base}/1/bin"
        run_pymoo(DE, target, start, rng, variant=variant, F=self.scale, CR=self.crossover)


@dataclass(frozen=True, kw_only=True)
class ParticleSwarm(PopulationMethod):
    """A swarm whose inertia and accelerations adapt to its spread (Zhan et al. 2009)."""

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        run_pymoo(PSO, target, start, rng)


@dataclass(frozen=True, kw_only=True)
class Memetic(PopulationMethod):
    """A genetic algorithm in which each generation's best child also takes some steps of SQP."""

    local_steps: Count = 10

    def search(self, target: Target, start: Outcome, rng: Generator) -> None:
        population, size = start, len(start)
        while True:
            children = target(offspring(population.X, size, target.space, rng))
            leader = best(children, 1)
            if target.space.continuous.any() and not leader.failed[0]:
                smooth = Smooth(target, leader.X[0], target.space.continuous)
                polished = smooth.outcome(sqp(smooth, self.local_steps))
                children = merge(children, target.view(polished))
            population = best(merge(population, children), size)

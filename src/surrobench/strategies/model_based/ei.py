"""Expected improvement (Jones, Schonlau & Welch 1998), in logarithms (Ament et al. 2023)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import erfcx

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.model_based.loop import ModelBased, SurrogateTable
from surrobench.strategies.model_based.maximise import maximise
from surrobench.strategies.model_based.models import Models

# On a rough plateau, the quadratic effects pull EI to the bounds, so it misses a narrow optimum.
GP_WITHOUT_EFFECTS = SurrogateTable(name="gp", effects=False)


def log_ei(mean: Array, std: Array, best: float) -> Array:
    """ln E[max(best − y, 0)] for y ~ N(mean, std²): ln std + ln h(z), z = (best − mean)/std.

    h(z) = φ(z) + zΦ(z) underflows far below the best, so φ is factored out of h(−|z|), and
    h(z) = h(−z) + z gives the other side.
    """
    z = (best - mean) / std
    a = np.abs(z)
    ratio = np.where(
        a < 1e4, 1 - a * math.sqrt(math.pi / 2) * erfcx(a / math.sqrt(2)), 1 / (1 + a * a)
    )
    log_h = np.log(ratio) - (a * a + math.log(2 * math.pi)) / 2
    return np.log(std) + np.where(z > 0, np.log(np.exp(log_h) + a), log_h)


def improve(models: Models, history: History, values: Array, rng: Generator) -> Array:
    """The design that maximises ln EI + ln P(feasible), for models of one objective.

    `values` are that objective's at the rows of `history`. The improvement is over the best
    feasible one, or with noise over the best prediction at those designs. Until a design is
    feasible, only feasibility is sought.
    """
    feasible = history.feasible
    if not feasible.any():
        return maximise(models.log_feasibility_penalty, history, rng)
    (model,) = models.objectives
    known = models.predict(history.X[feasible]) if history.noisy else values[feasible]
    best, spread = model.warp(known).min(), np.ptp(model.warp(values[~history.failed])) or 1

    def acquisition(X: Array) -> Array:
        return log_ei(*model.warped(models.features(X)), best) + models.log_feasibility_penalty(X)

    def optimistic_bound(X: Array) -> Array:
        """Along a limit, ln EI is too steep for the search. The optimistic value is not."""
        mean, std = model.warped(models.features(X))
        return (std - mean) / spread

    return maximise(
        acquisition, history, rng, constrained=models.with_constraint_margins(optimistic_bound)
    )


@dataclass(frozen=True, kw_only=True)
class ExpectedImprovement(ModelBased):
    """Evaluates the design with the greatest expected improvement times chance of feasibility."""

    surrogate: Any = GP_WITHOUT_EFFECTS

    def refuses(self, oracle: Archive) -> str | None:
        if oracle.n_objectives != 1:
            return "it takes one objective; use ehvi for several"
        return super().refuses(oracle)

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        return improve(models, history, history.F[:, 0], rng)

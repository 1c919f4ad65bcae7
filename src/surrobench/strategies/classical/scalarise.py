"""Seven ways to make several objectives one.

N holds the objectives, a row a design, scaled to 0 at the ideal point and 1 at the nadir. Each
objective is first minimised alone to find those two points.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from surrobench.core.errors import InputError
from surrobench.core.history import Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Array, Generator, Positive
from surrobench.strategies.classical.target import Scalarisation
from surrobench.strategies.evolution import best, ideal_and_span

SLACK = 1e-3  # the share of its range that an earlier objective may lose to a later one

Name = Literal[
    "weighted-sum", "global-criterion", "goal-programming", "goal-attainment",
    "bounded-objective", "lexicographic", "game-theory",
]  # fmt: skip
_WITH_GOALS = ("goal-programming", "goal-attainment", "bounded-objective")
_WITH_WEIGHTS = ("weighted-sum", "global-criterion", "goal-programming", "goal-attainment")


@dataclass(frozen=True, kw_only=True)
class Scalarised:
    """The options that let a method for one objective take several."""

    scalarise: Name | None = None
    weights: tuple[Positive, ...] | None = None  # by default equal, then random at each restart
    goals: tuple[float, ...] | None = None  # in the user's units and signs
    power: Annotated[float, Ge(1)] = 2.0  # of the global criterion

    def __post_init__(self) -> None:
        if self.goals and self.scalarise not in _WITH_GOALS:
            raise InputError(f"goals need scalarise to be one of {', '.join(_WITH_GOALS)}")
        if self.weights and self.scalarise not in _WITH_WEIGHTS:
            raise InputError(f"weights need scalarise to be one of {', '.join(_WITH_WEIGHTS)}")

    def refuses(self, oracle: Oracle) -> str | None:
        count = oracle.n_objectives
        if count > 1 and not self.scalarise:
            return f'it takes one objective, not {count}; add, say, scalarise = "goal-attainment"'
        for name, given in (("weights", self.weights), ("goals", self.goals)):
            if given and len(given) != count:
                return f"it has {len(given)} {name} for {count} objectives"
        return None

    def scalarisations(
        self, oracle: Oracle, first: bool, rng: Generator
    ) -> Iterator[tuple[Scalarisation, float]]:
        """What to minimise in turn, each with its share of the calls then left."""
        count = oracle.n_objectives
        if count == 1:
            yield (lambda outcome: outcome), 1
            return
        free = np.full(count, np.inf)
        for k in range(count if first else 0):
            yield _normalised(partial(bounded, k=k, limits=free), 0, 1), 1 / (2 * count - k)
        ideal, span = ideal_and_span(oracle.history.at_case())
        if self.scalarise == "lexicographic":
            for k in range(count):
                scalarise = _normalised(partial(bounded, k=k, limits=free), ideal, span)
                yield scalarise, 1 / (count - k)
                reached = best(scalarise(oracle.history.at_case()), 1)
                free[k] = np.nan_to_num(reached.F[0, 0], nan=np.inf) + SLACK
            return
        w = np.array(self.weights or (np.ones(count) if first else rng.dirichlet(np.ones(count))))
        w = w / w.sum()
        goals = w if self.scalarise == "bounded-objective" else np.zeros(count)
        if self.goals:
            goals = (np.array(self.goals) * oracle.signs - ideal) / span
        rule = partial(scalarised, self.scalarise, weights=w, goals=goals, power=self.power)
        yield _normalised(rule, ideal, span), 1


def scalarised(
    name: Name | None, N: Array, weights: Array, goals: Array, power: float
) -> tuple[Array, Array]:
    """The one objective (points,), and any constraints <= 0 that come with it."""
    none = N[:, :0]
    match name:
        case "weighted-sum":
            return N @ weights, none
        case "global-criterion":
            return (np.maximum(N, 0) ** power @ weights) ** (1 / power), none
        case "goal-programming":
            return np.maximum(N - goals, 0) @ weights, none
        case "goal-attainment":  # the least t with N - weights * t <= goals
            return ((N - goals) / weights).max(axis=1), none
        case "bounded-objective":
            return bounded(N, 0, np.append(np.inf, goals[1:]))
        case _:  # game theory: Nash's product of the gains over the nadir
            return -np.maximum(1 - N, 0).prod(axis=1), N - 1


def bounded(N: Array, k: int, limits: Array) -> tuple[Array, Array]:
    """Objective `k`, with the others held below those of `limits` that are finite."""
    return N[:, k], (N - limits)[:, np.isfinite(limits)]


def _normalised(
    rule: Callable[[Array], tuple[Array, Array]], ideal: Array | float, span: Array | float
) -> Scalarisation:
    def scalarise(outcome: Outcome) -> Outcome:
        f, G = rule((outcome.F - ideal) / span)
        return Outcome(outcome.X, f[:, None], np.hstack([outcome.G, G]))

    return scalarise

"""Kriging-assisted reference-vector evolution (Chugh et al. 2018)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from pymoo.util.ref_dirs import get_reference_directions
from scipy.cluster.hierarchy import cut_tree, ward

from surrobench.core.archive import Archive
from surrobench.core.history import History, Outcome
from surrobench.core.types import Array, Count, Generator
from surrobench.strategies.evolution import distinct, ideal_and_span, merge, offspring, take
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.models import Models
from surrobench.strategies.model_based.predicted import first_generation, predict_outcome
from surrobench.strategies.model_based.spacing import is_unseen
from surrobench.strategies.start import small_design

VECTORS = 60  # at most, and so is the population


@dataclass(frozen=True, kw_only=True)
class KRvea(ModelBased):
    """RVEA on the surrogates' means, then one design from each of `infill` groups of directions.

    It is the one of least angle-penalised distance, or the most uncertain one if the population
    reaches clearly fewer directions than the true designs do. All designs train the surrogates.
    """

    generations: Count = 20
    infill: Count = 5

    def refuses(self, oracle: Archive) -> str | None:
        if oracle.n_objectives == 1:
            return "it takes several objectives"
        return super().refuses(oracle)

    def default_size(self, oracle: Archive) -> int:
        return max(min(11 * oracle.dimension - 1, oracle.budget // 4), small_design(oracle))

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        V = _vectors(history.F.shape[1])
        pool = predict_outcome(models, first_generation(history, VECTORS, rng))
        for generation in range(1, self.generations + 1):
            X = offspring(rng.permutation(pool.X), VECTORS, history.space, rng)
            pool = distinct(merge(pool, predict_outcome(models, X)))
            vector, distance = _penalised_distance(pool, V, generation / self.generations)
            kept = _best_of_groups(vector, distance, pool.violation)
            pool, vector, distance = take(pool, kept), vector[kept], distance[kept]
        true = take(history, history.feasible)
        reached = len(set(_penalised_distance(true, V, 1)[0])) if len(true) else 0
        if reached - len(pool) > 0.05 * len(V):
            distance = -(models.predict(pool.X, return_std=True)[1] / ideal_and_span(pool)[1]).mean(
                1
            )
        new = is_unseen(pool.X, history)
        pool, vector, distance = take(pool, new), vector[new], distance[new]
        if len(pool) <= self.infill:
            return pool.X
        groups = cut_tree(ward(V[vector]), self.infill).ravel()
        return pool.X[_best_of_groups(groups, distance, pool.violation)]


@cache
def _vectors(objectives: int) -> Array:
    """Unit vectors through the finest even lattice on the simplex that is not too large."""
    fits = (p for p in range(1, VECTORS) if math.comb(p + objectives - 1, p) <= VECTORS)
    V = get_reference_directions("das-dennis", objectives, n_partitions=max(fits, default=1))
    return V / np.linalg.norm(V, axis=1, keepdims=True)


def _penalised_distance(points: Outcome, V: Array, progress: float) -> tuple[Array, Array]:
    """Each point's nearest vector, and (1 + M progress² θ/γ)‖f‖ for M normalised objectives.

    θ is the angle to that vector, and γ the angle from it to the next one.
    """
    ideal, span = ideal_and_span(points)
    F = np.maximum((points.F - ideal) / span, 0) + 1e-12
    length = np.linalg.norm(F, axis=1)
    angles = np.arccos(np.minimum(F @ V.T / length[:, None], 1))
    gaps = np.arccos((V @ V.T - np.eye(len(V))).max(axis=1))
    vector = angles.argmin(axis=1)
    return vector, length * (1 + F.shape[1] * progress**2 * angles.min(axis=1) / gaps[vector])


def _best_of_groups(groups: Array, distance: Array, violation: Array) -> Array:
    """The row of each group with the least violation, and then the least distance."""
    order = np.lexsort((distance, violation))
    return order[np.unique(groups[order], return_index=True)[1]]

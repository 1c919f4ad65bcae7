"""Expected hypervolume improvement (Emmerich, Giannakoglou & Naujoks 2006)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import moocore
import numpy as np
from scipy.special import ndtr

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array, Generator
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.strategies.model_based.maximise import maximise
from surrobench.strategies.model_based.models import Models

MAX_BOXES = 1000  # with many objectives the smallest are dropped, which gives a lower bound
FAR, NEAR = 1.0, 0.1  # margins of the reference point, as shares of the objectives' ranges


def open_boxes(front: Array, reference: Array) -> tuple[Array, Array]:
    """Lower and upper corners of disjoint boxes that fill what `front` leaves undominated.

    Each point cuts every box that it reaches into one piece an objective: the part that is better
    than the point in objective k and in none before k.
    """
    count = len(reference)
    low, high = np.full((1, count), -np.inf), reference[None]
    before, at = np.tri(count, k=-1, dtype=bool)[:, None], np.eye(count, dtype=bool)[:, None]
    for point in front[np.argsort(front[:, 0])]:
        cut = (high > point).all(axis=1)
        lows = np.where(before, np.maximum(low[cut], point), low[cut])
        highs = np.where(at, point, high[cut])
        solid = (lows < highs).all(axis=2)
        low, high = np.vstack([low[~cut], lows[solid]]), np.vstack([high[~cut], highs[solid]])
        if len(low) > MAX_BOXES:
            sides = high - np.maximum(low, 2 * front.min(axis=0) - reference)
            largest = np.argsort(-sides.prod(axis=1))[:MAX_BOXES]
            low, high = low[largest], high[largest]
    return low, high


def expected_gain(front: Array, reference: Array) -> Callable[[Array, Array], Array]:
    """EHVI as a function of independent normal objectives' means and deviations.

    It is Σ over boxes of Π over objectives of E(high) − E(low), with E(a) = E[max(a − y, 0)].
    """
    corners = np.array(open_boxes(front, reference))
    edges = [np.unique(corners[:, :, k], return_inverse=True) for k in range(len(reference))]

    def gain(mean: Array, std: Array) -> Array:
        volume = np.ones((1, 1))
        for k, (levels, (low, high)) in enumerate(edges):
            z = np.maximum((levels[:, None] - mean[:, k]) / std[:, k], -36)
            below = z * ndtr(z) + np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)
            volume = volume * (below[high] - below[low])
        return volume.sum(axis=0) * std.prod(axis=1)

    return gain


def log_expected_gain(front: Array, reference: Array) -> Callable[[Array, Array], Array]:
    """ln `expected_gain`, over the part of `front` that is within the reference point."""
    gain = expected_gain(front[(front <= reference).all(axis=1)], reference)
    return lambda mean, std: np.log(np.maximum(gain(mean, std), 1e-300))


def reference_point(front: Array, worst: Array, margin: Array) -> Array:
    """The user's `worst`; where that is NaN, `margin` beyond the part of the front that beats it.

    While no design beats it, EHVI may vanish everywhere. It is then moved out until one does.
    """
    excess = np.nan_to_num((front - worst) / margin, nan=-np.inf).max(axis=1)
    if excess.min() >= 0:
        worst, excess = worst + (excess.min() + 1) * margin, excess - excess.min() - 1
    return np.where(np.isnan(worst), front[excess < 0].max(axis=0) + margin, worst)


@dataclass(frozen=True, kw_only=True)
class ExpectedHypervolumeImprovement(ModelBased):
    """Evaluates the design expected to add most hypervolume, times its chance of feasibility."""

    def refuses(self, oracle: Archive) -> str | None:
        if oracle.n_objectives < 2:
            return "it takes several objectives; use ei for one"
        return super().refuses(oracle)

    def propose(self, models: Models, history: History, rng: Generator) -> Array:
        feasible = history.feasible
        if not feasible.any():
            return maximise(models.log_feasibility_penalty, history, rng)
        F = models.predict(history.X[feasible]) if history.noisy else history.F[feasible]
        front = moocore.filter_dominated(F)
        # A distant reference point stretches the front's ends, and a near one fills in between.
        # Feasible designs may all lie in one spot, so the distant one goes by the others too.
        stretch = len(history) % 3 == 0
        extent = np.ptp(history.F[~history.failed] if stretch else F, axis=0)
        margin = (FAR if stretch else NEAR) * np.where(extent > 0, extent, 1)
        reference = reference_point(front, history.worst, margin)
        log_gain = log_expected_gain(front, reference)

        def log_ehvi(X: Array) -> Array:
            return log_gain(*models.predict(X, return_std=True))

        def acquisition(X: Array) -> Array:
            return log_ehvi(X) + models.log_feasibility_penalty(X)

        return maximise(
            acquisition, history, rng, constrained=models.with_constraint_margins(log_ehvi)
        )

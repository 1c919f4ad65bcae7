"""Models of the dearest level from a cheap one, f: ρ f(x) + δ(x), with δ a Gaussian process.

It is the form of `co-kriging`, but ρ is taken to be near 1 until calls show otherwise. So it works
from two costly calls on, and f and δ can each be any of `auto`'s models, global or local.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surrobench.core.history import History, Outcome
from surrobench.core.types import Array
from surrobench.strategies.auto.outputs import fit_output
from surrobench.strategies.model_based.models import Models, fit_models
from surrobench.strategies.model_based.outliers import LogTail, spread_rows
from surrobench.strategies.model_based.response import prepare

DISCREPANCY = {"name": "gp", "effects": False, "oblique": False, "warp": False}
PRIOR = 1.5  # the weight of ρ = 1, as a sum of squares of cheap values, in deviations
TOLERATED = 0.5  # errors of up to this share of the cheap level's deviation never count against it


@dataclass(frozen=True, eq=False)
class Corrected:
    """One output. It has the methods of a Gaussian process, and is Gaussian in its own units."""

    cheap: Any
    scale: float  # ρ
    discrepancy: Any  # δ
    tail: LogTail = LogTail()  # the scale on which `cheap` was fitted  # noqa: RUF009

    def parts(self, inputs: Array) -> tuple[Array, Array, Array]:
        """The mean, the deviation that cheap calls can remove, and that of δ."""
        mean, own = _in_units(self.discrepancy, inputs, LogTail())
        f, std = _in_units(self.cheap, inputs, self.tail)
        return mean + self.scale * f, self.scale * std, own

    def warped(self, inputs: Array) -> tuple[Array, Array]:
        mean, cheap, own = self.parts(inputs)
        return mean, np.maximum(np.hypot(cheap, own), 1e-14 * np.abs(mean) + 1e-100)

    def warp(self, y: Array) -> Array:
        return y

    def unwarp(self, w: Array) -> Array:
        return w

    def predict(self, inputs: Array) -> Array:
        f = self.tail.inverse(self.cheap.predict(inputs))
        return np.asarray(self.scale * f + self.discrepancy.predict(inputs))

    def predict_with_std(self, inputs: Array, noise: bool = True) -> tuple[Array, Array]:
        return self.warped(inputs)

    def expecting(self, inputs: Array) -> "Corrected":
        return replace(self, discrepancy=self.discrepancy.expecting(inputs))


def _in_units(model: Any, inputs: Array, tail: LogTail) -> tuple[Array, Array]:
    """The median, and half the width of the central 68 % interval."""
    mean, std = model.warped(inputs)
    band = model.unwarp(np.array([mean - std, mean, mean + std]))
    below, median, above = band if tail == LogTail() else tail.inverse(band)
    return median, (above - below) / 2


@dataclass(frozen=True, eq=False)
class CorrectedModels(Models):
    """They also keep away from where `cheap`, the cheap level's models, expect a call to fail."""

    cheap: Models | None = None

    def log_success(self, X: Array, margin: float = 0.0) -> Array:
        own = super().log_success(X, margin)
        return own + self.cheap.log_success(X, margin) if self.cheap else own

    def log_feasibility_penalty(self, X: Array) -> Array:
        own = Models(self.surrogate, self.history, (), self.limits, self.success)
        penalty = own.log_feasibility_penalty(X)
        if self.cheap is None:
            return penalty
        return penalty + replace(self.cheap, limits={}).log_feasibility_penalty(X)


def values_of(history: History) -> Array:
    """F and G side by side. A `column` counts these."""
    return np.hstack([history.F, history.G])


def _by_column(models: Models) -> dict[int, Any]:
    """A band has only its upper column."""
    count = len(models.objectives)
    return dict(enumerate(models.objectives)) | {count + j: m for j, m in models.limits.items()}


def cheap_values(models: Models, tails: list[LogTail], X: Array) -> Array:
    """What the cheap level's `models` predict of F and G, in their own units."""
    values = np.hstack([models.predict(X), models.constraints(X)])
    return np.column_stack([tail.inverse(y) for tail, y in zip(tails, values.T, strict=True)])


class Correction:
    """The cheap level's `models`, on the scales of `tails`, and their errors at `costly` calls."""

    def __init__(
        self, models: Models, tails: list[LogTail], scale: Array, costly: History, level: Any
    ) -> None:
        self.models, self.tails, self.scale, self.costly = models, tails, scale, costly
        count = costly.F.shape[1]
        errors = values_of(costly) - scale * cheap_values(models, tails, costly.X)
        state = costly.state.setdefault(f"auto errors at {level}", {})
        self.errors = replace(costly, F=errors[:, :count], G=errors[:, count:], state=state)
        self._last: dict[int, Corrected] = {}

    def _corrected(self, column: int, discrepancy: Any) -> Corrected:
        cheap = _by_column(self.models)[column]
        self._last[column] = Corrected(cheap, self.scale[column], discrepancy, self.tails[column])
        return self._last[column]

    def local_models(self, centre: Array) -> list[Corrected]:
        """One for each column, with δ fitted near `centre`."""
        return [
            self._corrected(j, fit_output(self.errors, j, centre)) for j in range(len(self.scale))
        ]

    def global_models(self, avoids_cheap_failures: bool) -> CorrectedModels:
        """They take the pending designs of the dearest level to be as predicted."""
        costly, count, X = self.costly, self.costly.F.shape[1], self.costly.pending
        process = prepare(DISCREPANCY, costly.noisy, costly.seed)
        own = self.errors.state["models"] = fit_models(
            process, self.errors, self.errors.state.get("models")
        )
        own = own.believing(X) if len(X) else own
        objectives: Any = tuple(self._corrected(j, m) for j, m in enumerate(own.objectives))
        limits: Any = {j: self._corrected(count + j, m) for j, m in own.limits.items()}
        cheap = self.models if avoids_cheap_failures else None
        found = CorrectedModels(process, costly, objectives, limits, own.success, cheap)
        if not len(X):
            return found
        return replace(
            found, history=costly.assuming(Outcome(X, found.predict(X), found.constraints(X)))
        )

    def cheap_share(self, X: Array, unit: Array) -> float:
        """Of the variance at one design, by the models last made, what a cheap call would remove.

        Each column counts in its `unit`, and a constraint only near its limit.
        """
        columns, inputs = np.array(list(self._last)), self.models.features(X)
        parts = np.array([each.parts(inputs) for each in self._last.values()])
        mean, cheap, own = parts[:, :, 0].T / unit[columns]
        matters = (columns < self.costly.F.shape[1]) | (np.abs(mean) < 3 * np.hypot(cheap, own))
        removed, left = np.square(cheap[matters]).sum(), np.square(own[matters]).sum()
        return float(removed / (removed + left + 1e-300))


def deviations(cheap: History) -> Array:
    """How much each column varies over the space, robustly against a heavy tail."""
    values = values_of(cheap)[~cheap.failed][spread_rows(cheap.X[~cheap.failed])]
    typical = np.abs(values - np.median(values, axis=0)).mean(axis=0)
    return np.where(typical > 0, typical, 1)


def scales(costly: History, f: Array, deviation: Array) -> Array:
    """ρ of each column, from the cheap values `f` at the costly designs; 0 where they mislead.

    That is where the errors of ρ f are large, and no smaller than those of a constant. Designs in a
    cluster count once, since a small shift of the optimum makes the levels disagree around it.
    """
    rows = np.flatnonzero(~costly.failed)
    rows = rows[spread_rows(costly.X[rows])]
    y, f = ((each[rows] - each[rows].mean(axis=0)) / deviation for each in (values_of(costly), f))
    scale = ((y * f).sum(axis=0) + PRIOR) / ((f * f).sum(axis=0) + PRIOR)
    scale = np.maximum(scale, 0)
    error = np.square(y - np.maximum(scale, 0.5) * f).sum(axis=0)
    misleads = (error > TOLERATED**2 * max(len(rows) - 1, 1)) & (error > 0.8 * (y * y).sum(axis=0))
    return np.where(misleads, 0.0, scale)

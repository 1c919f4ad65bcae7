"""A draw of what an emulated simulator might be, for one seed of a study.

The best estimate is smoother than any simulator, never fails and has no noise, which flatters
strategies that follow gradients. A draw adds what the rows leave open:

    y(x) = m(x) + s(x) Z(x) + r(x) W(x)

m is the best estimate. s is its error, which vanishes at the rows, and r is the scatter of the rows
about it; both are scaled to the held-out errors. Z and W are random fields of unit variance: Z is
smooth, and W varies within the spacing of the rows. On a noisy simulator W is new at every call.
For a Gaussian process this holds on the scale to which it warps the output.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns, Generator
from surrobench.simulators.emulator import Emulator
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.validation import Validated

Field = Callable[[Array], Array]
WAVES = 256
# Matérn's ν, and the length scale in spacings of the rows. benchmarks/rehearsals.py measures them.
SMOOTH, ROUGH = (2.5, 2.0), (1.5, 0.3)
NORMAL_MEDIAN = 0.6745  # of |z|
NOTE = (
    "Each seed ran on its own draw of what the simulator might be, the same for every method: the "
    "best estimate, with the {} that the data show. So methods are ranked within each seed."
)


def drawn(problem: Problem, seed: int) -> Problem:
    """An emulated problem with the seed's draw as its function, whose optimum is not known."""
    emulator = problem.function
    assert isinstance(emulator, Emulator)
    noisy = set(emulator.models) if problem.noisy else emulator.noisy
    outputs = {
        name: _output(fitted, emulator.answers[name], name in noisy, _stream(seed, 1 + j))
        for j, (name, fitted) in enumerate(emulator.models.items())
    }
    fails = _failures(emulator, _stream(seed, 0))

    def function(designs: Columns) -> dict[str, Any]:
        X = emulator.features(designs)
        failure = np.where(fails(X), "emulated: it is near a run that failed", "")
        return {name: output(X) for name, output in outputs.items()} | {"failure": failure}

    shown = [
        "error",
        "roughness",
        *["noise"] * bool(noisy),
        *["failures"] * bool(len(emulator.failed)),
    ]
    note = NOTE.format(f"{', '.join(shown[:-1])} and {shown[-1]}")
    return replace(
        problem, function=function, noisy=bool(noisy), optimum=None, span=None, front=None,
        notes=(note, *problem.notes),
    )  # fmt: skip


def _stream(seed: int, part: int) -> Generator:
    return np.random.default_rng([seed, 3, part])


def random_field(dimension: int, smoothness: float, length: float, rng: Generator) -> Field:
    """A field with the Matérn covariance, from random Fourier features (Rahimi and Recht 2007).

    Its spectrum is Student's t with 2ν degrees of freedom.
    """
    scales = np.sqrt(rng.chisquare(2 * smoothness, WAVES) / (2 * smoothness)) * length
    frequencies = rng.normal(size=(dimension, WAVES)) / scales
    phases = rng.uniform(0, 2 * math.pi, WAVES)
    return lambda X: np.cos(X @ frequencies + phases).sum(axis=1) * math.sqrt(2 / WAVES)


def _spacing(X: Array) -> float:
    """The usual distance from a row to the next."""
    X = np.unique(X, axis=0)
    return float(np.median(KDTree(X).query(X[:1000], k=2)[0][:, 1]))


def _output(fitted: Validated, y: Array, noisy: bool, rng: Generator) -> Field:
    X = fitted.support.X
    spacing = float(np.median(fitted.trials[0].distances)) if fitted.trials else _spacing(X)
    smooth, rough = (
        random_field(X.shape[1], nu, length * spacing, rng) for nu, length in (SMOOTH, ROUGH)
    )
    known = (
        _of_process(fitted)
        if capabilities(fitted.model).is_process
        else _of_any(fitted, y, spacing)
    )

    def output(X: Array) -> Array:
        mean, error, scatter = known.parts(X)
        fine = rng.normal(size=len(X)) if noisy else rough(X)
        return known.unwarp(mean + error * smooth(X) + scatter * fine)

    return output


@dataclass(frozen=True)
class _Known:
    parts: Callable[[Array], tuple[Array, Array, Any]]  # m, s and r
    unwarp: Callable[[Array], Array] = np.asarray


def _of_process(fitted: Validated) -> _Known:
    process, factor = fitted.model.processes_[0].calibrated(), 1.0
    if fitted.trials and (trial := fitted.trials[0]).std.all():
        factor = float(np.median(np.abs(trial.errors / trial.std))) / NORMAL_MEDIAN

    def parts(X: Array) -> tuple[Array, Array, Any]:
        mean, std = process.warped(X)
        return mean, factor * std, factor * process.widening * process.posterior.noise(mean)

    return _Known(parts, process.unwarp)


def _of_any(fitted: Validated, y: Array, spacing: float) -> _Known:
    """The error grows with the distance to the nearest row, up to that of the held-out rows."""
    model, rows = fitted.model, KDTree(fitted.support.X)
    scatter = math.sqrt(np.mean((y - np.ravel(model.predict(fitted.support.X.copy()))) ** 2))
    held_out = fitted.trials[0].rmse if fitted.trials else float(np.std(y))
    error = math.sqrt(max(held_out**2 - scatter**2, 0))

    def parts(X: Array) -> tuple[Array, Array, Any]:
        share = np.minimum(rows.query(X)[0] / spacing, 1)
        return np.ravel(model.predict(X.copy())), error * share, scatter

    return _Known(parts)


def _failures(emulator: Emulator, rng: Generator) -> Field:
    """A design fails if its nearest row did, with distances scaled by a random field."""
    if not len(emulator.failed):
        return lambda X: np.zeros(len(X), dtype=bool)
    failed, answered = KDTree(emulator.failed), KDTree(emulator.answered)
    spacing = _spacing(np.vstack([emulator.failed, emulator.answered]))
    field = random_field(failed.m, SMOOTH[0], spacing, rng)
    return lambda X: failed.query(X)[0] * np.exp(field(X) / 2) < answered.query(X)[0]

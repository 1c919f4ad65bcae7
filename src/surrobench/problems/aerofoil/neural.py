"""The reversible section's polars from NeuralFoil (Sharpe 2023), a network trained on XFOIL."""

import math
import warnings
from functools import cache
from typing import Any

import numpy as np

from surrobench.core.types import Array, Columns
from surrobench.problems.aerofoil.geometry import STATIONS, solver_section
from surrobench.problems.aerofoil.polar import ANGLES, performance

CHUNK = 8  # designs a call: the network's layers then stay in the processor's cache


def neuralfoil_performance(designs: Columns, size: str = "xlarge") -> dict[str, Any]:
    """The objectives, and the lower of NeuralFoil's confidences (0 to 1) at design and at stall."""
    rows = []
    for start in range(0, len(designs["cls"]), CHUNK):
        chunk = {name: values[start : start + CHUNK] for name, values in designs.items()}
        for cls, cl, cd, confidence in zip(chunk["cls"], *_polars(chunk, size), strict=True):
            efficiency, margin, angle, failure = performance(ANGLES, cl, cd, cls)
            least = np.interp([angle, angle + margin], ANGLES, confidence).min()
            rows.append((efficiency, margin, least, failure))
    names = ("efficiency", "stall_margin", "analysis_confidence", "failure")
    return {name: [row[j] for row in rows] for j, name in enumerate(names)}


def small_or_large(designs: Columns) -> dict[str, Any]:
    """Each design on the network that its `model` names."""
    answer: dict[str, Any] = {}
    for model, size in (("small", "small"), ("large", "xlarge")):
        rows = np.flatnonzero(designs["model"] == model)
        own = neuralfoil_performance({name: each[rows] for name, each in designs.items()}, size)
        for name, values in own.items():
            answer.setdefault(name, np.empty(len(designs["model"]), object))[rows] = values
    return answer


def kulfan_parameters(upper: Array, lower: Array) -> Array:
    """(18, designs): 8 upper weights W, 8 lower ones, λ and the base's height Δ.

    The least-squares fit of y = √x (1 − x) Σ Wᵢ Bᵢ(x) + λ x (1 − x)^8.5 ± xΔ/2 to both surfaces,
    where Bᵢ are the Bernstein polynomials of degree 7.
    """
    base = upper[:, -1:] - lower[:, -1:]
    closed = np.hstack([upper - STATIONS * base / 2, lower + STATIONS * base / 2])
    return np.vstack([_kulfan_fit() @ closed.T, base.T])


@cache
def _kulfan_fit() -> Array:
    x, i = STATIONS[:, None], np.arange(8)
    side = [math.comb(7, k) for k in i] * x ** (i + 0.5) * (1 - x) ** (8 - i)
    nose = x * (1 - x) ** 8.5
    return np.linalg.pinv(np.block([[side, 0 * side, nose], [0 * side, side, nose]]))


def _polars(designs: Columns, size: str) -> list[Array]:
    """CL, CD and confidence, each (designs, angles)."""
    fit = np.repeat(kulfan_parameters(*solver_section(designs)), len(ANGLES), axis=1)
    answer = _neuralfoil().get_aero_from_kulfan_parameters(
        {
            "upper_weights": fit[:8],
            "lower_weights": fit[8:16],
            "leading_edge_weight": fit[16],
            "TE_thickness": fit[17],
        },
        alpha=np.tile(ANGLES, len(designs["re"])),
        Re=np.repeat(designs["re"], len(ANGLES)),
        model_size=size,
    )
    return [answer[key].reshape(-1, len(ANGLES)) for key in ("CL", "CD", "analysis_confidence")]


@cache
def _neuralfoil() -> Any:
    """Imported on the first call, as it takes over a second."""
    with warnings.catch_warnings():  # what it imports adds filters of its own
        import neuralfoil
    return neuralfoil

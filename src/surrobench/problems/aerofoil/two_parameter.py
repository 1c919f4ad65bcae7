"""Inverse design of a symmetric section: match a thickness and a pressure distribution."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from surrobench.core.definition import Output
from surrobench.core.match import Match
from surrobench.core.problem import Problem
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns, Design, NonNegative
from surrobench.problems.aerofoil.geometry import STATIONS, selig
from surrobench.problems.aerofoil.panels import panel_flow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALPHA = 5.0  # degrees
TARGET_THICKNESS = 0.24  # at quarter chord
BASE = np.sqrt(STATIONS) * (1 - STATIONS) * (0.32 + 0.10 * STATIONS)  # gives the target pressure
PANEL_WIDTHS = np.r_[np.diff(STATIONS)[::-1], np.diff(STATIONS)]
OPTIMUM = 0.039090942874075  # at m = 0.381571, T = 0.258086


def two_parameter_airfoil(noise: NonNegative = 0.0) -> Problem:
    """Minimise J = 1 − exp(−(z − 0.24)² / (2·0.05²) − E² / (2·0.25²)).

    The section is a modified NACA four-digit one, thickest (T) at m. z is its `thickness` at
    quarter chord, and E its `pressure_error`: the root mean square along the chord of the
    difference in Cp from a base section, at 5°.
    """
    return Problem(
        "two-parameter-airfoil",
        (
            Variable("m", 0.15, 0.40, description="where it is thickest, in chords"),
            Variable("T", 0.10, 0.30, description="greatest thickness, in chords"),
        ),
        (
            Output("J", "min", description="mismatch in thickness and pressure"),
            Output("thickness", description="at quarter chord"),
            Output("pressure_error", description="RMS difference in Cp from the base section"),
            Output("lift"),
        ),
        _evaluate,
        derived={
            "J": Match(
                {"thickness": TARGET_THICKNESS, "pressure_error": 0},
                {"thickness": 0.05**-2, "pressure_error": 0.25**-2},
                _saturated,
            )
        },
        optimum=OPTIMUM,
        span=1 - OPTIMUM,
        cheap=True,
        noise=noise,
        outline=_outline,
        draw=_draw,
    )


def _saturated(misfit: Array) -> Array:
    return 1 - np.exp(-misfit / 2)


def half_thickness(x: Array, m: float, T: float) -> Array:
    """5T (a₀√x + a₁x + a₂x² + a₃x³) ahead of m, and 5T (d₁u + d₂u² + d₃u³) behind, u = 1 − x.

    Both polynomials are 0.1 at m, level there, and of the same curvature.
    """
    u, v, a0 = 1 - x, 1 - m, 0.2969
    d1 = (2.24 - 5.42 * m + 12.3 * m**2) / (10 * (1 - 0.878 * m))
    d2, d3 = (0.3 - 2 * v * d1) / v**2, (v * d1 - 0.2) / v**3
    a1, a2, a3 = np.linalg.solve(
        [[m, m**2, m**3], [1, 2 * m, 3 * m**2], [0, 2, 6 * m]],
        [0.1 - a0 * m**0.5, -a0 / (2 * m**0.5), 2 * d2 + 6 * d3 * v + a0 / (4 * m**1.5)],
    )
    ahead = a0 * np.sqrt(x) + a1 * x + a2 * x**2 + a3 * x**3
    return 5 * T * np.where(x <= m, ahead, d1 * u + d2 * u**2 + d3 * u**3)


def _flow(half: Array) -> tuple[Array, float]:
    """Cp, lower side first, and CL of the symmetric section with this half-thickness."""
    x, y = selig(half, -half)[::-1].T
    return panel_flow(x + 1j * y, ALPHA)


@cache
def _target_pressure() -> Array:
    return _flow(BASE)[0]


def _evaluate(designs: Columns) -> Columns:
    rows = []
    for m, T in zip(designs["m"], designs["T"], strict=True):
        pressure, lift = _flow(half_thickness(STATIONS, m, T))
        error = np.sqrt(PANEL_WIDTHS @ (pressure - _target_pressure()) ** 2 / 2)
        rows.append((2 * half_thickness(np.array(0.25), m, T), error, lift))
    z, E, lifts = np.array(rows).T
    return {"thickness": z, "pressure_error": E, "lift": lifts}


def _outline(design: Design) -> Array:
    half = half_thickness(STATIONS, design["m"], design["T"])
    return selig(half, -half)


def _draw(figure: "Figure", design: Design) -> None:
    """The shape and the pressure, each against its target."""
    shape, pressure = figure.subplots(1, 2)
    target = {"color": "0.35", "linestyle": "--", "linewidth": 1}
    shape.plot(*_outline(design).T, label=f"m = {design['m']:.3f}, T = {design['T']:.3f}")
    shape.plot(*selig(BASE, -BASE).T, label="base section", **target)
    ends = [-TARGET_THICKNESS / 2, TARGET_THICKNESS / 2]
    shape.plot([0.25, 0.25], ends, color="black", marker="_", label="target thickness")
    shape.set(xlabel="x / chord", ylabel="y / chord", ylim=(-0.25, 0.45), aspect="equal")
    x = (STATIONS[:-1] + STATIONS[1:]) / 2
    lower, upper = np.split(_flow(half_thickness(STATIONS, design["m"], design["T"]))[0], 2)
    pressure.plot(x, upper, label="upper side")
    pressure.plot(x[::-1], lower, label="lower side")
    pressure.plot(np.r_[x[::-1], x], _target_pressure(), label="target", **target)
    pressure.set(xlabel="x / chord", ylabel="pressure coefficient")
    pressure.invert_yaxis()
    shape.legend(loc="upper right")
    pressure.legend(loc="upper right")

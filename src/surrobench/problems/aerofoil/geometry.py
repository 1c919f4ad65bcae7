"""The shape of the reversible section. Lengths are in chords.

With w = 4x(1 − x) and the quadratic Q(a, b, d) = a(1 − w)² + 2b·w(1 − w) + d·w²,

    half-thickness  h = ½ √w · Q(√(2r), s·t, t)
    camber          c = (1 − 2x) · w · Q(c1, c2, c3)

and the surfaces are c ± h. As h is even and c odd about mid-chord, a half turn gives the same
shape. A `shape` maps each factor to a number, or to an array with one value a design.
"""

import numpy as np

from surrobench.core.space import Variable
from surrobench.core.types import Array, Design

FACTORS = (
    Variable("t", 0.08, 0.13, description="thickness at mid-chord, in chords"),
    Variable("r", 0.003, 0.012, description="radius of both ends, in chords"),
    Variable("s", 0.85, 1.20, description="fullness of the shoulders"),
    Variable("c1", 0.0, 0.08, description="camber near the ends"),
    Variable("c2", -0.02, 0.06, description="camber at the shoulders"),
    Variable("c3", -0.02, 0.06, description="camber near mid-chord"),
)
STATIONS = (1 - np.cos(np.linspace(0, np.pi, 81))) / 2
CUT = 0.98


def surfaces(shape: Design, x: Array) -> tuple[Array, Array]:
    """The upper and lower ordinates at `x`, each (..., len(x))."""
    t, r, s, c1, c2, c3 = (np.asarray(shape[each.name])[..., None] for each in FACTORS)
    w = 4 * x * (1 - x)
    ends, shoulders, middle = (1 - w) ** 2, 2 * w * (1 - w), w**2
    half = np.sqrt(w) / 2 * (np.sqrt(2 * r) * ends + s * t * shoulders + t * middle)
    camber = (1 - 2 * x) * w * (c1 * ends + c2 * shoulders + c3 * middle)
    return camber + half, camber - half


def solver_section(shape: Design) -> tuple[Array, Array]:
    """The upper and lower ordinates that a solver gets, at `STATIONS`.

    Neither solver handles a round trailing edge, so the shape is cut at `CUT`, levelled and
    rescaled to unit chord. The base stays open.
    """
    upper, lower = surfaces(shape, CUT * STATIONS)
    tilt = STATIONS * (upper[..., -1:] + lower[..., -1:]) / 2
    return (upper - tilt) / CUT, (lower - tilt) / CUT


def selig(upper: Array, lower: Array) -> Array:
    """One design's points (161, 2), from the upper trailing edge round the nose to the lower."""
    return np.column_stack([np.r_[STATIONS[::-1], STATIONS[1:]], np.r_[upper[::-1], lower[1:]]])


def outline(shape: Design) -> Array:
    """The whole shape of one design, uncut."""
    return selig(*surfaces(shape, STATIONS))


def scored_outline(shape: Design) -> Array:
    """The section of one design as a solver gets it, with its open base."""
    return selig(*solver_section(shape))

"""From a polar to the objectives, the same for every solver. Angles are in degrees."""

import math
from typing import NamedTuple

import numpy as np

from surrobench.core.types import Array

ANGLES = np.linspace(-2, 22, 49)


class Performance(NamedTuple):
    """NaN throughout if there is a `failure`."""

    efficiency: float = math.nan
    stall_margin: float = math.nan
    design_angle: float = math.nan
    failure: str = ""


def performance(alpha: Array, cl: Array, cd: Array, cls: float) -> Performance:
    """Efficiency cls / CD and stall margin α_stall − α, both where the lift coefficient is `cls`.

    The polar holds the converged angles, ascending. α_stall is the vertex of the parabola through
    the first lift peak and its neighbours. α and CD are linear in CL between the last two points
    before that peak that enclose `cls`.
    """
    a, lift = alpha.tolist(), cl.tolist()
    if len(a) < 5:
        return Performance(failure="no_polar")
    m = _first_peak(a, lift)
    if not m or lift[m - 1] > lift[m]:
        return Performance(failure="no_stall")
    if a[m + 1] - a[m - 1] > 2.5:
        return Performance(failure="gap_at_stall")
    if lift[m] < cls:
        return Performance(failure="lift_not_reached")
    i = next((i for i in reversed(range(m)) if lift[i] < cls), None)
    if i is None or a[i + 1] - a[i] > 1.5:
        return Performance(failure="gap_at_design")
    share = (cls - lift[i]) / (lift[i + 1] - lift[i])
    angle, drag = a[i] + share * (a[i + 1] - a[i]), cd[i] + share * (cd[i + 1] - cd[i])
    stall = _vertex(a[m - 1 : m + 2], lift[m - 1 : m + 2])
    return Performance(float(cls / drag), float(stall - angle), float(angle))


def _first_peak(alpha: list[float], lift: list[float]) -> int | None:
    """The highest point from 6° on, up to where lift has first fallen by 0.01.

    Not the highest of all: lift in deep stall can exceed the peak.
    """
    peak = None
    for i, angle in enumerate(alpha):
        if angle >= 6:
            if peak is None or lift[i] > lift[peak]:
                peak = i
            elif lift[i] <= lift[peak] - 0.01:
                return peak
    return None


def _vertex(x: list[float], y: list[float]) -> float:
    """A parabola's slope is linear, and at the middle of a chord it is the chord's slope."""
    rise, fall = (y[1] - y[0]) / (x[1] - x[0]), (y[2] - y[1]) / (x[2] - x[1])
    if rise == fall:
        return (x[0] + x[2]) / 2
    return (x[0] + x[1]) / 2 + rise / (rise - fall) * (x[2] - x[0]) / 2

"""The map of a five-stage axial compressor, by stacking stages. Plausible, but no real machine.

Flow w and speed n are corrected, and relative to the design point. Total temperature T and
pressure p are relative to the inlet, and velocities to its stagnation speed of sound. A stage at
the relative flow coefficient r has the work coefficient ψ = 0.35 (1 − 1.2 (r − 1)) and the
efficiency η = 0.9 (1 − 2.5 (r − 1)²). It adds ΔT = 0.4 ψ (0.85 n)², and multiplies p by
(1 + η ΔT / T)^3.5. The flow areas make r = 1 in every stage at w = n = 1.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from annotated_types import Interval
from scipy.optimize import brentq, minimize_scalar

from surrobench.core.definition import Output
from surrobench.core.problem import Problem, Split
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns, Generator

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

STAGES, DESIGN_MACH = 5, 0.45
STALL, CHOKE = 0.75, 1.35  # the range of r
SPEEDS = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 1.0, 1.05)
LEFT_OUT = {"inner line left out": 0.85, "top line left out": 1.05, "bottom line left out": 0.6}
NOTES = (
    "The map comes from our own stage-stacking model, not from a real compressor. Its speed lines "
    "are smooth and free of noise, so errors on measured maps will be larger.",
)


def _mass_flux(mach: float) -> float:
    return mach / (1 + 0.2 * mach**2) ** 3


def _stage(T: float, p: float, r: float, speed: float) -> tuple[float, float]:
    rise = 0.4 * 0.35 * (1 - 1.2 * (r - 1)) * (0.85 * speed) ** 2
    efficiency = 0.9 * (1 - 2.5 * (r - 1) ** 2)
    return T + rise, p * (1 + efficiency * rise / T) ** 3.5


@cache
def _areas() -> list[float]:
    """The design's axial velocity is the same in every stage, so its Mach number falls."""
    T, p, areas = 1.0, 1.0, []
    for _ in range(STAGES):
        mach = _velocity(DESIGN_MACH, 1) / math.sqrt(T - 0.2 * _velocity(DESIGN_MACH, 1) ** 2)
        areas.append(_mass_flux(DESIGN_MACH) * math.sqrt(T) / (p * _mass_flux(mach)))
        T, p = _stage(T, p, 1, 1)
    return areas


def _velocity(mach: float, T: float) -> float:
    return mach * math.sqrt(T / (1 + 0.2 * mach**2))


def stack(flow: float, speed: float) -> tuple[float, float, list[float]]:
    """(pressure ratio, efficiency, r of each stage). A choked stage ends the list with r = ∞."""
    T, p = 1.0, 1.0
    ratios: list[float] = []
    for area in _areas():
        flux = _mass_flux(DESIGN_MACH) * flow * math.sqrt(T) / (p * area)
        if flux >= _mass_flux(1):
            return math.nan, math.nan, [*ratios, math.inf]
        mach = brentq(lambda m, flux=flux: _mass_flux(m) - flux, 0, 1, xtol=1e-14)
        ratios.append(_velocity(mach, T) / (_velocity(DESIGN_MACH, 1) * speed))
        T, p = _stage(T, p, ratios[-1], speed)
    return p, (p ** (2 / 7) - 1) / (T - 1), ratios


@lru_cache(maxsize=1024)
def limits(speed: float) -> tuple[float, float]:
    """The flows at surge and at choke. Surge is the peak of the line, or stall if that is first."""
    inside = 0.85 * speed + 0.3 * max(speed - 0.8, 0)  # a flow within the range at every speed
    choke = brentq(lambda w: min(max(stack(w, speed)[2]), 2) - CHOKE, inside, 1.3, xtol=1e-13)
    stall = brentq(lambda w: min(stack(w, speed)[2]) - STALL, 0.7 * speed, inside, xtol=1e-13)
    peak = minimize_scalar(
        lambda w: -stack(w, speed)[0], bounds=(stall, choke), options={"xatol": 1e-9}
    )
    return max(stall, peak.x, key=lambda w: stack(w, speed)[0]), choke


def _point(flow: float, speed: float) -> dict[str, float]:
    ratio, efficiency, _ = stack(flow, speed)
    return {"flow": flow, "speed": speed, "pressure_ratio": ratio, "efficiency": efficiency}


def _at_flow(flow: float, speed: float) -> dict[str, Any]:
    surge, choke = limits(speed)
    if surge - 1e-6 <= flow <= choke + 1e-6:
        return _point(flow, speed)
    return {"failure": "surge" if flow < surge else "choke"}


def _at_pressure_ratio(ratio: float, speed: float) -> dict[str, Any]:
    surge, choke = limits(speed)
    highest, lowest = stack(surge, speed)[0], stack(choke, speed)[0]
    if not lowest <= ratio <= highest:
        return {"failure": "surge" if ratio > highest else "choke"}
    return _point(brentq(lambda w: stack(w, speed)[0] - ratio, surge, choke), speed)


def _simulate(at: Callable[..., dict[str, Any]], given: str, designs: Columns) -> Columns:
    points = list(map(at, designs[given].tolist(), designs["speed"].tolist()))
    blanks = dict.fromkeys(("flow", "pressure_ratio", "efficiency"), math.nan) | {"failure": ""}
    return {k: np.array([each.get(k, blank) for each in points]) for k, blank in blanks.items()}


def speed_lines(points: int) -> dict[str, Array]:
    """The map: on each line, `points` evenly spaced flows from surge to choke."""
    rows = [_point(flow, n) for n in SPEEDS for flow in np.linspace(*limits(n), points).tolist()]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _splits(points: int, rng: Generator) -> list[Split]:
    lines = speed_lines(points)
    tests = {name: lines["speed"] == speed for name, speed in LEFT_OUT.items()}
    along = np.tile(np.arange(points), len(SPEEDS))
    tests["along measured lines"] = (along % 2 == 1) & (along < points - 1)

    def rows(mask: Array) -> Columns:
        return {name: values[mask] for name, values in lines.items()}

    return [Split(name, [(rows(~test), rows(test))]) for name, test in tests.items()]


def draw_map(figure: "Figure", held_out: "pd.DataFrame") -> None:
    """The true map with its surge line, and the lines that the best surrogates predicted."""
    axes, lines = figure.subplots(), speed_lines(40)
    for speed in SPEEDS:
        flow, ratio = (lines[k][lines["speed"] == speed] for k in ("flow", "pressure_ratio"))
        axes.plot(flow, ratio, color="0.55", lw=1)
        axes.annotate(f"{speed:g}", (flow[-1], ratio[-1]), (3, -9), textcoords="offset points")
    surge = [_point(limits(n)[0], n) for n in np.linspace(SPEEDS[0], SPEEDS[-1], 46).tolist()]
    flow, ratio = ([each[k] for each in surge] for k in ("flow", "pressure_ratio"))
    axes.plot(flow, ratio, "--", color="black", lw=1.2, label="surge line")
    shown = held_out[held_out["design"].isin(LEFT_OUT) & (held_out["output"] != "efficiency")]
    for (design, method, output), part in shown.groupby(["design", "method", "output"], sort=False):
        line = part.assign(**{output: part["predicted"]})
        axes.plot(line["flow"], line["pressure_ratio"], "o", ms=4, label=f"{design}: {method}")
    axes.set(xlabel="corrected flow", ylabel="pressure ratio")
    axes.legend(loc="upper left")


def compressor_map(
    predict: Literal["pressure_ratio", "flow"] = "pressure_ratio",
    points: Annotated[int, Interval(ge=3, le=200)] = 15,
) -> Problem:
    """Pressure ratio and efficiency from flow and speed, or flow from pressure ratio and speed.

    An accuracy study trains on eight speed lines of `points` points, less one whole line (0.85,
    1.05 or 0.6) or less every other point. A design beyond surge or choke fails.
    """
    forward = predict == "pressure_ratio"
    given = Variable("flow", 0.48, 1.13) if forward else Variable("pressure_ratio", 1.55, 4.55)
    return Problem(
        "compressor-map",
        (given, Variable("speed", SPEEDS[0], SPEEDS[-1])),
        (Output(predict), Output("efficiency")),
        partial(_simulate, _at_flow if forward else _at_pressure_ratio, given.name),
        cheap=True,
        notes=NOTES,
        splits=partial(_splits, points),
        draw_fit=draw_map,
    )
